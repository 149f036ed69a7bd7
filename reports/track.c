// SPDX-License-Identifier: GPL-2.0
/* Whether a case is flaky or lost on a board, and which way its measurement goes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"

/* Noise alone can double one interval, so widening needs this many on each side. */
#define WIDENING_NIGHTS 3
/* So many nights on each side of a step must agree with it, so that one odd night is none. */
#define STEP_NIGHTS 2
/* Times the usual move. For normal noise that is over six standard deviations. */
#define STEP_FACTOR 4
/* A known defect's size often differs from run to run, so it takes this many to know how much. */
#define KNOWN_NIGHTS 8

struct outcome no_outcome;
static struct outcome dropped = { .is_lost = true };

const char *trend_name(enum trend trend)
{
	static const char *const names[] = { "unknown", "steady",   "rising",
					     "falling", "widening", "step" };

	return names[trend];
}

/* One long spell of failure is a regression, fixed or not. Anything more fitful is flaky. */
static void judge_flakiness(struct case_history *track, size_t night_count)
{
	size_t spells = 0, spell_length = 0;
	bool passed = false;

	for (size_t i = 0; i < night_count; i++) {
		const struct outcome *outcome = track->outcomes[i];

		if (!outcome->runs)
			continue;
		track->runs += outcome->runs;
		track->failures += outcome->failures;
		if (outcome->failures) {
			spells += !spell_length++;
			track->flaky |= spells > 1 || outcome->failures < outcome->runs;
		} else {
			track->flaky |= passed && spell_length == 1;
			spell_length = 0;
			passed = true;
		}
	}
}

/* The usual interval, and one that spans all but the outermost eighth on each side. */
struct summary {
	struct measurement median, spread;
};

static struct summary summarise(const struct measurement *measured, size_t count)
{
	double *lows = xcalloc(2 * count, sizeof(*lows)), *highs = lows + count;
	struct summary summary = { measured[0], measured[0] };

	for (size_t i = 0; i < count; i++) {
		lows[i] = measured[i].low;
		highs[i] = measured[i].high;
	}
	qsort(lows, count, sizeof(*lows), compare_doubles);
	qsort(highs, count, sizeof(*highs), compare_doubles);
	summary.median.low = lows[count / 2];
	summary.median.high = highs[count / 2];
	summary.spread.low = lows[count / 8];
	summary.spread.high = highs[count - 1 - count / 8];
	free(lows);
	return summary;
}

static enum trend direction(const struct summary *early, const struct summary *late,
			    size_t nights_each)
{
	double early_width = early->median.high - early->median.low;

	if (measurement_moved(&early->spread, &late->spread))
		return late->spread.low > early->spread.low ? TREND_RISING : TREND_FALLING;
	if (nights_each >= WIDENING_NIGHTS && early_width > 0 &&
	    late->median.high - late->median.low > 2 * (early->spread.high - early->spread.low))
		return TREND_WIDENING;
	return TREND_STEADY;
}

/* The nights that measured it in the unit of the latest, oldest first. */
struct series {
	struct measurement *measured;
	size_t *nights;
	size_t count;
};

static struct series series_of(const struct case_history *track, size_t night_count)
{
	struct series series = { xcalloc(night_count, sizeof(*series.measured)),
				 xcalloc(night_count, sizeof(*series.nights)), 0 };
	const char *unit = "";

	for (size_t i = night_count; i-- && !*unit;)
		unit = track->outcomes[i]->measurement.unit;
	for (size_t i = 0; *unit && i < night_count; i++) {
		if (strcmp(track->outcomes[i]->measurement.unit, unit))
			continue;
		series.measured[series.count] = track->outcomes[i]->measurement;
		series.nights[series.count++] = i;
	}
	return series;
}

static double middle(const struct measurement *measured)
{
	return measured->low / 2 + measured->high / 2;
}

/* How far it moves from one night to the next in three of four, leaving out the furthest. */
static double usual_move(const struct series *series)
{
	AUTO_FREE double *moves = xcalloc(series->count, sizeof(*moves));

	if (series->count < 3)
		return 0;
	for (size_t i = 1; i < series->count; i++)
		moves[i - 1] =
			fabs(middle(&series->measured[i]) - middle(&series->measured[i - 1]));
	qsort(moves, series->count - 1, sizeof(*moves), compare_doubles);
	return moves[(series->count - 3) * 3 / 4];
}

