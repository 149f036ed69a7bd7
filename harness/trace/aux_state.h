/* The state of an AUX tracker, which aux.c fills from records and aux_deliver.c hands on. */
#pragma once

#include "trace/aux.h"
#include "trace/held.h"
#include "trace/overrun.h"
#include "trace/window_queue.h"

#define BUFFER_SLOTS (2 * MAX_AUX_BUFFERS)

/* An AUXTRACE behind one that still waits. perf inject writes all trace before any AUX record. */
struct deferred_auxtrace {
	struct deferred_auxtrace *next;
	uint64_t offset, size;
	struct held held;
};

enum stretch {
	STRETCH_NONE,
	STRETCH_WINDOW,
	STRETCH_UNCOVERED,
};

struct buffer {
	size_t index;
	int32_t cpu, tid;
	uint64_t latest_ns; /* of an ITRACE_START or AUX */
	struct window_queue windows;
	bool is_snapshot, had_snapshot, has_had_record;
	bool trace_came_first; /* so the file's order does not say which records a snapshot ends */
	struct overrun overrun;
	struct buffer_coverage coverage;
	uint64_t aux_end, auxtrace_end; /* the furthest so far; not for snapshots */
	struct deferred_auxtrace *first_deferred, *last_deferred;

	/* The latest AUXTRACE. */
	uint64_t position, end, size;
	uint64_t spoiled_end; /* bytes before it are not those of their windows */
	bool is_placed;	      /* the windows' starts count as its offsets do */
	bool follows_gap;
	bool may_repeat; /* what lies before its first window came with an earlier snapshot */
	struct held held;

	enum stretch open; /* delivered in part */
	struct aux_window open_window;
};

struct aux_tracker {
	const struct recording *recording;
	aux_piece_fn *deliver;
	void *context;
	struct buffer **buffers;
	size_t buffer_count, waiting_windows;
	uint16_t slots[BUFFER_SLOTS]; /* a hash table of indexes into the buffers, plus 1 */
	struct held_store store;
	int per_thread_option; /* 1 or -1 once known */
	uint64_t deferred_count, deferred_bytes;
	bool stopped_deferring, has_snapshots, is_written_backwards;
	uint64_t unplaced_lost_records;
};

void aux_drop_windows(struct aux_tracker *tracker, struct buffer *buffer, size_t count);
void aux_close_stretch(struct aux_tracker *tracker, struct buffer *buffer);
/* Delivers what it can of the bytes at the buffer's position, and returns how much that was. */
size_t aux_consume(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
		   size_t size, bool is_final);
/* The same for the bytes that wait. When it is final, no further AUX record will cover them. */
int aux_consume_held(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
		     struct error *error);
