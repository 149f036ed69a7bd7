/* SPDX-License-Identifier: GPL-2.0 */
/* Measurements, totals and dates, as every format shows them. */
#pragma once

#include <time.h>

#include "api/result.h"
#include "base/units.h"

/* "[-1.8, +4.1] µs", "[0.99, 1.01] ratio" or "0 events", rounded outwards; "" if there is none. */
struct shown show_measurement(const struct measurement *measurement);
/* "±10 µs", or "". */
struct shown show_bound(const struct measurement *measurement);
/* "2026-12-25T03:00:00Z" */
struct shown show_utc(time_t seconds);
/* "31 pass, 1 fail, 2 skip" */
struct shown show_tally(const size_t tally[STATUS_COUNT]);
/* The middle of the interval, for formats that take one number. False if it has none. */
bool measurement_middle(const struct measurement *measurement, double *middle);
