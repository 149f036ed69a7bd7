// SPDX-License-Identifier: GPL-2.0
#include "tests/support/sample_runs.h"

#include <stdlib.h>

#include "base/files.h"
#include "reports/numbers.h"
#include "run/journal.h"

const struct history_source stored_runs = { .load = run_load, .is_stored = true };

static void give_up(const struct error *error)
{
	progress("%s", error->text);
	abort();
}

void sample_run(struct results *results, const char *board, int night)
{
	struct strlist command = { 0 };

	strlist_add_all(&command, "perfproof", "run", NULL);
	results_init(results, &command);
	strlist_free(&command);
	json_object_update_new(
		results->run, json_pack("{so ss}", "board", json_text(board), "started",
					show_utc(FIRST_NIGHT_S + night * NIGHT_S + 3 * 3600).text));
	json_object_update_new(results->target, json_pack("{ss ss ss}", "arch", "aarch64", "kernel",
							  "6.1.0-50-arm64", "perf", "6.1.176"));
}

struct result *sample_result(struct results *results, const char *name, enum status status,
			     int64_t low_ns, int64_t high_ns)
{
	struct result result;

	result_init(&result, name, 10 * NS_PER_US);
	if (status == STATUS_SKIP) {
		result_skip(&result, "no SPE here");
	} else if (status == STATUS_ERROR) {
		result_error(&result, "timed out after 2 s");
	} else {
		if (status == STATUS_FAIL || status == STATUS_XFAIL)
			result_fail(&result, DIAGNOSIS_OFFSET, SUSPECT_HARDWARE | SUSPECT_KERNEL,
				    "time is %s late", show_range_ns(low_ns, high_ns).text);
		else
			result_pass(&result, "time is within %s",
				    show_interval_ns(low_ns, high_ns).text);
		result_time_error(&result, low_ns, high_ns);
		result.status = status;
		result.samples = 3962;
		result.evidence = xstrdup(name);
		result.elapsed_ms = 1250;
	}
	result.timed_out = status == STATUS_ERROR;
	return results_add(results, &result);
}

void sample_mixed_run(struct results *results)
{
	struct result *result;

	sample_run(results, "juno", 0);
	results->dir = xstrdup("out/night");
	json_array_append_new(json_object_get(results->target, "modelled"), json_string("spe"));
	sample_result(results, "clock-time-zero", STATUS_PASS, -720, 2880);
	result = sample_result(results, "spe-alignment", STATUS_FAIL, 48200, 54100);
	result_note(result, "the mmap page converts correctly");
	sample_result(results, "spe-snapshot", STATUS_SKIP, 0, 0);
	sample_result(results, "etm-alignment", STATUS_ERROR, 0, 0);
	result = sample_result(results, "period-throttle", STATUS_XFAIL, 20000, 21000);
	result->expected = xstrdup("a stale context time");
	result = sample_result(results, "period-sum-cycles", STATUS_XPASS, 0, 0);
	result_pass(result, "the account balances");
	result->status = STATUS_XPASS;
	result->has_error_ns = false;
	result_measure(result, "events", -3, 12, 50);
	result_term(result, "read", 1000012);
	result_term(result, "periods", 1000000);
}

void sample_save(struct results *results, const char *root, int night)
{
	struct error error;

	free(results->dir);
	results->dir =
		xasprintf("%s/night-%d/%s", root, night, json_get_text(results->run, "board", "x"));
	if (dir_make(results->dir, &error) || results_save(results, &error))
		give_up(&error);
	results_free(results);
}

static char *written(const char *name, const struct results *results, const struct history *history,
		     const struct comparison *comparison)
{
	struct error error;
	const struct format *format = format_find(name, &error);
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (!format)
		give_up(&error);
	if (results)
		format->write(results, out);
	if (history)
		format->write_history(history, out);
	if (comparison)
		format->write_comparison(comparison, out);
	fclose(out);
	return text;
}

char *written_run(const char *format, const struct results *results)
{
	return written(format, results, NULL, NULL);
}

char *written_history(const char *format, const struct history *history)
{
	return written(format, NULL, history, NULL);
}

char *written_comparison(const char *format, const struct comparison *comparison)
{
	return written(format, NULL, NULL, comparison);
}
