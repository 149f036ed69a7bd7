// SPDX-License-Identifier: GPL-2.0
#include "repair/bounds.h"

#include <math.h>
#include <string.h>

/* Ticks and times both wrap. */
static double apart(uint64_t value, uint64_t from)
{
	return (double)(int64_t)(value - from);
}

uint64_t line_ns(const struct line *line, uint64_t ticks)
{
	return line->through.ns +
	       (uint64_t)to_count(round(line->ns_per_tick * apart(ticks, line->through.ticks)));
}

/* Whether the middle one limits no line that the other two allow. The side is 1 for earliest times.
 */
static bool is_inside(const struct moment *left, const struct moment *middle,
		      const struct moment *right, double side)
{
	return side * (apart(middle->ns, left->ns) * apart(right->ticks, left->ticks) -
		       apart(right->ns, left->ns) * apart(middle->ticks, left->ticks)) <=
	       0;
}

static void remove_point(struct hull *hull, size_t at)
{
	memmove(&hull->points[at], &hull->points[at + 1],
		(--hull->count - at) * sizeof(*hull->points));
}

static void hull_add(struct hull *hull, struct moment point, double side)
{
	struct moment *points = hull->points;
	size_t at;

	/* That only lets more lines through. */
	if (hull->count == HULL_POINTS)
		remove_point(hull, HULL_POINTS / 2);
	for (at = hull->count; at && apart(points[at - 1].ticks, point.ticks) >= 0;)
		at--;
	if (at < hull->count && points[at].ticks == point.ticks) {
		if (side * apart(point.ns, points[at].ns) <= 0)
			return;
		remove_point(hull, at);
	}
	if (at && at < hull->count && is_inside(&points[at - 1], &point, &points[at], side))
		return;
	memmove(&points[at + 1], &points[at], (hull->count++ - at) * sizeof(*points));
	points[at] = point;
	while (at >= 2 && is_inside(&points[at - 2], &points[at - 1], &points[at], side))
		remove_point(hull, --at);
	while (at + 2 < hull->count &&
	       is_inside(&points[at], &points[at + 1], &points[at + 2], side))
		remove_point(hull, at + 1);
}

void bounds_add(struct bounds *bounds, uint64_t ticks, uint64_t after_ns, uint64_t before_ns)
{
	if (after_ns != OPEN_AFTER)
		hull_add(&bounds->earliest, (struct moment){ ticks, after_ns }, 1);
	if (before_ns != OPEN_BEFORE)
		hull_add(&bounds->latest, (struct moment){ ticks, before_ns }, -1);
}

void bounds_merge(struct bounds *bounds, const struct bounds *other)
{
	for (size_t i = 0; i < other->earliest.count; i++)
		hull_add(&bounds->earliest, other->earliest.points[i], 1);
	for (size_t i = 0; i < other->latest.count; i++)
		hull_add(&bounds->latest, other->latest.points[i], -1);
}

static double above(const struct moment *point, const struct line *line)
{
	return apart(point->ns, line_ns(line, point->ticks));
}

struct span bounds_shifts(const struct bounds *bounds, const struct line *line)
{
	struct span shifts = { -INFINITY, INFINITY };

	for (size_t i = 0; i < bounds->earliest.count; i++)
		shifts.low = fmax(shifts.low, above(&bounds->earliest.points[i], line));
	for (size_t i = 0; i < bounds->latest.count; i++)
		shifts.high = fmin(shifts.high, above(&bounds->latest.points[i], line));
	return shifts;
}

/* There is such a line exactly if every pair of an earliest and a latest time leaves its slope. */
struct span bounds_slopes(const struct bounds *bounds)
{
	struct span slopes = { 0, INFINITY };

	for (size_t i = 0; i < bounds->earliest.count; i++) {
		for (size_t j = 0; j < bounds->latest.count; j++) {
			const struct moment *from = &bounds->earliest.points[i];
			const struct moment *to = &bounds->latest.points[j];
			double ticks = apart(to->ticks, from->ticks), ns = apart(to->ns, from->ns);

			if (ticks > 0)
				slopes.high = fmin(slopes.high, ns / ticks);
			else if (ticks < 0)
				slopes.low = fmax(slopes.low, ns / ticks);
			else if (ns < 0)
				slopes.high = -1;
		}
	}
	return slopes;
}
