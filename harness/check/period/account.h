/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The account judge. For each instance of an event (a CPU, a thread) the count must equal the sum
 * of the sample periods and of terms whose size is limited by evidence of their own. It works in
 * constant memory, names what does not balance, and says how large an error could hide in what
 * does. cases/period/README.md has the method.
 */
#pragma once

#include "api/detail.h"
#include "base/units.h"
#include "check/period/ratios.h"

/* How far from 1 a ratio must be to be called a scale. */
#define RATIO_BOUND 0.01
/* Skid on silicon is some thousands of events at most, and tens of thousands under a hypervisor. */
#define SKID_EVENTS 50000
/* Below this the skid of an interrupt on silicon can be as long as the period, every time. */
#define STEADY_PERIOD 10000
/* The fewest ratios from which a shape is named. */
#define MIN_RATIOS 8
/* A rate of cycles is taken to be at most this many times the fastest that was measured. */
#define RATE_HEADROOM 2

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
	RULE_READ_POLLS = 1 << 2,	/* the workload called read() between samples */
	RULE_SCHED_OUTS_KNOWN = 1 << 3, /* samples have `stops` */
	RULE_TWIN = 1 << 4,		/* samples have `twin` */
	/* Known kernel defects are terms, except for the one case that owns each. */
	RULE_OWNS_SCHED_OUTS = 1 << 6,
	RULE_OWNS_THROTTLE = 1 << 7,
	RULE_POLLS = 1 << 8,	       /* state_poll() is called, and samples have `slew_ns` */
	RULE_RUNNING = 1 << 9,	       /* samples have `running_ns` */
	RULE_TIMED = 1 << 10,	       /* samples have `time_ns` */
	RULE_MONOTONIC = 1 << 11,      /* which is CLOCK_MONOTONIC, and so may be slewed */
	RULE_CYCLES = 1 << 12,	       /* the event counts cycles */
	RULE_CONTINUED = 1 << 13,      /* the events began to count in an earlier file */
	RULE_THROTTLE_TIMES = 1 << 14, /* samples have `throttled_ns` */
	RULE_STALLS = 1 << 15, /* perf recorded a workload of ours, and samples have `delay_ns` */
};

/*
 * What was seen to happen since the last sample, or for a poll, since the last poll. The values
 * are stored in evidence.
 */
enum cause {
	CAUSE_THROTTLE = 1 << 0,
	CAUSE_UNTHROTTLE = 1 << 1,
	CAUSE_NEW_PERIOD = 1 << 2,  /* PERF_EVENT_IOC_PERIOD */
	CAUSE_MULTIPLEXED = 1 << 3, /* it may have been stopped at every rotation */
	CAUSE_TIMER = 1 << 4,	    /* of a poll: a timer of the workload's own has expired */
};

/* A sample or a read(). All are 64 bits wide, so that it can be a row of evidence. */
struct count_sample {
	int64_t time_ns;
	int64_t period;
	int64_t requested_period; /* the period that the event was set to, or 0 if not known */
	int64_t count;		  /* PERF_SAMPLE_READ, or read() */
	int64_t twin;		  /* another count of the same thing; for a clock, time_running */
	int64_t causes;		  /* enum cause */
	int64_t lost;		  /* records, by LOST, since the last sample */
	int64_t sched_outs;	  /* context switches and disables since then */
	int64_t running_ns;	  /* time_running */
	int64_t slew_ns;      /* of the first and the last: CLOCK_MONOTONIC_RAW - CLOCK_MONOTONIC */
	int64_t throttled_ns; /* from THROTTLE to UNTHROTTLE, or to the last read() */
	/* Evidence without RULE_POLLS has these two in place of its polls. */
	int64_t events_no_sample; /* events for which the workload saw interrupts work and no sample
				     come */
	int64_t delay_ns;	  /* for how long the workload was held up since the last sample */
};

struct account;
struct event_state;

/* The subject is the event's name. */
struct account *account_new(const char *subject, enum source source, unsigned int rules);
void account_free(struct account *account);

/*
 * One instance; the CPU may be -1. The start has the time, the count and the period with which it
 * began. Without one, it should have begun from 0 at some time before its first sample.
 */
struct event_state *state_open(struct account *account, int cpu, const struct count_sample *start);
/* A read() of the running event. The samples that were in the ring just after it follow. */
void state_poll(struct event_state *state, const struct count_sample *poll);
void state_sample(struct event_state *state, const struct count_sample *sample);
/* A LOST record right behind the last sample. In a file sorted by time it may belong before it. */
void state_lost_behind(struct event_state *state, int64_t records);
/* Frees it. The end is a read() after it stopped, or NULL. */
void state_close(struct event_state *state, const struct count_sample *end);
/* Events that should have given samples, by evidence from outside the events' states. */
void account_unsampled(struct account *account, double events);

/* Whether any sample had another period than the one asked for. */
bool account_has_stale_period(const struct account *account);
/* The samples whose period differs from the one before, and that match their own interval. */
uint64_t account_followed_changes(const struct account *account);
/* The count over the twin's, after a throttle or otherwise; false if too few were compared. */
bool account_twin_ratio(const struct account *account, bool throttled, struct span *ratio);

/*
 * The verdict on all closed instances, with terms, CPUs and a plot. A pass needs this many samples
 * on time. Failures are: scaled, lagged, dropped, diverged, wrapped and twin-jump.
 */
void account_judge(const struct account *account, uint64_t min_samples, struct result *result);

/*
 * The verdict on a count that balances its periods, and whose error (the count less the truth) lies
 * in the span. The suspicious events are those of the span that a defect would explain as well.
 */
void judge_balance(struct result *result, const char *subject, double count, double periods,
		   struct span error, double suspicious);

/* Whether an error is close to a multiple of 2^32 other than 0. */
bool is_wrap(int64_t error);
