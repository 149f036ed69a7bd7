/* What the ledgers add up, and the verdict reads. */
#pragma once

#include "check/period/account.h"

/* The count is the sum of all the others. */
enum book {
	BOOK_COUNT,
	BOOK_PERIODS,
	BOOK_UNFINISHED,
	BOOK_SKID,
	BOOK_BEFORE,
	BOOK_AHEAD,
	BOOK_LOST,
	BOOK_THROTTLED,
	BOOK_LATE,
	BOOK_VANISHED,
	BOOK_FREQUENCY,
	BOOK_NEW_PERIOD,
	BOOK_TIMER,
	BOOK_KERNEL_TIME,
	BOOK_SLEW,
	BOOK_UNEXPLAINED,
	BOOKS
};

/* As results.json has them. */
extern const char *const book_names[BOOKS];

/* In rising order of precedence: a later one explains the signs of an earlier one. */
enum flaw {
	FLAW_NONE,
	FLAW_TWIN_JUMP,
	FLAW_TWIN_TOTAL,
	FLAW_UNBALANCED,
	FLAW_TWIN_THROTTLED,
	FLAW_DROPPED,
	FLAW_SILENT,
	FLAW_TWIN_RATIO,
	FLAW_SCALED,
	FLAW_STALE_PERIOD,
	FLAW_LAGGED,
	FLAW_WRAPPED,
};

/* Intervals that lie outside their limits in one way, and by how many events in all. */
struct violations {
	uint64_t count;
	struct span size;
};

/* What the intervals between samples showed, of one ledger or of all. */
struct tally {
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
	int64_t stale_period, stale_asked;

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

struct verdict {
	enum flaw flaw;
	struct span size;
	struct tally tally;
};

struct account {
	char *subject;
	enum source source;
	unsigned int rules;
	uint64_t books[BOOKS]; /* signed; they wrap, as a file may hold any numbers */
	struct tally all;
	struct verdict worst; /* of any one ledger */
	struct cpus flawed, starved;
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

void tally_diagnose(const struct account *account, const struct tally *tally, double chance,
		    struct verdict *verdict);
void report_flaw(const struct account *account, const struct verdict *verdict,
		 struct result *result);
