/* SPDX-License-Identifier: GPL-2.0 */
/* Every sample that perf script should print for a recording, to check its lines against. */
#pragma once

#include "base/cpus.h"
#include "base/strlist.h"
#include "cases/spe/script.h"
#include "check/spe/markers.h"

struct recorded_sample {
	int32_t cpu;
	bool is_trace;
	bool is_optional; /* it lies at a gap in the trace, where decoders may differ */
	uint32_t printed; /* a bit for each event under which it was */
	uint64_t pc, time_ns;
	struct spe_record record; /* zeroed for a software event */
};

struct recorded_samples {
	struct recorded_sample *items; /* sorted by kind, CPU, PC and time */
	size_t count;
	uint64_t records, optional_records;
	bool without_timestamp;
	struct {
		uint64_t latest_ns, disorder_ns; /* the most that the trace itself steps back */
		bool after_gap;
	} cpus[MAX_CPUS];
	struct strlist events; /* of the trace, as they were first printed */
};

/* The samples with the kind, CPU and PC of a line. */
struct candidates {
	struct recorded_sample *first, *end;
};

enum sample_match {
	MATCH_NEW,
	MATCH_REPEATED,
	MATCH_NONE,
};

/* The context is the samples. Sort them after the last. */
void recorded_samples_add_event(void *context, const struct record *record);
void recorded_samples_add_trace(void *context, const struct spe_sample *sample);
void recorded_samples_sort(struct recorded_samples *samples);
void recorded_samples_free(struct recorded_samples *samples);
struct candidates recorded_samples_find(const struct recorded_samples *samples,
					const struct script_line *line);
/* Marks a candidate with the line's time as printed. */
enum sample_match recorded_samples_match(struct recorded_samples *samples,
					 struct candidates candidates,
					 const struct script_line *line);
/* Call it after the last line. */
bool recorded_sample_is_missing(const struct recorded_samples *samples,
				const struct recorded_sample *sample);
