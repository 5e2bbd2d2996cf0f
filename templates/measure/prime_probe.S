// SPDX-License-Identifier: GPL-2.0-or-later
// Prime+Probe: a set that the victim touched has lost one of the lines that filled it.
#include "templates/measure/harness.inc"

// Under random replacement priming alone leaves some of the lines that staging has just written, and
// the victim would hit them unseen. Flushing them first also leaves free ways to prime.
.macro prepare
	warm_tlb
	each_result_line dc civac, x16
	when	IF_SMALL_WAYS
	flush_neighbours
	done
	flush_sandbox
	fill_sets
.endm

// The ways are probed in the order of priming. Under LRU each miss then evicts the next line, so one
// touch costs a miss in every way.
.macro probe
	probe_lines load_set
.endm

harness measure_prime_probe
