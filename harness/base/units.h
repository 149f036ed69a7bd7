/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and times, as users type them and as reports show them. */
#pragma once

#include "base/base.h"

/* Returned by value, so that it can stand in a printf call: show_ns(x).text. */
struct shown {
	char text[96];
};

/* Cleaned, and cut to fit. */
struct shown show_text(const char *format, ...) PRINTF(1, 2);
/* "48.2 µs", in the unit that suits its size. */
struct shown show_ns(int64_t ns);
/* The same, but never rounded down. */
struct shown show_limit(int64_t ns);
/* "-213.9800001 s": with its sign, and the digits that it takes to see a difference of that much.
 */
struct shown show_shift_ns(int64_t ns, int64_t difference_ns);
/* "[-1.8, +4.1] µs", rounded outwards so that it still holds the true value. */
struct shown show_interval_ns(int64_t low_ns, int64_t high_ns);
/* "48.2 to 54.1 µs", rounded outwards. */
struct shown show_range_ns(int64_t low_ns, int64_t high_ns);
/* "314938.859071370", as perf script --ns prints a time. */
struct shown show_timestamp(uint64_t ns);
/* "3,987" */
struct shown show_count(int64_t count);
struct shown show_unsigned(uint64_t count);
/* "1.5 GiB" */
struct shown show_bytes(int64_t bytes);
/* "92%" or "0.04%"; neither 0% nor 100% unless it is so. */
struct shown show_share(double share);
/* Sums are kept as doubles where evidence could overflow them. These saturate. */
int64_t to_count(double amount);
struct shown show_amount(double amount);

/* A whole decimal or 0x number within limits. */
int parse_integer(const char *text, int64_t low, int64_t high, int64_t *value, struct error *error);
/* A positive time with a unit: ns, us, µs, ms, s, m (min) or h. At most a year. */
int parse_time(const char *text, int64_t *ns, struct error *error);
/* A positive number of h, d (days), w or y, up to a century. */
int parse_age(const char *text, int64_t *ns, struct error *error);
/* A positive size with a unit: K, M, G or T, each 1,024 of the one before. */
int parse_bytes(const char *text, int64_t *bytes, struct error *error);
/* A percentage within limits, as a share: "0.5%" is 0.005. It is rounded to nine places. */
int parse_share(const char *text, double low, double high, double *share, struct error *error);
