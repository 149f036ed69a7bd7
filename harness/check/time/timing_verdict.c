// SPDX-License-Identifier: GPL-2.0
/* The time judge's verdict: the shape and size of an error, or else what could hide. */
#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "check/time/timing_state.h"

struct time_verdict {
	const struct timing *timing;
	const struct timing_claim *claim;
	struct result *result;
	struct shown where; /* of the tracks that pick() chose */
};

#define for_each_track(name, verdict, test)                                      \
	for (size_t at = 0; at < (verdict)->timing->track_count; at++)           \
		for (const struct track *(name) = (verdict)->timing->tracks[at]; \
		     (name) && test(name); (name) = NULL)

static bool any(const struct track *track)
{
	return track;
}

static void measure(struct time_verdict *verdict, struct range error)
{
	result_time_error(verdict->result, error.low, error.high);
}

typedef bool track_test(const struct track *track);

static struct shown on_some(const struct cpus *set, bool are_all)
{
	return are_all && cpus_count(set) > 1 ? (struct shown){ " on every CPU" } : on_cpus(set);
}

static bool has_zeros(const struct track *track)
{
	return track->zeros;
}

static bool is_wrong(const struct track *track)
{
	return !range_holds(track->error, 0);
}

static bool is_unsteady(const struct track *track)
{
	return range_empty(track->error);
}

static bool is_stuck(const struct track *track)
{
	return is_unsteady(track) && !track->varies;
}

static bool runs_backwards(const struct track *track)
{
	return is_unsteady(track) && track->falls > 2 * track->rises + 2;
}

/* Marks the tracks that pass the test as the affected ones, if there are any. */
static bool pick(struct time_verdict *verdict, track_test *test)
{
	struct cpus set = { 0 };
	size_t count = 0;

	for_each_track(track, verdict, test) {
		cpus_add(&set, track->cpu);
		count++;
	}
	if (!count)
		return false;
	verdict->where = on_some(&set, count == verdict->timing->track_count);
	result_cpus(verdict->result, &set);
	return true;
}

static struct shown lateness(const struct timing_claim *claim, struct range error)
{
	const char *way = error.low > 0 ? claim->high ?: "late" : claim->low ?: "early";
	struct range size = error.low > 0 ? error : (struct range){ -error.high, -error.low };

	if (range_holds(error, 0))
		return show_text("off by %s", show_interval_ns(error.low, error.high).text);
	if (size.high >= UNLIMITED_NS)
		return show_text("at least %s %s", show_ns(size.low).text, way);
	return show_text("%s %s", show_range_ns(size.low, size.high).text, way);
}

#define fail_claim(verdict, diagnosis, format, ...)                                         \
	result_fail((verdict)->result, diagnosis, (verdict)->claim->suspects, "%s " format, \
		    (verdict)->claim->subject, __VA_ARGS__)

static void guess_cause(const struct time_verdict *verdict, const char *cause)
{
	if (!verdict->claim->has_own_cause)
		result_note(verdict->result, "%s", cause);
}

/* Holds the error of every timestamp of the wrong tracks, whatever its shape. */
static struct range hull_of_wrong(const struct time_verdict *verdict)
{
	struct range hull = EMPTY_RANGE;

	for_each_track(track, verdict, is_wrong)
		hull = range_join(hull, track->hull);
	return hull;
}

/*
 * Holds the error of the wrong timestamps on each CPU, which need not be the same. A CPU with too
 * little evidence to size its error widens this only if it contradicts the others.
 */
static struct range error_of_wrong(const struct time_verdict *verdict)
{
	struct range error = EMPTY_RANGE;

	for_each_track(track, verdict, is_wrong)
		if (track->samples >= verdict->claim->min_samples &&
		    range_reach(wrong_timestamps_error(track)) < UNLIMITED_NS)
			error = range_join(error, wrong_timestamps_error(track));
	for_each_track(track, verdict, is_wrong)
		if (range_empty(range_meet(error, wrong_timestamps_error(track))))
			error = range_join(error, wrong_timestamps_error(track));
	return error;
}

/* The errors that the wrong tracks must have reached: for one that varies, both its extremes. */
static struct range proven_span(const struct time_verdict *verdict)
{
	struct range span = EMPTY_RANGE;

	for_each_track(track, verdict, is_wrong)
		span = range_join(span, is_unsteady(track) ? (struct range){ track->error.high,
									     track->error.low }
							   : track->error);
	return span;
}

