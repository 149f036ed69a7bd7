// SPDX-License-Identifier: GPL-2.0
#include "perfdata/aux.h"

#include <inttypes.h>
#include <stdlib.h>

#include "perfdata/aux_overrun.h"
#include "perfdata/aux_queue.h"
#include "perfdata/aux_spill.h"
#include "perfdata/producer.h"
#include "perfdata/reader.h"

#define BUFFER_SLOTS (2 * MAX_AUX_BUFFERS)
/* Beyond this many waiting AUX records, a buffer with more than its share forgets its oldest. */
#define MAX_WAITING_AUX_RECORDS 131072
/* Beyond either of these, trace stops waiting for AUX records that come later in the file. */
#define MAX_DEFERRED_AUXTRACES 65536
#define MAX_DEFERRED_BYTES (UINT64_C(1) << 30)

/* An AUXTRACE behind one that still waits. perf inject writes all trace before any AUX record. */
struct deferred_auxtrace {
	struct deferred_auxtrace *next;
	uint64_t offset, size;
	struct spill_buffer spill;
};

enum open_run {
	RUN_NONE,
	RUN_COVERED,
	RUN_UNCOVERED,
};

struct buffer {
	size_t index;
	int32_t cpu, tid;
	uint64_t latest_ns; /* of an ITRACE_START or AUX */
	struct aux_queue aux_records;
	bool is_snapshot, had_snapshot, has_had_record;
	bool trace_came_first; /* so the file's order does not say which records a snapshot ends */
	struct overrun overrun;
	struct buffer_coverage coverage;
	uint64_t aux_end, auxtrace_end; /* the furthest so far; not for snapshots */
	struct deferred_auxtrace *first_deferred, *last_deferred;

	/* The latest AUXTRACE. */
	uint64_t position, end, size;
	uint64_t overwritten_end; /* bytes before it are not those of their AUX records */
	bool is_placed;		  /* the AUX records' starts count as its offsets do */
	bool follows_gap;
	bool may_repeat; /* what lies before its first AUX record came with an earlier snapshot */
	struct spill_buffer spill;

	enum open_run open; /* delivered in part */
	struct aux_record open_aux;
};

struct aux_tracker {
	const struct recording *recording;
	aux_piece_fn *deliver;
	void *context;
	struct buffer **buffers;
	size_t buffer_count, waiting_aux_records;
	uint16_t slots[BUFFER_SLOTS]; /* a hash table of indexes into the buffers, plus 1 */
	struct spill_store store;
	int per_thread_option; /* 1 or -1 once known */
	uint64_t deferred_count, deferred_bytes;
	bool stopped_deferring, has_snapshots, is_written_backwards;
	uint64_t unplaced_lost_records;
};

static void drop_aux_records(struct aux_tracker *tracker, struct buffer *buffer, size_t count)
{
	aux_queue_drop(&buffer->aux_records, count);
	tracker->waiting_aux_records -= count;
}

static void send(struct aux_tracker *tracker, struct buffer *buffer, struct aux_piece *piece)
{
	piece->buffer = buffer->index;
	piece->cpu = buffer->cpu;
	piece->tid = buffer->tid;
	piece->position = buffer->position;
	piece->aux_rec = buffer->open == RUN_COVERED ? &buffer->open_aux : NULL;
	tracker->deliver(tracker->context, piece);
	buffer->position += piece->size;
	if (piece->last)
		buffer->open = RUN_NONE;
}

static void aux_close_run(struct aux_tracker *tracker, struct buffer *buffer)
{
	if (buffer->open != RUN_NONE)
		send(tracker, buffer,
		     &(struct aux_piece){ .bytes = (const uint8_t *)"", .last = true });
}

static void send_uncovered(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
			   size_t size)
{
	struct aux_piece piece = { .bytes = bytes, .size = size };

	if (buffer->may_repeat) {
		buffer->position += size;
		return;
	}
	coverage_add_unannounced(&buffer->coverage, bytes, size);
	if (buffer->open != RUN_UNCOVERED) {
		aux_close_run(tracker, buffer);
		buffer->open = RUN_UNCOVERED;
		piece.first = true;
		piece.unsynced = buffer->follows_gap;
	}
	buffer->follows_gap = false;
	send(tracker, buffer, &piece);
}

