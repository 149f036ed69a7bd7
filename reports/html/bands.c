// SPDX-License-Identifier: GPL-2.0
/* Intervals that hold an error, against time: a panel for each series, all on the same scale. */
#include <math.h>
#include <stdlib.h>

#include "api/detail.h"
#include "base/text.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"

#define PANELS 8
#define BRIEF_PANELS 2
#define BRIEF_POINTS 96
#define PANEL_HEIGHT 180.0
#define HEADING_HEIGHT 24.0
#define RUG_HEIGHT 12.0
#define X_AXIS_HEIGHT 42.0
#define GAP 18.0
#define LEAST_BAR_HEIGHT 3.0

enum bar {
	BAR_LOOSE,
	BAR_HOLDS,  /* zero */
	BAR_MISSES, /* zero */
	BAR_SPLIT   /* no one error fits */
};

struct panel {
	struct plot_series series;
	char label[96];
	size_t place;  /* in the plot's own order */
	double miss;   /* how far its worst interval is from zero */
	size_t misses; /* counted before thinning, as is the total */
	size_t total;
};

static enum bar bar_of(const struct point *point)
{
	if (point->low > point->high)
		return BAR_SPLIT;
	return point->low > 0 || point->high < 0 ? BAR_MISSES : BAR_HOLDS;
}

static void panel_add(struct panel *panel, const struct plot_series *series)
{
	for (size_t i = 0; i < series->count; i++) {
		const struct point *point = &series->points[i];

		*APPEND(panel->series.points, panel->series.count) = *point;
		panel->miss = MAX(panel->miss, MAX(point->low, -point->high));
		panel->misses += bar_of(point) != BAR_HOLDS;
		panel->total++;
	}
}

static int by_place(const void *a, const void *b)
{
	const struct panel *first = a, *second = b;

	return COMPARE(first->place, second->place);
}

static int worst_first(const void *a, const void *b)
{
	const struct panel *first = a, *second = b;

	return first->miss == second->miss ? by_place(a, b) : (first->miss < second->miss ? 1 : -1);
}

/* Pours count panels into the first of them. */
static void pool(struct panel *panels, size_t count, const char *kind)
{
	for (size_t i = 1; i < count; i++) {
		panel_add(panels, &panels[i].series);
		free(panels[i].series.points);
	}
	if (count > 1) {
		snprintf(panels->label, sizeof(panels->label), "%zu %s, overlaid", count, kind);
		panels->place = SIZE_MAX - !panels->misses;
	}
	/* x is a point's first member. */
	qsort(panels->series.points, panels->series.count, sizeof(struct point), compare_doubles);
}

/* When there are too many, the worst keep their own panels, and the bad and the good stay apart. */
static size_t choose_panels(struct panel *panels, size_t count, size_t limit)
{
	size_t bad = 0, shown;

	if (count <= limit)
		return count;
	qsort(panels, count, sizeof(*panels), worst_first);
	while (bad < count && panels[bad].misses)
		bad++;
	shown = MIN(bad, limit - (bad < count));
	if (shown < bad)
		pool(&panels[shown - 1], bad - shown + 1, "more that miss zero");
	if (bad < count) {
		pool(&panels[bad], count - bad, bad ? "others" : "series");
		panels[shown++] = panels[bad];
	}
	qsort(panels, shown, sizeof(*panels), by_place);
	return shown;
}

/*
 * The side of an interval that faces zero is the one that shows an error, and is always in view.
 * The other side only says how loose the bracket was, so the loosest few may run off the plot.
 */
static struct axis_range error_range(const struct plot_series *series)
{
	struct axis_range range = EMPTY_AXIS_RANGE;
	double *lows = xcalloc(series->count, sizeof(*lows));
	double *highs = xcalloc(series->count, sizeof(*highs));
	size_t low_count = 0, high_count = 0;
	struct axis_range near;
	double slack;

	for (size_t i = 0; i < series->count; i++) {
		const struct point *point = &series->points[i];

		range_hold(&range, MAX(point->low, 0));
		range_hold(&range, MIN(point->high, 0));
		if (point->low > -OPEN_END)
			lows[low_count++] = point->low;
		if (point->high < OPEN_END)
			highs[high_count++] = point->high;
	}
	qsort(lows, low_count, sizeof(*lows), compare_doubles);
	qsort(highs, high_count, sizeof(*highs), compare_doubles);
	range_hold(&range, lows[low_count / 4]);
	range_hold(&range, highs[high_count - MIN(high_count, 1 + high_count / 4)]);
	/* Those that reach only a little further are not worth cutting off. */
	slack = (range.high - range.low) / 3;
	near = (struct axis_range){ range.low - slack, range.high + slack };
	for (size_t i = 0; i < low_count; i++)
		if (lows[i] >= near.low)
			range_hold(&range, lows[i]);
	for (size_t i = 0; i < high_count; i++)
		if (highs[i] <= near.high)
			range_hold(&range, highs[i]);
	free(lows);
	free(highs);
	return range;
}

/* One that holds zero and runs off the scale says little, and must not catch the eye. */
static enum bar bar_on(const struct point *point, const struct axis *y)
{
	bool runs_off = point->low < y->range.low || point->high > y->range.high;

	return runs_off && bar_of(point) == BAR_HOLDS ? BAR_LOOSE : bar_of(point);
}

