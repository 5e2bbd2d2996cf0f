// SPDX-License-Identifier: GPL-2.0-or-later
// The backend that runs its batches on an agent. remote_open() reaches one through a command.
#ifndef ASSAY_EXECUTOR_REMOTE_REMOTE_H
#define ASSAY_EXECUTOR_REMOTE_REMOTE_H

#include "executor/backend.h"
#include "executor/remote/session.h"

// Opens the agent at the far end of any link. `number` is as for session_greet(). The backend owns
// the link, and a failure closes it.
struct backend *remote_attach(struct host_link *link, uint32_t number,
			      const struct executor_options *options, struct error *error);

#endif
