/* One instance's running state, and the interval that account.c hands to account_tally.c. */
#pragma once

#include "judge/account_books.h"

/* Keeps sums of a few values from overflowing. No real interval comes near it. */
#define LARGEST (INT64_C(1) << 59)
/* A random jump is this close to a multiple of 2^32 one time in 32. */
#define WRAP_SLACK (INT64_C(1) << 26)

struct ledger {
	struct account *account;
	int cpu;
	bool begun, after_gap;
	int64_t begin_ns;
	struct posting last;
	int64_t residue;   /* the count less the periods and terms so far: the last sample's
			      skid */
	int64_t most_skid; /* what that skid can be at most, if a term was given too much */
	enum book refund;  /* that term */
	struct tally tally;
};

/* From one posting to the next. */
struct interval {
	const struct posting *end;
	bool is_last; /* it ends in a read(), not in a sample */
	int64_t events;
	int64_t due; /* the events after which a sample was owed */
	int64_t residue;
	bool on_time, gap, whole, restarted, early, dropped;
	int64_t missing, wrap;
};

static inline int64_t limited(int64_t value)
{
	return MAX(-LARGEST, MIN(value, LARGEST));
}

static inline int64_t difference(int64_t later, int64_t earlier)
{
	return limited((int64_t)((uint64_t)later - (uint64_t)earlier));
}

/* A THROTTLE record comes before the last sample that is let through. */
static inline bool was_throttled(const struct ledger *ledger, const struct posting *end)
{
	return (ledger->last.causes & CAUSE_THROTTLE) || (end->causes & CAUSE_UNTHROTTLE);
}

void tally_sample(struct tally *tally, const struct ledger *ledger,
		  const struct interval *interval);
void tally_end(struct tally *tally, const struct ledger *ledger, const struct interval *interval);
