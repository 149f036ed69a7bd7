/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a judge leaves for reports to draw and quote, so that no report needs to know a case.
 * It is stored as detail.json in the case's directory:
 *
 *   {"plots": [{"kind": "bands" | "lines" | "timeline", "title": T, "x": LABEL, "x_unit": U,
 *               "y": LABEL, "y_unit": U, "bound": B, "series": [{"label": L, "points": [...]}]}],
 *    "violations": [{"cpu": N, "ticks": "N", "time_ns": "N", "after_ns": "N", "before_ns": "N"}],
 *    "samples": [TEXT]}
 *
 * bands:    a point is [x, low, high], an interval that holds the error; low > high where the
 *           observations contradict each other. "bound" is how far from 0 a pass may reach;
 *           it is not drawn, since a band around 0 would read as a tolerance.
 * lines:    a point is [x, y].
 * timeline: a point is [x, low, high], a sample timestamped x that really happened between the
 *           software events at low and high; x is the only axis.
 *
 * A violation is a timestamp outside its bracket. Its 64-bit values are decimal strings. A failure
 * of the time judge also has the counts "brackets" and "violated", and, in memory only, "binding":
 * the timestamps that set the limits of each slice, from which the same verdict follows. A judge
 * of ordinary samples gives "samples" instead of violations: a line for each of the first bad ones.
 */
#pragma once

#include "api/result.h"

/* Judges thin a series to this many points, keeping the extremes. */
#define SERIES_POINTS 256
#define DETAIL_VIOLATIONS 10

/* The side of a bracket that nothing closes. */
#define OPEN_AFTER UINT64_C(0)
#define OPEN_BEFORE UINT64_MAX

struct axes {
	const char *x, *x_unit, *y, *y_unit;
};

struct violation {
	int32_t cpu;
	uint64_t ticks, time_ns;      /* the timestamp, raw and converted */
	uint64_t after_ns, before_ns; /* it happened after the one and before the other */
};

/* The result owns what these return. A bound of 0 is none. */
json_t *detail_plot(struct result *result, const char *kind, const char *title, struct axes axes,
		    double bound);
json_t *plot_series(json_t *plot, const char *label_format, ...) PRINTF(2, 3);
void series_point(json_t *series, double x, double y);
void series_interval(json_t *series, double x, double low, double high);
void detail_violation(struct result *result, const struct violation *violation);
void detail_sample(struct result *result, const char *format, ...) PRINTF(2, 3);
void detail_binding(struct result *result, const struct violation *timestamp);
