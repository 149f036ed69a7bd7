// SPDX-License-Identifier: GPL-2.0
/* perfproof report: stored results in any format, for one run or for a lab's history. */
#include "cli/report.h"

#include <sys/sysinfo.h>

#include "base/files.h"
#include "cli/options.h"
#include "reports/format.h"
#include "reports/history.h"
#include "run/journal.h"

static int suggest_other_commands(struct error *error)
{
	return fail(
		error,
		"%s (for a bundle use `perfproof replay`, and for a perf.data `perfproof analyze`)",
		error->text);
}

static int report_run(const char *format_name, const char *dir, results_loader load,
		      struct error *error)
{
	const struct format *format = format_find(format_name, error);
	AUTO_RESULTS struct results results = { 0 };

	if (!format)
		return -1;
	if (load(&results, dir, error))
		return is_dir(dir) ? -1 : suggest_other_commands(error);
	if (format_print(format, &results, error))
		return -1;
	return results_exit_code(&results);
}

static int report_history(const char *format_name, const struct strlist *dirs, results_loader load,
			  struct error *error)
{
	const struct format *format = format_find(format_name, error);
	struct history history;
	int threads = load == run_load ? get_nprocs() : 0, code;

	if (!format || history_load(&history, dirs, load, threads, error))
		return -1;
	for (size_t i = 0; i < history.warnings.count; i++)
		progress("warning: %s", history.warnings.items[i]);
	code = format_print_history(format, &history, error) ? -1
							     : (int)history_exit_code(&history);
	history_free(&history);
	return code;
}

int report_dirs(const struct arguments *arguments, results_loader load, struct error *error)
{
	const char *format_name = flag_value(arguments, "format");
	const struct strlist *operands = &arguments->operands;
	AUTO_STRLIST struct strlist dirs = { 0 };
	int code = 0;

	for (size_t i = 0; !code && i < operands->count; i++) {
		code = history_find(operands->items[i], &dirs, error);
		/* Among many, it is shown as left out, and costs only its own results. */
		if (code && operands->count > 1) {
			strlist_add(&dirs, operands->items[i]);
			code = 0;
		}
	}
	if (!code && dirs.count == 1 && !flag_given(arguments, "history"))
		code = report_run(format_name, dirs.items[0], load, error);
	else if (!code)
		code = report_history(format_name, &dirs, load, error);
	return code;
}

static int report(const struct arguments *arguments, struct error *error)
{
	return report_dirs(arguments, run_load, error);
}

COMMAND(report) = {
	.name = "report",
	.operands = "DIR...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary = "show a stored run; or, for many, the boards, changes, flaky cases and trends",
	.flags =
		(const struct flag[]){
			FORMAT_FLAGS,
			{ "history", NULL, "use the form for many runs, even if there is only one",
			  0 },
			{ 0 },
		},
	.examples = "perfproof report out/2026-12-25T030000 --format junit\n"
		    "perfproof report /var/lib/perfproof --format html >lab.html",
	.run = report,
};
