// SPDX-License-Identifier: GPL-2.0
#include "api/result.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/needs.h"

#define NO_VERDICT "the judge gave no verdict"

bool result_has_verdict(const struct result *result)
{
	return result->status != STATUS_ERROR || strcmp(result->reason, NO_VERDICT) != 0;
}

void result_init(struct result *result, const char *name, int64_t bound_ns)
{
	*result = (struct result){
		.name = xstrdup(name),
		.reason = xstrdup(NO_VERDICT),
		.bound_ns = bound_ns,
		.count_bound = DEFAULT_COUNT_BOUND,
	};
}

void result_init_like(struct result *result, const struct result *other)
{
	result_init(result, other->name, other->bound_ns);
	result->count_bound = other->count_bound;
}

void result_free(struct result *result)
{
	for (size_t i = 0; i < result->term_count; i++)
		free(result->terms[i].name);
	free(result->terms);
	for (size_t i = 0; i < result->attempt_count; i++)
		free(result->attempts[i].reason);
	free(result->attempts);
	free(result->name);
	free(result->reason);
	free(result->defect);
	free(result->cpus);
	free(result->unmet);
	free(result->evidence);
	free(result->next);
	free(result->reproducer);
	free(result->kernel_log);
	free(result->expected);
	free(result->not_expected);
	strlist_free(&result->notes);
	strlist_free(&result->not_run);
	json_decref(result->detail);
	json_decref(result->experiments);
	*result = (struct result){ 0 };
}

void result_reset(struct result *result)
{
	AUTO_RESULT struct result old = *result;

	result_init_like(result, &old);
}

void result_adopt(struct result *result, struct result *verdict)
{
	struct result own = *result;

	*result = *verdict;
	*verdict = own;
	verdict->name = result->name;
	result->name = own.name;
}

static char *one_line(const char *format, va_list args) PRINTF(1, 0);
static char *one_line(const char *format, va_list args)
{
	char raw[sizeof(struct error)];

	vsnprintf(raw, sizeof(raw), format, args);
	return text_clean(raw, true);
}

/* The arguments may quote the old reason, so it goes last. */
static void decide(struct result *result, enum status status, char *reason)
{
	free(result->reason);
	result->reason = reason;
	result->status = status;
	result->inconclusive = false;
	result->anomaly = false;
	result->diagnosis[0] = '\0';
	result->suspects = 0;
	free(result->defect);
	result->defect = NULL;
}

#define DECIDE(result, status, format)                          \
	do {                                                    \
		va_list args;                                   \
		va_start(args, format);                         \
		decide(result, status, one_line(format, args)); \
		va_end(args);                                   \
	} while (0)

void result_pass(struct result *result, const char *format, ...)
{
	DECIDE(result, STATUS_PASS, format);
}

void result_fail(struct result *result, enum diagnosis diagnosis, unsigned int suspects,
		 const char *format, ...)
{
	DECIDE(result, STATUS_FAIL, format);
	snprintf(result->diagnosis, sizeof(result->diagnosis), "%s", diagnosis_name(diagnosis));
	result->suspects = suspects;
}

bool result_is(const struct result *result, enum diagnosis diagnosis)
{
	return !strcmp(result->diagnosis, diagnosis_name(diagnosis));
}

bool result_is_offset(const struct result *result)
{
	return result_is(result, DIAGNOSIS_OFFSET) || result_is(result, DIAGNOSIS_CPU_OFFSET);
}

struct cpus result_affected_cpus(const struct result *result)
{
	struct cpus cpus;

	cpus_parse(result->cpus ?: "", &cpus, &(struct error){ "" });
	return cpus;
}

uint32_t result_verdicts(const struct result *result)
{
	return MAX(result->runs - MIN(result->undecided, result->runs), MAX(result->failures, 1));
}

bool result_lacks_perf(const struct result *result)
{
	return result->status == STATUS_SKIP && result->unmet &&
	       !strcmp(result->unmet, PERF_TOOL_NEED);
}

void result_skip(struct result *result, const char *format, ...)
{
	DECIDE(result, STATUS_SKIP, format);
}

void result_inconclusive(struct result *result, const char *format, ...)
{
	DECIDE(result, STATUS_SKIP, format);
	result->inconclusive = true;
}

