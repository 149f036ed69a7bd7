// SPDX-License-Identifier: GPL-2.0
#include "repair/repair.h"

#include <stdlib.h>

#include "check/advice.h"
#include "repair/copy.h"
#include "repair/fit.h"

/* Time slices can be searched only under a conversion that is nearly right, as a first copy's is.
 */
#define MOST_COPIES 3

struct job {
	FILE *original, *copy;
	const char *path;
	struct correction *correction;
	struct brackets brackets;
	struct repair_report *report;
};

static void PRINTF(3, 4)
	say(struct repair_report *report, const char *label, const char *format, ...)
{
	AUTO_TEXT struct text text = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&text, format, args);
	va_end(args);
	strlist_add(&report->labels, label);
	strlist_add(&report->texts, text_get(&text));
}

void repair_report_free(struct repair_report *report)
{
	strlist_free(&report->labels);
	strlist_free(&report->texts);
}

static const struct result *failure_among(const struct analysis *analysis, const char *const *names)
{
	for (; *names; names++)
		if (analysis_find(analysis, *names)->status == STATUS_FAIL)
			return analysis_find(analysis, *names);
	return NULL;
}

static const struct result *time_failure(const struct analysis *analysis)
{
	return failure_among(analysis, (const char *const[]){ "spe-alignment", "spe-order",
							      "clock-time-conv", NULL });
}

static const struct result *any_failure(const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->result_count; i++)
		if (analysis->results[i]->status == STATUS_FAIL)
			return analysis->results[i];
	return NULL;
}

static int refuse_timeline(const struct job *job, const char *problem, const char *why,
			   struct error *error)
{
	AUTO_FREE char *command = timeless_command(TRACE_SPE, job->path);

	return fail(error,
		    "%s, and that cannot be repaired: %s. Totals by address are still usable, and "
		    "this gives them with no regard to time: %s",
		    problem, why, command);
}

/* Returns 1 if it has an error that may be repaired, 0 if it has none, or -1. */
static int diagnose(const struct job *job, const struct analysis *analysis, struct error *error)
{
	const struct result *order = analysis_find(analysis, "spe-order");
	const struct result *failure = time_failure(analysis), *other = any_failure(analysis);
	const struct recording *recording = analysis->recording;
	AUTO_FREE char *next = NULL;

	if (order->status == STATUS_FAIL && lacks_time(order))
		return refuse_timeline(job, order->reason, "the trace holds no times to work from",
				       error);
	if (failure && result_is(failure, DIAGNOSIS_REPEATED))
		failure = NULL;
	if (job->correction->cpu_count &&
	    (failure || !recording->conv.has_zero || !recording->conv.mult))
		return job->brackets.count
			       ? 1
			       : refuse_timeline(job, "its SPE timestamps have no true conversion",
						 "no AUX record has a time on the perf clock",
						 error);
	if (!other)
		return 0;
	next = next_command(recording, other, job->path);
	return fail(error,
		    "%s fails, and only the times of SPE samples can be repaired: %s. Next: %s",
		    other->name, other->reason, next);
}

static void report_remainder(struct repair_report *report, const struct correction *correction,
			     const struct remainder *remainder, const struct result *alignment)
{
	int64_t lasting_ns = result_term_value(alignment, "hidden_step_ns");

	report->remainder_ns = remainder->worst_ns;
	say(report, "remainder", "SPE time may still be off by up to %s",
	    show_limit(remainder->worst_ns).text);
	if (correction->other_shape_ns > 0)
		say(report, "remainder",
		    "both a drift and a step fit; if the one that was taken is right, by %s",
		    show_limit(remainder->sure_ns).text);
	else if (remainder->unsure)
		say(report, "remainder",
		    "that is for %s samples that may lie on either side of a step; the others by %s",
		    show_unsigned(remainder->unsure).text, show_limit(remainder->sure_ns).text);
	else if (remainder->shared_ns && remainder->shared_ns < remainder->worst_ns / 2)
		say(report, "remainder", "if all CPUs had the same error, by %s",
		    show_limit(remainder->shared_ns).text);
	if (lasting_ns > remainder->worst_ns)
		say(report, "remainder",
		    "a further error of another shape could hide, of up to %s where it lasts",
		    show_limit(lasting_ns).text);
}

