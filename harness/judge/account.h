/*
 * The account judge. For each instance of an event (a CPU, a thread) the count must equal the sum
 * of the sample periods and of terms that each have evidence of their own. It follows the running
 * residue in constant memory, and names what does not balance. cases/period/README.md has the
 * method.
 */
#pragma once

#include "base/units.h"
#include "judge/detail.h"
#include "judge/ratios.h"

/* How far from 1 a ratio of two counts of the same thing may be. */
#define RATIO_BOUND 0.01
/* Below this the skid of an interrupt on silicon can be as long as the period, every time. */
#define STEADY_PERIOD 10000
/* The fewest ratios from which a shape is named. */
#define MIN_RATIOS 8

/* What makes the samples. The values are stored in evidence. */
enum source {
	SOURCE_COUNTER = 0,  /* a PMU's overflow interrupt */
	SOURCE_TIMER = 1,    /* cpu-clock and task-clock */
	SOURCE_SOFTWARE = 2, /* the kernel, as it counts one by one: no skid */
};

/* The values are stored in evidence. */
enum account_rule {
	RULE_FREQUENCY = 1 << 0,
	RULE_USER_ONLY = 1 << 1,
	RULE_WITNESSED = 1 << 2,     /* postings have `quiet` and `delay_ns` */
	RULE_STOPS_KNOWN = 1 << 3,   /* postings have `stops` */
	RULE_TWIN = 1 << 4,	     /* postings have `twin` */
	RULE_TWIN_IS_LIMIT = 1 << 5, /* which the count may stay below, as a clock may wall time */
	/* Known kernel defects are terms, except for the one case that owns each. */
	RULE_OWNS_STOPS = 1 << 6,
	RULE_OWNS_THROTTLE = 1 << 7,
};

/* What was seen to happen since the last posting. The values are stored in evidence. */
enum cause {
	CAUSE_THROTTLE = 1 << 0,
	CAUSE_UNTHROTTLE = 1 << 1,
	CAUSE_NEW_PERIOD = 1 << 2,  /* PERF_EVENT_IOC_PERIOD */
	CAUSE_MULTIPLEXED = 1 << 3, /* it may have been stopped at every rotation */
};

/* A sample, or a last read(). All are 64 bits wide, so that it can be a row of evidence. */
struct posting {
	int64_t time_ns;
	int64_t period;
	int64_t asked;	  /* the period that the event was set to, or 0 if not known */
	int64_t count;	  /* PERF_SAMPLE_READ, or read() */
	int64_t twin;	  /* another count of the same thing */
	int64_t causes;	  /* enum cause */
	int64_t lost;	  /* records, by LOST, since the last posting */
	int64_t stops;	  /* context switches and disables since then */
	int64_t quiet;	  /* events for which the workload saw interrupts work and no sample come */
	int64_t delay_ns; /* for how long the workload was held up since then */
};

struct account;
struct ledger;

/* The subject is the event's name. */
struct account *account_new(const char *subject, enum source source, unsigned int rules);
void account_free(struct account *account);

/*
 * One instance; the CPU may be -1. The start has the time and the period with which it began to
 * count from 0. Without one, the account begins at the first sample.
 */
struct ledger *ledger_open(struct account *account, int cpu, const struct posting *start);
void ledger_sample(struct ledger *ledger, const struct posting *sample);
/* Frees it. The end is a read() after it stopped, or NULL. */
void ledger_close(struct ledger *ledger, const struct posting *end);

/* Whether any sample had another period than the one asked for. */
bool account_has_stale_period(const struct account *account);
/* The samples whose period differs from the one before, and that match their own interval. */
uint64_t account_followed_changes(const struct account *account);
/* The count over the twin's, after a throttle or otherwise; false if too few were compared. */
bool account_twin_ratio(const struct account *account, bool throttled, struct span *ratio);

/*
 * The verdict on all closed ledgers, with terms, CPUs and a plot. A pass needs this many samples
 * on time. Failures are: scaled, lagged, dropped, diverged and wrapped.
 */
void account_judge(const struct account *account, uint64_t min_samples, struct result *result);

/* Whether an error is close to a multiple of 2^32 other than 0. */
bool is_wrap(int64_t error);
/* Sums are kept as doubles where evidence could overflow them. These saturate. */
int64_t to_count(double amount);
struct shown show_amount(double amount);
