// SPDX-License-Identifier: GPL-2.0
/* A result to and from its form in results.json, which reports/README.md describes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/result.h"
#include "base/files.h"

static void set_text(json_t *object, const char *key, const char *value)
{
	if (value && *value)
		json_object_set_new(object, key, json_text(value));
}

/* JSON has no infinity, and whole numbers read better without a point. */
static json_t *number(double value)
{
	if (isnan(value))
		return json_integer(0);
	if (fabs(value) < 0x1p62 && value == floor(value))
		return json_integer((json_int_t)value);
	return json_real(fmax(-1e300, fmin(value, 1e300)));
}

static void set_figures(json_t *object, const struct result *result)
{
	const struct measurement *measured = &result->measurement;
	AUTO_JSON json_t *terms = json_object();

	if (result->has_error_ns)
		json_object_set_new(object, "error_ns",
				    json_pack("[II]", (json_int_t)result->error_ns[0],
					      (json_int_t)result->error_ns[1]));
	if (measured->unit[0])
		json_object_set_new(object, "measurement",
				    json_pack("{so so so so}", "unit", json_text(measured->unit),
					      "low", number(measured->low), "high",
					      number(measured->high), "bound",
					      number(measured->bound)));
	json_object_set_new(object, "bound_ns", json_integer(result->bound_ns));
	json_object_set_new(object, "count_bound", number(result->count_bound));
	json_object_set_new(object, "samples", json_integer((json_int_t)result->samples));
	for (size_t i = 0; i < result->term_count; i++)
		json_object_set_new(terms, result->terms[i].name,
				    json_integer(result->terms[i].value));
	if (result->term_count)
		json_object_set(object, "terms", terms);
	if (result->runs) {
		json_object_set_new(object, "runs", json_integer(result->runs));
		json_object_set_new(object, "failures", json_integer(result->failures));
		json_object_set_new(object, "undecided", json_integer(result->undecided));
	}
}

static void set_flag(json_t *object, const char *key, bool value)
{
	if (value)
		json_object_set_new(object, key, json_true());
}

static json_t *attempts_to_json(const struct result *result)
{
	json_t *attempts = json_array();

	for (size_t i = 0; i < result->attempt_count; i++) {
		const struct attempt_outcome *outcome = &result->attempts[i];
		json_t *object = json_pack("{sI ss}", "number", (json_int_t)outcome->number,
					   "status", status_name(outcome->status));

		set_text(object, "reason", outcome->reason);
		set_flag(object, "inconclusive", outcome->inconclusive);
		set_flag(object, "anomaly", outcome->anomaly);
		json_array_append_new(attempts, object);
	}
	return attempts;
}

json_t *result_to_json(const struct result *result)
{
	json_t *object = json_object();
	AUTO_STRLIST struct strlist suspects = { 0 };

	set_text(object, "name", result->name);
	set_text(object, "status", status_name(result->status));
	set_text(object, "diagnosis", result->diagnosis);
	set_text(object, "defect", result->defect);
	set_text(object, "reason", result->reason);
	suspect_names(result->suspects, &suspects);
	json_object_set_new(object, "suspects", strlist_to_json(&suspects));
	set_figures(object, result);
	set_text(object, "cpus", result->cpus);
	if (result->notes.count)
		json_object_set_new(object, "notes", strlist_to_json(&result->notes));
	set_flag(object, "inconclusive", result->inconclusive);
	set_flag(object, "anomaly", result->anomaly);
	set_flag(object, "required", result->required);
	set_flag(object, "evidence_trimmed", result->evidence_trimmed);
	if (result->status == STATUS_ERROR)
		json_object_set_new(object, "timed_out", json_boolean(result->timed_out));
	if (result->attempt_count)
		json_object_set_new(object, "attempts", attempts_to_json(result));
	if (result->not_run.count)
		json_object_set_new(object, "not_run", strlist_to_json(&result->not_run));
	if (result->experiments)
		json_object_set(object, "experiments", result->experiments);
	set_text(object, "unmet", result->unmet);
	set_text(object, "expected", result->expected);
	set_text(object, "not_expected", result->not_expected);
	set_text(object, "evidence", result->evidence);
	set_text(object, "next", result->next);
	set_text(object, "reproducer", result->reproducer);
	set_text(object, "kernel_log", result->kernel_log);
	json_object_set_new(object, "elapsed_ms", json_integer(result->elapsed_ms));
	return object;
}

/* A stored file may have been edited or come from a stranger, so its text is cleaned again. */
static char *get_text(const json_t *object, const char *key, bool one_line)
{
	const char *value = json_get_text(object, key, NULL);

	return value ? text_clean(value, one_line) : NULL;
}

static int64_t get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Older runs stored none. */
static double get_count_bound(const json_t *object)
{
	double share = json_number_value(json_object_get(object, "count_bound"));

	return share >= MIN_COUNT_BOUND && share <= MAX_COUNT_BOUND ? share : DEFAULT_COUNT_BOUND;
}

