/* SPDX-License-Identifier: GPL-2.0 */
/* One instance's running state, and the interval that the parts of the account judge work on. */
#pragma once

#include "check/period/account_stats.h"

/* Keeps sums of a few values from overflowing. No real interval comes near it. */
#define LARGEST (INT64_C(1) << 59)
/* An interval is judged once so many more have come, whose rates it may need. */
#define LOOKAHEAD 8
#define NEIGHBOURS (2 * LOOKAHEAD)
/* adjtimex() lets a tick be 10% short, and adds up to 1,000 ppm: 1 / (0.9 - 0.001). */
#define MOST_SLEW 1.1124
/* perf_adjust_period() moves the period an eighth of the way to its target. */
#define FASTEST_SHRINKING (8.0 / 7)

/* What the polls between two samples showed. */
struct poll_summary {
	int64_t time_ns, running_ns; /* that events_no_sample took */
	int64_t tail_ns;	     /* from its end to the sample */
	int64_t longest_ns;	     /* the longest that the event ran with no poll */
	int64_t since_poll;	     /* the events since the last poll that found no sample */
	int64_t fall;		     /* the most by which a count was below the one before */
};

struct queued {
	struct count_sample sample;
	struct poll_summary no_sample;
	int64_t lost_behind;
};

/* An interval with no gap in it, as a measure of how fast the event counts. */
struct neighbour {
	float events, elapsed_ns;
	float rate;	/* events a nanosecond: between polls if there are any, or over all of it */
	float polls_ns; /* the time outside events_no_sample */
};

struct rates {
	struct neighbour neighbours[NEIGHBOURS];
	uint64_t count;
	double fastest;
};

/* How well the periods vouch for the measured rate. A run is of samples on time, with no gap. */
struct rate_doubt {
	double run_skid;	      /* the most by which its last count can be off */
	double run_events, run_rates; /* its length, and the same times the rate of each interval */
	double skids, events;	      /* the same of all the runs that are over */
	double best_share,
		best_rate; /* the least error that one run left the measured rate, and that rate */
};

struct polls {
	struct count_sample last, first,
		armed; /* the last of all, and the two ends of the time with no sample */
	bool has_last, is_silent, has_first;
	int64_t shortest_ns, last_delay_ns, least_count;
	int64_t timer_ns, vouched_ns; /* the last two polls that found its own timer expired */
	int64_t vouched_running_ns;   /* up to which interrupts are known to have been taken */
	int64_t seen_ns; /* by event_time(): of the last sample, or a later poll that found none */
	struct queued next;
};

/* How an error went, from reading to reading. */
struct course {
	double now, before; /* at the last two readings */
	double least, most; /* a clock must stay at the least for three readings */
};

/* The count less another count of the same thing, which should stay as it is. */
struct offset {
	struct course compared;
	struct span base; /* what it is, apart from reading the two at different moments */
	double allowed;	  /* by how much the base may have moved so far */
	double passing;	  /* by how much the last reading may differ from the base */
	double delayed;	  /* the events that fit in the workload's delays */
	/* The error in throttled intervals, if the event counts through them and if it does not. */
	struct span counts_on, stands_still;
	struct course if_counts_on, if_stands_still; /* the same, with all other intervals */
	uint64_t violations;
};

struct event_state {
	struct account *account;
	int cpu;
	bool begun, period_varies;
	struct count_sample start, arrived, last;
	struct queued queue[LOOKAHEAD + 1];
	size_t queued;
	struct polls polls;
	struct rates rates;

	/* The events of the next period that were over at the last sample: its skid. */
	struct span carried;	   /* by the limits of the terms */
	int64_t residue;	   /* by the terms */
	enum term_kind correction; /* the term that takes a correction */
	double most_skid;
	/* Of the count, by the periods and the time: up to the last gap, and since then. */
	struct span error, run_error;
	struct rate_doubt fast, slow;
	double timed_events, timed_rates; /* that rest on the rate, and their sum times it */
	double early;			  /* by how much samples came sooner than the terms said */
	double suspicious; /* the events of the error that a defect would explain as well */

	struct offset twin;
	struct span ahead_ns; /* of a clock, over the time that passed */
	double last_wall_ns;
	double slew_ns, slewed_ns;
	struct interval_stats stats;
};

