// SPDX-License-Identifier: GPL-2.0-or-later
// QEMU's virt machine, linked to the host by its PL011 UART. Start a port to a board from this
// file.
#include "executor/baremetal/board.h"

BOARD_RAM(0x40200000); // QEMU puts a device tree below

// The registers are numbered in words.
#define UART ((volatile uint32_t *)0x09000000)
#define UART_DATA 0
#define UART_FLAGS 6
#define UART_LINE_CONTROL 11
#define UART_CONTROL 12

#define FLAG_NOTHING_RECEIVED (1U << 4)
#define FLAG_TRANSMITTER_FULL (1U << 5)
#define LINE_8_BITS_WITH_FIFO 0x70
#define CONTROL_ENABLE_BOTH_WAYS 0x301

void board_init(void)
{
	UART[UART_LINE_CONTROL] = LINE_8_BITS_WITH_FIFO;
	UART[UART_CONTROL] = CONTROL_ENABLE_BOTH_WAYS;
}

void board_describe(struct host *host)
{
	host->machine.platform = PLATFORM_QEMU;
	strcpy(host->machine.system, "bare metal on virt-uart");
}

bool board_read(void *data, size_t size)
{
	for (uint8_t *byte = data; size; size--) {
		while (UART[UART_FLAGS] & FLAG_NOTHING_RECEIVED)
			continue;
		*byte++ = (uint8_t)UART[UART_DATA];
	}
	return true;
}

bool board_write(const void *data, size_t size)
{
	for (const uint8_t *byte = data; size; size--) {
		while (UART[UART_FLAGS] & FLAG_TRANSMITTER_FULL)
			continue;
		UART[UART_DATA] = *byte++;
	}
	return true;
}

void board_exit(void)
{
}
