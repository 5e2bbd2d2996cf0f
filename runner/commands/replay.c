// SPDX-License-Identifier: GPL-2.0-or-later
// `assay replay`: a folder of findings as a regression suite.
#include <stdlib.h>

#include "runner/campaign/cases.h"
#include "runner/interrupt.h"
#include "runner/suite.h"
#include "support/clock.h"

enum {
	EXPECT,
	JUNIT,
	TAP
};

static const struct cli_option options[] = {
	[EXPECT] = {"expect", 0, CLI_CHOICE, "violation|clean",
		    .help = "what each finding must give (default: violation)"},
	[JUNIT] = {"junit", 0, CLI_FILE, "FILE", .help = "also write the results as JUnit XML"},
	[TAP] = {"tap", .help = "print the results as TAP"},
};

static bool find_all(const struct cli *cli, struct path_list *found, struct error *error)
{
	for (size_t i = 0; i < cli->operands.count; i++)
		if (!folder_search_some(cli->operands.items[i], finding_present, "finding", found,
					error))
			return false;
	return true;
}

// A mistake in the user's own settings is one error, and not one for each finding.
static bool check_settings(const struct cli *cli, struct error *error)
{
	struct setup setup = {0};
	const bool ok = setup_read(&setup, cli, NULL, error);

	setup_release(&setup);
	return ok;
}

static void replay_one(const struct cli *cli, const char *folder, struct suite_case *result)
{
	const double start = clock_seconds(CLOCK_MONOTONIC);
	struct finding *finding = finding_open(folder, cli, &result->error);

	result->folder = folder;
	result->ran = finding &&
		      rerun_finding(finding, CASES_DEFAULT_INPUTS, &result->rerun, &result->error);
	result->seconds = clock_seconds(CLOCK_MONOTONIC) - start;
	finding_close(finding);
}

static bool replay_all(const struct cli *cli, const struct path_list *found, struct suite *suite,
		       struct error *error)
{
	const bool tap = cli->values[TAP].given;

	// NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the list is never empty
	suite->cases = calloc(found->count, sizeof(*suite->cases));
	if (!suite->cases)
		return fail_memory(error);
	if (tap)
		printf("TAP version 13\n1..%zu\n", found->count);
	for (; suite->count < found->count; suite->count++) {
		replay_one(cli, found->items[suite->count], &suite->cases[suite->count]);
		if (!interrupt_check(error))
			return false;
		if (tap)
			suite_print_tap(suite, suite->count);
		else if (!cli->json)
			suite_print_line(suite, suite->count);
		fflush(stdout);
		if (!suite->cases[suite->count].ran)
			output_error(&suite->cases[suite->count].error);
	}
	if (cli->json)
		output_json(suite_json(suite));
	else if (!tap)
		suite_print_totals(suite);
	return true;
}

static enum status run(const struct cli *cli)
{
	const struct cli_value *values = cli->values;
	struct suite suite = {.expected =
				      values[EXPECT].number ? VERDICT_CLEAN : VERDICT_VIOLATION};
	struct path_list found = {0};
	struct error error;

	if (values[TAP].given && cli->json)
		return cli_misuse(cli, "give --tap or --json, not both");
	const bool ok =
		check_settings(cli, &error) && find_all(cli, &found, &error) &&
		replay_all(cli, &found, &suite, &error) &&
		(!values[JUNIT].given || suite_write_junit(&suite, values[JUNIT].text, &error));

	if (!ok && values[TAP].given)
		printf("Bail out! %s\n", output_safe(error.message).text);
	const enum status status = ok ? suite_status(&suite) : output_error(&error);

	free(suite.cases);
	path_list_release(&found);
	return status;
}

static const struct cli_spec spec = {
	.usage = "DIR... [OPTION...]",
	.description =
		"Reproduces every finding in or under the folders, and checks each result against\n"
		"--expect. It exits 0 if all are as expected, 1 if one is not, and 2 or more if\n"
		"one could not run or a folder holds no finding.",
	.options = options,
	.option_count = COUNT_OF(options),
	.min_operands = 1,
	.max_operands = CLI_MANY,
	.run = run,
};

CLI_COMMAND(replay, "run folders of findings as a regression suite", spec);
