// SPDX-License-Identifier: GPL-2.0-or-later
// Running a saved test case again, for `reproduce` and `replay`.
#ifndef ASSAY_RUNNER_TRIAL_H
#define ASSAY_RUNNER_TRIAL_H

#include "runner/finding.h"

struct trial {
	struct provenance provenance;
	struct verdict verdict; // clean, a violation or a mismatch
	struct replay_rate rate;
	uint64_t measurements;
	double sensitivity; // 0 where the fuzzer looks for no leaks
};

// A finding with no inputs, or with none that are alike under the user's contract, gets
// `random_inputs` new ones and their partners. A run that gives no verdict is an error, so that it
// never passes for clean.
bool trial_run(struct finding *finding, uint32_t random_inputs, struct trial *trial,
	       struct error *error);

json_t *trial_json(const struct trial *trial);

// "violation, reproduced 5 of 5 times on cortex-a76 (simulated)"
struct safe_text trial_line(const struct trial *trial);

#endif