static int finish(struct job *job, uint64_t mark_offset, const struct analysis *checked,
		  struct error *error)
{
	const struct result *alignment = analysis_find(checked, "spe-alignment");
	AUTO_FREE char *what = correction_describe(job->correction);
	const struct result *other = any_failure(checked);
	struct remainder remainder;

	/* Context ids that name the wrong tasks make time slices mislead. */
	job->brackets.use_slices = analysis_find(checked, "spe-context")->status != STATUS_FAIL &&
				   !analysis_find(checked, "spe-context")->inconclusive;
	if (fit_remainder(job->correction, &job->brackets, &remainder, error))
		return -1;
	job->report->is_changed = true;
	say(job->report, "changed", "%s", what);
	report_remainder(job->report, job->correction, &remainder, alignment);
	say(job->report, "checked", "%s",
	    alignment->status == STATUS_PASS
		    ? "the copy passes spe-alignment"
		    : "no time in the copy is seen to be wrong, though spe-alignment is inconclusive");
	if (other)
		say(job->report, "warning", "%s fails in the copy: %s", other->name, other->reason);
	return copy_mark(job->copy, mark_offset, what, remainder.worst_ns, error);
}

/* Time slices found under a wrong rate, or by wrong context ids, may fit no shape. */
static int fit(struct job *job, bool is_first, struct error *error)
{
	int status = 0;

	job->brackets.use_slices = true;
	if (!is_first || !job->correction->doubts_rate)
		status = fit_correction(job->original, job->correction, &job->brackets, error);
	job->brackets.use_slices = false;
	return status ?: fit_correction(job->original, job->correction, &job->brackets, error);
}

/* Returns 1 if the copy is right, 0 if it has given the brackets for a better one, or -1. */
static int try_copy(struct job *job, struct error *error)
{
	AUTO(analysis_free) struct analysis checked = { 0 };
	AUTO_READER struct reader *reader = NULL;
	const struct result *failure;
	uint64_t mark_offset;

	if (copy_corrected(job->original, job->copy, job->correction, &mark_offset, error))
		return -1;
	reader = reader_from_stream(job->copy, error);
	if (!reader ||
	    brackets_gather(reader, job->correction, true, &job->brackets, &checked, error))
		return fail(error, "the copy: %s", error->text);
	failure = time_failure(&checked);
	if (failure && !result_is(failure, DIAGNOSIS_REPEATED))
		return 0;
	return finish(job, mark_offset, &checked, error) ?: 1;
}

static int mend(struct job *job, const struct analysis *analysis, struct error *error)
{
	const struct result *failure = time_failure(analysis);
	const char *problem =
		failure ? failure->reason : "it has no conversion for its SPE timestamps";
	int status = 0;

	if (analysis->time_conv->status != STATUS_SKIP &&
	    analysis->recording->conv.mult <= UINT32_MAX && analysis->recording->conv.shift < 64)
		job->correction->old_conv = analysis->recording->conv;
	job->correction->doubts_rate = failure && result_is(failure, DIAGNOSIS_RAW_TICKS);
	say(job->report, "found", "%s", problem);
	for (int copies = 0; copies < MOST_COPIES && !status; copies++) {
		status = fit(job, !copies, error);
		if (status <= 0)
			break;
		status = try_copy(job, error);
	}
	if (status)
		return MIN(status, 0);
	return refuse_timeline(
		job, problem,
		job->correction->has_thread_buffers
			? "no one offset or drift fits, and a buffer for each thread does not say which CPU wrote what"
			: "no offset, drift or single step fits all that the file says of its times",
		error);
}

int repair(FILE *original, const char *path, FILE *copy, struct repair_report *report,
	   struct error *error)
{
	AUTO(correction_free) struct correction *correction = xcalloc(1, sizeof(*correction));
	struct job job = { original, copy, path, correction, .report = report };
	AUTO(analysis_free) struct analysis analysis = { 0 };
	AUTO_READER struct reader *reader = reader_from_stream(original, error);
	int status = -1;

	if (reader && !brackets_gather(reader, correction, false, &job.brackets, &analysis, error))
		status = diagnose(&job, &analysis, error);
	if (status > 0) {
		status = mend(&job, &analysis, error);
	} else if (!status) {
		say(report, "found", "nothing to repair: %s",
		    analysis_find(&analysis, "spe-alignment")->reason);
		say(report, "changed", "nothing");
		status = copy_unchanged(original, copy, error);
	}
	brackets_free(&job.brackets);
	return status;
}