static void send_covered(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
			 size_t size)
{
	struct queued_aux *queued = aux_queue_at(&buffer->aux_records, 0);
	struct aux_piece piece = { .bytes = bytes, .size = size };

	piece.left = queued->start + queued->aux_rec.size - buffer->position - size;
	piece.last = !piece.left;
	if (buffer->open != RUN_COVERED) {
		aux_close_run(tracker, buffer);
		buffer->open = RUN_COVERED;
		buffer->open_aux = queued->aux_rec;
		piece.first = true;
		piece.unsynced = queued->start != buffer->position;
	}
	coverage_add_missing(&buffer->coverage, queued->unsent_bytes - size - piece.left);
	coverage_add_covered(&buffer->coverage, size);
	queued->unsent_bytes = piece.left;
	buffer->follows_gap = buffer->may_repeat = false;
	send(tracker, buffer, &piece);
	if (piece.last)
		drop_aux_records(tracker, buffer, 1);
}

/* Offsets wrap, so they are compared by their difference. */
static int64_t ahead(const struct buffer *buffer, uint64_t offset)
{
	return (int64_t)(offset - buffer->position);
}

/* How many bytes from the position on belong together, and whether to an AUX record. */
static uint64_t next_run(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
			 bool *is_covered)
{
	int64_t to_padding = ahead(buffer, buffer->end - AUXTRACE_MAX_PADDING);
	int64_t certain = is_final ? INT64_MAX : MAX(to_padding, 0);

	*is_covered = false;
	while (buffer->is_placed && buffer->aux_records.count) {
		const struct queued_aux *queued = aux_queue_at(&buffer->aux_records, 0);
		int64_t to_start = ahead(buffer, queued->start);
		int64_t to_end = ahead(buffer, queued->start + queued->aux_rec.size);

		if (to_end <= 0) {
			if (buffer->open == RUN_COVERED)
				aux_close_run(tracker, buffer);
			coverage_add_missing(&buffer->coverage, queued->unsent_bytes);
			drop_aux_records(tracker, buffer, 1);
			continue;
		}
		/* No padding comes before an AUX record's end, unless the whole AUX record could be
		 * padding.
		 */
		if (to_start < to_padding && to_end <= ahead(buffer, buffer->end))
			certain = to_end;
		*is_covered = to_start <= 0;
		return (uint64_t)MIN(*is_covered ? to_end : to_start, certain);
	}
	return is_final || (tracker->stopped_deferring && !buffer->coverage.announced_bytes)
		       ? certain
		       : 0;
}

/* Delivers what it can of the bytes at the buffer's position, and returns how much that was. */
static size_t aux_consume(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
			  size_t size, bool is_final)
{
	size_t done = 0;

	while (done < size) {
		int64_t overwritten = ahead(buffer, buffer->overwritten_end);
		bool is_covered;
		size_t count;

		if (overwritten > 0) {
			count = MIN((uint64_t)overwritten, size - done);
			buffer->position += count;
			buffer->follows_gap = true;
			done += count;
			continue;
		}
		count = next_run(tracker, buffer, is_final, &is_covered);
		count = MIN(count, size - done);
		if (!count)
			break;
		(is_covered ? send_covered : send_uncovered)(tracker, buffer, bytes + done, count);
		done += count;
	}
	return done;
}

/* The same for the bytes that wait. When it is final, no further AUX record will cover them. */
static int aux_consume_spill(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
			     struct error *error)
{
	while (spill_size(&buffer->spill)) {
		bool is_covered;
		size_t size = next_run(tracker, buffer, is_final, &is_covered);
		const uint8_t *bytes;

		if (!size)
			return 0;
		bytes = spill_peek(&tracker->store, &buffer->spill, &size, error);
		if (!bytes)
			return -1;
		buffer->spill.start += aux_consume(tracker, buffer, bytes, size, is_final);
	}
	spill_clear(&tracker->store, &buffer->spill);
	return 0;
}

