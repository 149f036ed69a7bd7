#include "reports/words.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "reports/target.h"
#include "runners/ssh/address.h"

/* Up to here a double converts to int64_t. Beyond it, an interval's end is open. */
#define LARGEST 9e18
#define MOST_DECIMALS 9
#define EXPLAINED_ATTEMPTS 10

static bool is_closed(double value)
{
	return fabs(value) < LARGEST;
}

/* Enough for three digits of the size, and for two of the width. */
static int decimals_for(double size, double width)
{
	int decimals = 0;

	while (decimals < MOST_DECIMALS && ((size > 0 && size < 100) || (width > 0 && width < 5))) {
		size *= 10;
		width *= 10;
		decimals++;
	}
	return decimals;
}

static struct shown show_number(double value, int decimals, double (*direction)(double))
{
	double scale = pow(10, decimals), steps = value * scale;
	struct shown shown;
	size_t length;

	if (!is_closed(value))
		return value < 0 ? (struct shown){ "-inf" } : (struct shown){ "inf" };
	/* 0.29 * 100 is not quite 29, and must not round down to 28. */
	steps = fabs(steps - round(steps)) < 1e-6 ? round(steps) : direction(steps);
	value = steps / scale;
	if (value == floor(value))
		return show_count((int64_t)value);
	length = snprintf(shown.text, sizeof(shown.text), "%.*f", decimals, value);
	while (shown.text[length - 1] == '0')
		shown.text[--length] = '\0';
	return shown;
}

static struct shown show_text(const char *format, ...) PRINTF(1, 2);
static struct shown show_text(const char *format, ...)
{
	struct shown shown;
	va_list args;
	char *clean;

	va_start(args, format);
	vsnprintf(shown.text, sizeof(shown.text), format, args);
	va_end(args);
	clean = text_clean(shown.text, true);
	snprintf(shown.text, sizeof(shown.text), "%s", clean);
	free(clean);
	return shown;
}

struct shown show_measurement(const struct measurement *measurement)
{
	double low = measurement->low, high = measurement->high;
	const char *unit = measurement->unit;
	int decimals = decimals_for(fmax(fabs(low), fabs(high)), high - low);

	if (!*unit)
		return (struct shown){ "" };
	if (!strcmp(unit, "ns") && is_closed(low) && is_closed(high))
		return low == high ? show_ns((int64_t)low)
				   : show_interval_ns((int64_t)floor(low), (int64_t)ceil(high));
	if (low == 1 && high == 1 && unit[strlen(unit) - 1] == 's')
		return show_text("1 %.*s", (int)strlen(unit) - 1, unit);
	if (low == high)
		return show_text("%s %s", show_number(low, decimals ? decimals + 2 : 0, round).text,
				 unit);
	return show_text("[%s, %s] %s", show_number(low, decimals, floor).text,
			 show_number(high, decimals, ceil).text, unit);
}

struct shown show_bound(const struct measurement *measurement)
{
	double bound = measurement->bound;

	if (!*measurement->unit)
		return (struct shown){ "" };
	if (bound == 0)
		return (struct shown){ "0" };
	if (!strcmp(measurement->unit, "ns") && is_closed(bound))
		return show_text("±%s", show_ns((int64_t)bound).text);
	return show_text("±%s", show_number(bound, decimals_for(bound, 0), round).text);
}

