// SPDX-License-Identifier: GPL-2.0
/* LAVA's test signals. It silently drops a case that has any field it does not expect. */
#include <string.h>

#include "reports/console.h"
#include "reports/format.h"
#include "reports/history.h"
#include "reports/names.h"
#include "reports/numbers.h"
#include "reports/target.h"

/* LAVA has no error, and its "unknown" would not show red. An expected failure is no pass. */
static const char *const verdicts[STATUS_COUNT] = {
	[STATUS_ERROR] = "fail", [STATUS_PASS] = "pass",  [STATUS_FAIL] = "fail",
	[STATUS_SKIP] = "skip",	 [STATUS_XFAIL] = "skip", [STATUS_XPASS] = "pass",
};

static void write_case(const struct result *result, const char *name, FILE *out)
{
	double middle;

	fprintf(out, "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=%s RESULT=%s", name,
		verdicts[result->status]);
	if (measurement_middle(&result->measurement, &middle)) {
		AUTO_FREE char *unit = plain_name(result->measurement.unit);

		fprintf(out, " UNITS=%s MEASUREMENT=%.*f", unit, strcmp(unit, "ns") ? 6 : 1,
			middle);
	}
	fputs(">\n", out);
}

/* LAVA keeps only a set's name beside its cases, so that says what was modelled or injected. */
static void write_set(const struct results *results, const char *board, FILE *out)
{
	const json_t *modelled = json_object_get(results->target, "modelled");
	AUTO_STRLIST struct strlist parts = { 0 }, names = { 0 };
	AUTO_FREE char *faults = target_faults(results), *joined = NULL, *set = NULL;

	if (board)
		strlist_add(&parts, board);
	for (size_t i = 0; i < json_array_size(modelled); i++)
		if (json_is_string(json_array_get(modelled, i)))
			strlist_addf(&parts, "%s%s", i ? "" : "modelled-",
				     json_string_value(json_array_get(modelled, i)));
	if (*faults)
		strlist_addf(&parts, "injected-%.100s", faults);
	joined = strlist_join(&parts, "-");
	set = plain_name(joined);
	results_unique_names(results, &names);
	console_preamble(out, results);
	if (parts.count && results->count)
		fprintf(out, "<LAVA_SIGNAL_TESTSET START %s>\n", set);
	for (size_t i = 0; i < results->count; i++) {
		console_line(out, "# %s: %s", names.items[i],
			     status_name(results->items[i].status));
		console_explain(out, results, &results->items[i]);
		write_case(&results->items[i], names.items[i], out);
	}
	if (parts.count && results->count)
		fputs("<LAVA_SIGNAL_TESTSET STOP>\n", out);
}

static void write_lava(const struct results *results, FILE *out)
{
	write_set(results, NULL, out);
}

static void write_boards(const struct history *history, FILE *out)
{
	for (size_t i = 0; i < history->board_count; i++)
		write_set(&history->boards[i].latest, history->boards[i].name, out);
}

FORMAT(lava) = {
	.name = "lava",
	.for_console = true,
	.piecewise = true,
	.write = write_lava,
	.write_history = write_boards,
};