struct aux_tracker *aux_tracker_new(const struct recording *recording, aux_piece_fn *deliver,
				    void *context)
{
	struct aux_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->recording = recording;
	tracker->deliver = deliver;
	tracker->context = context;
	return tracker;
}

void aux_tracker_free(struct aux_tracker *tracker)
{
	for (size_t i = 0; i < tracker->buffer_count; i++) {
		for (struct deferred_auxtrace *at = tracker->buffers[i]->first_deferred, *next; at;
		     at = next) {
			next = at->next;
			spill_clear(&tracker->store, &at->spill);
			free(at);
		}
		spill_clear(&tracker->store, &tracker->buffers[i]->spill);
		free(tracker->buffers[i]->aux_records.items);
		free(tracker->buffers[i]);
	}
	spill_store_free(&tracker->store);
	free(tracker->buffers);
	free(tracker);
}

static struct buffer *find_buffer(struct aux_tracker *tracker, int32_t cpu, int32_t tid)
{
	struct buffer *buffer;
	uint32_t at;

	if (cpu >= 0)
		tid = -1;
	else
		cpu = -1;
	for (at = (uint32_t)(cpu ^ tid) * 40503U % BUFFER_SLOTS; tracker->slots[at];
	     at = (at + 1) % BUFFER_SLOTS) {
		buffer = tracker->buffers[tracker->slots[at] - 1];
		if (buffer->cpu == cpu && buffer->tid == tid)
			return buffer;
	}
	if (tracker->buffer_count == MAX_AUX_BUFFERS)
		return NULL;
	buffer = xcalloc(1, sizeof(*buffer));
	*buffer = (struct buffer){ .index = tracker->buffer_count, .cpu = cpu, .tid = tid };
	*APPEND(tracker->buffers, tracker->buffer_count) = buffer;
	tracker->slots[at] = (uint16_t)tracker->buffer_count;
	return buffer;
}

static struct buffer *buffer_of(struct aux_tracker *tracker, const struct record *record)
{
	const struct sample *sample = &record->sample;
	const struct event_instance *instance;

	if (record->type == RECORD_AUXTRACE)
		return find_buffer(tracker, record->auxtrace.cpu, record->auxtrace.tid);
	instance = recording_instance(tracker->recording, sample->id);
	if (instance && instance->is_placed)
		return find_buffer(tracker, instance->cpu, instance->tid);
	/* Older perf writes no ID_INDEX; with --sample-cpu a CPU need not mean a CPU's buffer. */
	if (!tracker->per_thread_option)
		tracker->per_thread_option =
			strlist_has(&tracker->recording->command, "--per-thread") ? 1 : -1;
	return find_buffer(tracker, tracker->per_thread_option > 0 ? -1 : sample->cpu, sample->tid);
}

static void place_snapshot(struct aux_tracker *tracker, struct buffer *buffer)
{
	size_t count = buffer->aux_records.count;

	if (buffer->trace_came_first) {
		buffer->is_placed = false;
		if (buffer->overrun.happened)
			buffer->overwritten_end = buffer->end - buffer->size / 2;
		return;
	}
	buffer->is_placed =
		aux_queue_place_snapshot(&buffer->aux_records, buffer->end, buffer->size);
	tracker->waiting_aux_records -= count - buffer->aux_records.count;
	buffer->may_repeat = buffer->had_snapshot;
	if (buffer->is_placed && tracker->recording->trace_kind == TRACE_SPE)
		buffer->overwritten_end = overrun_end(&buffer->overrun, buffer->end, buffer->size);
}

/* Offsets only grow, but for snapshots. Gives the bytes from this one on that came before. */
static uint64_t overlap(uint64_t offset, uint64_t furthest_end)
{
	return furthest_end ? (uint64_t)MAX((int64_t)(furthest_end - offset), 0) : 0;
}

