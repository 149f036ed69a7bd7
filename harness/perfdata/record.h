/* SPDX-License-Identifier: GPL-2.0 */
/* The events and records of a perf.data, parsed. */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "base/base.h"

/* The kernel's types are PERF_RECORD_*; these are newer than some headers, or perf's own. */
enum record_type {
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_USER_TYPES = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

#define RECORD_HEADER_SIZE 8
#define MISC_LOST_SAMPLES_BPF (1 << 15)

/* One attr of the recording. Its address is stable until the reader is closed. */
struct recorded_event {
	size_t index;
	struct perf_event_attr attr; /* cut or zero-extended to our size */
	uint8_t *raw_attr;	     /* as in the file */
	size_t raw_attr_size;
	char *name; /* never NULL; as in the file, so not yet fit to print */
	uint64_t *ids;
	size_t id_count;
};

/* One counter of a PERF_SAMPLE_READ field or of a READ record. What the format lacks is 0. */
struct read_value {
	uint64_t value, id, lost;
};

struct read_values {
	uint64_t enabled_ns, running_ns;
	size_t count; /* the leader comes first */
	const struct read_value *values;
};

/* The fields of a SAMPLE, or the sample_id of any other kernel record. */
struct sample {
	uint64_t fields;       /* the PERF_SAMPLE_* bits of those that are there */
	int32_t pid, tid, cpu; /* -1 when absent */
	uint64_t time_ns, ip, addr;
	uint64_t id; /* from either ID or IDENTIFIER */
	uint64_t stream_id;
	uint64_t period;	 /* of a SAMPLE: its PERIOD, or else attr.sample_period */
	struct read_values read; /* of a READ record too */
};

/* Valid until the next record is read. */
struct record {
	uint32_t type;
	uint16_t misc;
	uint16_t size;	      /* with the header */
	const uint8_t *bytes; /* all of it, header first; not aligned */
	uint64_t offset;      /* in its file; that of the container if it was compressed */
	bool was_compressed;
	uint64_t payload_size;		    /* what follows an AUXTRACE or TRACING_DATA */
	const struct recorded_event *event; /* whose it is, or NULL */
	struct sample sample;

	/* The body, by type. The reader has checked that the record is long enough. */
	union {
		struct {
			uint64_t offset, size, flags;
		} aux;
		struct {
			uint64_t offset, reference;
			int32_t index, tid, cpu;
		} auxtrace;
		/*
		 * COMM (with comm), FORK and EXIT (with the parent), MMAP and MMAP2, ITRACE_START,
		 * READ, and SWITCH_CPU_WIDE, where it is the other task.
		 */
		struct {
			int32_t pid, tid, parent_pid, parent_tid;
			char comm[16];
			uint64_t time_ns; /* of a FORK or EXIT, also without a sample_id; or 0 */
		} task;
		/* LOST; and LOST_SAMPLES, which has no id here. */
		struct {
			uint64_t id, count;
		} lost;
		/* THROTTLE and UNTHROTTLE. */
		struct {
			uint64_t time_ns, id, stream_id;
		} throttle;
	};
};

/* Whether perf says here that a BPF filter has discarded samples, which leaves no other trace. */
static inline bool is_filter_loss(const struct record *record)
{
	return record->type == PERF_RECORD_LOST_SAMPLES && (record->misc & MISC_LOST_SAMPLES_BPF);
}

/* Little-endian loads at any alignment. Every host that we build for is little-endian. */
static inline uint64_t load_u64(const uint8_t *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint32_t load_u32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint16_t load_u16(const uint8_t *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}
