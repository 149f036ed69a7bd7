// SPDX-License-Identifier: GPL-2.0
#include "reports/ktap_comments.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "reports/explain.h"

/* What follows the lead, or NULL. */
static const char *after(const char *text, const char *lead)
{
	return strncmp(text, lead, strlen(lead)) ? NULL : text + strlen(lead);
}

/* Of "a, b (a remark)". */
static void split_list(const char *text, struct strlist *items)
{
	const char *end = strstr(text, " (") ?: text + strlen(text);

	while (text < end) {
		const char *next = memmem(text, end - text, ", ", 2) ?: end;

		strlist_addf(items, "%.*s", (int)(next - text), text);
		text = next + (next < end ? 2 : 0);
	}
}

static void set_list(json_t *target, const char *key, const char *text)
{
	AUTO_STRLIST struct strlist items = { 0 };

	split_list(text, &items);
	json_object_set_new(target, key, strlist_to_json(&items));
}

static void read_target(json_t *target, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);

	json_object_set_new(target, "emulated", json_boolean(starts_with(text, "QEMU")));
	for (char *rest = copy, *part; (part = strsep(&rest, ","));) {
		const char *likeness = after(text_trim(part), "QEMU as a likeness of '");

		if (likeness)
			json_object_set_new(target, "machine",
					    json_stringn(likeness, strcspn(likeness, "'")));
		else if (after(part, "Linux "))
			json_object_set_new(target, "kernel", json_text(after(part, "Linux ")));
		else if (after(part, "perf "))
			json_object_set_new(target, "perf", json_text(after(part, "perf ")));
		else if (!strcmp(part, "aarch64") || !strcmp(part, "x86_64"))
			json_object_set_new(target, "arch", json_text(part));
	}
}

void preamble_read(struct results *results, const char *comment)
{
	const char *text;

	if ((text = after(comment, "target: ")))
		read_target(results->target, text);
	else if ((text = after(comment, "modelled: ")))
		set_list(results->target, "modelled", text);
	else if ((text = after(comment, "injected: ")))
		set_list(results->target, "faults", text);
	else if ((text = after(comment, "warning: ")))
		strlist_add(&results->warnings, text);
}

/* "1,234" becomes "1234". The caller frees it. */
static char *without_thousands(const char *text)
{
	char *plain = xstrdup(text), *out = plain;

	for (; *text; text++)
		if (*text != ',' || !isdigit((unsigned char)text[1]))
			*out++ = *text;
	*out = '\0';
	return plain;
}

/* 0 if it is no unit of time. */
static double ns_per(const char *unit)
{
	int64_t ns;

	return parse_time(show_text("1%s", unit).text, &ns, &(struct error){ "" }) ? 0 : (double)ns;
}

/* "[+48.2, +54.1] us, bound +/-10 us, 3962 samples", or one number in place of the interval. */
static void read_measurement(struct result *result, const char *text)
{
	AUTO_FREE char *plain = without_thousands(text);
	const char *bound = strstr(plain, ", bound +/-");
	bool is_interval = *plain == '[';
	char *at, *samples = strrchr(plain, ',');
	double low = strtod(plain + is_interval, &at), high = low, limit = 0, scale;
	struct shown unit;

	if (is_interval && starts_with(at, ", "))
		high = strtod(at + 2, &at);
	at += is_interval && *at == ']';
	if (*at++ != ' ' || !samples || !strstr(samples, " sample") || !(low <= high))
		return;
	unit = show_text("%.*s", (int)strcspn(at, ","), at);
	scale = ns_per(unit.text);
	if (bound) {
		limit = strtod(bound + strlen(", bound +/-"), &at);
		limit *= scale > 0 ? ns_per(show_text("%.*s", (int)strcspn(at, ","), at).text) : 1;
	}
	result->samples = strtoull(samples + 1, NULL, 10);
	if (scale > 0)
		result_measure(result, "ns", round(low * scale), round(high * scale), limit);
	else
		result_measure(result, unit.text, low, high, limit);
}

static void keep_first(char **place, const char *text)
{
	*place = *place ?: text_clean(text, true);
}

static unsigned int read_suspects(const char *text)
{
	AUTO_STRLIST struct strlist names = { 0 };
	unsigned int suspects = 0;

	split_list(text, &names);
	for (size_t i = 0; i < names.count; i++) {
		/* Part of the list would rule out the rest. */
		if (!suspect_from_name(names.items[i]))
			return 0;
		suspects |= suspect_from_name(names.items[i]);
	}
	return suspects;
}

void explanation_read(struct result *result, const char *comment)
{
	const char *text;

	if (starts_with(comment, "evidence: ") || starts_with(comment, ENTRY_LABEL) ||
	    starts_with(comment, "not expected: ") ||
	    (result->reason && !strcmp(comment, result->reason)))
		return;
	if ((text = after(comment, "measured: ")) && !*result->measurement.unit) {
		result->inconclusive = result->status == STATUS_SKIP;
		read_measurement(result, text);
	} else if ((text = after(comment, "diagnosis: ")) && !*result->diagnosis &&
		   status_is_failure(result->status) && diagnosis_find(text) != DIAGNOSIS_COUNT) {
		snprintf(result->diagnosis, sizeof(result->diagnosis), "%s", text);
	} else if ((text = after(comment, "suspects: ")) && status_is_failure(result->status)) {
		result->suspects = result->suspects ?: read_suspects(text);
	} else if ((text = after(comment, "on CPUs: "))) {
		keep_first(&result->cpus, text);
	} else if ((text = after(comment, "defect: "))) {
		keep_first(&result->defect, text);
	} else if ((text = after(comment, "known failure: "))) {
		keep_first(&result->expected, text);
	} else if (!result->reason) {
		keep_first(&result->reason, comment);
	} else {
		result_note(result, "%s", comment);
	}
}
