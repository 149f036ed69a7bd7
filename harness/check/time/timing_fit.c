// SPDX-License-Identifier: GPL-2.0
/* The shapes of an error that is not constant, and the sizes that give a cause away. */
#include <math.h>

#include "base/units.h"
#include "check/time/timing_state.h"

/* Spikes are rare; more violations than one bracket in this many are jitter. */
#define SPIKE_RARITY 10
/* In a short recording they may be this frequent, if no more than two are next to each other. */
#define LONE_SPIKE_RARITY 4
#define LONE_SPIKES 8
/* An error stays if no more than one run in this many hides it. */
#define STAYING_RARITY 4
/* Fewer violations than this at the very end could as well be spikes. */
#define STEP_AT_END 3

/*
 * A timestamp taken in [a, b] by a clock whose error e is linear gives e(a) <= timestamp - a and
 * e(b) >= timestamp - b. So a line must pass under each high at its a, and over each low at its b.
 * There is one exactly if every pair of a low and a high leaves some slope. Brackets that limit
 * the slope on one side only would fit any jump as well, and so show no drift.
 */
bool fit_drift(const struct track *track, double *low_ppm, double *high_ppm)
{
	*low_ppm = -INFINITY;
	*high_ppm = INFINITY;
	for (size_t i = 0; i < track->slice_count; i++) {
		const struct slice *over = &track->slices[i];

		for (size_t j = 0; over->error.low > -UNLIMITED_NS && j < track->slice_count; j++) {
			const struct slice *under = &track->slices[j];
			double room_ns = (double)(under->error.high - over->error.low);
			int64_t apart_ns =
				(int64_t)(under->sets_high.after_ns - over->sets_low.before_ns);

			if (under->error.high == UNLIMITED_NS)
				continue;
			if (apart_ns > 0)
				*high_ppm = fmin(*high_ppm, 1e6 * room_ns / (double)apart_ns);
			else if (apart_ns < 0)
				*low_ppm = fmax(*low_ppm, 1e6 * room_ns / (double)apart_ns);
			else if (room_ns < 0)
				return false;
		}
	}
	return *low_ppm <= *high_ppm && isfinite(*low_ppm) && isfinite(*high_ppm);
}

static bool is_step(struct range before, struct range after, struct range *size)
{
	*size = (struct range){ after.low - before.high, after.high - before.low };
	return !range_empty(before) && !range_empty(after) && !range_holds(*size, 0);
}

/*
 * The step falls in one slice, which is left out, or else between two. Several places may fit, and
 * the size covers them all.
 */
bool fit_step(const struct track *track, struct range *size, uint64_t *at_ns)
{
	size_t count = track->slice_count;
	size_t tail = (track->tail_violated + track->per_slice - 1) / track->per_slice + 1;

	*size = EMPTY_RANGE;
	for (size_t mixed = 0; mixed < 2; mixed++) {
		for (size_t cut = 1; cut + mixed < count; cut++) {
			struct range here;

			if (!is_step(slices_error(track, 0, cut),
				     slices_error(track, cut + mixed, count), &here))
				continue;
			if (range_empty(*size))
				*at_ns = track->slices[cut].start_ns;
			*size = range_join(*size, here);
		}
	}
	if (!range_empty(*size))
		return true;
	*at_ns = track->last_ns;
	return track->tail_violated >= STEP_AT_END && track->tail_violated == track->violated &&
	       tail < count &&
	       is_step(slices_error(track, 0, count - tail), track->tail_error, size);
}

static bool violations_are_rare(const struct track *track)
{
	return track->violated * SPIKE_RARITY <= track->brackets;
}

bool fit_spike(const struct track *track, struct range *worst)
{
	bool late = track->error.low > -track->error.high;

	*worst = track->error;
	for (size_t i = 0; i < track->slice_count; i++) {
		const struct slice *slice = &track->slices[i];

		if (late ? slice->error.low == track->error.low
			 : slice->error.high == track->error.high)
			*worst = observation_error(late ? &slice->sets_low : &slice->sets_high);
	}
	return violations_are_rare(track) ||
	       (track->violated <= LONE_SPIKES && track->longest_violation <= LONE_SPIKE_WIDTH &&
		track->violated * LONE_SPIKE_RARITY <= track->brackets);
}

/*
 * A timestamp inside its bracket may be right, and would then cut the true error out of the
 * interval. So only the timestamps outside count. But a run's first timestamp limits the error from
 * above and its last from below, and only one of the two is ever outside. Where run after run is
 * violated, the error is therefore taken to stay from the first violation to the last.
 */
struct range wrong_timestamps_error(const struct track *track)
{
	const struct wrong_timestamps *wrong = &track->wrong;
	uint64_t between = wrong->last_run - wrong->first_run + 1;

	if (track->runs < track->samples && !violations_are_rare(track) &&
	    !range_empty(wrong->through_last) &&
	    (between - wrong->runs) * STAYING_RARITY <= between)
		return wrong->through_last;
	return range_empty(wrong->error) ? track->hull : wrong->error;
}

/* Whether the range pins down a whole multiple of the unit, other than none. */
static bool is_multiple(struct range size, long double unit_ns)
{
	long double times = ceill(((long double)size.low - 1) / unit_ns);

	return times != 0 && times * unit_ns <= (long double)size.high + 1 &&
	       (long double)(size.high - size.low) < unit_ns / 100;
}

bool explain_size(const struct time_conv *conv, struct range size, struct result *result)
{
	long double wrap_ns, overflow_ns;

	if (!conv || !conv->mult)
		return false;
	wrap_ns = ldexpl(((long double)conv->mask + 1) * conv->mult, -(int)(conv->shift & 63));
	overflow_ns = ldexpl(1, 64 - (int)(conv->shift & 63));
	if (conv->zero && range_holds(size, (int64_t)-conv->zero))
		result_note(
			result,
			"the error equals minus time_zero: the epoch was ignored, and ticks were only scaled by the frequency");
	else if (conv->zero && range_holds(size, (int64_t)conv->zero))
		result_note(result, "the error equals time_zero: the epoch was applied twice");
	else if (conv->mask && is_multiple(size, wrap_ns))
		result_note(
			result,
			"the error is a whole period of the counter: it wrapped, and time_cycles and time_mask were not applied");
	else if (is_multiple(size, overflow_ns))
		result_note(
			result,
			"the error is a multiple of %s, which is what ticks times time_mult loses when it overflows 64 bits",
			show_ns((int64_t)fminl(overflow_ns, UNLIMITED_NS)).text);
	else if (conv->is_short && (long double)size.low > wrap_ns / 2 &&
		 (long double)size.high < wrap_ns)
		result_note(
			result,
			"the timestamps are older than time_cycles, and so convert a whole counter period ahead: they are really about %s early",
			show_ns((int64_t)fminl(wrap_ns - (long double)size.low, UNLIMITED_NS))
				.text);
	else if (!conv->zero && size.low > 0)
		result_note(
			result,
			"time_zero is 0, which it never is when the counter starts before the kernel's clock: the epoch was ignored");
	else
		return false;
	return true;
}
