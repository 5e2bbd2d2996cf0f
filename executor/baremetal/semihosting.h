// SPDX-License-Identifier: GPL-2.0-or-later
// Arm semihosting, for boards whose link is the simulator's own standard input and output.
#ifndef ASSAY_EXECUTOR_BAREMETAL_SEMIHOSTING_H
#define ASSAY_EXECUTOR_BAREMETAL_SEMIHOSTING_H

#include "isa/types.h"

void semihosting_open(void);
bool semihosting_read(void *data, size_t size);
bool semihosting_write(const void *data, size_t size);
void semihosting_command_line(char *text, size_t size);
void semihosting_exit(void);

#endif
