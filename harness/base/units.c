// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"

#define DAY_NS (24 * 3600e9)

struct scale {
	const char *unit;
	uint64_t unit_ns;
	uint64_t step_ns; /* what the last digit shown is worth */
};

static uint64_t magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Enough digits for three of the size, and for one or two of the width, if there is one. */
static struct scale scale_for(uint64_t size_ns, uint64_t width_ns)
{
	struct scale scale = { "ns", 1, 1 };

	if (size_ns >= NS_PER_S)
		scale = (struct scale){ "s", NS_PER_S, 1 };
	else if (size_ns >= NS_PER_MS)
		scale = (struct scale){ "ms", NS_PER_MS, 1 };
	else if (size_ns >= NS_PER_US)
		scale = (struct scale){ "µs", NS_PER_US, 1 };
	while (scale.step_ns < scale.unit_ns && scale.step_ns * 1000 <= size_ns)
		scale.step_ns *= 10;
	while (width_ns && scale.step_ns > 1 && scale.step_ns * 5 > width_ns)
		scale.step_ns /= 10;
	return scale;
}

enum rounding {
	DOWN,
	NEAREST,
	UP
};

struct digits {
	char text[40];
};

static struct digits in_scale(int64_t ns, struct scale scale, enum rounding rounding, bool plus)
{
	uint64_t per_unit = scale.unit_ns / scale.step_ns;
	uint64_t steps = magnitude(ns);
	struct digits digits;
	int decimals = 0;

	if (rounding == NEAREST)
		steps += scale.step_ns / 2;
	else if ((rounding == UP) == (ns > 0))
		steps += scale.step_ns - 1;
	steps /= scale.step_ns;
	for (uint64_t rest = per_unit; rest > 1 && decimals < 9; rest /= 10)
		decimals++;
	snprintf(digits.text, sizeof(digits.text), "%s%" PRIu64 "%s%.*" PRIu32,
		 ns < 0 ? "-" : (plus ? "+" : ""), steps / per_unit, decimals ? "." : "", decimals,
		 (uint32_t)(steps % per_unit));
	return digits;
}

struct shown show_limit(int64_t ns)
{
	int64_t step_ns = 1;

	while (ns / step_ns >= 1000)
		step_ns *= 10;
	return show_ns(howmany(ns, step_ns) * step_ns);
}

struct shown show_ns(int64_t ns)
{
	struct scale scale = scale_for(magnitude(ns), 0);

	while (scale.step_ns < scale.unit_ns && magnitude(ns) % (scale.step_ns * 10) == 0)
		scale.step_ns *= 10;
	return show_text("%s %s", in_scale(ns, scale, NEAREST, false).text, scale.unit);
}

struct shown show_shift_ns(int64_t ns, int64_t difference_ns)
{
	struct scale scale = scale_for(magnitude(ns), magnitude(difference_ns));

	return show_text("%s %s", in_scale(ns, scale, NEAREST, true).text, scale.unit);
}

static struct scale scale_for_pair(int64_t low_ns, int64_t high_ns)
{
	return scale_for(MAX(magnitude(low_ns), magnitude(high_ns)),
			 MAX((uint64_t)high_ns - (uint64_t)low_ns, 1));
}

struct shown show_interval_ns(int64_t low_ns, int64_t high_ns)
{
	struct scale scale = scale_for_pair(low_ns, high_ns);

	return show_text("[%s, %s] %s", in_scale(low_ns, scale, DOWN, true).text,
			 in_scale(high_ns, scale, UP, true).text, scale.unit);
}

struct shown show_range_ns(int64_t low_ns, int64_t high_ns)
{
	struct scale scale = scale_for_pair(low_ns, high_ns);

	return show_text("%s to %s %s", in_scale(low_ns, scale, DOWN, false).text,
			 in_scale(high_ns, scale, UP, false).text, scale.unit);
}

struct shown show_timestamp(uint64_t ns)
{
	return show_text("%" PRIu64 ".%09" PRIu64, ns / NS_PER_S, ns % NS_PER_S);
}

struct shown show_count(int64_t count)
{
	struct shown shown = { "-" };
	char *out = shown.text + (count < 0);
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, magnitude(count));

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return shown;
}

struct shown show_unsigned(uint64_t count)
{
	return show_count((int64_t)MIN(count, INT64_MAX));
}

int parse_integer(const char *text, int64_t low, int64_t high, int64_t *value, struct error *error)
{
	const char *digits = text + (*text == '-' || *text == '+');
	char *end;

	errno = 0;
	*value = strtoll(text, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*digits) || *end)
		return fail(error, "'%s' is not a whole number", text);
	if (errno || *value < low || *value > high)
		return fail(error, "%s is outside %" PRId64 " to %" PRId64, text, low, high);
	return 0;
}

