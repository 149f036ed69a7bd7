// SPDX-License-Identifier: GPL-2.0
#include "api/detail.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static json_t *list_in(struct result *result, const char *key)
{
	if (!result->detail)
		result->detail = json_pack("{s[] s[]}", "plots", "violations");
	if (!json_object_get(result->detail, key))
		json_object_set_new(result->detail, key, json_array());
	return json_object_get(result->detail, key);
}

json_t *detail_plot(struct result *result, const char *kind, const char *title, struct axes axes,
		    double bound)
{
	json_t *plot = json_pack("{ss so ss? ss? ss? ss? sf s[]}", "kind", kind, "title",
				 json_text(title), "x", axes.x, "x_unit", axes.x_unit, "y", axes.y,
				 "y_unit", axes.y_unit, "bound", bound, "series");

	json_array_append_new(list_in(result, "plots"), plot);
	return plot;
}

json_t *plot_series(json_t *plot, const char *label_format, ...)
{
	json_t *points = json_array();
	char label[256];
	va_list args;

	va_start(args, label_format);
	vsnprintf(label, sizeof(label), label_format, args);
	va_end(args);
	json_array_append_new(json_object_get(plot, "series"),
			      json_pack("{so so}", "label", json_text(label), "points", points));
	return points;
}

void series_point(json_t *series, double x, double y)
{
	json_array_append_new(series, json_pack("[ff]", x, y));
}

void series_interval(json_t *series, double x, double low, double high)
{
	json_array_append_new(series, json_pack("[fff]", x, low, high));
}

static json_t *decimal(uint64_t value)
{
	return json_sprintf("%" PRIu64, value);
}

static json_t *timestamp_to_json(const struct violation *timestamp)
{
	return json_pack("{si so so so so}", "cpu", timestamp->cpu, "ticks",
			 decimal(timestamp->ticks), "time_ns", decimal(timestamp->time_ns),
			 "after_ns", decimal(timestamp->after_ns), "before_ns",
			 decimal(timestamp->before_ns));
}

void detail_violation(struct result *result, const struct violation *violation)
{
	json_t *list = list_in(result, "violations");

	if (json_array_size(list) < DETAIL_VIOLATIONS)
		json_array_append_new(list, timestamp_to_json(violation));
}

void detail_sample(struct result *result, const char *format, ...)
{
	AUTO_TEXT struct text line = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&line, format, args);
	va_end(args);
	json_array_append_new(list_in(result, "samples"), json_text(text_get(&line)));
}

void detail_binding(struct result *result, const struct violation *timestamp)
{
	json_array_append_new(list_in(result, "binding"), timestamp_to_json(timestamp));
}
