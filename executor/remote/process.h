// SPDX-License-Identifier: GPL-2.0-or-later
// A link through the standard input and output of a command. Its standard error stays the user's.
#ifndef ASSAY_EXECUTOR_REMOTE_PROCESS_H
#define ASSAY_EXECUTOR_REMOTE_PROCESS_H

#include "executor/remote/session.h"

// A read or a write fails once no byte has moved for `timeout_seconds`.
struct host_link *process_start(char *const *command, uint32_t timeout_seconds,
				struct error *error);

#endif
