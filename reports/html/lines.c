// SPDX-License-Identifier: GPL-2.0
/* Curves on one pair of axes, each with a dash of its own and named where it ends. */
#include <math.h>
#include <stdlib.h>

#include "api/detail.h"
#include "base/text.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"

#define CURVES 8
#define DASHES 4
#define BRIEF_POINTS 96
#define TOP 8.0
#define BOTTOM 258.0
#define HEIGHT 300.0
#define RIGHT 690.0
#define LABEL_HEIGHT 31.0

struct curve {
	const struct plot_series *series;
	int dash;
	double end_px, label_px;
};

static struct axis_range series_range(const struct plot_series *series)
{
	struct axis_range range = EMPTY_AXIS_RANGE;

	for (size_t i = 0; i < series->count; i++)
		range_hold(&range, series->points[i].low);
	return range;
}

static void move_to(struct plot_series *all, size_t from, size_t to)
{
	struct plot_series moved = all[from];

	for (size_t i = from; i > to; i--)
		all[i] = all[i - 1];
	all[to] = moved;
}

/* Of too many curves, the first (the reference) stays, then by turns the highest and the lowest. */
static void keep_extremes(struct plot *plot)
{
	for (size_t kept = 1; kept < CURVES; kept++) {
		size_t best = kept;
		double reach = -INFINITY;

		for (size_t i = kept; i < plot->count; i++) {
			struct axis_range range = series_range(&plot->series[i]);
			double own = kept % 2 ? range.high : -range.low;

			if (own > reach) {
				reach = own;
				best = i;
			}
		}
		move_to(plot->series, best, kept);
	}
}

static int by_end(const void *a, const void *b)
{
	const struct curve *first = a, *second = b;

	return COMPARE(first->end_px, second->end_px) ?: first->dash - second->dash;
}

/* Each label goes as near to its curve's end as the others allow. */
static void place_labels(struct curve *curves, size_t count)
{
	double next_px = TOP + 6;

	qsort(curves, count, sizeof(*curves), by_end);
	for (size_t i = 0; i < count; i++) {
		double last_px = BOTTOM - LABEL_HEIGHT * (double)(count - 1 - i);

		curves[i].label_px = MIN(MAX(curves[i].end_px, next_px), last_px);
		next_px = curves[i].label_px + LABEL_HEIGHT;
	}
}

static void draw_curve(FILE *out, const struct plot_series *series, int dash, const struct axis *x,
		       const struct axis *y)
{
	html_put(out, "<path class=\"thick s%d\" d=\"", dash);
	for (size_t i = 0; i < series->count; i++)
		html_put(out, "%s%f %f", i ? " " : "M", axis_px(x, series->points[i].x),
			 axis_px(y, series->points[i].low));
	if (series->count == 1)
		path_cross(out, axis_px(x, series->points->x), axis_px(y, series->points->low), 4);
	html_put(out, "\"/>\n");
}

static void draw_label(FILE *out, const struct curve *curve, const char *unit)
{
	const struct plot_series *series = curve->series;

	html_put(
		out,
		"<path class=\"thick s%d\" d=\"M%f %fh28\"/>"
		"<text class=\"name\" x=\"%f\" y=\"%f\">%s</text><text x=\"%f\" y=\"%f\">%s</text>\n",
		curve->dash, RIGHT + 6, curve->label_px, RIGHT + 40, curve->label_px + 4,
		series->label, RIGHT + 40, curve->label_px + 18,
		value_with_unit(series->points[series->count - 1].low, unit).text);
}

void lines_draw(FILE *out, struct plot *plot)
{
	struct axis_range across = EMPTY_AXIS_RANGE, up = EMPTY_AXIS_RANGE;
	size_t count = MIN(plot->count, CURVES);
	struct curve curves[CURVES];
	AUTO_TEXT struct text key = { 0 };
	struct axis x, y;

	if (count < plot->count)
		keep_extremes(plot);
	for (size_t i = 0; i < count; i++) {
		series_thin(&plot->series[i], plot->brief ? BRIEF_POINTS : SERIES_POINTS);
		for (size_t j = 0; j < plot->series[i].count; j++) {
			range_hold(&across, plot->series[i].points[j].x);
			range_hold(&up, plot->series[i].points[j].low);
		}
	}
	x = axis_make(across, plot->x_unit, PLOT_LEFT, RIGHT, 70);
	y = axis_make(up, plot->y_unit, BOTTOM, TOP, 30);
	figure_begin(out, plot, HEIGHT);
	axis_draw_x(out, &x, TOP, BOTTOM, plot->x);
	axis_draw_y(out, &y, PLOT_LEFT, RIGHT, plot->y);
	for (size_t i = 0; i < count; i++) {
		const struct plot_series *series = &plot->series[i];

		curves[i] = (struct curve){ series, (int)(i % DASHES),
					    axis_px(&y, series->points[series->count - 1].low), 0 };
		draw_curve(out, series, curves[i].dash, &x, &y);
	}
	figure_frame(out, &x, TOP, BOTTOM);
	place_labels(curves, count);
	for (size_t i = 0; i < count; i++)
		draw_label(out, &curves[i], plot->y_unit);
	text_add(&key, "Each curve is named with its last value.");
	if (count < plot->count)
		text_add(&key, " Of %zu curves, these reach highest and lowest.", plot->count);
	figure_end(out, text_get(&key));
}
