/* SPDX-License-Identifier: GPL-2.0 */
/* The axis of a plot: from values to pixels, with round ticks in a unit that suits them. */
#pragma once

#include <stdio.h>

#include "base/units.h"

/* The width of every figure, in its own pixels. */
#define FIGURE_WIDTH 940.0

/* A value this far out is the open side of a bracket. */
#define OPEN_END 1e18

struct axis_range {
	double low, high;
};

/* What range_hold() starts from. */
#define EMPTY_AXIS_RANGE ((struct axis_range){ 1, 0 })

void range_hold(struct axis_range *range, double value);

struct axis {
	struct axis_range range;
	double from_px, to_px;
	double step;	  /* between ticks */
	double per_unit;  /* how many of the values make one of the unit shown */
	const char *unit; /* as shown */
};

/* Covers the range and a margin. Times in "ns" are shown in ns, µs, ms or s. */
struct axis axis_make(struct axis_range range, const char *unit, double from_px, double to_px,
		      double px_per_tick);
/* A value beyond the axis lands on its end. */
double axis_px(const struct axis *axis, double value);
/* "error (µs)" */
struct shown axis_title(const struct axis *axis, const char *label);
/* A value with its unit: "48.2 µs". */
struct shown value_with_unit(double value, const char *unit);

/* Each draws its grid across the given span of pixels, and its labels unless the title is NULL. */
void axis_draw_x(FILE *out, const struct axis *x, double top_px, double bottom_px,
		 const char *title);
void axis_draw_y(FILE *out, const struct axis *y, double left_px, double right_px,
		 const char *title);
