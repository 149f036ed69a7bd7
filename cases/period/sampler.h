/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records a sampling event on each CPU while it works. Between short steps it calls read() and
 * empties the ring. These polls show how far the count ran, with interrupts enabled, without a
 * sample. That tells a missing sample from a late one.
 */
#pragma once

#include "api/case.h"
#include "cases/period/samples.h"
#include "cases/period/work.h"

/* Long beside the skid and the cost of an interrupt; each run adds a little at random. */
#define USUAL_PERIOD 500000
#define USUAL_HZ 2000
/*
 * The periods vouch for the count across any stall that is shorter than they are. So where the
 * workload is often held up, the usual period is this many times longer: two of a host's ticks.
 */
#define LONGER_PERIOD 20

/* A case's sysctls. The kernel refuses a new rate while it may not lower the rate by itself. */
#define RATE_LIMIT(hz)                                               \
	{                                                            \
		{ "kernel/perf_cpu_time_max_percent", "25" },        \
			{ "kernel/perf_event_max_sample_rate", hz }, \
	}

/* Bits of config1 on an arm PMU. */
#define CONFIG1_LONG 1
#define CONFIG1_USER_READ 2

struct sampled {
	const char *name;
	enum source source;
	uint32_t type;
	uint64_t config, config1;
};

extern const struct sampled sampled_cycles, sampled_instructions, sampled_cpu_clock,
	sampled_task_clock, sampled_page_faults;

enum group_mode {
	ALONE,
	COUNTING_TWIN,	 /* a sibling that counts the same thing */
	SAMPLING_LEADER, /* it is the sibling of a leader that samples at another period */
};

struct sampler;

/* A case's variant. */
struct sampler_config {
	const struct sampled *event;
	int64_t period, hz;   /* one of the two */
	unsigned int samples; /* on each CPU, or more if many are late; 0 for the usual number */
	unsigned int held_up_samples; /* in their place where the workload is often held up, or 0 */
	enum group_mode group_mode;
	unsigned int rules; /* RULE_OWNS_* */
	bool no_polling;    /* no read() while it runs */
	bool cpu_wide;
	bool multiplexed;
	bool small_ring;
	/* Runs in place of the usual work between two polls. */
	int (*step)(struct sampler *sampler, struct error *error);
	void *state; /* the step's own */
};

/* One run on one CPU. A step may change what is above the gap. */
struct sampler {
	struct event event;
	struct count_sample next; /* what has happened since the last sample */
	int64_t period;		  /* as last set */
	int64_t base;		  /* what resets have taken from the count */
	bool done;

	const struct sampler_config *config;
	struct table *table;
	int cpu;
	bool no_polling, has_period;
	bool was_late;	  /* the last sample came well after its period was over */
	bool was_stopped; /* before or after any of the samples that are in the ring */
	unsigned int samples, late_samples;
	int64_t unsampled_events;
	int64_t change_count; /* at the last poll before the period was changed */
	int64_t sample_count; /* at the last sample */
	int64_t throttle_ns;  /* when it was throttled, if it is */
	uint64_t polls;
	int64_t count, twin; /* at the last poll */
	uint64_t off_ns;     /* time_enabled less time_running, then */
	uint64_t id;
	struct event other;
	int timer;
	uint64_t loops;
	struct {
		uint64_t polls;
		int64_t since_ns, count;
	} no_sample;
};

/* A case's record(), for the config that is its variant. */
int sampler_record(struct evidence *out, const struct plan *plan, struct error *error);
/* The same for any config. */
int sampler_run(struct evidence *out, const struct plan *plan,
		const struct sampler_config *requested_period, struct error *error);

struct perf_event_attr sampled_attr(const struct sampled *event);

/* The kernel lowers its limit when interrupts are slow, and refuses a frequency above it. */
int64_t allowed_hz(int64_t hz);

/* For steps. */
int sampler_work(struct sampler *sampler, struct error *error);
void sampler_drain(struct sampler *sampler);
/* The event was stopped and restarted, with no record, since the ring was last emptied. */
void sampler_stopped(struct sampler *sampler);
/* The count by read(), without the base. */
int sampler_read(struct sampler *sampler, int64_t *count, struct error *error);
/* PERF_EVENT_IOC_PERIOD, with a period or a frequency as the config has. */
int sampler_set_period(struct sampler *sampler, int64_t value, struct error *error);
