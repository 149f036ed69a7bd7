/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up SPE recording of tasks that take turns, with whatever is wrong with it as options. */
#pragma once

#include "tests/support/synth.h"

enum synth_layout {
	SYNTH_COMPACT,	/* two layouts of 33 and 42 bytes */
	SYNTH_PADDED,	/* two of 64 bytes */
	SYNTH_SHUFFLED, /* no two alike */
	SYNTH_UNKNOWN,	/* that, with packets that no decoder knows */
};

/* Zeroed, it is a healthy recording of one task's family on 2 CPUs, with 4,000 records each. */
struct synth_run {
	uint64_t seed;
	size_t cpus;
	uint64_t records; /* on each CPU */
	enum synth_layout layout;
	int64_t spacing_ns;    /* between records, on average: 10 µs */
	uint64_t turn_records; /* in a task's turn, on average: 20 */
	size_t auxtrace_bytes; /* the trace of a CPU is written out after this much: 16 KiB */
	size_t snapshot_bytes; /* not 0: snapshot mode, with a buffer of this size */
	bool system_wide;      /* the trace runs on across switches */
	bool no_switches, no_context, no_timestamps, no_time_conv;
	bool trace_first;	      /* an AUXTRACE comes before its last AUX record */
	const struct time_conv *conv; /* for TIME_CONV, in place of the true one */

	int64_t skew_ns, drift_ppm;
	int64_t cpu_skew_ns; /* on the last CPU */
	int64_t step_ns;     /* from the middle on */
	int64_t spike_ns;    /* in one record of 400 */
	bool zero, stuck, raw_ticks, no_epoch, wrong_context;
};

/* A 25 MHz counter that started 3 s before perf's clock. */
extern const struct time_conv synth_conv;

/* Adds the event and all the records to a new synth. */
void synth_run(struct synth *synth, struct synth_run run);
