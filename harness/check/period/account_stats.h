/* SPDX-License-Identifier: GPL-2.0 */
/* What the events' states add up, and the verdict reads. */
#pragma once

#include "check/period/account.h"

/* The count is the sum of all the others. */
enum term_kind {
	TERM_COUNT,
	TERM_PERIODS,
	TERM_UNFINISHED,
	TERM_SKID,
	TERM_BEFORE,
	TERM_AHEAD,
	TERM_LOST,
	TERM_THROTTLED,
	TERM_LATE,
	TERM_VANISHED,
	TERM_FREQUENCY,
	TERM_NEW_PERIOD,
	TERM_TIMER,
	TERM_KERNEL_TIME,
	TERM_SLEW,
	TERM_UNEXPLAINED,
	TERM_KINDS
};

/* As results.json has them. */
extern const char *const term_names[TERM_KINDS];

/* In rising order of precedence: a later one explains the signs of an earlier one. */
enum failure_kind {
	FAILURE_NONE,
	FAILURE_TWIN_JUMP,
	FAILURE_TWIN_TOTAL,
	FAILURE_UNBALANCED,
	FAILURE_TWIN_THROTTLED,
	FAILURE_DROPPED,
	FAILURE_SILENT,
	FAILURE_TWIN_RATIO,
	FAILURE_SCALED,
	FAILURE_STALE_PERIOD,
	FAILURE_LAGGED,
	FAILURE_WRAPPED,
};

/* Intervals that lie outside their limits in one way, and by how many events in all. */
struct violations {
	uint64_t count;
	struct span size;
};

/* What the intervals between samples showed, of one instance or of all. */
struct interval_stats {
	uint64_t samples;
	uint64_t on_time;
	uint64_t
		tight; /* those of them that were no longer than their period, within RATIO_BOUND */
	uint64_t unthrottles;

	struct violations excess, shortfall;
	uint64_t dropped; /* those of the excess that are whole periods, and took their time */
	double dropped_events, dropped_periods;
	uint64_t falls; /* of the count, from one read() to the next */
	double fall;
	uint64_t wraps;
	struct span wrap; /* the first */
	uint64_t stale;
	int64_t stale_period, stale_requested;

	/* Gaps in a recording with no stop in them, and how unlikely their phases are by chance. */
	uint64_t bare_gaps;
	double surprise, bare_events, bare_periods;
	uint64_t changes, match_own, match_previous;
	struct ratios ratios; /* the count of an interval over its period */
	double ratio_periods; /* the sum of those periods */

	struct ratios twin[2]; /* over the twin's count; the second is for throttled intervals */
	double twin_count[2], twin_total[2];
	struct violations parted, twin_jumps;
	struct span unparted; /* the count less the twin's, in the other instances */

	/* The count less the truth lies in this, beside any violations. */
	struct span error;
	double suspicious; /* the events of it that a defect would explain as well */
	double unsampled;  /* those of them that should have given samples */
	double single;	   /* the most by which one sample's count could be wrong */
};

struct account_finding {
	enum failure_kind failure;
	struct span size;
	struct interval_stats stats;
};

struct account {
	char *subject;
	enum source source;
	unsigned int rules;
	uint64_t terms[TERM_KINDS]; /* signed; they wrap, as a file may hold any numbers */
	struct interval_stats all;
	struct account_finding worst; /* of any one instance */
	struct cpus failed_cpus, starved;
	double points[SERIES_POINTS][2];
	size_t point_count;
	uint64_t point_stride;
};

/* The architecture lets the clock go for this long without an update. */
#define CLOCK_STEP_NS 1000.0
/* A pattern is a failure if a healthy machine would show it less often than this. */
#define CHANCE 1e-6
/* The same for one instance, of which there may be thousands. */
#define INSTANCE_CHANCE 1e-10

void stats_diagnose(const struct account *account, const struct interval_stats *stats,
		    double chance, struct account_finding *verdict);
void report_failure(const struct account *account, const struct account_finding *verdict,
		    struct result *result);
