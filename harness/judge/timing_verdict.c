/* The time judge's verdict, in words and numbers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "judge/timing_state.h"

struct verdict {
	const struct timing *timing;
	const struct timing_claim *claim;
	struct result *result;
	char *where; /* of the tracks that pick() chose */
};

typedef bool track_test(const struct track *track);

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

#define for_each_track(name, verdict, test)                                      \
	for (size_t at = 0; at < (verdict)->timing->track_count; at++)           \
		for (const struct track *(name) = (verdict)->timing->tracks[at]; \
		     (name) && test(name); (name) = NULL)

static bool any(const struct track *track)
{
	return track;
}

static char *place_in_words(const struct cpus *set, bool all)
{
	char *cpus, *words;

	if (!cpus_count(set))
		return xstrdup("");
	if (all && cpus_count(set) > 1)
		return xstrdup(" on every CPU");
	cpus = cpus_in_words(set);
	words = xasprintf(" on %s", cpus);
	free(cpus);
	return words;
}

/* Marks the tracks that pass the test as the affected ones, if there are any. */
static bool pick(struct verdict *verdict, track_test *test)
{
	struct cpus set = { 0 };
	size_t count = 0;

	for_each_track(track, verdict, test) {
		cpus_add(&set, track->cpu);
		count++;
	}
	if (!count)
		return false;
	free(verdict->where);
	verdict->where = place_in_words(&set, count == verdict->timing->track_count);
	result_cpus(verdict->result, &set);
	return true;
}

static struct shown lateness(struct range error)
{
	struct shown shown;
	const char *way = error.low > 0 ? "late" : "early";
	struct range size = error.low > 0 ? error : (struct range){ -error.high, -error.low };

	if (range_holds(error, 0))
		snprintf(shown.text, sizeof(shown.text), "off by %.80s",
			 show_interval_ns(error.low, error.high).text);
	else if (size.high >= UNLIMITED_NS)
		snprintf(shown.text, sizeof(shown.text), "at least %.70s %s",
			 show_ns(size.low).text, way);
	else
		snprintf(shown.text, sizeof(shown.text), "%.80s %s",
			 show_range_ns(size.low, size.high).text, way);
	return shown;
}

#define convict(verdict, diagnosis, format, ...)                                            \
	result_fail((verdict)->result, diagnosis, (verdict)->claim->suspects, "%s " format, \
		    (verdict)->claim->subject, __VA_ARGS__)

static void measure(struct verdict *verdict, struct range error)
{
	result_time_error(verdict->result, error.low, error.high);
}

/* The errors that the wrong tracks must have reached: for one that varies, both its extremes. */
static struct range proven_span(const struct verdict *verdict)
{
	struct range span = { UNLIMITED_NS, -UNLIMITED_NS };

	for_each_track(track, verdict, is_wrong)
		span = range_join(span, is_unsteady(track) ? (struct range){ track->error.high,
									     track->error.low }
							   : track->error);
	return span;
}

static void judge_zero(struct verdict *verdict)
{
	struct result *result = verdict->result;
	int64_t zeros = 0;

	for_each_track(track, verdict, has_zeros)
		zeros += (int64_t)track->zeros;
	convict(verdict, "zero", "is zero%s, in %s of %s samples", verdict->where,
		show_count(zeros).text, show_count((int64_t)result->samples).text);
	result_measure(result, "stamps", (double)zeros, (double)zeros, 0);
	result_note(
		result,
		"the timestamp source is off or not wired up; these samples cannot be put on a timeline");
}

/* The estimates of several CPUs narrow each other if they agree; if not, all are reported. */
static struct range combine(struct range meet, struct range join)
{
	return range_empty(meet) ? join : meet;
}

static bool all_step(const struct verdict *verdict, struct range *size, uint64_t *at_ns)
{
	struct range meet = ANY_ERROR, join = { UNLIMITED_NS, -UNLIMITED_NS };

	for_each_track(track, verdict, is_unsteady) {
		if (!fit_step(track, size, at_ns))
			return false;
		meet = range_meet(meet, *size);
		join = range_join(join, *size);
	}
	*size = combine(meet, join);
	return true;
}

