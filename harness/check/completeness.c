// SPDX-License-Identifier: GPL-2.0
#include "check/completeness.h"

#include <stdlib.h>

#include "perfdata/producer.h"

#define SUSPECTS (SUSPECT_KERNEL | SUSPECT_PERF)

static char *describe_missing(const struct aux_coverage *coverage)
{
	return xasprintf(
		"%s of the %s bytes of trace that AUX records announce (%.3g%%) are missing from the file%s",
		show_unsigned(coverage->missing.bytes).text,
		show_unsigned(coverage->announced_bytes).text,
		100.0 * (double)coverage->missing.bytes / (double)MAX(coverage->announced_bytes, 1),
		on_cpus(&coverage->missing.cpus).text);
}

static char *describe_unannounced(const struct aux_coverage *coverage)
{
	return xasprintf("the AUX records for %s of the %s bytes of trace are missing%s",
			 show_unsigned(coverage->unannounced.bytes).text,
			 show_unsigned(coverage->trace_bytes).text,
			 on_cpus(&coverage->unannounced.cpus).text);
}

static char *describe_repeated(const struct aux_coverage *coverage)
{
	return xasprintf("%s AUX records and %s bytes of trace are repeated%s",
			 show_unsigned(coverage->repeated_aux).text,
			 show_unsigned(coverage->repeated_bytes).text,
			 on_cpus(&coverage->repeated_cpus).text);
}

/* Without a CPU or an id in the AUX records, they and their trace land in different buffers. */
static bool cannot_be_paired(const struct aux_coverage *coverage)
{
	return coverage->has_trace_without_aux && coverage->has_aux_without_trace;
}

static bool has_repeats(const struct aux_coverage *coverage)
{
	return (coverage->repeated_aux || coverage->repeated_bytes) && !cannot_be_paired(coverage);
}

/* simpleperf drops trace that its own buffer has no room for, and hiperf the last of each CPU. */
static bool writer_drops_trace(const struct recording *recording)
{
	return recording_producer(recording) != PRODUCER_PERF;
}

static bool is_open_to_doubt(const struct result *result)
{
	return result->status == STATUS_PASS || result->inconclusive;
}

/* Takes the sentence. The earlier verdict stays as a note. Only what is certain is a failure. */
static void report(struct result *result, enum diagnosis diagnosis, bool is_certain,
		   const struct cpus *cpus, char *sentence)
{
	if (!is_open_to_doubt(result) || (!is_certain && result->anomaly)) {
		result_note(result, "%s", sentence);
	} else {
		result_note(result, "as for the rest: %s", result->reason);
		if (is_certain)
			result_fail(result, diagnosis, SUSPECTS, "%s", sentence);
		else
			result_anomaly(result, "%s", sentence);
		result_cpus(result, cpus);
		result->has_error_ns = false;
		result->measurement = (struct measurement){ 0 };
	}
	free(sentence);
}

static void note_explained(struct result *result, char *sentence, const char *why)
{
	result_note(result, "%s, %s", sentence, why);
	free(sentence);
}

void judge_completeness(const struct recording *recording, const struct aux_coverage *coverage,
			struct result *result)
{
	const struct mismatch *missing = &coverage->missing, *unannounced = &coverage->unannounced;
	bool is_paired =
		!cannot_be_paired(coverage) && coverage->announced_bytes && coverage->trace_bytes;
	bool was_removed = is_paired && missing->certain && !writer_drops_trace(recording);

	if (coverage->is_unchecked && coverage->trace_bytes)
		report(result, DIAGNOSIS_MISSING, false, &missing->cpus,
		       xstrdup("the AUX records come in reverse or long after their trace, so what is missing cannot be told"));
	if (missing->bytes)
		result_term(result, "missing_bytes", (int64_t)missing->bytes);
	if (unannounced->bytes)
		result_term(result, "bytes_without_aux_record", (int64_t)unannounced->bytes);
	if (missing->unexplained)
		report(result, DIAGNOSIS_MISSING, was_removed, &missing->cpus,
		       describe_missing(coverage));
	else if (missing->bytes)
		note_explained(result, describe_missing(coverage), "where it was cut off or split");
	if (unannounced->unexplained)
		report(result, DIAGNOSIS_MISSING, is_paired && unannounced->certain,
		       &unannounced->cpus, describe_unannounced(coverage));
	else if (unannounced->bytes)
		note_explained(result, describe_unannounced(coverage),
			       "where records were lost or the file was cut off or split");
	if (has_repeats(coverage))
		report(result, DIAGNOSIS_REPEATED, true, &coverage->repeated_cpus,
		       describe_repeated(coverage));
}

static void warn(struct strlist *warnings, char *sentence)
{
	strlist_add(warnings, sentence);
	free(sentence);
}

void completeness_warnings(const struct aux_coverage *coverage, struct strlist *warnings)
{
	if (coverage->missing.unexplained)
		warn(warnings, describe_missing(coverage));
	if (coverage->unannounced.unexplained)
		warn(warnings, describe_unannounced(coverage));
	if (has_repeats(coverage))
		warn(warnings, describe_repeated(coverage));
	if (coverage->has_unplaced_snapshots)
		strlist_add(
			warnings,
			"its snapshots come before their AUX records, as perf inject -b leaves them, and cannot be matched with them; analyze the original file");
}
