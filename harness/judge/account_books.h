/* What account.c keeps and account_verdict.c reads. */
#pragma once

#include "judge/account.h"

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
	BOOK_UNEXPLAINED,
	BOOKS
};

/* In rising order of precedence: a later one explains the signs of an earlier one. */
enum flaw {
	FLAW_NONE,
	FLAW_TWIN_TOTAL,
	FLAW_TWIN_THROTTLED,
	FLAW_EARLY,
	FLAW_DROPPED,
	FLAW_SILENT,
	FLAW_TWIN_RATIO,
	FLAW_SCALED,
	FLAW_STALE_PERIOD,
	FLAW_LAGGED,
	FLAW_WRAPPED,
};

/* What the intervals between samples showed, of one ledger or of all. */
struct tally {
	uint64_t samples;
	uint64_t on_time;
	uint64_t tight; /* those of them that were no longer than their period, within the bound */
	uint64_t gaps;	/* a period or more went unsampled, with no record to say why */
	uint64_t whole_gaps; /* those of an exact number of periods, that nothing explains */
	uint64_t restarts;   /* those that a tick may have caused */
	uint64_t unthrottles, twin_clears;
	uint64_t early, dropped, wraps, stale;
	double early_events, dropped_events, dropped_periods, whole_events, whole_periods;
	struct span wrap; /* the first */
	int64_t stale_period, stale_asked;
	uint64_t changes, match_own, match_previous;
	uint64_t short_periods; /* among the ratios, those below STEADY_PERIOD */
	struct ratios ratios;	/* the count of an interval over its period */
	struct ratios twin[2];	/* over the twin's count; the second is for throttled intervals */
	double twin_count[2], twin_total[2], elapsed_ns, delay_ns;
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
	int64_t most_skid, longest_period;
	double points[SERIES_POINTS][2];
	size_t point_count;
	uint64_t point_stride;
};

void tally_diagnose(const struct account *account, const struct tally *tally,
		    struct verdict *verdict);
