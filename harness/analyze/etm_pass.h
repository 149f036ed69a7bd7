/* The working state of an ETM survey, which etm_survey.c and etm_stamps.c share. */
#pragma once

#include "analyze/etm_survey.h"
#include "trace/backlog.h"
#include "trace/etm_sinks.h"

/*
 * The trace unit and the kernel read one counter, but one may see an update first, and the slowest
 * counter that the architecture allows is updated once a microsecond.
 */
#define COUNTER_UPDATE_NS NS_PER_US

/* One CPU's stamps, none of them zero, that share a bracket. */
struct run {
	int32_t cpu;
	uint64_t after_ns, before_ns;
	uint64_t drain_ns; /* in a shared sink */
	int64_t least, greatest;
	uint64_t count;
};

/* One CPU's part of an open window. */
struct strand {
	struct etm_tally *tally;
	struct run run;
	bool has_stamp, has_zero, has_sync;
	int64_t last;
	uint64_t last_ticks; /* the same, as stamped */
	uint64_t repeats;    /* 0 before the first stamp that is not zero */
};

struct open_window {
	struct etm_survey *survey;
	struct etm_decoder *decoder;
	bool is_open, is_covered, is_shared;
	size_t buffer;
	int32_t cpu;
	uint64_t after_ns, before_ns;
	struct strand strands[ETM_TRACE_IDS]; /* by trace id; raw trace has only the first */
};

/* Without times, only a buffer's own order says which of two windows came first. */
struct untimed_end {
	bool is_known;
	size_t buffer;
	int64_t last;
};

struct etm_pass {
	int64_t bound_ns;
	struct order *order;
	struct etm_sinks *sinks;
	struct backlog backlog;
	struct open_window **windows;
	size_t window_count;
	struct untimed_end *ends; /* as the tallies */
	struct run *waiting;	  /* for the records of other CPUs */
	size_t waiting_count;
	bool has_raw, has_frames;
	uint64_t origin_ticks; /* stamps are kept relative to the first, so that they may wrap */
};

/* The decoder's callback; the context is the open window. */
void etm_add_packet(void *context, const struct etm_packet *packet);
void etm_close_window(struct open_window *window);
/* Judges the runs from shared sinks by what is known of their CPUs by now. */
void etm_judge_waiting(struct etm_survey *survey);
