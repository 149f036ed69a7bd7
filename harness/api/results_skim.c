// SPDX-License-Identifier: GPL-2.0
/*
 * The little of a results.json that a history needs. A year of 50 boards is 1.5 GB of JSON, of
 * which Jansson reads some 40 MB a second.
 */
#include <stdlib.h>
#include <string.h>

#include "api/results.h"
#include "base/files.h"
#include "base/json_scan.h"
#include "base/units.h"

static void copy_string(struct json_scan *scan, char *to, size_t size)
{
	struct json_span span = json_scan_string(scan);

	/* What we write there needs no escape. */
	scan->failed |= span.length >= size || memchr(span.text, '\\', span.length);
	*(char *)mempcpy(to, span.text, MIN(span.length, size - 1)) = '\0';
}

static void take_name(struct json_scan *scan, char **name)
{
	char text[256];

	copy_string(scan, text, sizeof(text));
	free(*name);
	*name = xstrdup(text);
}

static void skim_measurement(struct json_scan *scan, struct measurement *measured)
{
	struct json_span key;

	for (json_scan_enter(scan, '{'); json_scan_member(scan, &key);) {
		if (json_span_is(key, "unit"))
			copy_string(scan, measured->unit, sizeof(measured->unit));
		else if (json_span_is(key, "low"))
			measured->low = json_scan_number(scan);
		else if (json_span_is(key, "high"))
			measured->high = json_scan_number(scan);
		else if (json_span_is(key, "bound"))
			measured->bound = json_scan_number(scan);
		else
			json_scan_skip(scan);
	}
}

static void skim_error(struct json_scan *scan, struct result *result)
{
	size_t count = 0;

	for (json_scan_enter(scan, '['); json_scan_item(scan); count++)
		result->error_ns[count % 2] = to_count(json_scan_number(scan));
	result->has_error_ns = count == 2;
	if (!result->has_error_ns)
		memset(result->error_ns, 0, sizeof(result->error_ns));
}

/* False for the rare ones that take more to understand. */
static bool skim_result(struct json_scan *scan, struct result *result)
{
	char status[16] = "";
	bool counts_undecided = false;
	struct json_span key;

	for (json_scan_enter(scan, '{'); json_scan_member(scan, &key);) {
		counts_undecided |= json_span_is(key, "undecided");
		if (json_span_is(key, "name"))
			take_name(scan, &result->name);
		else if (json_span_is(key, "status"))
			copy_string(scan, status, sizeof(status));
		else if (json_span_is(key, "diagnosis"))
			copy_string(scan, result->diagnosis, sizeof(result->diagnosis));
		else if (json_span_is(key, "defect"))
			take_name(scan, &result->defect);
		else if (json_span_is(key, "unmet"))
			take_name(scan, &result->unmet);
		else if (json_span_is(key, "inconclusive"))
			result->inconclusive = json_scan_is_true(scan);
		else if (json_span_is(key, "anomaly"))
			result->anomaly = json_scan_is_true(scan);
		else if (json_span_is(key, "measurement"))
			skim_measurement(scan, &result->measurement);
		else if (json_span_is(key, "error_ns"))
			skim_error(scan, result);
		else if (json_span_is(key, "runs"))
			result->runs = (uint32_t)to_count(json_scan_number(scan));
		else if (json_span_is(key, "undecided"))
			result->undecided = (uint32_t)to_count(json_scan_number(scan));
		else if (json_span_is(key, "failures"))
			result->failures = (uint32_t)to_count(json_scan_number(scan));
		else
			json_scan_skip(scan);
	}
	result->status = status_from_name(status);
	if (!*result->measurement.unit)
		result->measurement = (struct measurement){ 0 };
	return result->status != STATUS_COUNT && result->status != STATUS_ERROR &&
	       (counts_undecided || !result->runs) && name_is_plain(result->name ?: "") &&
	       (*result->measurement.unit || !result->has_error_ns);
}

static void skim_results(struct json_scan *scan, struct results *results)
{
	for (json_scan_enter(scan, '['); json_scan_item(scan);) {
		struct json_scan whole = *scan;
		struct result result = { 0 };

		if (!skim_result(scan, &result)) {
			AUTO_JSON json_t *object = json_scan_value(&whole);

			result_free(&result);
			scan->failed |=
				result_from_json(object, &result, &(struct error){ "" }) != 0;
		}
		if (result.name)
			results_add(results, &result);
	}
}

/* One CPU of each kind in a row is enough to match on, and a server has hundreds. */
static json_t *skim_cpus(struct json_scan *scan)
{
	json_t *cpus = json_array();
	char last[32] = "", midr[32];
	struct json_span key;

	for (json_scan_enter(scan, '['); json_scan_item(scan);) {
		for (json_scan_enter(scan, '{'); json_scan_member(scan, &key);) {
			if (!json_span_is(key, "midr")) {
				json_scan_skip(scan);
				continue;
			}
			copy_string(scan, midr, sizeof(midr));
			if (strcmp(midr, last))
				json_array_append_new(cpus, json_pack("{ss}", "midr", midr));
			memcpy(last, midr, sizeof(last));
		}
	}
	return cpus;
}

static void skim_members(struct json_scan *scan, json_t *object)
{
	struct json_span key;

	for (json_scan_enter(scan, '{'); json_scan_member(scan, &key);) {
		if (json_span_is(key, "expectations") || json_span_is(key, "command") ||
		    json_span_is(key, "pmus") || json_span_is(key, "sysctls") ||
		    json_span_is(key, "trace_units"))
			json_scan_skip(scan);
		else
			json_object_setn_new(object, key.text, key.length,
					     json_span_is(key, "cpus") ? skim_cpus(scan)
								       : json_scan_value(scan));
	}
}

bool results_skim(struct results *results, const char *dir)
{
	AUTO_FREE char *path = xasprintf("%s/" RESULTS_FILE, dir);
	size_t size = 0;
	AUTO_FREE char *text = file_read(path, JSON_LIMIT, &size, &(struct error){ "" });
	struct json_scan scan = { text ?: "", false };
	bool has_format = false, has_results = false;
	struct json_span key;

	*results = (struct results){ .run = json_object(), .target = json_object() };
	for (json_scan_enter(&scan, '{'); json_scan_member(&scan, &key);) {
		has_results |= json_span_is(key, "results");
		if (json_span_is(key, "format"))
			has_format = json_scan_number(&scan) == RESULTS_FORMAT;
		else if (json_span_is(key, "run"))
			skim_members(&scan, results->run);
		else if (json_span_is(key, "target"))
			skim_members(&scan, results->target);
		else if (json_span_is(key, "results"))
			skim_results(&scan, results);
		else
			json_scan_skip(&scan);
	}
	if (scan.failed || !has_format || !has_results ||
	    scan.at + strspn(scan.at, " \t\r\n") != text + size) {
		results_free(results);
		return false;
	}
	return true;
}
