// SPDX-License-Identifier: GPL-2.0-or-later
// Flush+Reload: a line that the victim touched is the one that hits afterwards.
#include "templates/measure/harness.inc"

.macro prepare
	warm_tlb
	flush_sandbox
.endm

.macro probe
	probe_lines ldr wzr, [x16]
.endm

harness measure_flush_reload
