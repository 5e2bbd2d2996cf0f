// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/survey.h"
#include "runner/campaign/cases.h"
#include "runner/explanation.h"
#include "runner/finding/text.h"
#include "runner/inputs.h"
#include "runner/interrupt.h"
#include "runner/schema.h"
#include "runner/study.h"
#include "support/clock.h"

#define QUIET_CASES 3000
#define PROGRESS_SECONDS 10
#define UNEXPLAINED EXECUTION_CLAUSE_COUNT // the row after the clauses'

enum {
	FOLDER,
	TIMEOUT,
	CASES,
	INPUTS,
	SEED
};

static const struct cli_option options[] = {
	[FOLDER] = {"working-directory", 'w', CLI_FOLDER, "DIR",
		    .help = "for the contract and the witnesses (default: a new survey-N)"},
	[TIMEOUT] = {"timeout", 0, CLI_NUMBER, "SECONDS",
		     .help = "search for this long, or until -n ends it if that is given"},
	[CASES] = {"num-test-cases", 'n', CLI_NUMBER, "CASES",
		   "end once so many in a row find nothing new", .initial = QUIET_CASES, .min = 1},
	[INPUTS] = {"num-inputs", 'i', CLI_NUMBER, "INPUTS", "inputs for each test case",
		    .initial = CASES_DEFAULT_INPUTS, .min = 1, .max = INPUT_MAX_COUNT},
	[SEED] = {"seed", 0, CLI_NUMBER, "N",
		  .help = "decides the programs and the inputs (default: the config's, or a new "
			  "one)"},
};

// By a clause's bit number. seq-assist allows nothing that seq does not, so it has no row.
static const char *const mechanisms[] = {
	"branch misprediction",
	"store bypass",
	"straight-line speculation",
	"indirect branch prediction",
	"return prediction",
	"speculation past a fault",
	[UNEXPLAINED] = "outside every clause",
};

struct row {
	struct path witness; // empty if the mechanism has not shown
	uint32_t instructions;
	uint64_t test_case;
};

struct job {
	const struct cli *cli;
	struct path folder;
	struct setup setup;
	struct study study;
	struct survey *survey;
	struct provenance provenance;
	uint64_t seed;
	struct row rows[COUNT_OF(mechanisms)];
};

static struct safe_text clause_list(uint32_t clauses, const char *separator, const char *none)
{
	return output_joined(clauses, execution_clause_names, EXECUTION_CLAUSE_COUNT, separator,
			     none);
}

// Sets the contract of the files that are written from now on.
static bool set_contract(struct job *job, uint32_t clauses, struct error *error)
{
	char assignment[256];

	snprintf(assignment, sizeof(assignment), "contract_execution_clause=[%.200s]",
		 clause_list(clauses, ", ", "seq").text);
	return config_assign(job->setup.config, assignment, error) &&
	       config_resolve(job->setup.config, &job->setup.settings, error);
}

static bool choose_folder(struct job *job, struct error *error)
{
	const char *given = job->cli->values[FOLDER].text;

	job->folder = folder_path("", "%s", given ? given : "survey-1");
	for (uint32_t number = 2; !given && folder_has(".", job->folder.text); number++)
		job->folder = folder_path("", "survey-%u", number);
	if (folder_has(job->folder.text, "contract.yaml") ||
	    folder_has(job->folder.text, "witnesses"))
		return fail(error, STATUS_BAD_INPUT,
			    "%s holds an earlier survey; name another folder with -w",
			    job->folder.text);
	return true;
}

