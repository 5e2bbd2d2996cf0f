// SPDX-License-Identifier: GPL-2.0-or-later
// What the bare-metal image needs of a board. A port is one file in boards/ that defines all of it.
#ifndef ASSAY_EXECUTOR_BAREMETAL_BOARD_H
#define ASSAY_EXECUTOR_BAREMETAL_BOARD_H

#include "executor/core/core.h"

// Where the image is linked and loaded: a multiple of 2 MiB, with 16 MiB of RAM from there on. All
// other addresses below 512 GiB are mapped to themselves as device memory.
#define BOARD_RAM(address) __asm__(".globl board_ram\n.set board_ram, " #address)

// Called once, with the MMU and the caches on.
void board_init(void);

// Names the board in host->machine, and corrects whatever its core reports wrongly.
void board_describe(struct host *host);

// Each moves exactly `size` bytes, and waits as long as that takes. False if the host is gone.
bool board_read(void *data, size_t size);
bool board_write(const void *data, size_t size);

// The host has finished. A simulator exits here; a board that returns serves the next host.
void board_exit(void);

#endif
