// SPDX-License-Identifier: GPL-2.0
#include "reports/failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/match.h"
#include "reports/names.h"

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

char *failure_rate(const struct result *result)
{
	json_int_t all = json_integer_value(json_object_get(result->detail, "brackets"));
	json_int_t bad = json_integer_value(json_object_get(result->detail, "violated"));
	struct text rate = { 0 };

	if (bad > 0 && all >= bad)
		text_add(&rate, "%s of %s comparisons with reference times prove an error (%.3g%%)",
			 show_count(bad).text, show_count(all).text,
			 100.0 * (double)bad / (double)all);
	if (result->runs > 1)
		text_add(&rate, "%s%u of %u runs", rate.length ? "; " : "", result->failures,
			 result->runs);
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