void result_anomaly(struct result *result, const char *format, ...)
{
	DECIDE(result, STATUS_SKIP, format);
	result->inconclusive = true;
	result->anomaly = true;
}

/* An error often quotes a program or a console: the lines after its first become notes. */
void result_error(struct result *result, const char *format, ...)
{
	char raw[2 * sizeof(struct error)];
	char *rest = raw, *line;
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	decide(result, STATUS_ERROR, text_clean(strsep(&rest, "\n"), true));
	while ((line = strsep(&rest, "\n")))
		if (*text_trim(line))
			result_note(result, "%s", line);
}

void result_note(struct result *result, const char *format, ...)
{
	va_list args;
	AUTO_FREE char *note = NULL;

	va_start(args, format);
	note = one_line(format, args);
	va_end(args);
	strlist_add(&result->notes, note);
}

void result_measure(struct result *result, const char *unit, double low, double high, double bound)
{
	result->measurement = (struct measurement){ .low = low, .high = high, .bound = bound };
	snprintf(result->measurement.unit, sizeof(result->measurement.unit), "%s", unit);
}

void result_time_error(struct result *result, int64_t low_ns, int64_t high_ns)
{
	result->has_error_ns = true;
	result->error_ns[0] = low_ns;
	result->error_ns[1] = high_ns;
	result_measure(result, "ns", (double)low_ns, (double)high_ns, (double)result->bound_ns);
}

void result_term(struct result *result, const char *name, int64_t value)
{
	for (size_t i = 0; i < result->term_count; i++) {
		if (!strcmp(result->terms[i].name, name)) {
			result->terms[i].value =
				(int64_t)((uint64_t)result->terms[i].value + value);
			return;
		}
	}
	*APPEND(result->terms, result->term_count) = (struct term){ xstrdup(name), value };
}

int64_t result_term_value(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->term_count; i++)
		if (!strcmp(result->terms[i].name, name))
			return result->terms[i].value;
	return 0;
}

void result_add_attempt(struct result *result, const struct attempt_outcome *outcome)
{
	struct attempt_outcome *copy = APPEND(result->attempts, result->attempt_count);

	*copy = *outcome;
	copy->reason = text_clean(outcome->reason, true);
}

void result_require(struct result *result, const char *demand)
{
	result_fail(result, DIAGNOSIS_MISSING,
		    SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL | SUSPECT_PERF, "%s: %s",
		    demand, result->reason);
	result->required = true;
}

void result_cpus(struct result *result, const struct cpus *affected)
{
	free(result->cpus);
	result->cpus = cpus_count(affected) ? cpus_format(affected) : NULL;
}

const char *status_name(enum status status)
{
	static const char *const names[STATUS_COUNT] = {
		[STATUS_ERROR] = "error", [STATUS_PASS] = "pass",   [STATUS_FAIL] = "fail",
		[STATUS_SKIP] = "skip",	  [STATUS_XFAIL] = "xfail", [STATUS_XPASS] = "xpass",
	};

	return names[status];
}

enum status status_from_name(const char *name)
{
	enum status status = 0;

	while (status < STATUS_COUNT && strcmp(name, status_name(status)))
		status++;
	return status;
}

static const char *const all_suspects[] = { "hardware", "firmware", "kernel", "perf" };

void suspect_names(unsigned int suspects, struct strlist *names)
{
	for (size_t bit = 0; bit < ARRAY_SIZE(all_suspects); bit++)
		if (suspects >> bit & 1)
			strlist_add(names, all_suspects[bit]);
}

unsigned int suspect_from_name(const char *name)
{
	for (size_t bit = 0; bit < ARRAY_SIZE(all_suspects); bit++)
		if (!strcmp(name, all_suspects[bit]))
			return 1U << bit;
	return 0;
}

char *suspects_text(unsigned int suspects)
{
	AUTO_STRLIST struct strlist names = { 0 };

	suspect_names(suspects, &names);
	return strlist_join(&names, ", ");
}

bool status_is_bad(enum status status)
{
	return status == STATUS_FAIL || status == STATUS_ERROR;
}

bool status_is_failure(enum status status)
{
	return status == STATUS_FAIL || status == STATUS_XFAIL;
}

bool status_is_verdict(enum status status)
{
	return status != STATUS_SKIP && status != STATUS_ERROR;
}
