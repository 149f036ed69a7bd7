// SPDX-License-Identifier: GPL-2.0
#include "api/within.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The same failure is measured a little differently each night. */
#define SUGGESTED_ROOM 1.5
/* A side that nothing limits is stored as a number far beyond these. */
#define LARGEST_NS 1e16
#define LARGEST_NUMBER 1e18

static bool is_count_unit(const char *unit)
{
	static const char *const units[] = { "", "events", "samples", "records", "bytes" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(unit, units[i]))
			return true;
	return false;
}

int within_parse(struct within *within, const char *text, struct error *error)
{
	const char *number = text + (starts_with(text, "±") ? strlen("±") : 0);
	const char *unit = number + strspn(number, "0123456789.");
	char *end;
	double size = strtod(number, &end);
	int64_t ns;

	if (unit == number || end != unit || !(size > 0 && size <= LARGEST_NUMBER))
		unit = "?";
	unit += strspn(unit, " ");
	*within = (struct within){ WITHIN_COUNT, size, show_text("%s", text) };
	if (!strcmp(unit, "%") || !strcmp(unit, "ppm")) {
		within->kind = WITHIN_SHARE;
		within->size /= *unit == '%' ? 1e2 : 1e6;
	} else if (!strcmp(unit, "x") && size >= 1) {
		within->kind = WITHIN_FACTOR;
	} else if (!parse_time(number, &ns, error)) {
		within->kind = WITHIN_TIME;
		within->size = (double)ns;
	} else if (!is_count_unit(unit)) {
		return fail(
			error,
			"within=%s is not a size, such as 100us, 500ppm, 5%%, 4x, or 200 for a count",
			text);
	}
	return 0;
}

static enum within_kind kind_of(const struct measurement *measured)
{
	if (!*measured->unit)
		return WITHIN_ANY;
	if (!strcmp(measured->unit, "ns"))
		return WITHIN_TIME;
	return strcmp(measured->unit, "ppm") && strcmp(measured->unit, "ratio") ? WITHIN_COUNT
										: WITHIN_SHARE;
}

/* How far the result reaches from the ideal in those terms, or NAN if it was not so measured. */
static double reach(const struct result *result, enum within_kind kind)
{
	const struct measurement *measured = &result->measurement;
	bool is_ratio = !strcmp(measured->unit, "ratio");
	double furthest = fmax(fabs(measured->low - is_ratio), fabs(measured->high - is_ratio));

	if (kind == WITHIN_FACTOR && is_ratio)
		return measured->low > 0 ? fmax(measured->high, 1 / measured->low) : INFINITY;
	if (kind != kind_of(measured))
		furthest = NAN;
	else if (kind == WITHIN_SHARE && !is_ratio)
		furthest /= 1e6;
	/* A step or a drift has both a size of its own and the error that it leads to. */
	for (int end = 0; end < 2 && kind == WITHIN_TIME && result->has_error_ns; end++)
		furthest = fmax(furthest, fabs((double)result->error_ns[end]));
	return furthest;
}

bool within_holds(const struct within *within, const struct result *result)
{
	return within->kind == WITHIN_ANY || reach(result, within->kind) <= within->size;
}

bool result_is_larger(const struct result *result, const struct result *other)
{
	enum within_kind kind = kind_of(&other->measurement);

	if (strcmp(result->measurement.unit, other->measurement.unit))
		kind = WITHIN_TIME;
	return reach(result, kind) > reach(other, kind);
}

/* The next of 1, 2, 5, 10, 20 and so on. */
static double round_size(double size)
{
	double least = size * SUGGESTED_ROOM, power = 1;

	while (power * 5 < least)
		power *= 10;
	return power * (least <= power ? 1 : least <= 2 * power ? 2 : 5);
}

static struct shown show_size_ns(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	return show_text("%.0f%s", ns, units[unit]);
}

struct shown within_suggest(const struct result *result)
{
	enum within_kind kind = kind_of(&result->measurement);
	double size = reach(result, kind), factor = reach(result, WITHIN_FACTOR);

	if (kind == WITHIN_ANY || !(size < LARGEST_NS))
		return (struct shown){ "" };
	if (kind == WITHIN_TIME)
		return show_size_ns(round_size(size));
	if (kind == WITHIN_COUNT)
		return show_text("%.0f", round_size(size));
	/* A share of 100% would allow a count of nothing. */
	if (factor > SUGGESTED_ROOM && factor < LARGEST_NS)
		return show_text("%.0fx", round_size(factor));
	return isnan(factor) ? show_text("%.0fppm", round_size(size * 1e6))
			     : show_text("%.0f%%", round_size(size * 1e2));
}
