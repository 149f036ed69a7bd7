/* SPDX-License-Identifier: GPL-2.0 */
/* Synthetic recordings for tests, built in memory. */
#pragma once

#include "decode/spe.h"
#include "perfdata/writer.h"

#define SYNTH_SPE_TYPE 9
#define SYNTH_ID_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct synth;

/* Who caused a record, where and when. The id picks the event, and so the layout. */
struct origin {
	uint64_t id;
	int32_t cpu, tid; /* the pid is the tid */
	uint64_t time_ns;
};

struct synth *synth_new(enum recording_form form);
/* The same, written to a stream of the caller's; synth_finish() then gives that back. */
struct synth *synth_to(FILE *out, enum recording_form form);
void synth_free(struct synth *synth);
/* Ends the recording, and gives it as a stream that the synth owns. */
FILE *synth_finish(struct synth *synth);
/* Its bytes, after that. */
const uint8_t *synth_bytes(const struct synth *synth, size_t *size);

/* Events come first. This one has the ids first_id, first_id + 1, ...; sample_id_all is set. */
void synth_event(struct synth *synth, const char *name, const struct perf_event_attr *attr,
		 uint64_t first_id, size_t id_count);
/* An SPE event with timestamps whose id on CPU n is first_id + n, and its AUXTRACE_INFO. */
void synth_spe_event(struct synth *synth, uint64_t first_id, size_t cpu_count);

/* Any record. With an origin, its sample_id follows the body. */
void synth_record(struct synth *synth, uint32_t type, uint16_t misc, const void *body, size_t size,
		  const struct origin *origin);
/* Only in a pipe. A command has this one word. */
void synth_text_feature(struct synth *synth, enum feature_bit bit, const char *text);
/* Laid out for the event of sample->id. Fields that struct sample lacks are written empty. */
void synth_sample(struct synth *synth, const struct sample *sample);
/* The same, with so many callers if the event has call chains. */
void synth_sample_with_chain(struct synth *synth, const struct sample *sample, uint64_t depth);
/* A READ record. */
void synth_read(struct synth *synth, struct origin origin, const struct read_values *read);
void synth_time_conv(struct synth *synth, const struct time_conv *conv);
void synth_itrace_start(struct synth *synth, struct origin origin);
void synth_aux(struct synth *synth, struct origin origin, uint64_t offset, uint64_t size,
	       uint64_t flags);
/* Pads the trace to 8 bytes, as perf does. */
void synth_auxtrace(struct synth *synth, int32_t cpu, uint64_t offset, const void *trace,
		    size_t size);
/* The pair of SWITCH_CPU_WIDE records from origin.tid to the next task. */
void synth_switch(struct synth *synth, struct origin origin, int32_t next_tid);

#define SYNTH_SPE_MAX 96
/* Layouts from this one on may hold packets that stock perf rejects. */
#define SYNTH_UNKNOWN_PACKETS (UINT64_C(1) << 32)

/*
 * Encodes the packets that record->has names, and gives the size. Layout 0 is compact, 1 is padded
 * to 64 bytes, and any other seeds an order of packets, padding, widths and unknown packets.
 */
size_t synth_spe_record(uint8_t *out, const struct spe_record *record, uint64_t layout);
