/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairs trace bytes with the AUX records that cover them, for any kind of trace. This hides the
 * order of AUX and AUXTRACE records in the file, AUXTRACE padding, and the wraps and repeats of
 * snapshots.
 */
#pragma once

#include "perfdata/aux_coverage.h"
#include "perfdata/recording.h"

/* PMSIDR_EL1.MaxSize can name no more. */
#define SPE_MAX_RECORD 2048

struct aux_record {
	uint64_t offset, size, flags; /* of the AUX record, as it gives them */
	int32_t cpu, pid, tid;	      /* of its sample_id, or -1 */
	/* The latest ITRACE_START or AUX of this buffer before it; 0 if there is none. */
	uint64_t after_ns;
	uint64_t before_ns; /* the AUX record's own time; UINT64_MAX if it has none */
	const struct recorded_event *event; /* or NULL */
};

/* Some bytes of one buffer. Each buffer's come in order, and each byte comes once. */
struct aux_piece {
	size_t buffer; /* counts from 0, in order of appearance; below MAX_AUX_BUFFERS */
	int32_t cpu;   /* -1 for a per-thread buffer */
	int32_t tid;   /* of a per-thread buffer, else -1 */
	const struct aux_record *aux_rec; /* NULL for bytes that no AUX record covers */
	uint64_t position;		  /* of the first byte, as AUXTRACE offsets count */
	const uint8_t *bytes;
	size_t size;
	uint64_t left;	  /* bytes of its AUX record that come after it */
	bool first, last; /* of its AUX record, or of a run without one; last may have no bytes */
	bool unsynced;	  /* with first: what came before is gone, so it may begin in mid-packet */
};

#define MAX_AUX_BUFFERS 16384

typedef void aux_piece_fn(void *context, const struct aux_piece *piece);

struct aux_tracker;
struct reader;

struct aux_tracker *aux_tracker_new(const struct recording *recording, aux_piece_fn *deliver,
				    void *context);
void aux_tracker_free(struct aux_tracker *tracker);
/* Give it every record. It reads the payload of an AUXTRACE from the reader. */
int aux_tracker_record(struct aux_tracker *tracker, struct reader *reader,
		       const struct record *record, struct error *error);
/* Delivers what still waits for an AUX record. */
int aux_tracker_finish(struct aux_tracker *tracker, struct error *error);
/* After that. */
void aux_tracker_coverage(const struct aux_tracker *tracker, struct aux_coverage *coverage);
