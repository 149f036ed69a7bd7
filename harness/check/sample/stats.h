/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one pass gathers about a recording's ordinary samples, and the rules that they are held to.
 * Only what cannot have happened is a failure.
 */
#pragma once

#include "check/check.h"
#include "check/sample/events.h"
#include "check/sample/finding.h"

/* A pass needs so many samples, or gaps between them, to have been open to its rule. */
#define LEAST_SAMPLES 8
#define MOST_STREAMS 65536
#define MOST_TASKS 262144

struct sample_view {
	struct sighting at;
	struct sampled_event *event;
	uint64_t period;
	uint32_t content;	 /* its address, period and the like, mixed */
	bool is_user, is_kernel; /* by its cpumode, where that can be trusted */
};

/*
 * Samples of one event that come in the order of their times: those of one id, or of one CPU. If a
 * sample has neither, those of one task; they then step back where perf went on to the next ring.
 */
struct stream {
	uint64_t key;
	struct sample_view last; /* its event may have moved since */
	uint64_t samples;
	bool mixes_rings;
	uint8_t same_task; /* how many samples before the present one are of its task, up to 3 */

	uint32_t last_round;
	/* The sample before its latest step back. If that comes again, all since then were copies.
	 */
	uint32_t rewound_content, rewound_round;
	uint64_t rewound_ns;

	/* For order.c. */
	uint8_t behind; /* the latest samples that are all before latest_ns */
	uint32_t round, steps_back, latest_content;
	uint64_t latest_ns;

	/* The gaps before the last sample, the nearest first; -1 where there was a break. */
	int64_t gaps_ns[2];
	/* The latest samples for whose periods not enough time has passed yet. */
	struct {
		double sum, longest;
		uint64_t since_ns;
	} owed;
	uint32_t hasty;		     /* the latest gaps that were all far shorter than asked for */
	uint32_t run_samples;	     /* the latest samples that all came steadily, from one task */
	uint64_t run_ns, run_offset; /* the first of them */
};

struct sample_order {
	uint64_t compared, nested, ring_changes;
	uint64_t to_copies;		      /* steps back that proved to lead to copies */
	uint64_t unproven, unproven_in_round; /* ring changes that no end of a round has counted */
	uint32_t round;
	struct finding backwards, too_many_rings, in_round, zeros;
};

struct sample_repeats {
	struct recent_sample *recent;
	int64_t clock_step_ns; /* the clock's step is no more than this */
	uint64_t stalls;       /* different samples of one counter with one timestamp */
	struct finding of_interrupts, of_software, on_two_cpus;
	uint64_t legal;
	uint64_t reread; /* copies that begin a round, of samples that ended the one before */
};

struct sample_periods {
	uint64_t counter_gaps;
	struct finding counters, timers, single;
	/* Those that would take longest to count, the longest first. */
	struct long_period {
		struct sighting at;
		uint64_t period;
		double needs_ns;
	} longest[DETAIL_VIOLATIONS];
};

struct sample_rates {
	uint64_t compared; /* periods that were held against the one asked for */
	struct finding wrong_period, hasty, off_beat;
};

struct sample_stats {
	const struct recording *recording;
	struct sample_clock clock; /* known from the first sample on */
	struct sampled_event *events;
	size_t event_count;
	struct hash streams, tasks;
	uint64_t records, judged, past_streams, past_tasks;
	uint64_t first_ns, last_ns;  /* of any record of the kernel */
	struct sighting first, last; /* of the judged samples */
	struct cpus cpus;

	struct sample_order order;
	struct sample_repeats repeats;
	struct sample_periods periods;
	struct sample_rates rates;
	struct sample_slices *slices;
	struct sample_moves *moves;
	struct sample_losses *losses;
};

/* "it uses a clock that can be set", or NULL: why no time in it proves anything. */
const char *clock_doubt(const struct sample_stats *stats);

uint32_t sample_content(const struct record *record);
/* Returns false for a copy, which is of no use to the other rules. The stream may be NULL. */
bool repeats_add(struct sample_stats *stats, struct stream *stream,
		 const struct sample_view *sample);
void repeats_add_gap(struct sample_repeats *repeats, const struct stream *stream,
		     const struct sample_view *sample, int64_t gap_ns);
void repeats_judge(const struct sample_stats *stats, struct result *result);
void repeats_free(struct sample_repeats *repeats);

/* Returns the gap since the stream's last sample, or -1 if this one does not follow from that. */
int64_t order_add_sample(struct sample_stats *stats, struct stream *stream,
			 const struct sample_view *sample);
void order_end_round(struct sample_order *order);
void order_judge(struct sample_stats *stats, struct result *result);
void order_free_findings(struct sample_order *order);

void tasks_add_sample(struct sample_stats *stats, const struct sample_view *sample);
void tasks_add_record(struct sample_stats *stats, const struct record *record);
void tasks_init(struct sample_stats *stats);
size_t tasks_sampled(const struct sample_stats *stats);
void tasks_judge(const struct sample_stats *stats, struct result *result);

/* Returns whether switch records say that the sample's task was running. */
bool slices_add_sample(struct sample_stats *stats, const struct sample_view *sample);
/* Whether they say that it has run without a break since that time. */
bool slices_unbroken(const struct sample_stats *stats, const struct sample_view *sample,
		     uint64_t since_ns);
void slices_add_record(struct sample_stats *stats, const struct record *record, int cpu);
/* Gives a verdict, and its finding, only if a sample lies outside. Returns how many lie inside. */
uint64_t slices_judge(const struct sample_stats *stats, const struct finding **found,
		      struct result *result);
/* Why the switch records may not tell the whole story, or NULL. */
const char *switch_doubt(const struct sample_stats *stats);
void slices_free(struct sample_slices *slices);

/* A time slice, between two switch records. */
void moves_add_slice(struct sample_stats *stats, const struct sighting *in, uint64_t out_ns);
void moves_add_gap(struct sample_stats *stats, struct stream *stream,
		   const struct sample_view *sample, int64_t gap_ns);
void moves_judge(struct sample_stats *stats, struct result *result);
void moves_free(struct sample_moves *moves);

void periods_add(struct sample_stats *stats, struct stream *stream,
		 const struct sample_view *sample, int64_t gap_ns);
void periods_judge(const struct sample_stats *stats, struct result *result);
void periods_free(struct sample_periods *periods);

void rates_add_sample(struct sample_stats *stats, struct stream *stream,
		      const struct sample_view *sample, int64_t gap_ns);
void rates_judge_clock(const struct sample_stats *stats, struct result *result);
void rates_judge(const struct sample_stats *stats, struct result *result);
void rates_free(struct sample_rates *rates);

void losses_add_record(struct sample_stats *stats, const struct record *record, int cpu);
/* Adds "lost" and "throttled" to the summary, and a warning for each. */
void losses_summarise(const struct sample_stats *stats, struct analysis *analysis);
void losses_free(struct sample_losses *losses);

void samples_summarise(const struct sample_stats *stats, struct analysis *analysis);