/*
 * A buffer that has been idle gives the same snapshot again. That must not wait for its AUX
 * records: those of a later lap may end at the same offset, and would be taken for them.
 */
static bool is_same_snapshot(const struct buffer *buffer, uint64_t offset, uint64_t size)
{
	return buffer->is_snapshot && buffer->is_placed && !buffer->aux_records.count &&
	       size == buffer->size && offset + size == buffer->end;
}

/* Ends the latest AUXTRACE, and makes this one the latest. Returns 1 if it has nothing new. */
static int begin_auxtrace(struct aux_tracker *tracker, struct buffer *buffer, uint64_t offset,
			  uint64_t size, struct error *error)
{
	uint64_t padding = buffer->end - offset, repeated = 0;

	if (is_same_snapshot(buffer, offset, size))
		return 1;
	if (!buffer->is_snapshot && buffer->coverage.announced_bytes)
		repeated = overlap(offset, buffer->auxtrace_end);
	if (repeated <= AUXTRACE_MAX_PADDING)
		repeated = 0;
	buffer->coverage.repeated_bytes += MIN(repeated, size);
	if (repeated && repeated >= size)
		return 1;
	if (padding <= AUXTRACE_MAX_PADDING)
		buffer->spill.end -= MIN(padding, spill_size(&buffer->spill));
	if (aux_consume_spill(tracker, buffer, true, error))
		return -1;
	if (buffer->is_snapshot || offset != buffer->position) {
		aux_close_run(tracker, buffer);
		buffer->follows_gap = offset;
	}
	buffer->had_snapshot = buffer->is_snapshot && buffer->coverage.auxtraces;
	buffer->coverage.auxtraces++;
	buffer->overwritten_end = repeated ? buffer->position : offset;
	buffer->position = offset;
	buffer->size = size;
	buffer->end = buffer->auxtrace_end = offset + size;
	buffer->is_placed = true;
	if (buffer->is_snapshot)
		place_snapshot(tracker, buffer);
	return 0;
}

/* Goes on to the deferred trace that the AUX records have reached, or to all of it. */
static int take_deferred(struct aux_tracker *tracker, struct buffer *buffer, bool all,
			 struct error *error)
{
	while (buffer->first_deferred && (all || buffer->aux_records.count)) {
		struct deferred_auxtrace *next = buffer->first_deferred;
		int status = begin_auxtrace(tracker, buffer, next->offset, next->size, error);

		if (status < 0)
			return -1;
		if (status)
			spill_clear(&tracker->store, &next->spill);
		else
			buffer->spill = next->spill;
		buffer->first_deferred = next->next;
		tracker->deferred_count--;
		tracker->deferred_bytes -= next->size;
		free(next);
		if (aux_consume_spill(tracker, buffer, false, error))
			return -1;
	}
	return 0;
}

/* Returns whether the AUX record announces new bytes. */
static bool count_announced(struct buffer *buffer, const struct record *record)
{
	if (overlap(record->aux.offset, buffer->aux_end)) {
		buffer->coverage.repeated_aux++;
		return false;
	}
	buffer->aux_end = record->aux.offset + record->aux.size;
	buffer->coverage.announced_bytes += record->aux.size;
	buffer->coverage.last_aux_bytes = record->aux.size;
	return true;
}

/* Its trace will have no AUX record, just as if the kernel had lost it. */
static void forget_aux(struct buffer *buffer, uint64_t size)
{
	buffer->coverage.announced_bytes -= MIN(size, buffer->coverage.announced_bytes);
	buffer->coverage.lost_records++;
}

static int add_aux(struct aux_tracker *tracker, struct buffer *buffer, const struct record *record,
		   struct error *error)
{
	const struct sample *sample = &record->sample;
	bool is_snapshot = record->aux.flags & PERF_AUX_FLAG_OVERWRITE;

