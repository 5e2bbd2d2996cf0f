// SPDX-License-Identifier: GPL-2.0-or-later
// The simulator behind executor.h, with a way to spoil what its backend returns.
#ifndef ASSAY_TESTS_UNIT_EXECUTOR_RIG_H
#define ASSAY_TESTS_UNIT_EXECUTOR_RIG_H

#include "executor/private.h"

// A quiet in-order core, measured in `mode` by any probe that works.
struct executor_options executor_rig_options(enum measure_mode mode);

struct executor *executor_rig_open(const struct executor_options *options);

// From now on, `spoil` sees each sample before the executor does.
void executor_rig_spoil(struct executor *executor, void (*spoil)(struct sample *sample));

#endif
