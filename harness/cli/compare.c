// SPDX-License-Identifier: GPL-2.0
/* perfproof compare: what changed between two runs. */
#include "cli/command.h"
#include "reports/format.h"
#include "reports/history.h"
#include "run/journal.h"

static int load(struct results *results, const char *path, const struct format *format,
		struct error *error)
{
	AUTO_STRLIST struct strlist dirs = { 0 };
	int status = history_find(path, &dirs, error);

	if (!status && dirs.count > 1)
		status = fail(
			error,
			"%s holds %zu runs; `perfproof report OLD NEW` compares each board with itself",
			path, dirs.count);
	if (!status)
		status = run_load(results, dirs.items[0], error);
	if (!status && format->needs_detail)
		details_load(results);
	return status;
}

static int compare(const struct arguments *arguments, struct error *error)
{
	const char *format_name = flag_value(arguments, "format");
	const struct format *format = format_find(format_name, error);
	struct comparison comparison;
	AUTO_RESULTS struct results old = { 0 }, new = { 0 };
	int code = -1;

	if (!format || load(&old, arguments->operands.items[0], format, error) ||
	    load(&new, arguments->operands.items[1], format, error))
		return -1;
	comparison_make(&comparison, &old, &new);
	if (!format_print_comparison(format, &comparison, error))
		code = comparison_exit_code(&comparison);
	comparison_free(&comparison);
	return code;
}

COMMAND(compare) = {
	.name = "compare",
	.operands = "OLD NEW",
	.min_operands = 2,
	.max_operands = 2,
	.summary = "show what changed between two runs, and exit 1 on a regression",
	.flags =
		(const struct flag[]){
			{ "format", "FORMAT", "table, ktap, json or html", 0 },
			{ 0 },
		},
	.examples = "perfproof compare out/before out/after\n"
		    "perfproof compare out/before out/after --format html >changes.html",
	.run = compare,
};
