// SPDX-License-Identifier: GPL-2.0-or-later
// What a campaign has done so far, for people and as JSON.
#ifndef ASSAY_RUNNER_SUMMARY_H
#define ASSAY_RUNNER_SUMMARY_H

#include "runner/campaign/store.h"

// True for a folder that `fuzz` or `merge` keeps results in. It suits folder_search().
bool summary_present(const char *folder);

// The object that `fuzz --json` prints, for such a folder. docs/commands.md lists its members.
json_t *summary_read(const char *folder, struct error *error);

uint64_t summary_conclusive(const struct counts *counts); // the test cases that gave a verdict
double summary_rate(const struct counts *counts);	  // test cases a second
bool summary_found_nothing(const struct ledger *ledger);  // it may be called clean

// A campaign as it stands, whether or not it is running. Start from zeroes.
struct summary {
	const char *folder;
	struct ledger ledger;
	struct running running; // the test cases that are running, or were when it was killed
};

// Release the ledger even if it fails.
bool summary_load(struct summary *summary, const char *folder, struct error *error);
json_t *summary_json(const struct summary *summary);
void summary_print(const struct summary *summary);

enum summary_style {
	SUMMARY_TEXT,
	SUMMARY_COVERAGE, // the text, then the forms
	SUMMARY_JSON,
};

// Prints each campaign in or under the folders. One that cannot be read does not hide the others.
enum status summary_show(const struct cli_words *roots, enum summary_style style);

#endif
