// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: mutants SEED COUNT
// Puts mutated programs through the verifier. Exits 1, with a listing, if one that it accepts is
// unsafe.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/mutant.h"

int main(int count, char **words)
{
	struct mutant_tally tally = {0};
	struct program culprit;

	if (count != 3)
		return 2;

	const char *escape = mutant_campaign(strtoull(words[1], NULL, 0),
					     strtoull(words[2], NULL, 0), &tally, &culprit);

	printf("%" PRIu64 " accepted, %" PRIu64 " refused and shown unsafe\n", tally.accepted,
	       tally.refused_and_unsafe);
	if (!escape)
		return 0;
	printf("An accepted program %s:\n", escape);
	mutant_print(&culprit);
	return 1;
}