static bool start(struct job *job, struct error *error)
{
	const struct cli_value *values = job->cli->values;
	const struct settings *settings = &job->setup.settings;

	if (!setup_load(&job->setup, job->cli, error) ||
	    !input_check_count(&settings->analyzer, (uint32_t)values[INPUTS].number, error) ||
	    !choose_folder(job, error) || !set_contract(job, 0, error))
		return false;
	if (settings->analyzer.fuzzer != FUZZER_BASIC)
		return fail(error, STATUS_BAD_INPUT,
			    "a survey looks for leaks, so it needs `fuzzer: basic`");
	job->seed = values[SEED].given	     ? values[SEED].number
		    : settings->program_seed ? settings->program_seed
					     : cases_random_seed();
	job->study.executor = executor_open(&settings->executor, error);
	if (job->study.executor)
		job->study.analyzer = analyzer_create(&settings->analyzer, job->study.executor,
						      interrupt_flag(), error);
	if (job->study.analyzer)
		job->survey = survey_create(job->study.analyzer, &settings->generator,
					    (uint32_t)values[INPUTS].number, job->seed, error);
	if (!job->survey)
		return false;
	finding_provenance(&job->provenance, settings, job->study.executor);
	output_note("Surveying %s; seed %" PRIu64, finding_cpu(&job->provenance).text, job->seed);
	return folder_create(folder_path(job->folder.text, "witnesses").text, error);
}

static bool record(struct job *job, const struct discovery *discovery, struct error *error)
{
	const struct safe_text name = clause_list(discovery->added, "+", "unexplained");
	const struct row row = {.witness = folder_path(job->folder.text, "witnesses/%s", name.text),
				.instructions = discovery->witness->program.count,
				.test_case = survey_state(job->survey)->test_cases - 1};
	struct finding_summary summary = {.campaign_seed = job->seed, .index = row.test_case};
	const uint32_t found = discovery->added ? discovery->added : 1U << UNEXPLAINED;

	if (!set_contract(job, discovery->violated, error) ||
	    !study_save(&job->study, &job->setup, discovery->witness, &summary, row.witness.text,
			error))
		return false;
	for (uint32_t i = 0; i < COUNT_OF(job->rows); i++)
		if (found >> i & 1)
			job->rows[i] = row;
	output_note("Test case %" PRIu64 ": %s", row.test_case,
		    finding_group_name(&discovery->witness->verdict.cause).text);
	return true;
}

static bool search(struct job *job, struct error *error)
{
	const struct cli_value *values = job->cli->values;
	const struct survey_state *state = survey_state(job->survey);
	const double timeout = (double)values[TIMEOUT].number;
	const uint64_t quiet =
		timeout > 0 && !values[CASES].given ? UINT64_MAX : values[CASES].number;
	const double started = clock_seconds(CLOCK_MONOTONIC);
	double due = PROGRESS_SECONDS;

	for (double spent = 0; state->quiet < quiet && (timeout <= 0 || spent < timeout);) {
		struct discovery discovery;
		const bool ok = survey_step(job->survey, &discovery, error) &&
				(!discovery.witness || record(job, &discovery, error));

		free(discovery.witness);
		if (!ok)
			return error->status == STATUS_INTERRUPTED;
		spent = clock_seconds(CLOCK_MONOTONIC) - started;
		if (spent >= due) {
			output_note("%" PRIu64 " test cases; so far the contract is %s",
				    state->test_cases,
				    clause_list(state->clauses, "+", "seq").text);
			due = spent * 1.25 + PROGRESS_SECONDS;
		}
	}
	return true;
}

static bool print_contract(FILE *stream, const void *context, struct error *error)
{
	const struct job *job = context;

	fprintf(stream,
		"# The tightest contract that held in a survey, over %" PRIu64 " test cases.\n",
		survey_state(job->survey)->held);
	return config_write(job->setup.config, CONFIG_USER, stream, error);
}

static bool write_contract(struct job *job, struct error *error)
{
	const struct survey_state *state = survey_state(job->survey);

	if (!state->held)
		return interrupt_check(error) &&
		       fail(error, STATUS_CANNOT_MEASURE,
			    "no test case came out clean under %s, so no contract has held; give "
			    "it more time, or other generator settings",
			    clause_list(state->clauses, "+", "seq").text);
	return set_contract(job, state->clauses, error) &&
	       output_file(folder_path(job->folder.text, "contract.yaml").text, print_contract, job,
			   error);
}

static const char *row_name(uint32_t index)
{
	return index == UNEXPLAINED ? "unexplained" : execution_clause_names[index];
}