struct named_unit {
	const char *name; /* NULL ends a list */
	double size;
};

/* A number with a unit, and the words for each way in which it can be wrong. */
struct quantity_type {
	const char *such_as, *units_named, *range;
	double most;
	const struct named_unit *units;
};

static int parse_quantity(const struct quantity_type *type, const char *text, int64_t *amount,
			  struct error *error)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *end;
	double value = strtod(text, &end);

	if (unit == text || end != unit)
		return fail(error, "'%s' is not %s", text, type->such_as);
	unit += strspn(unit, " ");
	for (const struct named_unit *at = type->units; at->name; at++) {
		if (strcasecmp(unit, at->name))
			continue;
		value = value * at->size + 0.5;
		if (value < 1 || value > type->most)
			return fail(error, "%s is outside %s", text, type->range);
		*amount = (int64_t)value;
		return 0;
	}
	return fail(error, "'%s' needs a unit: %s", text, type->units_named);
}

int parse_time(const char *text, int64_t *ns, struct error *error)
{
	static const struct named_unit units[] = {
		{ "ns", 1 },  { "us", 1e3 }, { "µs", 1e3 },   { "μs", 1e3 },   { "ms", 1e6 },
		{ "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 }, { 0 },
	};
	static const struct quantity_type type = { "a time, such as 50us, 1.5ms or 2m",
						   "ns, us, ms, s, m or h", "1 ns to a year",
						   366 * DAY_NS, units };

	return parse_quantity(&type, text, ns, error);
}

/* "m" could be minutes or months, so it is neither. */
int parse_age(const char *text, int64_t *ns, struct error *error)
{
	static const struct named_unit units[] = {
		{ "s", 1e9 },	     { "min", 60e9 },	       { "h", 3600e9 },
		{ "d", DAY_NS },     { "day", DAY_NS },	       { "days", DAY_NS },
		{ "w", 7 * DAY_NS }, { "y", 365.25 * DAY_NS }, { 0 },
	};
	static const struct quantity_type type = { "an age, such as 12h or 30d",
						   "s, min, h, d, w or y", "1 ns to a century",
						   36525 * DAY_NS, units };

	return parse_quantity(&type, text, ns, error);
}

int parse_bytes(const char *text, int64_t *bytes, struct error *error)
{
	static const struct named_unit units[] = {
		{ "K", 0x1p10 }, { "KB", 0x1p10 }, { "KiB", 0x1p10 },
		{ "M", 0x1p20 }, { "MB", 0x1p20 }, { "MiB", 0x1p20 },
		{ "G", 0x1p30 }, { "GB", 0x1p30 }, { "GiB", 0x1p30 },
		{ "T", 0x1p40 }, { "TB", 0x1p40 }, { "TiB", 0x1p40 },
		{ 0 },
	};
	static const struct quantity_type type = { "a size, such as 500M or 50G", "K, M, G or T",
						   "1 byte to 1,048,576 TiB", 0x1p60, units };

	return parse_quantity(&type, text, bytes, error);
}

struct shown show_bytes(int64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes / 1024;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	return show_text("%.1f %s", size, units[unit]);
}

int parse_share(const char *text, double low, double high, double *share, struct error *error)
{
	const char *sign = text + strspn(text, "0123456789.");
	char *end;
	/* Rounded, it comes back the same from JSON and from an agent's arguments. */
	double value = round(strtod(text, &end) * 1e7) / 1e9;

	if (sign == text || end != sign || strcmp(sign, "%"))
		return fail(error, "'%s' is not a percentage, such as 1%% or 0.5%%", text);
	if (value < low || value > high)
		return fail(error, "%s is outside %g%% to %g%%", text, 100 * low, 100 * high);
	*share = value;
	return 0;
}

struct shown show_text(const char *format, ...)
{
	struct shown shown;
	va_list args;
	AUTO_FREE char *clean = NULL;

	va_start(args, format);
	vsnprintf(shown.text, sizeof(shown.text), format, args);
	va_end(args);
	clean = text_clean(shown.text, true);
	snprintf(shown.text, sizeof(shown.text), "%s", clean);
	return shown;
}

struct shown show_share(double share)
{
	double percent = 100 * share;

	if (percent > 0 && percent < 0.01)
		return show_text("0.01%%");
	if (percent >= 99.5 && percent < 100)
		return show_text("%.1f%%", fmin(percent, 99.9));
	return show_text(percent >= 10 ? "%.0f%%" : "%.2g%%", percent);
}

int64_t to_count(double amount)
{
	return (int64_t)fmax(-9e18, fmin(amount, 9e18));
}

struct shown show_amount(double amount)
{
	return show_count(to_count(amount));
}