/* From one sample to the next. */
struct interval {
	const struct count_sample *end;
	const struct poll_summary *no_sample;
	bool is_first, is_last; /* the last ends in a read(), not in a sample */
	bool throttled;
	int64_t events;
	int64_t due;	  /* the events after which a sample was owed */
	int64_t next_due; /* the same for the interval after it */
	int64_t lost, sched_outs;
	double wall_ns, next_wall_ns; /* infinite when not known */
	double free_ns;	   /* the part for which it is known not to have been throttled */
	double elapsed_ns; /* the part for which the event ran, as far as is known */
	double delay_ns;   /* for how long the workload was seen to be held up */
	double delayed_ns; /* the longest that its interrupt can have waited */

	int64_t residue;
	bool restarts; /* as its limits say */
	bool on_time, gap, dropped, bare;
	int64_t unexplained;
	struct span violation; /* it holds the error; 0 to 0 if there is none */
	double unsampled;
};

/* The most that the evidence allows in one interval. Any of them may be infinite. */
struct limits {
	bool restarts;	  /* the period may have begun afresh, or its sample been lost */
	double discarded; /* what stops, lost records and new periods can have taken */
	double skid;	  /* by how much this sample can be late */
	double events;	  /* that fit in its time */
	double slack;	  /* by how much the count and the timer of a clock event may differ */
	bool shows_slew;  /* or by how much they are seen to */
	int64_t slew_ns;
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
static inline bool was_throttled(const struct count_sample *last, const struct count_sample *end)
{
	return (last->causes & CAUSE_THROTTLE) || (end->causes & CAUSE_UNTHROTTLE);
}

static inline bool has_rule(const struct event_state *state, unsigned int rule)
{
	return state->account->rules & rule;
}

static inline bool is_timer(const struct event_state *state)
{
	return state->account->source == SOURCE_TIMER;
}

static inline bool is_exact(const struct event_state *state)
{
	return state->account->source == SOURCE_SOFTWARE;
}

/* Whether the workload recorded it, and not perf. */
static inline bool is_live(const struct event_state *state)
{
	return has_rule(state, RULE_READ_POLLS | RULE_POLLS);
}

static inline void add_term(struct account *account, enum term_kind which, int64_t events)
{
	account->terms[which] += (uint64_t)events;
}

/* account_polls.c: the sample, with what the polls since the last one showed. */
struct queued polls_take(struct event_state *state, const struct count_sample *end, bool is_last);

/* account_rates.c */
void rates_add(struct event_state *state, const struct queued *arrived);
/* The most events that fit in a time. It may be infinite. */
double events_that_fit(const struct event_state *state, const struct interval *interval, double ns);
/* Events a nanosecond around this interval, or 0 if nothing measured them. */
double measured_rate(const struct event_state *state);
/* The events in this interval if the event ran at that rate; false if nothing measured it. */
bool expected_events(const struct event_state *state, const struct interval *interval,
		     struct span *events);
/* For how long a neighbour was outside its time with no sample. It may be infinite. */
double usual_polls_ns(const struct event_state *state);

/* account_limits.c */
struct limits limits_of(const struct event_state *state, const struct interval *interval);

/* account_terms.c: holds the interval against its limits, and adds up its terms. */
void balance_interval(struct event_state *state, struct interval *interval);

/* account_error.c: each adds the doubt that such an interval leaves to the count's error. */
void weigh_on_time(struct event_state *state, const struct interval *interval);
void weigh_gap(struct event_state *state, const struct interval *interval);
/* Its sample came sooner than the terms said, and no sooner than the limits allow. */
void weigh_early(struct event_state *state, const struct interval *interval);
void weigh_unfinished(struct event_state *state, const struct interval *interval);
void weigh_last_skid(struct event_state *state);
/* Later periods cannot vouch for what was counted before now. */
void end_run(struct event_state *state);

/* account_twin.c */
void compare_with_twin(struct event_state *state, struct interval *interval);
/* Gives the count's error by the twin; false if there is none. */
bool settle_twin(struct event_state *state, struct span *error);

/* account_stats.c. It adds to the instance's statistics and the account's, as does this. */
void stats_interval(struct event_state *state, const struct interval *interval);
#define for_each_stats(each, state)                                    \
	for (struct interval_stats * (each) = &(state)->stats; (each); \
	     (each) = (each) == &(state)->stats ? &(state)->account->all : NULL)

static inline void add_violation(struct violations *violations, struct span size)
{
	violations->count++;
	violations->size.low += size.low;
	violations->size.high += size.high;
}