static bool judge_drift(struct verdict *verdict)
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
	convict(verdict, "drift", "drifts by %+.1f to %+.1f ppm%s", floor(ppm[0] * 10) / 10,
		ceil(ppm[1] * 10) / 10, verdict->where);
	measure(verdict, proven_span(verdict));
	result_measure(verdict->result, "ppm", ppm[0], ppm[1], 0);
	result_note(
		verdict->result,
		"the stamps count at another rate than the conversion assumes: another clock source, or a wrong time_mult");
	if (all_step(verdict, &size, &at_ns))
		result_note(verdict->result,
			    "the evidence is coarse enough that a step of %s would fit too",
			    show_interval_ns(size.low, size.high).text);
	return true;
}

static bool judge_step(struct verdict *verdict)
{
	struct range size;
	uint64_t at_ns = 0;

	if (!all_step(verdict, &size, &at_ns))
		return false;
	convict(verdict, "step", "steps by %s%s, near %s s",
		show_interval_ns(size.low, size.high).text, verdict->where,
		show_timestamp(at_ns).text);
	measure(verdict, size);
	if (!explain_size(verdict->claim->conv, size, verdict->result))
		result_note(
			verdict->result,
			"the counter or the epoch moved while this was recorded, as it does across a suspend or a VM's migration");
	return true;
}

static bool judge_spike(struct verdict *verdict)
{
	struct range worst = { 0, 0 };
	int64_t spikes = 0, brackets = 0;

	for_each_track(track, verdict, is_unsteady) {
		struct range own;

		if (!fit_spike(track, &own))
			return false;
		if (MAX(own.low, -own.high) > MAX(worst.low, -worst.high))
			worst = own;
		spikes += (int64_t)track->violated;
		brackets += (int64_t)track->brackets;
	}
	convict(verdict, "spike", "is wrong in %s of %s brackets%s, at worst %s",
		show_count(spikes).text, show_count(brackets).text, verdict->where,
		lateness(worst).text);
	measure(verdict, worst);
	result_note(verdict->result,
		    "single reads go wrong while the rest are right, as with a counter erratum");
	return true;
}

static void judge_unsteady(struct verdict *verdict)
{
	struct range span = proven_span(verdict);

	if (judge_drift(verdict) || judge_step(verdict) || judge_spike(verdict))
		return;
	convict(verdict, "jitter", "has an error that keeps changing, over at least %s%s",
		show_interval_ns(span.low, span.high).text, verdict->where);
	measure(verdict, span);
	result_note(
		verdict->result,
		"no line or step fits: the epoch may be taken afresh at each update, or the stamps belong to other samples");
}

/* CPUs seen only one after the other cannot tell an offset between them from a change in time. */
static bool seen_side_by_side(const struct verdict *verdict)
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

static void judge_offset(struct verdict *verdict)
{
	struct range all = ANY_ERROR, wrong = ANY_ERROR;
	struct result *result = verdict->result;

	for_each_track(track, verdict, any)
		all = range_meet(all, track->error);
	for_each_track(track, verdict, is_wrong)
		wrong = range_meet(wrong, track->error);
	wrong = range_empty(all) ? combine(wrong, proven_span(verdict)) : all;
	convict(verdict, range_empty(all) ? "cpu-offset" : "offset", "is %s%s",
		lateness(wrong).text, verdict->where);
	measure(verdict, wrong);
	if (range_empty(all)) {
		result_note(
			result,
			"the CPUs disagree, so the conversion, which they share, is not the cause: suspect a CPU's own timestamp source");
		if (!seen_side_by_side(verdict))
			result_note(
				result,
				"these CPUs were seen only one after the other, so a step or a drift on all of them would fit too");
	} else if (!explain_size(verdict->claim->conv, wrong, result)) {
		result_note(
			result,
			"the error is constant: the stamps count from another epoch than the conversion assumes");
	}
}

static bool is_right(const struct track *track)
{
	return !is_wrong(track) && !has_zeros(track);
}

static void note_the_others(const struct verdict *verdict)
{
	struct range error = { 0, 0 };
	struct cpus set = { 0 };
	char *cpus;

	for_each_track(track, verdict, is_right) {
		cpus_add(&set, track->cpu);
		error = range_join(error, track->error);
	}
	if (!cpus_count(&set) || MAX(error.high, -error.low) >= UNLIMITED_NS)
		return;
	cpus = cpus_in_words(&set);
	result_note(verdict->result, "on %s the error is within %s", cpus,
		    show_interval_ns(error.low, error.high).text);
	free(cpus);
}

