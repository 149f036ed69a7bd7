// SPDX-License-Identifier: GPL-2.0
/* Timestamps between their software events: a row for each bracket near the first violation. */
#include <math.h>

#include "reports/html/markup.h"
#include "reports/html/plot.h"

#define ROWS 10
#define ROWS_BEFORE 3
#define ROW_TIMESTAMPS 32
#define ROW_HEIGHT 22.0
#define TOP 4.0
#define X_AXIS_HEIGHT 42.0
#define RIGHT 790.0
/* A timestamp further off than this many times the brackets' span would crush them to nothing. */
#define TIMESTAMP_REACH 8

/* Timestamps that share a bracket. */
struct row {
	const char *label;
	const struct point *points;
	size_t count;
};

/* Positive is late. */
static double miss_of(const struct point *point)
{
	return point->x > point->high ? point->x - point->high : MIN(point->x - point->low, 0);
}

static const struct point *worst_of(const struct row *row)
{
	const struct point *worst = row->points;

	for (size_t i = 1; i < row->count; i++)
		if (fabs(miss_of(&row->points[i])) > fabs(miss_of(worst)))
			worst = &row->points[i];
	return worst;
}

static size_t choose_rows(const struct plot *plot, struct row rows[ROWS])
{
	size_t count = 0;
	bool missed = false;

	for (const struct plot_series *series = plot->series; series < plot->series + plot->count;
	     series++) {
		const struct point *end = series->points + series->count;

		for (const struct point *at = series->points; at < end;) {
			struct row row = { series->label, at, 0 };

			for (;
			     at < end && at->low == row.points->low && at->high == row.points->high;
			     at++)
				row.count++;
			if (!missed && miss_of(worst_of(&row)) != 0) {
				size_t before = MIN(count, ROWS_BEFORE);

				for (size_t i = 0; i < before; i++)
					rows[i] = rows[count - before + i];
				count = before;
				missed = true;
			}
			if (count == ROWS && missed)
				return count;
			if (count == ROWS)
				for (count = 0; count < ROWS - 1; count++)
					rows[count] = rows[count + 1];
			rows[count++] = row;
		}
	}
	return count;
}

static struct axis_range time_range(const struct row *rows, size_t count)
{
	struct axis_range brackets = EMPTY_AXIS_RANGE, range;
	double reach;

	for (size_t i = 0; i < count; i++) {
		if (rows[i].points->low > -OPEN_END)
			range_hold(&brackets, rows[i].points->low);
		if (rows[i].points->high < OPEN_END)
			range_hold(&brackets, rows[i].points->high);
	}
	range = brackets;
	reach = brackets.high > brackets.low ? TIMESTAMP_REACH * (brackets.high - brackets.low)
					     : INFINITY;
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < rows[i].count; j++)
			if (fabs(miss_of(&rows[i].points[j])) <= reach)
				range_hold(&range, rows[i].points[j].x);
	return range;
}

static void draw_timestamp(FILE *out, const struct point *point, const struct axis *x, double y_px)
{
	double x_px = axis_px(x, point->x);

	if (miss_of(point) == 0) {
		html_put(out, "<path class=\"dot\" d=\"M%f %fh0\"/>", x_px, y_px);
		return;
	}
	html_put(out, "<path class=\"misses thick\" d=\"");
	if (point->x < x->range.low)
		html_put(out, "M%f %fl-7 5 7 5", x_px + 8, y_px - 5);
	else if (point->x > x->range.high)
		html_put(out, "M%f %fl7 5-7 5", x_px - 8, y_px - 5);
	else
		path_cross(out, x_px, y_px, 4);
	html_put(out, "\"/>");
}

static void draw_row(FILE *out, const struct row *row, const struct axis *x, double y_px,
		     const char *unit)
{
	const struct point *worst = worst_of(row);
	double low_px = axis_px(x, worst->low), high_px = axis_px(x, worst->high);
	double miss = miss_of(worst);

	html_put(out, "<text class=\"end\" x=\"%f\" y=\"%f\">%s</text>", PLOT_LEFT - 6, y_px + 4,
		 row->label);
	html_put(out, "<rect class=\"span\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"12\"/>", low_px,
		 y_px - 6, MAX(high_px - low_px, 0));
	if (worst->low > -OPEN_END)
		html_put(out, "<path class=\"holds thick\" d=\"M%f %fv16\"/>", low_px, y_px - 8);
	if (worst->high < OPEN_END)
		html_put(out, "<path class=\"holds thick\" d=\"M%f %fv16\"/>", high_px, y_px - 8);
	if (miss != 0)
		html_put(out,
			 "<path class=\"split\" d=\"M%f %fH%f\"/>"
			 "<text class=\"alarm\" x=\"%f\" y=\"%f\">✗ %s %s</text>",
			 miss > 0 ? high_px : low_px, y_px, axis_px(x, worst->x), RIGHT + 8,
			 y_px + 4, value_with_unit(fabs(miss), unit).text,
			 miss > 0 ? "late" : "early");
	else
		html_put(out, "<text x=\"%f\" y=\"%f\">inside</text>", RIGHT + 8, y_px + 4);
	for (size_t i = 0; i < row->count; i++)
		if (&row->points[i] == worst || i % (row->count / ROW_TIMESTAMPS + 1) == 0)
			draw_timestamp(out, &row->points[i], x, y_px);
	html_put(out, "\n");
}

void timeline_draw(FILE *out, struct plot *plot)
{
	struct row rows[ROWS];
	size_t count = choose_rows(plot, rows);
	double bottom_px = TOP + ROW_HEIGHT * ((double)count + 0.5);
	struct axis x = axis_make(time_range(rows, count), plot->x_unit, PLOT_LEFT, RIGHT, 80);

	figure_begin(out, plot, bottom_px + X_AXIS_HEIGHT);
	axis_draw_x(out, &x, TOP, bottom_px, plot->x);
	for (size_t i = 0; i < count; i++)
		draw_row(out, &rows[i], &x, TOP + ROW_HEIGHT * ((double)i + 0.75), plot->x_unit);
	figure_frame(out, &x, TOP, bottom_px);
	figure_end(
		out,
		"Each row is a bracket: two reference times, and the timestamps of what happened "
		"between them. ● has its timestamp inside it, × outside it, and an arrow off the scale.");
}