static void judge_zero(struct time_verdict *verdict)
{
	struct result *result = verdict->result;
	int64_t zeros = 0;

	for_each_track(track, verdict, has_zeros)
		zeros += (int64_t)track->zeros;
	fail_claim(verdict, DIAGNOSIS_ZERO, "is zero%s, in %s of %s samples", verdict->where.text,
		   show_count(zeros).text, show_count((int64_t)result->samples).text);
	result_measure(result, "stamps", (double)zeros, (double)zeros, 0);
	result_note(
		result,
		"the timestamp source is off or not wired up; these samples cannot be put on a timeline");
}

static bool all_step(const struct time_verdict *verdict, struct range *size, uint64_t *at_ns)
{
	*size = EMPTY_RANGE;
	for_each_track(track, verdict, is_unsteady) {
		struct range own;

		if (!fit_step(track, &own, at_ns))
			return false;
		*size = range_join(*size, own);
	}
	return true;
}

static bool judge_drift(struct time_verdict *verdict)
{
	double meet[2] = { -INFINITY, INFINITY }, join[2] = { INFINITY, -INFINITY };
	const double *ppm;
	struct range size;
	uint64_t at_ns;

	for_each_track(track, verdict, is_unsteady) {
		double low, high;

		if (!fit_drift(track, &low, &high))
			return false;
		meet[0] = fmax(meet[0], low);
		meet[1] = fmin(meet[1], high);
		join[0] = fmin(join[0], low);
		join[1] = fmax(join[1], high);
	}
	ppm = meet[0] <= meet[1] ? meet : join;
	fail_claim(verdict, DIAGNOSIS_DRIFT, "drifts by %+.1f to %+.1f ppm%s",
		   floor(ppm[0] * 10) / 10, ceil(ppm[1] * 10) / 10, verdict->where.text);
	measure(verdict, hull_of_wrong(verdict));
	result_measure(verdict->result, "ppm", ppm[0], ppm[1], 0);
	result_note(
		verdict->result, "that is %s in each second",
		show_interval_ns(to_count(floor(ppm[0] * 1e3)), to_count(ceil(ppm[1] * 1e3))).text);
	guess_cause(
		verdict,
		"the timestamps count at another rate than the conversion assumes: another clock source, or a wrong time_mult");
	if (all_step(verdict, &size, &at_ns))
		result_note(verdict->result,
			    "the evidence is coarse enough that a step of %s would fit too",
			    show_interval_ns(size.low, size.high).text);
	return true;
}

static bool judge_step(struct time_verdict *verdict)
{
	struct range size;
	uint64_t at_ns = 0;

	if (!all_step(verdict, &size, &at_ns))
		return false;
	fail_claim(verdict, DIAGNOSIS_STEP, "steps by %s%s, near %s s",
		   show_interval_ns(size.low, size.high).text, verdict->where.text,
		   show_timestamp(at_ns).text);
	measure(verdict, error_of_wrong(verdict));
	result_measure(verdict->result, "ns", (double)size.low, (double)size.high,
		       (double)verdict->result->bound_ns);
	if (!explain_size(verdict->claim->conv, size, verdict->result))
		guess_cause(
			verdict,
			"the counter or the clock's zero point jumped while this was recorded, as it does across a suspend or a VM's migration");
	return true;
}

static bool judge_spike(struct time_verdict *verdict)
{
	struct range worst = { 0, 0 };
	int64_t spikes = 0, brackets = 0, in_a_row = 0;

	for_each_track(track, verdict, is_unsteady) {
		struct range own;

		if (!fit_spike(track, &own))
			return false;
		if (MAX(own.low, -own.high) > MAX(worst.low, -worst.high))
			worst = own;
		in_a_row = MAX(in_a_row, (int64_t)track->longest_violation);
		spikes += (int64_t)track->violated;
		brackets += (int64_t)track->brackets;
	}
	fail_claim(verdict, DIAGNOSIS_SPIKE,
		   "is wrong%s, in %s of %s comparisons with reference times, at worst %s",
		   verdict->where.text, show_count(spikes).text, show_count(brackets).text,
		   lateness(verdict->claim, worst).text);
	measure(verdict, worst);
	if (in_a_row > LONE_SPIKE_WIDTH)
		result_note(verdict->result, "up to %s in a row are wrong, and then it recovers",
			    show_count(in_a_row).text);
	else
		guess_cause(
			verdict,
			"single reads go wrong while the rest are right, as with a counter erratum");
	return true;
}

static void judge_unsteady(struct time_verdict *verdict)
{
	struct range span = proven_span(verdict);

	if (judge_drift(verdict) || judge_step(verdict) || judge_spike(verdict))
		return;
	fail_claim(verdict, DIAGNOSIS_JITTER,
		   "has an error that varies, over a range of at least %s%s",
		   show_interval_ns(span.low, span.high).text, verdict->where.text);
	measure(verdict, hull_of_wrong(verdict));
	guess_cause(
		verdict,
		"it is neither a drift nor one jump: the conversion may change at each update of the mmap page, or the timestamps belong to other samples");
}

