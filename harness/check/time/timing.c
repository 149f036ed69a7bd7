// SPDX-License-Identifier: GPL-2.0
/* Takes in observations. The verdict is in timing_verdict.c. */
#include <stdlib.h>

#include "check/time/timing_state.h"

struct timing *timing_new(void)
{
	struct timing *timing = xcalloc(1, sizeof(*timing));

	timing->timeline_stop = UINT64_MAX;
	return timing;
}

void timing_free(struct timing *timing)
{
	if (!timing)
		return;
	for (size_t i = 0; i < timing->track_count; i++)
		free(timing->tracks[i]);
	free(timing->tracks);
	free(timing);
}

static struct track *track_of(struct timing *timing, int32_t cpu)
{
	size_t index = cpu >= 0 && cpu < MAX_CPUS ? (size_t)cpu + 1 : 0;
	struct track *track = timing->by_cpu[index];
	struct track **place;

	if (track)
		return track;
	track = timing->by_cpu[index] = xcalloc(1, sizeof(*track));
	track->cpu = (int32_t)index - 1;
	track->per_slice = 1;
	track->error = ANY_ERROR;
	track->hull = EMPTY_RANGE;
	track->wrong.error = track->wrong.since_first = ANY_ERROR;
	for (place = APPEND(timing->tracks, timing->track_count);
	     place > timing->tracks && place[-1]->cpu > track->cpu; place--)
		place[0] = place[-1];
	*place = track;
	return track;
}

static int64_t limited(int64_t ns)
{
	return MAX(-UNLIMITED_NS, MIN(ns, UNLIMITED_NS));
}

struct range observation_error(const struct observation *observation)
{
	int64_t allowance_ns = limited(observation->allowance_ns);
	struct range error = ANY_ERROR;

	/* Times wrap at 2^64, so a timestamp from before the clock's zero is early, not late. */
	if (observation->before_ns != OPEN_BEFORE)
		error.low =
			limited(limited((int64_t)(observation->time_ns - observation->before_ns)) -
				allowance_ns);
	if (observation->after_ns != OPEN_AFTER)
		error.high =
			limited(limited((int64_t)(observation->time_ns - observation->after_ns)) +
				allowance_ns);
	return error;
}

static void merge(struct slice *into, const struct slice *later)
{
	if (later->error.low > into->error.low)
		into->sets_low = later->sets_low;
	if (later->error.high < into->error.high)
		into->sets_high = later->sets_high;
	into->error = range_meet(into->error, later->error);
}

static void add_to_slices(struct track *track, const struct slice *bracket)
{
	if (track->slice_count && track->in_last < track->per_slice) {
		merge(&track->slices[track->slice_count - 1], bracket);
		track->in_last++;
		return;
	}
	if (track->slice_count == TRACK_SLICES) {
		for (size_t i = 0; i < TRACK_SLICES / 2; i++) {
			track->slices[i] = track->slices[2 * i];
			merge(&track->slices[i], &track->slices[2 * i + 1]);
		}
		track->slice_count /= 2;
		track->per_slice *= 2;
	}
	track->slices[track->slice_count++] = *bracket;
	track->in_last = 1;
}

struct range slices_error(const struct track *track, size_t from, size_t to)
{
	struct range error = ANY_ERROR;

	for (size_t i = from; i < MIN(to, track->slice_count); i++)
		error = range_meet(error, track->slices[i].error);
	return error;
}

static void remember(struct timing *timing, const struct observation *observation, bool violates)
{
	if (violates && !timing->violation_count)
		timing->timeline_stop = timing->timeline_count + TIMELINE_SAMPLES / 2;
	if (violates && timing->violation_count < DETAIL_VIOLATIONS)
		timing->violations[timing->violation_count++] = *observation;
	if (timing->timeline_count < timing->timeline_stop)
		timing->timeline[timing->timeline_count++ % TIMELINE_SAMPLES] = *observation;
}

static void follow_timestamps(struct track *track, uint64_t least_ns, uint64_t greatest_ns)
{
	if (track->brackets) {
		track->rises += (int64_t)(least_ns - track->last_timestamp_ns) > 0;
		track->falls += (int64_t)(least_ns - track->last_timestamp_ns) < 0;
	}
	track->varies = track->varies || least_ns != greatest_ns || track->rises || track->falls;
	track->last_timestamp_ns = least_ns;
}

