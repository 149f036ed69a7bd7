// SPDX-License-Identifier: GPL-2.0
#include "reports/html/axis.h"

#include <math.h>
#include <string.h>

#include "reports/html/markup.h"

#define MARGIN 0.04
#define MAX_TICKS 32

void range_hold(struct axis_range *range, double value)
{
	if (range->low > range->high)
		*range = (struct axis_range){ value, value };
	range->low = MIN(range->low, value);
	range->high = MAX(range->high, value);
}

static double round_step(double least)
{
	double power = pow(10, floor(log10(least)));

	if (least <= 2 * power)
		return least <= power ? power : 2 * power;
	return least <= 5 * power ? 5 * power : 10 * power;
}

static void choose_unit(struct axis *axis, const char *unit)
{
	static const char *const times[] = { "ns", "µs", "ms", "s" };
	double size = MAX(fabs(axis->range.low), fabs(axis->range.high));
	size_t thousands = 0;

	axis->per_unit = 1;
	axis->unit = unit;
	if (strcmp(unit, "ns"))
		return;
	while (thousands + 1 < ARRAY_SIZE(times) && size >= 2000 * axis->per_unit) {
		axis->per_unit *= 1000;
		axis->unit = times[++thousands];
	}
}

struct axis axis_make(struct axis_range range, const char *unit, double from_px, double to_px,
		      double px_per_tick)
{
	struct axis axis = { .from_px = from_px, .to_px = to_px };
	double size = MAX(fabs(range.low), fabs(range.high));
	double margin = (range.high - range.low) * MARGIN;

	/* One value, or values too close for a double to tell their ticks apart. */
	if (margin <= MAX(size * 1e-13, 1e-13))
		margin = size > 1e-6 ? size * MARGIN : 1;
	axis.range = (struct axis_range){ MIN(range.low, range.high) - margin,
					  MAX(range.low, range.high) + margin };
	axis.step = round_step((axis.range.high - axis.range.low) * px_per_tick /
			       fabs(to_px - from_px));
	choose_unit(&axis, unit);
	return axis;
}

double axis_px(const struct axis *axis, double value)
{
	double part = (value - axis->range.low) / (axis->range.high - axis->range.low);

	return axis->from_px + MIN(MAX(part, 0), 1) * (axis->to_px - axis->from_px);
}

struct shown axis_title(const struct axis *axis, const char *label)
{
	if (*axis->unit && strcmp(axis->unit, label))
		return show_text("%.70s (%.20s)", label, axis->unit);
	return show_text("%s", label);
}

struct shown value_with_unit(double value, const char *unit)
{
	bool whole = fabs(value) < OPEN_END && (fabs(value) >= 1000 || value == round(value));

	if (!strcmp(unit, "ns") && fabs(value) < OPEN_END)
		return show_ns(llround(value));
	if (whole)
		return show_text("%s %.30s", show_count(llround(value)).text, unit);
	return show_text("%.4g %.30s", value, unit);
}

static struct shown tick_label(const struct axis *axis, double value)
{
	static const char *const suffixes[] = { "", " k", " M", " G", " T" };
	double size = MAX(fabs(axis->range.low), fabs(axis->range.high));
	double divisor = axis->per_unit;
	size_t thousands = 0;

	while (thousands + 1 < ARRAY_SIZE(suffixes) && size >= 20000 * divisor &&
	       axis->step >= 100 * divisor) {
		divisor *= 1000;
		thousands++;
	}
	if (value == 0)
		return (struct shown){ "0" };
	return show_text("%.12g%s", value / divisor, suffixes[thousands]);
}

static bool tick_at(const struct axis *axis, int index, double *value)
{
	*value = (ceil(axis->range.low / axis->step) + index) * axis->step;
	return index < MAX_TICKS && *value <= axis->range.high;
}

void axis_draw_x(FILE *out, const struct axis *x, double top_px, double bottom_px,
		 const char *title)
{
	double value;

	for (int i = 0; tick_at(x, i, &value); i++) {
		html_put(out, "<path class=\"rule\" d=\"M%f %fV%f\"/>", axis_px(x, value), top_px,
			 bottom_px);
		if (title)
			html_put(out, "<text class=\"mid\" x=\"%f\" y=\"%f\">%s</text>",
				 axis_px(x, value), bottom_px + 16, tick_label(x, value).text);
	}
	if (title)
		html_put(out, "<text class=\"mid\" x=\"%f\" y=\"%f\">%s</text>",
			 (x->from_px + x->to_px) / 2, bottom_px + 35, axis_title(x, title).text);
}

void axis_draw_y(FILE *out, const struct axis *y, double left_px, double right_px,
		 const char *title)
{
	double value;

	for (int i = 0; tick_at(y, i, &value); i++) {
		html_put(out, "<path class=\"rule\" d=\"M%f %fH%f\"/>", left_px, axis_px(y, value),
			 right_px);
		if (title)
			html_put(out, "<text class=\"end\" x=\"%f\" y=\"%f\">%s</text>",
				 left_px - 6, axis_px(y, value) + 4, tick_label(y, value).text);
	}
	if (title)
		html_put(out,
			 "<text class=\"mid\" transform=\"translate(13 %f)rotate(-90)\">%s</text>",
			 (y->from_px + y->to_px) / 2, axis_title(y, title).text);
}