static void draw_bars(FILE *out, const struct plot_series *series, enum bar bar,
		      const struct axis *x, const struct axis *y)
{
	static const char *const classes[] = { "loose", "holds", "misses", "split" };
	double width_px = 0.35 * (x->to_px - x->from_px) / (double)series->count;

	html_put(out, "<path class=\"%s\" stroke-width=\"%f\" d=\"", classes[bar],
		 MIN(MAX(width_px, 1.5), 6));
	for (size_t i = 0; i < series->count; i++) {
		const struct point *point = &series->points[i];
		double low_px = axis_px(y, point->low), high_px = axis_px(y, point->high);
		double height_px = MAX(fabs(high_px - low_px), LEAST_BAR_HEIGHT);

		if (bar_on(point, y) == bar)
			html_put(out, "M%f %fv%f", axis_px(x, point->x),
				 (low_px + high_px - height_px) / 2, height_px);
	}
	html_put(out, "\"/>");
}

/* A cross above each interval that misses zero, as long as there is room for one. */
static void draw_rug(FILE *out, const struct plot_series *series, const struct axis *x, double y_px)
{
	double last_px = -FIGURE_WIDTH;

	html_put(out, "<path class=\"misses\" d=\"");
	for (size_t i = 0; i < series->count; i++) {
		double x_px = axis_px(x, series->points[i].x);

		if (bar_of(&series->points[i]) == BAR_HOLDS || fabs(x_px - last_px) < 8)
			continue;
		path_cross(out, x_px, y_px, 2.5);
		last_px = x_px;
	}
	html_put(out, "\"/>");
}

static void draw_panel(FILE *out, const struct panel *panel, const struct axis *x,
		       const struct axis *y)
{
	double heading_px = y->to_px - RUG_HEIGHT - 6;

	html_put(out, "<text class=\"name\" x=\"%f\" y=\"%f\">%s</text>", x->from_px, heading_px,
		 panel->label);
	if (panel->misses)
		html_put(
			out,
			"<text class=\"end alarm\" x=\"%f\" y=\"%f\">✗ %zu of %zu miss zero</text>",
			x->to_px, heading_px, panel->misses, panel->total);
	else
		html_put(out, "<text class=\"end\" x=\"%f\" y=\"%f\">all hold zero</text>",
			 x->to_px, heading_px);
	for (enum bar bar = BAR_LOOSE; bar <= BAR_SPLIT; bar++)
		draw_bars(out, &panel->series, bar, x, y);
	html_put(out, "<path class=\"zero\" d=\"M%f %fH%f\"/>", x->from_px, axis_px(y, 0),
		 x->to_px);
	draw_rug(out, &panel->series, x, y->to_px - RUG_HEIGHT / 2);
	figure_frame(out, x, y->to_px - RUG_HEIGHT, y->from_px);
}

static bool plot_has(const struct plot *plot, enum bar bar)
{
	for (const struct plot_series *at = plot->series; at < plot->series + plot->count; at++)
		for (size_t i = 0; i < at->count; i++)
			if (bar_of(&at->points[i]) == bar)
				return true;
	return false;
}

static void write_key(FILE *out, const struct plot *plot)
{
	AUTO_TEXT struct text key = { 0 };

	text_add(&key, "Each bar is an interval that holds the error; with no error, every bar "
		       "touches the zero line.");
	if (plot_has(plot, BAR_MISSES) || plot_has(plot, BAR_SPLIT))
		text_add(
			&key,
			" A × in the top margin marks one that does not, which is an error however small.");
	if (plot_has(plot, BAR_SPLIT))
		text_add(&key, " A striped bar spans observations that no single error fits.");
	figure_end(out, text_get(&key));
}

void bands_draw(FILE *out, struct plot *plot)
{
	const double row_px = HEADING_HEIGHT + RUG_HEIGHT + PANEL_HEIGHT;
	struct panel *panels = xcalloc(plot->count, sizeof(*panels));
	struct axis_range times = EMPTY_AXIS_RANGE, errors = EMPTY_AXIS_RANGE;
	size_t count, columns, rows;
	double width_px;

	for (size_t i = 0; i < plot->count; i++) {
		snprintf(panels[i].label, sizeof(panels[i].label), "%s", plot->series[i].label);
		panels[i].place = i;
		panel_add(&panels[i], &plot->series[i]);
	}
	count = choose_panels(panels, plot->count, plot->brief ? BRIEF_PANELS : PANELS);
	for (size_t i = 0; i < count; i++) {
		struct axis_range own = error_range(&panels[i].series);

		range_hold(&errors, own.low);
		range_hold(&errors, own.high);
		series_thin(&panels[i].series, plot->brief ? BRIEF_POINTS : SERIES_POINTS);
		for (size_t j = 0; j < panels[i].series.count; j++)
			range_hold(&times, panels[i].series.points[j].x);
	}
	columns = MIN(count, 2);
	rows = (count + 1) / 2;
	width_px = (FIGURE_WIDTH - PLOT_LEFT) / (double)MAX(columns, 1);
	figure_begin(out, plot, (double)rows * row_px + X_AXIS_HEIGHT);
	for (size_t i = 0; i < count; i++) {
		size_t row = i / 2;
		double left_px = PLOT_LEFT + (double)(i % 2) * width_px;
		double bottom_px = (double)(row + 1) * row_px;
		struct axis x =
			axis_make(times, plot->x_unit, left_px, left_px + width_px - GAP, 60);
		struct axis y =
			axis_make(errors, plot->y_unit, bottom_px, bottom_px - PANEL_HEIGHT, 24);

		axis_draw_x(out, &x, y.to_px, bottom_px, i + columns >= count ? plot->x : NULL);
		axis_draw_y(out, &y, x.from_px, x.to_px, i % 2 ? NULL : plot->y);
		draw_panel(out, &panels[i], &x, &y);
		free(panels[i].series.points);
	}
	write_key(out, plot);
	free(panels);
}