/* CPUs seen only one after the other cannot tell an offset between them from a change in time. */
static bool seen_side_by_side(const struct time_verdict *verdict)
{
	for_each_track(wrong, verdict, is_wrong)
		for (size_t i = 0; i < verdict->timing->track_count; i++) {
			const struct track *other = verdict->timing->tracks[i];

			if (range_empty(range_meet(wrong->error, other->error)) &&
			    other->first_ns <= wrong->last_ns && wrong->first_ns <= other->last_ns)
				return true;
		}
	return false;
}

static void judge_offset(struct time_verdict *verdict)
{
	struct range all = ANY_ERROR, wrong = error_of_wrong(verdict);
	struct result *result = verdict->result;

	for_each_track(track, verdict, any)
		all = range_meet(all, track->error);
	fail_claim(verdict, range_empty(all) ? DIAGNOSIS_CPU_OFFSET : DIAGNOSIS_OFFSET, "is %s%s",
		   lateness(verdict->claim, wrong).text, verdict->where.text);
	measure(verdict, wrong);
	if (range_empty(all)) {
		result_note(
			result,
			"the CPUs disagree, so the conversion, which they share, is not the cause: suspect a CPU's own timestamp source");
		if (!seen_side_by_side(verdict))
			result_note(
				result,
				"these CPUs were seen only one after the other, so a step or a drift on all of them would fit too");
		return;
	}
	if (!explain_size(verdict->claim->conv, all, result))
		guess_cause(
			verdict,
			"the error looks constant, as it does when two clocks have different zero points");
	/* Nearly the same interval would only be a second figure to choose from. */
	if ((double)all.high - (double)all.low < 0.75 * ((double)wrong.high - (double)wrong.low))
		result_note(
			result,
			"if every timestamp has the same error, also those not proven wrong, that narrows to %s",
			lateness(verdict->claim, all).text);
}

static bool is_right(const struct track *track)
{
	return !is_wrong(track) && !has_zeros(track);
}

static void note_the_others(const struct time_verdict *verdict)
{
	struct range error = { 0, 0 };
	struct cpus set = { 0 };

	for_each_track(track, verdict, is_right) {
		cpus_add(&set, track->cpu);
		error = range_join(error, track->error);
	}
	if (!cpus_count(&set) || range_reach(error) >= UNLIMITED_NS)
		return;
	result_note(verdict->result, "on %s any constant error is within %s", show_cpus(&set).text,
		    show_interval_ns(error.low, error.high).text);
}

/* Returns whether any timestamp is wrong, and then gives the verdict. */
static bool judge_wrong_times(struct time_verdict *verdict)
{
	struct result *result = verdict->result;

	if (pick(verdict, has_zeros)) {
		judge_zero(verdict);
	} else if (!verdict->timing->converted && pick(verdict, is_wrong)) {
		fail_claim(verdict, DIAGNOSIS_RAW_TICKS, "is in raw counter ticks%s",
			   verdict->where.text);
		measure(verdict, hull_of_wrong(verdict));
		result_note(result, "the ticks were never converted to nanoseconds");
	} else if (pick(verdict, is_stuck)) {
		fail_claim(verdict, DIAGNOSIS_STUCK, "stands still%s", verdict->where.text);
		measure(verdict, hull_of_wrong(verdict));
		result_note(result,
			    "every timestamp has the same value: its source is not counting");
	} else if (pick(verdict, runs_backwards)) {
		fail_claim(verdict, DIAGNOSIS_BACKWARDS, "runs backwards%s", verdict->where.text);
		measure(verdict, hull_of_wrong(verdict));
		result_note(
			result,
			"most timestamps are lower than the one before: their source counts down");
	} else if (pick(verdict, is_unsteady)) {
		judge_unsteady(verdict);
	} else if (pick(verdict, is_wrong)) {
		judge_offset(verdict);
	} else {
		return false;
	}
	note_the_others(verdict);
	return true;
}

/* What the CPUs that hold zero allow, split by whether they are narrow enough to pass. */
struct resolution {
	struct range resolved_error, all_error;
	struct cpus resolved, wide, sparse;
	uint64_t resolved_samples;
	int64_t step_ns, wide_step_ns; /* what could last on the resolved CPUs, and the wide ones */
	int64_t spike_ns;	       /* what could hide in any one timestamp */
};

