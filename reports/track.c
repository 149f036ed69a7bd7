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

/* One long spell of failure is a regression, mended or not. Anything more fitful is flaky. */
static void judge_flakiness(struct track *track, size_t night_count)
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

static int by_value(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

static struct measurement median(const struct measurement *const *measured, size_t count)
{
	double *lows = xcalloc(2 * count, sizeof(*lows)), *highs = lows + count;
	struct measurement middle = *measured[0];

	for (size_t i = 0; i < count; i++) {
		lows[i] = measured[i]->low;
		highs[i] = measured[i]->high;
	}
	qsort(lows, count, sizeof(*lows), by_value);
	qsort(highs, count, sizeof(*highs), by_value);
	middle.low = lows[count / 2];
	middle.high = highs[count / 2];
	free(lows);
	return middle;
}

static enum trend direction(const struct measurement *early, const struct measurement *late,
			    size_t nights_each)
{
	double early_width = early->high - early->low;

	if (measurement_moved(early, late))
		return late->low > early->low ? TREND_RISING : TREND_FALLING;
	if (nights_each >= WIDENING_NIGHTS && early_width > 0 &&
	    late->high - late->low > 2 * early_width)
		return TREND_WIDENING;
	return TREND_STEADY;
}

static void judge_trend(struct track *track, size_t night_count)
{
	const struct measurement **newest_first = NULL;
	size_t count = 0, third;

	for (size_t i = night_count; i--;) {
		const struct measurement *measurement = &track->outcomes[i].measurement;

		if (*measurement->unit &&
		    (!count || !strcmp(measurement->unit, newest_first[0]->unit)))
			*APPEND(newest_first, count) = measurement;
	}
	if (!count)
		return;
	third = MAX(count / 3, 1);
	track->late = median(newest_first, third);
	track->early = median(newest_first + count - third, third);
	if (count > 1)
		track->trend = direction(&track->early, &track->late, third);
	free(newest_first);
}

void track_judge(struct track *track, size_t night_count)
{
	*track = (struct track){ .outcomes = track->outcomes };
	judge_flakiness(track, night_count);
	judge_trend(track, night_count);
}