/*
 * How far the nights from here on lie from those before, or 0 unless all lie on one side. A failure
 * lies apart from a pass even where its interval is so wide that it holds the other.
 */
static double jump_at(const struct case_history *track, const struct series *series, size_t at)
{
	const struct measurement *measured = series->measured;
	bool rises = middle(&measured[at]) > middle(&measured[at - 1]);
	double least = INFINITY;

	for (size_t old = at - MIN(at, STEP_NIGHTS); old < at; old++) {
		for (size_t new = at; new < MIN(at + STEP_NIGHTS, series->count); new ++) {
			bool same_verdict = !track->outcomes[series->nights[old]]->failures ==
					    !track->outcomes[series->nights[new]]->failures;
			double move = middle(&measured[new]) - middle(&measured[old]);

			if ((same_verdict && !measurement_moved(&measured[old], &measured[new])) ||
			    rises != (move > 0))
				return 0;
			least = fmin(least, fabs(move));
		}
	}
	return least;
}

/* The place of the first measurement after the latest step, or 0. */
static size_t find_step(const struct case_history *track, const struct series *series)
{
	double usual = -1;

	for (size_t at = series->count; at-- > 1;) {
		enum status was = track->outcomes[series->nights[at - 1]]->status;
		enum status is = track->outcomes[series->nights[at]]->status;
		double jump = jump_at(track, series, at);

		if (jump == 0 ||
		    (was == is && series->count < (is == STATUS_XFAIL ? KNOWN_NIGHTS : 3)))
			continue;
		if (usual < 0)
			usual = usual_move(series);
		if (jump > STEP_FACTOR * usual)
			return at;
	}
	return 0;
}

static void judge_direction(struct case_history *track, const struct measurement *measured,
			    size_t count)
{
	size_t third = MAX(count / 3, 1);
	struct summary early = summarise(measured, third);
	struct summary late = summarise(measured + count - third, third);

	track->early = early.median;
	track->late = late.median;
	if (count > 1)
		track->trend = direction(&early, &late, third);
}

static void judge_trend(struct case_history *track, size_t night_count)
{
	struct series series = series_of(track, night_count);
	size_t at = find_step(track, &series), since = series.count - at;

	if (since)
		judge_direction(track, series.measured + at, since);
	/* What it has done since an old step matters more than that step. */
	if (at && (track->trend <= TREND_STEADY || since < 3 * (size_t)WIDENING_NIGHTS)) {
		track->trend = TREND_STEP;
		track->step = (struct transition){ series.nights[at - 1], series.nights[at] };
		track->early = series.measured[at - 1];
		track->late = series.measured[at];
	}
	free(series.measured);
	free(series.nights);
}

/* Nights with no verdict neither begin a failure nor end one. */
static void find_onset(struct case_history *track, size_t night_count)
{
	size_t first = 0;

	for (size_t i = night_count; i--;) {
		if (track->outcomes[i]->present && track->outcomes[i]->status == STATUS_FAIL) {
			first = i;
		} else if (track->outcomes[i]->runs) {
			track->onset = (struct transition){ first ? i : 0, first };
			return;
		}
	}
}

static void mark_lost(struct case_history *track, const struct night *nights, size_t night_count)
{
	bool had_verdict = false, last_had_verdict = false, was_inconclusive = false;

	for (size_t i = 0; i < night_count; i++) {
		struct outcome *outcome = track->outcomes[i];
		bool is_skip = outcome->present && outcome->status == STATUS_SKIP;

		if (!is_skip && !night_has_verdict(&nights[i]))
			continue;
		/* A case that is no longer selected is missed once. */
		if (!outcome->present && last_had_verdict)
			track->outcomes[i] = &dropped;
		/* Noise costs some cases a verdict now and then, which is news only at first. */
		if (is_skip && had_verdict &&
		    !(outcome->inconclusive && was_inconclusive && last_had_verdict))
			outcome->is_lost = true;
		last_had_verdict = outcome->runs;
		had_verdict |= last_had_verdict;
		was_inconclusive |= outcome->inconclusive;
	}
}

void track_judge(struct case_history *track, const struct night *nights, size_t night_count)
{
	*track = (struct case_history){ .outcomes = track->outcomes };
	mark_lost(track, nights, night_count);
	judge_flakiness(track, night_count);
	find_onset(track, night_count);
	judge_trend(track, night_count);
}
