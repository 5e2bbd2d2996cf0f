// SPDX-License-Identifier: GPL-2.0-or-later
// QEMU's virt machine, linked to the host by semihosting.
#include "executor/baremetal/board.h"
#include "executor/baremetal/semihosting.h"

BOARD_RAM(0x40200000); // QEMU puts a device tree below

void board_init(void)
{
	semihosting_open();
}

void board_describe(struct host *host)
{
	host->machine.platform = PLATFORM_QEMU;
	strcpy(host->machine.system, "bare metal on virt");
}

bool board_read(void *data, size_t size)
{
	return semihosting_read(data, size);
}

bool board_write(const void *data, size_t size)
{
	return semihosting_write(data, size);
}

void board_exit(void)
{
	semihosting_exit();
}