struct shown show_utc(time_t seconds)
{
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	return show_text("%04d-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900, parts.tm_mon + 1,
			 parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

struct shown show_tally(const size_t tally[STATUS_COUNT])
{
	static const enum status order[] = { STATUS_PASS,  STATUS_FAIL,	 STATUS_ERROR,
					     STATUS_XFAIL, STATUS_XPASS, STATUS_SKIP };
	struct text words = { 0 };
	struct shown shown;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (tally[order[i]])
			text_add(&words, "%s%zu %s", words.length ? ", " : "", tally[order[i]],
				 status_name(order[i]));
	shown = show_text("%s", words.length ? words.data : "no results");
	text_free(&words);
	return shown;
}

bool measurement_middle(const struct measurement *measurement, double *middle)
{
	*middle = measurement->low / 2 + measurement->high / 2;
	return *measurement->unit && is_closed(measurement->low) && is_closed(measurement->high);
}

bool status_is_bad(enum status status)
{
	return status == STATUS_FAIL || status == STATUS_ERROR;
}

bool results_started(const struct results *results, time_t *started_s)
{
	struct tm parts = { 0 };
	const char *end = strptime(json_get_text(results->run, "started", ""), "%FT%TZ", &parts);

	*started_s = timegm(&parts);
	return end && !*end;
}

char *results_board(const struct results *results)
{
	const char *name = json_get_text(results->run, "board", "");
	const char *target = json_get_text(json_object_get(results->run, "settings"), "target", "");
	struct ssh_address address;

	if (!*name && starts_with(target, "ssh:") &&
	    !ssh_address_parse(target, &address, &(struct error){ "" }))
		name = address.board;
	if (!*name && json_is_true(json_object_get(results->target, "emulated")))
		name = "qemu";
	if (!*name)
		name = json_get_text(results->target, "hostname", "");
	return text_clean(*name ? name : "unnamed", true);
}

static char *take_clean(struct text *text)
{
	char *clean = text_clean(text_get(text), true);

	text_free(text);
	return clean;
}

char *target_in_words(const struct results *results)
{
	static const struct {
		const char *key, *lead;
	} parts[] = {
		{ "board", "" }, { "arch", "" }, { "kernel", "Linux " }, { "perf", "perf " }
	};
	bool emulated = json_is_true(json_object_get(results->target, "emulated"));
	size_t cpus = json_array_size(json_object_get(results->target, "cpus"));
	struct text words = { 0 };

	if (emulated)
		text_add(&words, "QEMU");
	for (size_t i = emulated; i < ARRAY_SIZE(parts); i++) {
		const char *value = json_get_text(results->target, parts[i].key, "");

		/* analyze says these of recordings that differ, or do not tell. */
		if (*value && strcmp(value, "various") && strcmp(value, "unknown"))
			text_add(&words, "%s%s%s", words.length ? ", " : "", parts[i].lead, value);
	}
	if (cpus)
		text_add(&words, "%s%zu CPU%s", words.length ? ", " : "", cpus,
			 cpus > 1 ? "s" : "");
	if (!words.length)
		text_add(&words, "%s",
			 json_array_size(results->recordings) > 1 ? "various" : "unknown");
	return take_clean(&words);
}

char *injected_in_words(const struct results *results)
{
	char *faults = target_faults(results);
	struct text words = { 0 };

	if (*faults)
		text_add(&words, "%s (a fault put in on purpose, so this run is only a test)",
			 faults);
	free(faults);
	return take_clean(&words);
}

char *modelled_in_words(const struct results *results)
{
	char *modelled = results_modelled(results);
	struct text words = { 0 };

	if (*modelled)
		text_add(&words, "%s (" MODELLED_MEANS ")", modelled);
	free(modelled);
	return take_clean(&words);
}

char *terms_in_words(const struct result *result)
{
	struct text words = { 0 };

	for (size_t i = 0; i < result->term_count; i++)
		text_add(&words, "%s%s %s", i ? "; " : "", result->terms[i].name,
			 show_count(result->terms[i].value).text);
	return take_clean(&words);
}

char *evidence_location(const struct results *results, const struct result *result)
{
	char *inside;

	if (!result->evidence)
		return NULL;
	if (!results->folder || *result->evidence == '/')
		return xstrdup(result->evidence);
	inside = xasprintf("%s/%s", results->folder, result->evidence);
	/* analyze leaves its recordings where they are. */
	if (!json_array_size(results->recordings) || file_exists(inside))
		return inside;
	free(inside);
	return xstrdup(result->evidence);
}

char *recording_location(const struct results *results, const struct result *result)
{
	const json_t *recording;
	char *found;
	size_t i;

	json_array_foreach(results->recordings, i, recording) {
		const char *full = json_get_text(recording, "absolute_path", "");

		if (result->evidence && file_exists(full) &&
		    !strcmp(json_get_text(recording, "path", ""), result->evidence))
			return xstrdup(full);
	}
	found = evidence_location(results, result);
	return found ? found : xstrdup("");
}

void attempts_explain(const struct result *result, struct strlist *lines)
{
	size_t count = 0;

	for (size_t i = 0; i < result->attempt_count; i++) {
		const struct attempt_outcome *outcome = &result->attempts[i];

		if (outcome->status != STATUS_PASS && count++ < EXPLAINED_ATTEMPTS)
			strlist_addf(lines, "attempt %u, %s: %s", outcome->number,
				     outcome->inconclusive ? "inconclusive"
							   : status_name(outcome->status),
				     outcome->reason);
	}
	if (count > EXPLAINED_ATTEMPTS)
		strlist_addf(lines, RESULTS_FILE " lists %zu more attempts that did not pass",
			     count - EXPLAINED_ATTEMPTS);
}

/* Adds each line of the text, if there is any, after the lead. */
static void add_lines(struct strlist *lines, const char *lead, const char *text)
{
	char *clean = text_clean(text ? text : "", false), *rest = clean, *line;

	while ((line = strsep(&rest, "\n"))) {
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (*line)
			strlist_addf(lines, "%s%s", lead, line);
	}
	free(clean);
}

static void add_and_free(struct strlist *lines, const char *lead, char *text)
{
	char *clean = text_clean(text ? text : "", true);

	add_lines(lines, lead, clean);
	free(clean);
	free(text);
}

void result_explain(const struct results *results, const struct result *result,
		    struct strlist *lines)
{
	add_lines(lines, "", result->reason);
	for (size_t i = 0; i < result->notes.count; i++)
		add_lines(lines, "", result->notes.items[i]);
	if (*result->measurement.unit)
		strlist_addf(lines, "measured: %s, bound %s, %s sample%s",
			     show_measurement(&result->measurement).text,
			     show_bound(&result->measurement).text,
			     show_count((int64_t)result->samples).text,
			     result->samples == 1 ? "" : "s");
	else if (result->samples)
		strlist_addf(lines, "samples: %s", show_count((int64_t)result->samples).text);
	add_and_free(lines, "terms: ", terms_in_words(result));
	add_lines(lines, "diagnosis: ", result->diagnosis);
	add_lines(lines, "CPUs: ", result->cpus);
	if (result->suspects)
		add_and_free(lines, "suspects: ", suspects_in_words(result->suspects));
	if (result->runs > 1)
		strlist_addf(lines, "repeats: %u of %u runs failed", result->failures,
			     result->runs);
	attempts_explain(result, lines);
	add_lines(lines, "expected: ", result->expected);
	add_lines(lines, "kernel: ", result->kernel_log);
	add_and_free(lines, "evidence: ", evidence_location(results, result));
}

char *plain_name(const char *text)
{
	char *name = xstrdup(*text ? text : "_");

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '-')
			*at = '_';
	return name;
}

void results_unique_names(const struct results *results, struct strlist *names)
{
	json_t *uses = json_object();

	for (size_t i = 0; i < results->count; i++) {
		char *name = plain_name(results->items[i].name);
		json_int_t use;

		use = json_integer_value(json_object_get(uses, name)) + 1;
		json_object_set_new(uses, name, json_integer(use));
		if (use > 1)
			strlist_addf(names, "%s.%lld", name, use);
		else
			strlist_add(names, name);
		free(name);
	}
	json_decref(uses);
}
