/* KTAP version 1, flat, as the kernel's Documentation/dev-tools/ktap.rst gives it. */
#include <string.h>

#include "reports/console.h"
#include "reports/format.h"
#include "reports/words.h"

static const char *directive(const struct result *result)
{
	switch (result->status) {
	case STATUS_SKIP:
		return "SKIP";
	case STATUS_XFAIL:
		return "XFAIL";
	case STATUS_ERROR:
		return result->reason && strstr(result->reason, "timed out") ? "TIMEOUT" : "ERROR";
	default:
		return NULL;
	}
}

static void write_result(const struct results *results, size_t index, const char *name, FILE *out)
{
	const struct result *result = &results->items[index];
	const char *verdict = status_is_bad(result->status) ? "not ok" : "ok";
	const char *reason = result->reason ? result->reason : "";

	if (directive(result))
		console_line(out, "%s %zu %s # %s %.*s", verdict, index + 1, name,
			     directive(result), (int)strcspn(reason, "\n"), reason);
	else
		console_line(out, "%s %zu %s", verdict, index + 1, name);
	if (result->status == STATUS_XPASS)
		console_line(out, "# passed, though expected to fail");
	if (result->status != STATUS_SKIP || result->inconclusive || result->notes.count)
		console_explain(out, results, result);
}

static int write_ktap(const struct results *results, FILE *out, struct error *error)
{
	struct strlist names = { 0 };
	size_t tally[STATUS_COUNT];

	(void)error;
	results_unique_names(results, &names);
	results_tally(results, tally);
	console_line(out, "KTAP version 1");
	console_line(out, "1..%zu", results->count);
	console_preamble(out, results);
	for (size_t i = 0; i < results->count; i++)
		write_result(results, i, names.items[i], out);
	console_line(out, "# Totals: pass:%zu fail:%zu xfail:%zu xpass:%zu skip:%zu error:%zu",
		     tally[STATUS_PASS], tally[STATUS_FAIL], tally[STATUS_XFAIL],
		     tally[STATUS_XPASS], tally[STATUS_SKIP], tally[STATUS_ERROR]);
	strlist_free(&names);
	return 0;
}

FORMAT(ktap) = { .name = "ktap", .for_console = true, .write = write_ktap };
