// SPDX-License-Identifier: GPL-2.0
/* Whether a case is flaky on a board, and which way its measurement goes. */
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"

/* Noise alone can double one interval, so widening needs this many on each side. */
#define WIDENING_NIGHTS 3

const char *trend_name(enum trend trend)
{
	static const char *const names[] = { "unknown", "steady", "rising", "falling", "widening" };

	return names[trend];
}

/* One long spell of failure is a regression, fixed or not. Anything more fitful is flaky. */
static void judge_flakiness(struct case_history *track, size_t night_count)
{
	size_t spells = 0, spell_length = 0;
	bool passed = false;

	for (size_t i = 0; i < night_count; i++) {
		const struct outcome *outcome = &track->outcomes[i];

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

static void judge_trend(struct case_history *track, size_t night_count)
{
	struct measurement *newest_first = NULL;
	struct summary early, late;
	size_t count = 0, third;

	for (size_t i = night_count; i--;) {
		const struct measurement *measurement = &track->outcomes[i].measurement;

		if (*measurement->unit &&
		    (!count || !strcmp(measurement->unit, newest_first->unit)))
			*APPEND(newest_first, count) = *measurement;
	}
	if (!count)
		return;
	third = MAX(count / 3, 1);
	late = summarise(newest_first, third);
	early = summarise(newest_first + count - third, third);
	track->late = late.median;
	track->early = early.median;
	if (count > 1)
		track->trend = direction(&early, &late, third);
	free(newest_first);
}

void track_judge(struct case_history *track, size_t night_count)
{
	*track = (struct case_history){ .outcomes = track->outcomes };
	judge_flakiness(track, night_count);
	judge_trend(track, night_count);
}
