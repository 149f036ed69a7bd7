// SPDX-License-Identifier: GPL-2.0
#include "reports/html/plot.h"

#include <stdlib.h>
#include <string.h>

#include "reports/html/markup.h"

/* Beyond any 64-bit value, and small enough for no arithmetic on it to overflow. */
#define LARGEST 1e30

static const struct {
	const char *name;
	size_t numbers; /* in a point */
	void (*draw)(FILE *out, struct plot *plot);
} kinds[] = {
	{ "bands", 3, bands_draw },
	{ "lines", 2, lines_draw },
	{ "timeline", 3, timeline_draw },
};

static double number_at(const json_t *array, size_t index)
{
	return MIN(MAX(json_number_value(json_array_get(array, index)), -LARGEST), LARGEST);
}

static void add_series(struct plot *plot, const json_t *description, size_t numbers)
{
	struct plot_series series = { .label = json_get_text(description, "label", "") };
	const json_t *point;
	size_t i;

	json_array_foreach(json_object_get(description, "points"), i, point)
		if (json_array_size(point) == numbers)
			*APPEND(series.points, series.count) =
				(struct point){ number_at(point, 0), number_at(point, 1),
						number_at(point, numbers - 1) };
	if (series.count)
		*APPEND(plot->series, plot->count) = series;
}

static void plot_write(FILE *out, const json_t *description, bool brief)
{
	struct plot plot = {
		.title = json_get_text(description, "title", ""),
		.x = json_get_text(description, "x", ""),
		.x_unit = json_get_text(description, "x_unit", ""),
		.y = json_get_text(description, "y", ""),
		.y_unit = json_get_text(description, "y_unit", ""),
		.brief = brief,
	};
	const json_t *series;
	size_t i;

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (strcmp(kinds[kind].name, json_get_text(description, "kind", "")))
			continue;
		json_array_foreach(json_object_get(description, "series"), i, series)
			add_series(&plot, series, kinds[kind].numbers);
		if (plot.count)
			kinds[kind].draw(out, &plot);
	}
	for (i = 0; i < plot.count; i++)
		free(plot.series[i].points);
	free(plot.series);
}

void plots_write(FILE *out, const json_t *detail, bool brief)
{
	const json_t *plot;
	size_t i;

	json_array_foreach(json_object_get(detail, "plots"), i, plot)
		plot_write(out, plot, brief);
}

void series_thin(struct plot_series *series, size_t limit)
{
	/* Four points for each run, and both ends. */
	size_t runs = (limit - 2) / 4, count = series->count, kept = 0;
	struct point *points = series->points;

	if (count <= limit)
		return;
	for (size_t run = 0; run < runs; run++) {
		size_t from = run * count / runs, to = (run + 1) * count / runs;
		size_t least_low = from, most_low = from, least_high = from, most_high = from;

		for (size_t i = from; i < to; i++) {
			least_low = points[i].low < points[least_low].low ? i : least_low;
			most_low = points[i].low > points[most_low].low ? i : most_low;
			least_high = points[i].high < points[least_high].high ? i : least_high;
			most_high = points[i].high > points[most_high].high ? i : most_high;
		}
		for (size_t i = from; i < to; i++)
			if (i == least_low || i == most_low || i == least_high || i == most_high ||
			    !i || i == count - 1)
				points[kept++] = points[i];
	}
	series->count = kept;
}

void figure_begin(FILE *out, const struct plot *plot, double height_px)
{
	html_put(out,
		 "<figure><figcaption>%s</figcaption><div class=\"scroll\">"
		 "<svg viewBox=\"0 0 %f %f\" role=\"img\" aria-label=\"%s\">\n",
		 plot->title, FIGURE_WIDTH, height_px, plot->title);
}

void figure_end(FILE *out, const char *key)
{
	html_put(out, "</svg></div><p class=\"key\">%s</p></figure>\n", key);
}

void figure_frame(FILE *out, const struct axis *x, double top_px, double bottom_px)
{
	html_put(out, "<path class=\"frame\" d=\"M%f %fH%fV%fH%fz\"/>\n", x->from_px, top_px,
		 x->to_px, bottom_px, x->from_px);
}

void path_cross(FILE *out, double x_px, double y_px, double radius_px)
{
	double side = 2 * radius_px;

	html_put(out, "M%f %fl%f %fm0 %fl%f %f", x_px - radius_px, y_px - radius_px, side, side,
		 -side, -side, side);
}
