// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the tightest contract that a core keeps: it starts from seq, and adds the clause that
// explains each violation.
#ifndef ASSAY_ANALYZER_SURVEY_H
#define ASSAY_ANALYZER_SURVEY_H

#include "analyzer/minimize.h"
#include "generator/generator.h"

struct survey_state {
	uint32_t clauses; // the contract so far
	bool unexplained; // a leak has shown that no clause would cover
	uint64_t test_cases;
	uint64_t inconclusive;
	uint64_t held;	// clean test cases under the contract so far
	uint64_t quiet; // test cases since the last discovery
	// By a clause's bit number: the test cases that gave it something to act on, and were
	// clean.
	uint64_t clean[EXECUTION_CLAUSE_COUNT];
};

// A new mechanism, or the first leak that no clause covers.
struct discovery {
	struct witness *witness; // NULL if there is none; the caller frees it
	uint32_t violated;	 // the clauses of the contract that it violates
	uint32_t added;		 // 0 for an unexplained leak
};

struct survey;

// The survey changes the analyzer's execution clauses as it goes.
struct survey *survey_create(struct analyzer *analyzer, const struct generator_options *options,
			     uint32_t inputs, uint64_t seed, struct error *error);
void survey_destroy(struct survey *survey);

// Runs one test case.
bool survey_step(struct survey *survey, struct discovery *discovery, struct error *error);

const struct survey_state *survey_state(const struct survey *survey);

#endif