static void add_bracket(struct timing *timing, struct track *track, const struct observation *least,
			const struct observation *greatest)
{
	struct slice bracket = {
		.error = { observation_error(greatest).low, observation_error(least).high },
		.sets_low = *greatest,
		.sets_high = *least,
		.start_ns = least->after_ns != OPEN_AFTER ? least->after_ns : least->before_ns,
	};
	bool violates = !range_holds(bracket.error, 0);

	if (bracket.start_ns == OPEN_BEFORE)
		bracket.start_ns = track->last_ns;
	timing->converted = timing->converted || least->time_ns != least->ticks;
	remember(timing, bracket.error.low > 0 ? greatest : least, violates);
	follow_timestamps(track, least->time_ns, greatest->time_ns);
	add_to_slices(track, &bracket);
	track->error = range_meet(track->error, bracket.error);
	track->tail_error =
		range_meet(track->tail_violated ? track->tail_error : ANY_ERROR, bracket.error);
	track->tail_violated = violates ? track->tail_violated + 1 : 0;
	track->longest_violation = MAX(track->longest_violation, track->tail_violated);
	track->violated += violates;
	track->first_ns =
		track->first_ns ? MIN(track->first_ns, bracket.start_ns) : bracket.start_ns;
	track->last_ns = MAX(track->last_ns, bracket.start_ns);
	track->brackets++;
}

/* Takes in the errors that one timestamp of the present run allows. */
static void limit_timestamp(struct track *track, uint64_t index, struct range error)
{
	struct wrong_timestamps *wrong = &track->wrong;
	bool violates = !range_holds(error, 0);

	parts_limit(&track->parts, track->samples + index, track->samples + index, error);
	if (!wrong->last_run)
		wrong->since_first = ANY_ERROR;
	wrong->since_first = range_meet(wrong->since_first, error);
	if (violates) {
		wrong->error = range_meet(wrong->error, error);
		wrong->through_last = wrong->since_first;
		wrong->runs += wrong->last_run != track->runs;
		wrong->first_run = wrong->first_run ?: track->runs;
		wrong->last_run = track->runs;
	}
}

static void first_timestamp(struct track *track, const struct observation *least)
{
	track->runs++;
	track->run_start = observation_error(least);
	limit_timestamp(track, 0, track->run_start);
}

static void last_timestamp(struct track *track, const struct observation *greatest, uint64_t count)
{
	struct range error = observation_error(greatest);
	struct range between = range_join(track->run_start, error);

	limit_timestamp(track, count - 1, error);
	parts_limit(&track->parts, track->samples, track->samples + count - 1, between);
	track->hull = range_join(track->hull, between);
	track->samples += count;
}

void timing_add_run(struct timing *timing, const struct observation *least,
		    const struct observation *greatest, uint64_t count)
{
	struct track *track;

	if (!count)
		return;
	track = track_of(timing, least->cpu);
	if (!least->ticks) {
		track->samples += count;
		track->zeros += count;
		remember(timing, least, true);
		return;
	}
	add_bracket(timing, track, least, greatest);
	first_timestamp(track, least);
	last_timestamp(track, greatest, count);
}

void timing_begin_run(struct timing *timing, const struct observation *least)
{
	struct track *track = track_of(timing, least->cpu);

	add_bracket(timing, track, least, least);
	first_timestamp(track, least);
}

void timing_limit_run(struct timing *timing, const struct observation *limit, uint64_t index)
{
	struct track *track = track_of(timing, limit->cpu);

	add_bracket(timing, track, limit, limit);
	limit_timestamp(track, index, observation_error(limit));
}

void timing_end_run(struct timing *timing, const struct observation *greatest, uint64_t count)
{
	struct track *track = track_of(timing, greatest->cpu);

	if (count > 1)
		add_bracket(timing, track, greatest, greatest);
	last_timestamp(track, greatest, MAX(count, 1));
}

void timing_add(struct timing *timing, const struct observation *observation)
{
	timing_add_run(timing, observation, observation, 1);
}

void timing_add_unjudged(struct timing *timing, const struct observation *observation)
{
	timing->unjudged_ns = MAX(timing->unjudged_ns, range_reach(observation_error(observation)));
}
