// SPDX-License-Identifier: GPL-2.0-or-later
// The image's entry, with the MMU off, and the vectors that are in force outside a measurement.

#define MPIDR_AFFINITY 0xffffff
#define VECTORS 16

	.macro	address reg, symbol
	adrp	\reg, \symbol
	add	\reg, \reg, :lo12:\symbol
	.endm

	.section .text.start, "ax"
	.globl	_start
_start:
	msr	daifset, #15
	mrs	x0, mpidr_el1
	tst	x0, #MPIDR_AFFINITY
	b.ne	park			// the other cores stay out of the caches
	msr	spsel, #1
	address	x0, image_stack
	mov	sp, x0
	address	x0, image_bss
	address	x1, image_bss_end
1:	stp	xzr, xzr, [x0], #16
	cmp	x0, x1
	b.lo	1b
	bl	cpu_init
	b	image_main
park:
	wfi
	b	park

	.text
	.balign	2048
	.globl	image_vectors
image_vectors:
	.rept	VECTORS
	.balign	128
	address	x0, image_stack
	mov	sp, x0
	b	image_crash
	.endr

	.section .note.GNU-stack, "", %progbits