static uint64_t clean_cases(const struct survey_state *state, uint32_t index)
{
	return index == UNEXPLAINED ? state->held : state->clean[index];
}

static void print_json(const struct job *job)
{
	const struct survey_state *state = survey_state(job->survey);
	json_t *rows = json_array();
	json_t *object = json_object();

	for (uint32_t i = 0; i < COUNT_OF(mechanisms); i++) {
		const struct row *row = &job->rows[i];
		const bool found = row->witness.text[0];

		if (mechanisms[i])
			json_array_append_new(
				rows, json_pack("{ss sb so? sI}", "clause", row_name(i), "found",
						found, "witness",
						found ? output_string(row->witness.text) : NULL,
						"clean_test_cases",
						found ? 0 : (json_int_t)clean_cases(state, i)));
	}
	schema_add_provenance(object, &job->provenance);
	json_object_update_new(
		object,
		json_pack("{so sb so so sI sI sf}", "contract", explanation_clauses(state->clauses),
			  "unexplained", state->unexplained, "mechanisms", rows, "config",
			  output_string(folder_path(job->folder.text, "contract.yaml").text),
			  "test_cases", (json_int_t)state->test_cases, "inconclusive",
			  (json_int_t)state->inconclusive, "sensitivity",
			  analyzer_sensitivity(&job->setup.settings.analyzer)));
	output_json(object);
}

static void print_row(const struct job *job, uint32_t index)
{
	const struct row *row = &job->rows[index];
	const uint64_t clean = clean_cases(survey_state(job->survey), index);

	printf("%-27s %-27s ", mechanisms[index], index == UNEXPLAINED ? "-" : row_name(index));
	if (row->witness.text[0])
		printf("FOUND: %s (%u instructions)\n", output_safe(row->witness.text).text,
		       row->instructions);
	else if (clean)
		printf("nothing in %" PRIu64 " test cases\n", clean);
	else
		printf("not tested%s\n",
		       1U << index == CLAUSE_DELAYED_EXCEPTION ? ": set faults_allowlist" : "");
}

static void print_table(struct job *job)
{
	const struct survey_state *state = survey_state(job->survey);

	job->provenance.clauses = state->clauses;
	text_provenance(stdout, &job->provenance);
	printf("Test cases:   %" PRIu64 ", of which %" PRIu64 " gave no verdict\n",
	       state->test_cases, state->inconclusive);
	text_sensitivity(stdout, analyzer_sensitivity(&job->setup.settings.analyzer));
	printf("Saved:        %s\n",
	       output_safe(folder_path(job->folder.text, "contract.yaml").text).text);
	printf("\n%-27s %-27s Result\n", "Mechanism", "Clause");
	for (uint32_t i = 0; i < COUNT_OF(mechanisms); i++)
		if (mechanisms[i])
			print_row(job, i);
	if (state->unexplained)
		puts("\nOne leak fits no clause, so this core keeps none of these contracts in "
		     "full.");
}

static enum status run(const struct cli *cli)
{
	struct job job = {.cli = cli};
	struct error error;
	const bool ok = start(&job, &error) && search(&job, &error) && write_contract(&job, &error);
	const bool unexplained = ok && survey_state(job.survey)->unexplained;

	if (ok && cli->json)
		print_json(&job);
	else if (ok)
		print_table(&job);
	survey_destroy(job.survey);
	const enum status status = study_close(&job.study, ok && interrupt_check(&error), &error);

	setup_release(&job.setup);
	return status == STATUS_OK && unexplained ? STATUS_VIOLATION : status;
}

static const struct cli_spec spec = {
	.usage = "[OPTION...]",
	.description =
		"Finds the tightest contract that a core keeps. It starts from seq, fuzzes,\n"
		"explains each violation, adds that clause and goes on. It writes the contract to\n"
		"DIR/contract.yaml, and a minimized finding for each mechanism to DIR/witnesses.\n"
		"It exits 1 only if a leak fits no clause.",
	.options = options,
	.option_count = COUNT_OF(options),
	.run = run,
};

CLI_COMMAND(survey, "find the tightest contract that a core keeps", spec);
