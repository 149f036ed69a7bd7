// SPDX-License-Identifier: GPL-2.0
#include "reports/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/match.h"
#include "reports/names.h"
#include "reports/numbers.h"

#define LISTED_RUNS_BYTES 300
#define ALL_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL | SUSPECT_PERF)

static uint64_t decimal(const json_t *object, const char *key)
{
	return strtoull(json_get_text(object, key, "0"), NULL, 10);
}

struct violation violation_from_json(const json_t *object)
{
	return (struct violation){
		.cpu = (int32_t)json_integer_value(json_object_get(object, "cpu")),
		.ticks = decimal(object, "ticks"),
		.time_ns = decimal(object, "time_ns"),
		.after_ns = decimal(object, "after_ns"),
		.before_ns = decimal(object, "before_ns"),
	};
}

size_t violations_read(const struct result *result, struct violation list[DETAIL_VIOLATIONS])
{
	const json_t *stored = json_object_get(result->detail, "violations");
	size_t count = MIN(json_array_size(stored), DETAIL_VIOLATIONS);

	for (size_t i = 0; i < count; i++)
		list[i] = violation_from_json(json_array_get(stored, i));
	return count;
}

struct quoted_violation violation_quote(const struct violation *violation)
{
	struct quoted_violation quoted = { .cpu = { "-" }, .after = { "-" }, .before = { "-" } };
	/* Times wrap, so one "far ahead" may be a little before zero. */
	int64_t late_ns = (int64_t)(violation->time_ns - violation->before_ns);
	int64_t early_ns = (int64_t)(violation->after_ns - violation->time_ns);
	bool is_late = violation->before_ns != OPEN_BEFORE && late_ns > 0;

	if (violation->cpu >= 0)
		quoted.cpu = show_text("%" PRId32, violation->cpu);
	quoted.ticks = show_text("%" PRIu64, violation->ticks);
	quoted.time = show_timestamp(violation->time_ns);
	if (violation->after_ns != OPEN_AFTER)
		quoted.after = show_timestamp(violation->after_ns);
	if (violation->before_ns != OPEN_BEFORE)
		quoted.before = show_timestamp(violation->before_ns);
	/* Zero converts to a time a whole counter period away, which would only mislead. */
	if (!violation->ticks) {
		quoted.time = (struct shown){ "-" };
		quoted.miss = (struct shown){ "no timestamp" };
	} else if (is_late || early_ns > 0) {
		quoted.miss = show_text("%s %s", show_ns(is_late ? late_ns : early_ns).text,
					is_late ? "late" : "early");
	}
	return quoted;
}

void bad_samples_read(const struct result *result, struct strlist *lines)
{
	const json_t *stored = json_object_get(result->detail, "samples");

	for (size_t i = 0; i < MIN(json_array_size(stored), DETAIL_VIOLATIONS); i++) {
		AUTO_FREE char *line =
			text_clean(json_string_value(json_array_get(stored, i)) ?: "", true);

		strlist_add(lines, line);
	}
}

void bad_samples_explain(const struct result *result, struct strlist *lines)
{
	struct violation list[DETAIL_VIOLATIONS];
	size_t count = violations_read(result, list);
	AUTO_STRLIST struct strlist samples = { 0 };

	bad_samples_read(result, &samples);
	for (size_t i = 0; i < count; i++) {
		struct quoted_violation quoted = violation_quote(&list[i]);

		strlist_addf(&samples,
			     "CPU %s, tick %s, at %s s: %s, as it was taken after %s and before %s",
			     quoted.cpu.text, quoted.ticks.text, quoted.time.text,
			     *quoted.miss.text ? quoted.miss.text : "wrong", quoted.after.text,
			     quoted.before.text);
	}
	for (size_t i = 0; i < samples.count; i++)
		strlist_addf(lines, "bad sample %zu: %s", i + 1, samples.items[i]);
}

char *failure_rate(const struct results *results, const struct result *result)
{
	uint32_t failures = MAX(result->failures, 1), verdicts = result_verdicts(result);
	struct text rate = { 0 };

	if (!status_is_failure(result->status) || json_array_size(results->recordings))
		return xstrdup("");
	text_add(&rate, "%u of %u run%s", failures, verdicts, verdicts == 1 ? "" : "s");
	if (verdicts > 1)
		text_add(&rate, " (%s)", show_share((double)failures / verdicts).text);
	if (result->undecided)
		text_add(&rate, "; %u more gave no verdict", result->undecided);
	return text_take(&rate);
}

char *failed_runs(const struct result *result)
{
	const struct attempt_outcome *attempts = result->attempts;
	struct text list = { 0 };
	uint32_t listed = 0;

	for (size_t first = 0, last; result->runs && first < result->attempt_count;
	     first = last + 1) {
		last = first;
		if (attempts[first].status != STATUS_FAIL || list.length > LISTED_RUNS_BYTES)
			continue;
		while (last + 1 < result->attempt_count &&
		       attempts[last + 1].status == STATUS_FAIL &&
		       attempts[last + 1].number == attempts[last].number + 1)
			last++;
		text_add(&list, "%s%u", list.length ? ", " : "", attempts[first].number);
		if (last > first)
			text_add(&list, "-%u", attempts[last].number);
		listed += (uint32_t)(last - first + 1);
	}
	if (listed && listed < result->failures)
		text_add(&list, " and %u more", result->failures - listed);
	return text_take(&list);
}

char *error_in_ticks(const struct results *results, const struct result *result)
{
	double hz = json_number_value(json_object_get(
		result_recording(results, result) ?: results->target, "counter_hz"));
	struct measurement ticks = { "ticks", floor((double)result->error_ns[0] * hz / 1e9),
				     ceil((double)result->error_ns[1] * hz / 1e9), 0 };

	if (!result->has_error_ns || !(hz > 0))
		return xstrdup("");
	return xasprintf("%s at %.6g MHz", show_measurement(&ticks).text, hz / 1e6);
}

char *violated_share(const struct result *result)
{
	json_int_t all = json_integer_value(json_object_get(result->detail, "brackets"));
	json_int_t bad = json_integer_value(json_object_get(result->detail, "violated"));
	struct text rate = { 0 };

	if (bad > 0 && all >= bad)
		text_add(&rate, "%s of %s comparisons with reference times prove an error (%.3g%%)",
			 show_count(bad).text, show_count(all).text,
			 100.0 * (double)bad / (double)all);
	return text_take(&rate);
}

char *known_failure_entry(const struct results *results, const struct result *result)
{
	AUTO_FREE char *words = NULL, *board = NULL;
	const char *started = json_get_text(results->run, "started", "");

	/* Neither says what went wrong, so an entry for one would hide any other cause. */
	if (result->required || result_is(result, DIAGNOSIS_KERNEL_WARNING))
		return xstrdup("");
	if (result->status != STATUS_FAIL || !*result->diagnosis ||
	    json_array_size(results->recordings))
		return xstrdup("");
	words = match_suggest(result);
	board = results_board(results);
	return xasprintf("%s -- seen on %s%s%.10s", words, board, *started ? ", " : "", started);
}

char *suspects_cleared(const struct result *result)
{
	/* A judge that names no suspect has cleared none. */
	return result->suspects ? suspects_text(ALL_SUSPECTS & ~result->suspects) : xstrdup("");
}

char *results_command(const struct results *results)
{
	AUTO_STRLIST struct strlist words = { 0 };

	results_command_line(results, &words);
	return strlist_shell_line(&words);
}
