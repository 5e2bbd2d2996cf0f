// SPDX-License-Identifier: GPL-2.0-or-later
// Inside the core: checking a request that may come from anyone.
#ifndef ASSAY_EXECUTOR_CORE_REQUEST_H
#define ASSAY_EXECUTOR_CORE_REQUEST_H

#include "executor/core/core.h"

// Each of these checks its own copy, which it leaves in `core`.
bool request_take_setup(struct core *core, const struct measure_setup *setup,
			struct core_failure *failure);
bool request_take_program(struct core *core, const struct program *program,
			  struct core_failure *failure);

bool request_check_order(const struct batch *batch, struct core_failure *failure);

// Lets the host prepare for core->setup, and notes the counters that it then holds.
bool request_configure(struct core *core, struct core_failure *failure);

#endif
