// SPDX-License-Identifier: GPL-2.0
#include "reports/numbers.h"

#include <math.h>
#include <string.h>

/* Up to here a double converts to int64_t. Beyond it, an interval's end is open. */
#define LARGEST 9e18
#define MOST_DECIMALS 9

static bool is_closed(double value)
{
	return fabs(value) < LARGEST;
}

/* Enough for three digits of the size, and for two of the width. */
static int decimals_for(double size, double width)
{
	int decimals = 0;

	while (decimals < MOST_DECIMALS && ((size > 0 && size < 100) || (width > 0 && width < 5))) {
		size *= 10;
		width *= 10;
		decimals++;
	}
	return decimals;
}

static struct shown show_number(double value, int decimals, double (*direction)(double))
{
	double scale = pow(10, decimals), steps = value * scale;
	struct shown shown;
	size_t length;

	if (!is_closed(value))
		return value < 0 ? (struct shown){ "-inf" } : (struct shown){ "inf" };
	/* 0.29 * 100 is not quite 29, and must not round down to 28. */
	steps = fabs(steps - round(steps)) < 1e-6 ? round(steps) : direction(steps);
	value = steps / scale;
	if (value == floor(value))
		return show_count((int64_t)value);
	length = snprintf(shown.text, sizeof(shown.text), "%.*f", decimals, value);
	while (shown.text[length - 1] == '0')
		shown.text[--length] = '\0';
	return shown;
}

struct shown show_measurement(const struct measurement *measurement)
{
	double low = measurement->low, high = measurement->high;
	/* Stored results have the shorter name. */
	const char *unit = strcmp(measurement->unit, "stamps") ? measurement->unit : "timestamps";
	int decimals = decimals_for(fmax(fabs(low), fabs(high)), high - low);

	if (!*unit)
		return (struct shown){ "" };
	if (!strcmp(unit, "ns") && is_closed(low) && is_closed(high))
		return low == high ? show_ns((int64_t)low)
				   : show_interval_ns((int64_t)floor(low), (int64_t)ceil(high));
	if (low == 1 && high == 1 && unit[strlen(unit) - 1] == 's')
		return show_text("1 %.*s", (int)strlen(unit) - 1, unit);
	if (low == high)
		return show_text("%s %s", show_number(low, decimals ? decimals + 2 : 0, round).text,
				 unit);
	return show_text("[%s, %s] %s", show_number(low, decimals, floor).text,
			 show_number(high, decimals, ceil).text, unit);
}

struct shown show_bound(const struct measurement *measurement)
{
	double bound = measurement->bound;

	if (!*measurement->unit)
		return (struct shown){ "" };
	if (bound == 0)
		return (struct shown){ "0" };
	if (!strcmp(measurement->unit, "ns") && is_closed(bound))
		return show_text("±%s", show_ns((int64_t)bound).text);
	return show_text("±%s", show_number(bound, decimals_for(bound, 0), round).text);
}

struct shown show_utc(time_t seconds)
{
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	return show_text("%04d-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900, parts.tm_mon + 1,
			 parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

struct shown show_tally(const size_t tally[STATUS_COUNT])
{
	static const enum status order[] = { STATUS_PASS,  STATUS_FAIL,	 STATUS_ERROR,
					     STATUS_XFAIL, STATUS_XPASS, STATUS_SKIP };
	AUTO_TEXT struct text words = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (tally[order[i]])
			text_add(&words, "%s%zu %s", words.length ? ", " : "", tally[order[i]],
				 status_name(order[i]));
	return show_text("%s", words.length ? words.data : "no results");
}

bool measurement_middle(const struct measurement *measurement, double *middle)
{
	*middle = measurement->low / 2 + measurement->high / 2;
	return *measurement->unit && is_closed(measurement->low) && is_closed(measurement->high);
}
