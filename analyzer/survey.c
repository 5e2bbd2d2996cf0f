// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyzer/survey.h"

#include <stdlib.h>

#include "analyzer/divergence.h"

// A witness that several clauses fit rests on experiments alone, and one that needs two new clauses
// may hide a third. So it takes this many, which gives plainer ones the time to come first.
#define DOUBTFUL_WITNESSES 4
#define FOCUSED_BLOCKS 3

#define CONDITIONAL (1U << ISA_CAT_COND_BRANCH)
#define JUMPS (1U << ISA_CAT_UNCOND_BRANCH)
#define INDIRECT (1U << ISA_CAT_INDIRECT_BRANCH)
#define CALLS (1U << ISA_CAT_CALL)
#define BRANCHES (JUMPS | INDIRECT | CALLS | CONDITIONAL)

// One mechanism hides another in a program that has both, so the kinds of program take turns.
static const struct {
	uint32_t categories; // beside the user's
	bool focused;	     // no other branch, and no store
} kinds[] = {
	{0, false}, {CONDITIONAL, true}, {JUMPS, true},	    {INDIRECT, true},
	{0, false}, {CALLS, true},	 {BRANCHES, false},
};

struct survey {
	struct analyzer *analyzer;
	struct generator *generators[COUNT_OF(kinds)];
	uint32_t inputs;
	uint64_t seed;
	struct survey_state state;
	uint32_t doubts[1U << EXECUTION_CLAUSE_COUNT];
	struct program program;
};

static struct generator_options options_of_kind(const struct generator_options *users, size_t kind)
{
	struct generator_options options = *users;

	if (kinds[kind].focused) {
		options.categories &= ~BRANCHES;
		options.min_blocks = FOCUSED_BLOCKS;
		options.max_blocks = FOCUSED_BLOCKS + 1;
		for (uint32_t form = 0; form < isa_form_count; form++)
			if (isa_forms[form].access & ISA_STORE)
				options.blocked.bits[form / 64] |= 1ULL << (form % 64);
	}
	options.categories |= kinds[kind].categories;
	return options;
}

struct survey *survey_create(struct analyzer *analyzer, const struct generator_options *options,
			     uint32_t inputs, uint64_t seed, struct error *error)
{
	struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey) {
		(void)fail_memory(error);
		return NULL;
	}
	survey->analyzer = analyzer;
	survey->inputs = inputs;
	survey->seed = seed;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		const struct generator_options variant = options_of_kind(options, i);

		survey->generators[i] = generator_create(
			&variant, executor_machine(analyzer->executor)->features, NULL, error);
		if (!survey->generators[i]) {
			survey_destroy(survey);
			return NULL;
		}
	}
	return survey;
}

void survey_destroy(struct survey *survey)
{
	for (size_t i = 0; survey && i < COUNT_OF(survey->generators); i++)
		generator_destroy(survey->generators[i]);
	free(survey);
}

const struct survey_state *survey_state(const struct survey *survey)
{
	return &survey->state;
}

static void count_clean(struct survey *survey)
{
	const uint32_t tested =
		divergence_clauses(&survey->program, &survey->analyzer->environment);

	survey->state.held++;
	for (uint32_t bit = 0; bit < EXECUTION_CLAUSE_COUNT; bit++)
		survey->state.clean[bit] += (tested & ~survey->state.clauses) >> bit & 1;
}

static bool is_news(struct survey *survey, const struct witness *witness, uint32_t added)
{
	if (!added)
		return !survey->state.unexplained;
	return (!witness->tied && !(added & (added - 1))) ||
	       ++survey->doubts[added] >= DOUBTFUL_WITNESSES;
}

static bool study(struct survey *survey, const struct test_case *test_case,
		  const struct verdict *verdict, struct discovery *discovery, struct error *error)
{
	struct survey_state *state = &survey->state;

	if (state->unexplained && !(verdict->cause.clauses & ~state->clauses))
		return true;
	struct specimen *specimen =
		specimen_create(survey->analyzer, test_case, &verdict->evidence, error);
	struct witness *witness =
		specimen ? minimize_specimen(specimen, MINIMIZE_ALL, error) : NULL;

	specimen_destroy(specimen);
	// A leak too weak to show twice proves nothing, but its test case was not clean either.
	if (!witness) {
		state->inconclusive++;
		return error->status == STATUS_BAD_INPUT;
	}
	const bool finished = witness->finished;
	const uint32_t added = witness->verdict.cause.clauses & ~state->clauses;

	if (!finished || !is_news(survey, witness, added)) {
		free(witness);
		return finished;
	}
	*discovery =
		(struct discovery){.witness = witness, .violated = state->clauses, .added = added};
	state->clauses |= added;
	state->unexplained |= !added;
	state->quiet = 0;
	state->held = added ? 0 : state->held;
	return true;
}

bool survey_step(struct survey *survey, struct discovery *discovery, struct error *error)
{
	struct survey_state *state = &survey->state;
	const uint64_t index = state->test_cases;
	struct test_case test_case;
	struct verdict verdict;

	*discovery = (struct discovery){0};
	survey->analyzer->options.contract.clauses = state->clauses;
	if (!generator_program(survey->generators[index % COUNT_OF(survey->generators)],
			       survey->seed, index, &survey->program, error) ||
	    !analyzer_fuzz(survey->analyzer, &survey->program, survey->inputs,
			   rng_derive(~survey->seed, index), &test_case, &verdict, error))
		return false;
	state->test_cases++;
	state->quiet++;
	switch (verdict.kind) {
	case VERDICT_VIOLATION:
		return study(survey, &test_case, &verdict, discovery, error);
	case VERDICT_MISMATCH:
		return fail(error, STATUS_INTERNAL,
			    "the CPU and the model disagree architecturally: %s; `assay fuzz --set "
			    "fuzzer=architectural` saves such test cases",
			    verdict.reason);
	case VERDICT_CLEAN:
		count_clean(survey);
		return true;
	default:
		state->inconclusive++;
		return true;
	}
}
