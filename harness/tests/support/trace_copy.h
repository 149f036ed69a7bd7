/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A perf.data with SPE or raw ETE trace, taken apart so that a test can drop, repeat or change its
 * records and timestamps. It must be in file form, with a buffer for each CPU and no snapshots.
 */
#pragma once

#include "perfdata/reader.h"
#include "tests/support/edits.h"
#include "tests/support/synth_etm.h"

struct copied_record {
	uint32_t type;
	int32_t cpu;
	uint64_t time_ns;
	uint8_t *bytes;
	size_t size;
	uint64_t copies; /* how often it is written: 1 */
	bool is_lost;	 /* a LOST record before the next one of its CPU stands for it */

	/* An AUX record has its trace, which is written after it in an AUXTRACE of its own. */
	struct etm_bytes trace;
	uint64_t trace_copies;
};

struct trace_copy {
	struct copied_record *records;
	size_t count;
	struct cpus cpus;	     /* that have trace */
	size_t timestamps[MAX_CPUS]; /* how many timestamps each had at first */
	bool writes_trace_first;     /* all of it before any AUX record, as perf inject does */
	const struct recording *recording;
	struct reader *reader;
};

struct copied_timestamp {
	int32_t cpu;
	size_t index; /* among those of its CPU */
	uint64_t ticks;
	uint64_t copies; /* 0 leaves it out; for SPE, more than 1 repeats the whole record */
};

typedef void timestamp_edit_fn(void *context, struct copied_timestamp *timestamp);

/* Ends the test if the file cannot be read. */
struct trace_copy *trace_copy_new(const struct edited_file *file);
void trace_copy_edit_timestamps(struct trace_copy *copy, timestamp_edit_fn *edit, void *context);
/* Puts the copy in place of the file's data, and frees it. */
void trace_copy_store(struct trace_copy *copy, struct edited_file *file);
