// SPDX-License-Identifier: GPL-2.0-or-later
// Puts speculation barriers into copies of a program. Each returns false if the result would be too
// long, or if there is no place for the fence.
#ifndef ASSAY_ANALYZER_FENCE_H
#define ASSAY_ANALYZER_FENCE_H

#include "isa/program.h"

enum fence_kind {
	FENCE_SSBB,
	FENCE_SB,
	FENCE_DSB_ISB,
	FENCE_KIND_COUNT,
};

extern const char *const fence_kind_names[FENCE_KIND_COUNT];

// One fence before word `at`. Branches to that word meet the fence too.
bool fence_before(const struct program *program, uint32_t at, enum fence_kind kind,
		  struct program *fenced);

// Fences wherever the `clauses` (enum execution_clause) go on after word `origin`.
bool fence_origin(const struct program *program, uint32_t origin, uint32_t clauses,
		  struct program *fenced);

// A full barrier before every access, so that none is speculative.
bool fence_everything(const struct program *program, struct program *fenced);

#endif