	if (!is_snapshot && !count_announced(buffer, record))
		return 0;
	if (is_snapshot && (buffer->trace_came_first || buffer->first_deferred)) {
		buffer->is_snapshot = buffer->trace_came_first = true;
		if (spill_size(&buffer->spill) == buffer->size)
			place_snapshot(tracker, buffer);
		return 0;
	}
	if (is_snapshot) {
		/* The bytes of this AUX record cannot be in a snapshot that is already placed. */
		if (buffer->is_snapshot && buffer->is_placed &&
		    aux_consume_spill(tracker, buffer, true, error))
			return -1;
		buffer->is_snapshot = true;
		buffer->is_placed = false;
	}
	if (tracker->waiting_aux_records >= MAX_WAITING_AUX_RECORDS &&
	    buffer->open != RUN_COVERED &&
	    buffer->aux_records.count >= MAX_WAITING_AUX_RECORDS / tracker->buffer_count) {
		forget_aux(buffer, aux_queue_at(&buffer->aux_records, 0)->unsent_bytes);
		drop_aux_records(tracker, buffer, 1);
	} else if (tracker->waiting_aux_records >= 2 * MAX_WAITING_AUX_RECORDS) {
		forget_aux(buffer, record->aux.size);
		return 0;
	}
	*aux_queue_push(&buffer->aux_records) = (struct queued_aux){
		.aux_rec = { .offset = record->aux.offset,
			     .size = record->aux.size,
			     .flags = record->aux.flags,
			     .cpu = sample->cpu,
			     .pid = sample->pid,
			     .tid = sample->tid,
			     .after_ns = buffer->latest_ns,
			     .before_ns = sample->time_ns ? sample->time_ns : UINT64_MAX,
			     .event = record->event },
		.start = record->aux.offset,
		.unsent_bytes = record->aux.size,
		.lost_before = tracker->recording->lost_records,
	};
	tracker->waiting_aux_records++;
	if (is_snapshot && spill_size(&buffer->spill) == buffer->size && buffer->size)
		place_snapshot(tracker, buffer);
	if (aux_consume_spill(tracker, buffer, false, error))
		return -1;
	return take_deferred(tracker, buffer, false, error);
}

static bool must_defer(const struct aux_tracker *tracker, const struct buffer *buffer)
{
	return !tracker->stopped_deferring && !buffer->is_snapshot && !buffer->aux_records.count &&
	       (buffer->first_deferred || spill_size(&buffer->spill));
}

static int defer_trace(struct aux_tracker *tracker, struct buffer *buffer, struct reader *reader,
		       const struct record *record, struct error *error)
{
	struct deferred_auxtrace *deferred = xcalloc(1, sizeof(*deferred));
	const uint8_t *bytes;
	size_t size;
	int status;

	deferred->offset = record->auxtrace.offset;
	deferred->size = record->payload_size;
	*(buffer->first_deferred ? &buffer->last_deferred->next : &buffer->first_deferred) =
		deferred;
	buffer->last_deferred = deferred;
	tracker->deferred_count++;
	tracker->deferred_bytes += deferred->size;
	if (spill_reserve(&tracker->store, &deferred->spill, deferred->size, error))
		return -1;
	while ((status = reader_payload(reader, &bytes, &size, error)) > 0)
		if (spill_add(&tracker->store, &deferred->spill, bytes, size, error))
			return -1;
	return status;
}

static int add_trace(struct aux_tracker *tracker, struct buffer *buffer, struct reader *reader,
		     const struct record *record, struct error *error)
{
	const uint8_t *bytes;
	size_t size;
	int status;

	if (!record->payload_size)
		return 0;
	buffer->trace_came_first |= !buffer->has_had_record;
	if (must_defer(tracker, buffer)) {
		if (tracker->deferred_count < MAX_DEFERRED_AUXTRACES &&
		    record->payload_size <= MAX_DEFERRED_BYTES - tracker->deferred_bytes)
			return defer_trace(tracker, buffer, reader, record, error);
		tracker->stopped_deferring = true;
	}
	if (take_deferred(tracker, buffer, true, error))
		return -1;
	status = begin_auxtrace(tracker, buffer, record->auxtrace.offset, record->payload_size,
				error);
	if (status)
		return MIN(status, 0);
	while ((status = reader_payload(reader, &bytes, &size, error)) > 0) {
		size_t done = buffer->spill.capacity
				      ? 0
				      : aux_consume(tracker, buffer, bytes, size, false);

		if (done == size)
			continue;
		if (!buffer->spill.capacity && spill_reserve(&tracker->store, &buffer->spill,
							     buffer->end - buffer->position, error))
			return -1;
		if (spill_add(&tracker->store, &buffer->spill, bytes + done, size - done, error))
			return -1;
	}
	return status;
}

