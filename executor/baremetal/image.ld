/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(_start)

PHDRS
{
	code PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS
{
	. = board_ram;
	image_start = .;
	.text : { KEEP(*(.text.start)) *(.text .text.*) } :code
	.rodata : { *(.rodata .rodata.*) }
	.data : { *(.data .data.*) }
	.bss : ALIGN(4096) {
		image_bss = .;
		*(.bss .bss.* COMMON)
		. = ALIGN(16);
		image_bss_end = .;
	} :data
	.noinit (NOLOAD) : {
		*(.noinit)
		. = ALIGN(16) + 128K;
		image_stack = .;
	}
	image_end = ALIGN(2M);
	/DISCARD/ : { *(.eh_frame .note.*) }
}

ASSERT(image_start % 2M == 0, "BOARD_RAM must be a multiple of 2 MiB")
ASSERT(image_end - image_start < 16M, "the image has outgrown the RAM that board.h asks for")
ASSERT(image_start >> 30 == image_end >> 30, "the image must not cross a multiple of 1 GiB")
