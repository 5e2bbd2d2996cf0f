// SPDX-License-Identifier: GPL-2.0-or-later
// For the counter checks: one counter around a loop of known length. Between its two reads are
// 2 * iterations + 3 instructions, the first read included. It has no victim.
#include "templates/measure/marks.inc"

.macro read_counter register
	when	IF_EVENT(0)
	mrs	\register, pmevcntr0_el0
	done
	when	IF_CYCLE_COUNTER
	mrs	\register, pmccntr_el0
	done
.endm

	template measure_counter_loop
	adr	RESUME, .Ltrapped
	mov	STATE, #0
	when	IF_TRAP
	mrs	x16, s3_3_c9_c12_4	// PMSWINC_EL0 is write-only on every core
	done
	constant INDEX, VALUE_ITERATIONS
	isb
	read_counter CYCLES
	isb
.Lloop:
	sub	INDEX, INDEX, #1
	cbnz	INDEX, .Lloop
	isb
	read_counter x16
	sub	CYCLES, x16, CYCLES
.Lleave:
	constant x17, VALUE_CONTEXT
	stp	STATE, CYCLES, [x17, #CONTEXT_STATE]
	ret
.Ltrapped:
	lsl	STATE, x16, #32
	orr	STATE, STATE, #1 << STATE_TRAPPED
	b	.Lleave
	done