static void count_lost(struct aux_tracker *tracker, const struct record *record)
{
	struct buffer *buffer = tracker->recording->trace_kind ? buffer_of(tracker, record) : NULL;

	if (buffer && buffer->cpu >= 0)
		buffer->coverage.lost_records += record->lost.count;
	else
		tracker->unplaced_lost_records += record->lost.count;
}

int aux_tracker_record(struct aux_tracker *tracker, struct reader *reader,
		       const struct record *record, struct error *error)
{
	struct buffer *buffer;

	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		count_lost(tracker, record);
	if (record->type != PERF_RECORD_AUX && record->type != PERF_RECORD_ITRACE_START &&
	    record->type != RECORD_AUXTRACE)
		return 0;
	buffer = buffer_of(tracker, record);
	if (!buffer)
		return fail(error, "at byte %" PRIu64 ": more than %d trace buffers",
			    record->offset, MAX_AUX_BUFFERS);
	if (record->type == RECORD_AUXTRACE)
		return add_trace(tracker, buffer, reader, record, error);
	/* Its records come newest first, and the oldest are overwritten with no LOST record. */
	if (record->event && record->event->attr.write_backward) {
		tracker->is_written_backwards = true;
		return 0;
	}
	buffer->has_had_record = true;
	if (record->type == PERF_RECORD_AUX) {
		overrun_follow(&buffer->overrun, record);
		tracker->has_snapshots |= !!(record->aux.flags & PERF_AUX_FLAG_OVERWRITE);
	}
	if (record->type == PERF_RECORD_AUX && record->aux.size &&
	    add_aux(tracker, buffer, record, error))
		return -1;
	if (record->sample.time_ns)
		buffer->latest_ns = record->sample.time_ns;
	return 0;
}

int aux_tracker_finish(struct aux_tracker *tracker, struct error *error)
{
	for (size_t i = 0; i < tracker->buffer_count; i++) {
		struct buffer *buffer = tracker->buffers[i];

		if (take_deferred(tracker, buffer, true, error) ||
		    aux_consume_spill(tracker, buffer, true, error))
			return -1;
		aux_close_run(tracker, buffer);
		for (size_t at = 0; at < buffer->aux_records.count; at++)
			coverage_add_missing(&buffer->coverage,
					     aux_queue_at(&buffer->aux_records, at)->unsent_bytes);
	}
	return 0;
}

void aux_tracker_coverage(const struct aux_tracker *tracker, struct aux_coverage *coverage)
{
	bool is_split = recording_is_split(tracker->recording);
	const struct open_ends open = { .start = is_split,
					.end = is_split || tracker->recording->is_cut,
					.may_be_cut = tracker->recording->form == FORM_PIPE,
					.lost_records = tracker->unplaced_lost_records };

	*coverage = (struct aux_coverage){ .is_unchecked = tracker->stopped_deferring ||
							   tracker->is_written_backwards };
	for (size_t i = 0; i < tracker->buffer_count; i++) {
		const struct buffer *buffer = tracker->buffers[i];

		coverage->trace_bytes += coverage_trace_bytes(&buffer->coverage);
		coverage->has_unplaced_snapshots |= buffer->is_snapshot && buffer->trace_came_first;
		if (!tracker->has_snapshots && !coverage->is_unchecked)
			coverage_add_buffer(coverage, &buffer->coverage, buffer->cpu, &open);
	}
}