static void get_figures(const json_t *object, struct result *result)
{
	const json_t *measured = json_object_get(object, "measurement");
	const json_t *error_ns = json_object_get(object, "error_ns");
	const char *unit = json_get_text(measured, "unit", "");
	const char *name;
	json_t *value;

	if (json_array_size(error_ns) == 2)
		result_time_error(result, json_integer_value(json_array_get(error_ns, 0)),
				  json_integer_value(json_array_get(error_ns, 1)));
	if (*unit) {
		AUTO_FREE char *clean = text_clean(unit, true);

		result_measure(result, clean, json_number_value(json_object_get(measured, "low")),
			       json_number_value(json_object_get(measured, "high")),
			       json_number_value(json_object_get(measured, "bound")));
	}
	json_object_foreach(json_object_get(object, "terms"), name, value)
		*APPEND(result->terms, result->term_count) =
			(struct term){ text_clean(name, true), json_integer_value(value) };
	result->samples = get_integer(object, "samples");
	result->runs = (uint32_t)get_integer(object, "runs");
	result->failures = (uint32_t)get_integer(object, "failures");
	result->undecided = (uint32_t)get_integer(object, "undecided");
	result->elapsed_ms = get_integer(object, "elapsed_ms");
}

static unsigned int get_suspects(const json_t *array)
{
	unsigned int suspects = 0;
	json_t *name;
	size_t index;

	json_array_foreach(array, index, name)
		suspects |= suspect_from_name(json_string_value(name) ?: "");
	return suspects;
}

static void get_attempts(const json_t *array, struct result *result)
{
	json_t *object;
	size_t index;

	json_array_foreach(array, index, object) {
		enum status status = status_from_name(json_get_text(object, "status", ""));

		*APPEND(result->attempts, result->attempt_count) = (struct attempt_outcome){
			.number = (uint32_t)get_integer(object, "number"),
			.status = status == STATUS_COUNT ? STATUS_ERROR : status,
			.inconclusive = json_is_true(json_object_get(object, "inconclusive")),
			.anomaly = json_is_true(json_object_get(object, "anomaly")),
			.reason = text_clean(json_get_text(object, "reason", ""), true),
		};
	}
}

/* The first release stored two flags as fixed sentences, and did not count undecided runs. */
static void migrate(const json_t *object, struct result *result)
{
	for (size_t i = 0; result->runs && i < result->attempt_count; i++)
		if (!json_object_get(object, "undecided"))
			result->undecided += !status_is_verdict(result->attempts[i].status);
	if (result->status == STATUS_ERROR && !json_object_get(object, "timed_out"))
		result->timed_out = strstr(result->reason, "timed out");
	for (size_t i = 0; i < result->notes.count; i++)
		result->evidence_trimmed |= starts_with(
			result->notes.items[i], "to save space, this evidence was not kept: ");
}

int result_from_json(const json_t *object, struct result *result, struct error *error)
{
	const char *name = json_get_text(object, "name", "");
	const char *status = json_get_text(object, "status", "");
	const char *diagnosis = json_get_text(object, "diagnosis", "");
	enum status known = status_from_name(status);
	json_t *note;
	size_t index;

	/* The name is also the name of the evidence's directory. */
	if (!name_is_plain(name))
		return fail(error, "'%.100s' is not the name of a result", name);
	if (*diagnosis && !name_is_plain(diagnosis))
		return fail(error, "%s has a malformed diagnosis", name);
	if (known == STATUS_COUNT)
		return fail(error, "%s has the unknown status '%.100s'", name, status);

	*result = (struct result){
		.name = xstrdup(name),
		.status = known,
		.reason = text_clean(json_get_text(object, "reason", ""), true),
		.suspects = get_suspects(json_object_get(object, "suspects")),
		.bound_ns = get_integer(object, "bound_ns"),
		.count_bound = get_count_bound(object),
		.inconclusive = json_is_true(json_object_get(object, "inconclusive")),
		.anomaly = json_is_true(json_object_get(object, "anomaly")),
		.required = json_is_true(json_object_get(object, "required")),
		.timed_out = json_is_true(json_object_get(object, "timed_out")),
		.evidence_trimmed = json_is_true(json_object_get(object, "evidence_trimmed")),
		.defect = get_text(object, "defect", true),
		.cpus = get_text(object, "cpus", true),
		.unmet = get_text(object, "unmet", true),
		.expected = get_text(object, "expected", true),
		.not_expected = get_text(object, "not_expected", true),
		.evidence = get_text(object, "evidence", false),
		.next = get_text(object, "next", true),
		.kernel_log = get_text(object, "kernel_log", false),
	};
	/* It is where we put it, whatever the file says. */
	if (json_object_get(object, "reproducer"))
		result->reproducer = xasprintf("%s/" REPRODUCER_FILE, name);
	snprintf(result->diagnosis, sizeof(result->diagnosis), "%s", diagnosis);
	json_array_foreach(json_object_get(object, "notes"), index, note)
		if (json_is_string(note))
			result_note(result, "%s", json_string_value(note));
	strlist_add_json(&result->not_run, json_object_get(object, "not_run"));
	if (json_is_object(json_object_get(object, "experiments")))
		result->experiments = json_incref(json_object_get(object, "experiments"));
	get_figures(object, result);
	get_attempts(json_object_get(object, "attempts"), result);
	migrate(object, result);
	return 0;
}