static void resolve(const struct time_verdict *verdict, struct resolution *found)
{
	const struct timing_claim *claim = verdict->claim;
	int cpu;

	for_each_track(track, verdict, any) {
		/* A constant error lasts too, so this is no less than its reach. */
		int64_t step_ns = hidden_step_ns(track);

		found->all_error = range_join(found->all_error, track->error);
		found->spike_ns = MAX(found->spike_ns, range_reach(track->hull));
		if (track->samples < claim->min_samples) {
			cpus_add(&found->sparse, track->cpu);
		} else if (step_ns > verdict->result->bound_ns) {
			cpus_add(&found->wide, track->cpu);
			found->wide_step_ns = MAX(found->wide_step_ns, step_ns);
		} else {
			cpus_add(&found->resolved, track->cpu);
			found->resolved_samples += track->samples;
			found->resolved_error = range_join(found->resolved_error, track->error);
			found->step_ns = MAX(found->step_ns, step_ns);
		}
	}
	if (claim->cpus)
		for_each_cpu(cpu, claim->cpus)
			if (!verdict->timing->by_cpu[cpu + 1])
				cpus_add(&found->sparse, cpu);
}

static void give_pass(struct time_verdict *verdict, const struct resolution *found)
{
	struct range error = found->resolved_error;
	struct result *result = verdict->result;
	bool is_limited = found->spike_ns < UNLIMITED_NS;

	measure(verdict, error);
	result_pass(
		result,
		"%s%s: no error was seen; a constant error within %s, a lasting error of %s, or a single timestamp off by %s could have been missed",
		verdict->claim->subject, verdict->where.text,
		show_interval_ns(error.low, error.high).text, show_limit(found->step_ns).text,
		is_limited ? show_limit(found->spike_ns).text : "any amount");
	result_term(result, "hidden_step_ns", found->step_ns);
	if (is_limited)
		result_term(result, "hidden_spike_ns", found->spike_ns);
}

static void give_too_wide(struct time_verdict *verdict, const struct resolution *found,
			  const char *wide)
{
	const char *subject = verdict->claim->subject;
	struct result *result = verdict->result;
	struct range error = found->all_error;

	if (range_reach(error) >= UNLIMITED_NS) {
		result_inconclusive(result, "%s is bracketed on one side only%s", subject, wide);
		return;
	}
	measure(verdict, error);
	if (range_reach(error) > result->bound_ns)
		result_inconclusive(result, "%s is only known to within %s%s, past the bound of %s",
				    subject, show_interval_ns(error.low, error.high).text, wide,
				    show_ns(result->bound_ns).text);
	else
		result_inconclusive(
			result,
			"any constant error of %s is within %s, but a lasting error of %s could hide%s, past the bound of %s",
			subject, show_interval_ns(error.low, error.high).text,
			found->wide_step_ns < UNLIMITED_NS ? show_limit(found->wide_step_ns).text
							   : "any size",
			wide, show_ns(result->bound_ns).text);
	if (found->wide_step_ns >= UNLIMITED_NS)
		return;
	result_term(result, "hidden_step_ns", found->wide_step_ns);
	if (!cpus_count(&found->sparse))
		result_note(result, "this evidence is enough for a --bound of %s",
			    show_limit(found->wide_step_ns).text);
}

static void judge_resolution(struct time_verdict *verdict)
{
	const struct timing_claim *claim = verdict->claim;
	struct result *result = verdict->result;
	struct resolution found = { .spike_ns = verdict->timing->unjudged_ns };
	bool whole, nearly_whole;
	struct shown wide, sparse;

	resolve(verdict, &found);
	whole = found.resolved_samples == result->samples && !cpus_count(&found.sparse);
	/* The timestamps that are left out must be too few to hide a lasting error. */
	nearly_whole =
		result->samples - found.resolved_samples < howmany(result->samples, LASTING_SHARE);
	wide = on_cpus(&found.wide);
	sparse = on_cpus(&found.sparse);
	verdict->where = on_some(&found.resolved, whole);
	if (found.resolved_samples && (claim->cpus ? whole : nearly_whole)) {
		give_pass(verdict, &found);
		if (*wide.text || *sparse.text)
			result_note(result, "the evidence is too little to say so%s%s%s", wide.text,
				    *wide.text && *sparse.text ? " and" : "", sparse.text);
	} else if (!found.wide_step_ns || (claim->cpus && *sparse.text)) {
		result_inconclusive(result, "%s has fewer than %s samples%s", claim->subject,
				    show_count((int64_t)MAX(claim->min_samples, 1)).text,
				    sparse.text);
	} else {
		give_too_wide(verdict, &found, wide.text);
	}
}

void timing_judge(const struct timing *timing, const struct timing_claim *claim,
		  struct result *result)
{
	struct time_verdict verdict = { timing, claim, result, { "" } };

	result->samples = 0;
	for_each_track(track, &verdict, any)
		result->samples += track->samples;
	if (!judge_wrong_times(&verdict))
		judge_resolution(&verdict);
	timing_detail(timing, claim, result);
}