static bool judge_failure(struct verdict *verdict)
{
	struct result *result = verdict->result;

	if (pick(verdict, has_zeros)) {
		judge_zero(verdict);
	} else if (!verdict->timing->converted && pick(verdict, is_wrong)) {
		convict(verdict, "raw-ticks", "is in raw counter ticks, not nanoseconds%s",
			verdict->where);
		measure(verdict, proven_span(verdict));
		result_note(result, "the ticks were never converted: each time equals its stamp");
	} else if (pick(verdict, is_stuck)) {
		convict(verdict, "stuck", "stands still%s", verdict->where);
		measure(verdict, proven_span(verdict));
		result_note(result, "every stamp has the same value: its source is not counting");
	} else if (pick(verdict, runs_backwards)) {
		convict(verdict, "backwards", "runs backwards%s", verdict->where);
		measure(verdict, proven_span(verdict));
		result_note(result,
			    "most stamps are lower than the one before: their source counts down");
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
	size_t resolved_count;
	int64_t hidden_ns;
};

static void resolve(const struct verdict *verdict, struct resolution *found)
{
	const struct timing_claim *claim = verdict->claim;
	int cpu;

	for_each_track(track, verdict, any) {
		found->all_error = range_join(found->all_error, track->error);
		if (track->samples < claim->min_samples) {
			cpus_add(&found->sparse, track->cpu);
		} else if (MAX(track->error.high, -track->error.low) > verdict->result->bound_ns) {
			cpus_add(&found->wide, track->cpu);
		} else {
			cpus_add(&found->resolved, track->cpu);
			found->resolved_count++;
			found->resolved_error = range_join(found->resolved_error, track->error);
			found->hidden_ns = MAX(found->hidden_ns, hidden_step_ns(track));
		}
	}
	if (claim->cpus)
		for_each_cpu(cpu, claim->cpus)
			if (!verdict->timing->by_cpu[cpu + 1])
				cpus_add(&found->sparse, cpu);
}

static void judge_resolution(struct verdict *verdict)
{
	const struct timing_claim *claim = verdict->claim;
	struct result *result = verdict->result;
	struct resolution found = { 0 };
	char *wide, *sparse;
	bool whole;

	resolve(verdict, &found);
	whole = !cpus_count(&found.wide) && !cpus_count(&found.sparse);
	wide = place_in_words(&found.wide, false);
	sparse = place_in_words(&found.sparse, false);
	verdict->where = place_in_words(&found.resolved, whole);
	if (found.resolved_count && (whole || !claim->cpus)) {
		measure(verdict, found.resolved_error);
		result_pass(
			result, "%s is right to within %s%s", claim->subject,
			show_interval_ns(found.resolved_error.low, found.resolved_error.high).text,
			verdict->where);
		if (found.hidden_ns < UNLIMITED_NS)
			result_term(result, "hidden_step_ns", found.hidden_ns);
		if (*wide || *sparse)
			result_note(result, "the evidence is too little to say so%s%s%s", wide,
				    *wide && *sparse ? " and" : "", sparse);
	} else if (*sparse || result->samples < MAX(claim->min_samples, 1)) {
		result_inconclusive(result, "%s has fewer than %s samples%s", claim->subject,
				    show_count((int64_t)MAX(claim->min_samples, 1)).text, sparse);
	} else if (MAX(found.all_error.high, -found.all_error.low) >= UNLIMITED_NS) {
		result_inconclusive(result, "%s is bracketed on one side only%s", claim->subject,
				    wide);
	} else {
		measure(verdict, found.all_error);
		result_inconclusive(
			result,
			"%s is only known to within %s%s, past the bound of %s; a longer run or a wider --bound would decide",
			claim->subject,
			show_interval_ns(found.all_error.low, found.all_error.high).text, wide,
			show_ns(result->bound_ns).text);
	}
	free(wide);
	free(sparse);
}

void timing_judge(const struct timing *timing, const struct timing_claim *claim,
		  struct result *result)
{
	struct verdict verdict = { timing, claim, result, NULL };

	result->samples = 0;
	for_each_track(track, &verdict, any)
		result->samples += track->samples;
	if (!judge_failure(&verdict))
		judge_resolution(&verdict);
	timing_detail(timing, claim, result);
	free(verdict.where);
}
