// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/report/campaign.h"

#include <inttypes.h>

#include "runner/coverage.h"
#include "runner/report/html.h"

static void write_tile(FILE *page, uint64_t value, const char *one, const char *many)
{
	fprintf(page, "<li><b>%" PRIu64 "</b> %s", value, value == 1 ? one : many);
}

static void write_tiles(FILE *page, const struct ledger *ledger)
{
	const struct counts *counts = &ledger->counts;
	const bool leaks = ledger->plan.fuzzer == FUZZER_BASIC;

	fputs("<ul class=tiles>", page);
	if (leaks)
		write_tile(page, counts->violations, "violation", "violations");
	if (!leaks || counts->mismatches)
		write_tile(page, counts->mismatches, "mismatch", "mismatches");
	write_tile(page, ledger->group_count, "group", "groups");
	write_tile(page, counts->test_cases, "test case", "test cases");
	write_tile(page, counts->measurements, "measurement", "measurements");
	fputs("</ul>\n", page);
}

// Zero violations must not read as clean unless the campaign could have found one.
static void write_absence(FILE *page, const struct ledger *ledger)
{
	const struct counts *counts = &ledger->counts;

	if (counts->violations || counts->mismatches)
		return;
	if (!summary_found_nothing(ledger))
		html_element(page, "p class=notice", "No result: %s, so it rules out nothing.",
			     ledger->state == CAMPAIGN_FAILED
				     ? "the campaign failed"
				     : "none of the campaign's test cases was conclusive");
	else if (ledger->plan.fuzzer != FUZZER_BASIC)
		html_element(page, "p",
			     "No mismatch in %" PRIu64 " test cases. They did not look for leaks.",
			     summary_conclusive(counts));
	else
		html_element(page, "p",
			     "No violation in %" PRIu64 " test cases. A leak that shows in under "
			     "%.0f%% of a pair's runs could have been missed.",
			     summary_conclusive(counts), 100 * ledger->sensitivity);
}

static void write_progress(FILE *page, const struct ledger *ledger)
{
	const struct plan *plan = &ledger->plan;
	const struct counts *counts = &ledger->counts;

	html_fact(page, "State", "%s, after %" PRIu64 " of %" PRIu64 " test cases",
		  campaign_state_names[ledger->state], counts->test_cases, ledger_share(plan));
	if (ledger->state != CAMPAIGN_MERGED || plan->seed)
		html_fact(page, "Seed", "%" PRIu64, plan->seed);
	if (plan->shards > 1)
		html_fact(page, "Shard", "%u/%u", plan->shard, plan->shards);
	html_fact(page, "Inputs", "%u for each test case", plan->inputs);
	html_fact(page, "Time", "%.1f s, %.1f test cases a second", counts->seconds,
		  summary_rate(counts));
	html_fact(page, "CPU time", "%.2f s, with %.2f s in the executor", counts->total,
		  counts->execute);
	html_fact(page, "Coverage", "%u of %u forms, %u under speculation in the model",
		  coverage_count(ledger->coverage.architectural), isa_form_count,
		  coverage_count(ledger->coverage.speculative));
}

static void write_untested(FILE *page, const struct ledger *ledger)
{
	const struct counts *counts = &ledger->counts;

	if (counts->inconclusive)
		html_fact(page, "Inconclusive", "%" PRIu64 "; the last: %s", counts->inconclusive,
			  ledger->doubt);
	if (counts->no_class)
		html_fact(page, "Not tested", "%" PRIu64 ", with no class of two different inputs",
			  counts->no_class);
	if (counts->filtered)
		html_fact(page, "Filtered", "%" PRIu64, counts->filtered);
	for (size_t i = 0; i < ledger->unfinished.count; i++)
		html_fact(page, "Died in", "test case %" PRIu64 ", kept in %s",
			  ledger->unfinished.items[i].index,
			  ledger_unfinished_path("", &ledger->unfinished.items[i]).text);
}

void report_campaign(FILE *page, const struct summary *campaign)
{
	const struct ledger *ledger = &campaign->ledger;

	write_tiles(page, ledger);
	write_absence(page, ledger);
	fputs("<div class='columns panel'><dl>", page);
	write_progress(page, ledger);
	write_untested(page, ledger);
	fputs("</dl>", page);
	html_provenance(page, &ledger->provenance);
	fputs("</div>\n", page);
}
