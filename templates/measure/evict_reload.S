// SPDX-License-Identifier: GPL-2.0-or-later
// Evict+Reload: Flush+Reload with no cache maintenance. Other lines push the sandbox out of the L1D.
#include "templates/measure/harness.inc"

.macro prepare
	warm_tlb
	fill_sets
.endm

.macro probe
	probe_lines ldr wzr, [x16]
.endm

harness measure_evict_reload
