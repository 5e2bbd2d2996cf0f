// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/rerun.h"

#include "runner/finding/text.h"
#include "runner/interrupt.h"
#include "runner/schema.h"

static bool contract_changed(const struct finding *finding)
{
	const struct provenance *found = &finding->summary.provenance;
	const struct contract *contract = &finding->setup.settings.analyzer.contract;

	return finding->hint &&
	       (contract->observation != found->observation || contract->clauses != found->clauses);
}

// A finding's partners were made for its own contract. Another can tell them all apart, and then
// only new partners put the program to the test.
static bool replay(struct finding *finding, struct analyzer *analyzer,
		   const struct executor *executor, uint32_t random_inputs, struct rerun *rerun,
		   struct error *error)
{
	if (finding->inputs) {
		if (!finding_replay(analyzer, executor, &finding->test_case, finding->hint,
				    &rerun->verdict, &rerun->rate, error))
			return false;
		if (rerun->verdict.kind != VERDICT_NO_CLASS || !contract_changed(finding))
			return true;
		output_note("note: this contract tells all of the finding's inputs apart, so its "
			    "program runs with new ones");
	}
	return finding_make_inputs(finding, analyzer, random_inputs, error) &&
	       finding_replay(analyzer, executor, &finding->test_case, finding->hint,
			      &rerun->verdict, &rerun->rate, error);
}

static bool check_decided(const struct verdict *verdict, struct error *error)
{
	if (verdict->kind == VERDICT_NO_CLASS)
		return fail(error, STATUS_BAD_INPUT,
			    "nothing was tested: the contract tells all of these inputs apart, so "
			    "there "
			    "is no class of two different inputs");
	return verdict->kind != VERDICT_INCONCLUSIVE ||
	       fail(error, STATUS_CANNOT_MEASURE, "inconclusive: %s", verdict->reason);
}

static bool run_on(struct executor *executor, struct finding *finding, uint32_t random_inputs,
		   struct rerun *rerun, struct error *error)
{
	const struct settings *settings = &finding->setup.settings;
	struct analyzer_options options = settings->analyzer;

	// A replay sorts its inputs at the deepest nesting, so new partners must be alike there.
	options.contract.min_nesting = options.contract.max_nesting;
	struct analyzer *analyzer = analyzer_create(&options, executor, interrupt_flag(), error);

	if (!analyzer)
		return false;
	text_note_limits(executor);
	const uint64_t runs = executor_runs(executor);
	const bool ok = replay(finding, analyzer, executor, random_inputs, rerun, error);

	rerun->measurements = executor_runs(executor) - runs;
	rerun->sensitivity = settings->analyzer.fuzzer == FUZZER_BASIC
				     ? analyzer_sensitivity(&settings->analyzer)
				     : 0;
	finding_provenance(&rerun->provenance, settings, executor);
	analyzer_destroy(analyzer);
	if (!ok)
		source_blame(finding->source, &finding->program, error);
	return ok;
}

bool rerun_finding(struct finding *finding, uint32_t random_inputs, struct rerun *rerun,
		   struct error *error)
{
	struct executor *executor = finding_executor(finding, error);

	if (!executor)
		return false;
	const bool ok = run_on(executor, finding, random_inputs, rerun, error);

	executor_close(executor);
	return ok && interrupt_check(error) && check_decided(&rerun->verdict, error);
}

json_t *rerun_json(const struct rerun *rerun)
{
	const enum verdict_kind kind = rerun->verdict.kind;
	json_t *object = json_pack(
		"{ss si sI so so}", "result", verdict_names[kind], "violations",
		kind == VERDICT_VIOLATION, "measurements", (json_int_t)rerun->measurements,
		"replay", record_json(schema_replay_rate, &rerun->rate), "sensitivity",
		rerun->sensitivity > 0 ? json_real(rerun->sensitivity) : json_null());

	schema_add_provenance(object, &rerun->provenance);
	schema_add_verdict(object, &rerun->verdict);
	json_object_del(object, "kind");
	return object;
}

struct safe_text rerun_line(const struct rerun *rerun)
{
	struct safe_text line;

	snprintf(line.text, sizeof(line.text), "%s, reproduced %u of %u times on %.1000s",
		 verdict_names[rerun->verdict.kind], rerun->rate.reproduced, rerun->rate.attempts,
		 finding_cpu(&rerun->provenance).text);
	return line;
}
