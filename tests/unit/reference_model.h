// SPDX-License-Identifier: GPL-2.0-or-later
// The contract as docs/contracts.md states it, with no thought for speed: a path is a copy of the
// whole state, and a load searches the path's stores byte by byte. It has no taint and no budget,
// and takes only programs that the generator can make.
#ifndef ASSAY_TESTS_UNIT_REFERENCE_MODEL_H
#define ASSAY_TESTS_UNIT_REFERENCE_MODEL_H

#include "model/model.h"

#define REFERENCE_MAX_ACCESSES 500000

struct reference_result {
	uint64_t hash; // equal for two inputs exactly when the model's is
	uint32_t access_count;
	struct access accesses[REFERENCE_MAX_ACCESSES];
	struct final_state final;
};

void reference_trace(const struct program *program, const struct model_environment *environment,
		     const struct contract *contract, uint32_t nesting, const struct input *input,
		     struct reference_result *result);

#endif
