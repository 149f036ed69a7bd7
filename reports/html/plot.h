/* SPDX-License-Identifier: GPL-2.0 */
/* The plots that judges describe (judge/detail.h), drawn as inline SVG. */
#pragma once

#include <jansson.h>

#include "reports/html/axis.h"

/* Pixels left of a plot's frame, for the labels of its y axis. */
#define PLOT_LEFT 76.0

/* A point of a line has its y in both low and high. */
struct point {
	double x, low, high;
};

struct plot_series {
	const char *label;
	struct point *points;
	size_t count;
};

struct plot {
	const char *title, *x, *x_unit, *y, *y_unit;
	struct plot_series *series;
	size_t count; /* at least one, and none is empty */
	bool brief;   /* nothing is wrong here, so spend few bytes on it */
};

/* All the plots of a detail, which may be NULL. One of an unknown kind, or with no points, is left
 * out. */
void plots_write(FILE *out, const json_t *detail, bool brief);

/*
 * Leaves at most this many points (8 or more), in their order: of each run of neighbours, those
 * with the least and the greatest low and high.
 */
void series_thin(struct plot_series *series, size_t limit);

/* For the kinds of plot: each opens its figure, draws, and closes it with a key to its marks. */
void figure_begin(FILE *out, const struct plot *plot, double height_px);
void figure_end(FILE *out, const char *key);
void figure_frame(FILE *out, const struct axis *x, double top_px, double bottom_px);
/* Adds a cross to an open path. */
void path_cross(FILE *out, double x_px, double y_px, double radius_px);

void bands_draw(FILE *out, struct plot *plot);
void lines_draw(FILE *out, struct plot *plot);
void timeline_draw(FILE *out, struct plot *plot);
