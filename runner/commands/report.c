// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/stat.h>

#include "runner/report/page.h"

enum {
	OUTPUT
};

static const struct cli_option options[] = {
	[OUTPUT] = {"output", 'o', CLI_FILE, "FILE",
		    .help = "where to write the page (default: DIR/report.html)"},
};

static bool save(const struct report *report, const char *path, bool named, struct error *error)
{
	struct stat status;
	struct bytes html;

	// A device, pipe or link that the user names is written to, and not replaced.
	if (named && lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return output_file(path, report_page, report, error);
	if (!output_capture(report_page, report, &html, error))
		return false;
	const bool ok = file_replace(path, html.data, html.size, error);

	free(html.data);
	return ok;
}

static json_t *result_json(const struct report *report, const char *path)
{
	const struct report_problem *problem;
	json_t *unreadable = json_array();

	STAILQ_FOREACH(problem, &report->problems, next)
		json_array_append_new(unreadable,
				      json_pack("{soso}", "folder", output_string(problem->folder),
						"error", output_string(problem->error.message)));
	return json_pack("{so sI sI sI sb so}", "report", output_string(path), "campaigns",
			 (json_int_t)report->campaign_count, "groups",
			 (json_int_t)report->group_count, "findings",
			 (json_int_t)report->finding_count, "simulated", report->simulated != 0,
			 "unreadable", unreadable);
}

static bool publish(const struct report *report, const struct cli *cli, struct error *error)
{
	const struct path beside = folder_path(report->folder, "report.html");
	const struct cli_value *output = &cli->values[OUTPUT];
	const char *path = output->given ? output->text : beside.text;

	if (!save(report, path, output->given, error))
		return false;
	if (cli->json)
		output_json(result_json(report, path));
	else
		puts(output_safe(path).text);
	return true;
}

static enum status run(const struct cli *cli)
{
	const struct report_problem *problem;
	struct report report;
	struct error error;
	bool ok = report_read(&report, cli->operands.items[0], &error);
	const bool complete = STAILQ_EMPTY(&report.problems);

	STAILQ_FOREACH(problem, &report.problems, next)
		output_note("assay: %s", output_safe(problem->error.message).text);
	ok = ok && publish(&report, cli, &error);
	report_release(&report);
	if (!ok)
		return output_error(&error);
	return complete ? STATUS_OK : STATUS_BAD_INPUT;
}

static const struct cli_spec spec = {
	.usage = "DIR [-o FILE] [OPTION...]",
	.description =
		"Writes the campaigns and findings under DIR as one HTML file that needs no\n"
		"network, and prints its path. It measures nothing, so it exits 0 whatever they\n"
		"found. If some are damaged, it names them, reports the rest and exits 2.",
	.options = options,
	.option_count = COUNT_OF(options),
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};

CLI_COMMAND(report, "write a campaign's results as an HTML page", spec);
