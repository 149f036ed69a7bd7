#include "trace/aux.h"

#include <inttypes.h>
#include <stdlib.h>

#include "perfdata/reader.h"
#include "trace/held.h"
#include "trace/overrun.h"
#include "trace/window_queue.h"

/* Beyond this many waiting windows, a buffer with more than its share forgets its oldest. */
#define MAX_WAITING_WINDOWS 131072
#define BUFFER_SLOTS (2 * MAX_AUX_BUFFERS)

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
	bool is_snapshot, has_had_window, had_snapshot;
	uint64_t auxtrace_count;
	struct overrun overrun;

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
};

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
		held_clear(&tracker->store, &tracker->buffers[i]->held);
		free(tracker->buffers[i]->windows.items);
		free(tracker->buffers[i]);
	}
	held_store_free(&tracker->store);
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
	/* Older perf writes no ID_INDEX, and with --sample-cpu a CPU does not mean a CPU's buffer.
	 */
	if (!tracker->per_thread_option)
		tracker->per_thread_option =
			strlist_has(&tracker->recording->command, "--per-thread") ? 1 : -1;
	return find_buffer(tracker, tracker->per_thread_option > 0 ? -1 : sample->cpu, sample->tid);
}

static void drop_windows(struct aux_tracker *tracker, struct buffer *buffer, size_t count)
{
	window_queue_drop(&buffer->windows, count);
	tracker->waiting_windows -= count;
}

static void send(struct aux_tracker *tracker, struct buffer *buffer, struct aux_piece *piece)
{
	piece->buffer = buffer->index;
	piece->cpu = buffer->cpu;
	piece->tid = buffer->tid;
	piece->position = buffer->position;
	piece->window = buffer->open == STRETCH_WINDOW ? &buffer->open_window : NULL;
	tracker->deliver(tracker->context, piece);
	buffer->position += piece->size;
	if (piece->last)
		buffer->open = STRETCH_NONE;
}

static void close_stretch(struct aux_tracker *tracker, struct buffer *buffer)
{
	if (buffer->open != STRETCH_NONE)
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
	if (buffer->open != STRETCH_UNCOVERED) {
		close_stretch(tracker, buffer);
		buffer->open = STRETCH_UNCOVERED;
		piece.first = true;
		piece.headless = buffer->follows_gap;
	}
	buffer->follows_gap = false;
	send(tracker, buffer, &piece);
}

static void send_covered(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
			 size_t size)
{
	const struct queued_window *queued = window_queue_at(&buffer->windows, 0);
	struct aux_piece piece = { .bytes = bytes, .size = size };

	piece.left = queued->start + queued->window.size - buffer->position - size;
	piece.last = !piece.left;
	if (buffer->open != STRETCH_WINDOW) {
		close_stretch(tracker, buffer);
		buffer->open = STRETCH_WINDOW;
		buffer->open_window = queued->window;
		piece.first = true;
		piece.headless = queued->start != buffer->position;
	}
	buffer->follows_gap = buffer->may_repeat = false;
	send(tracker, buffer, &piece);
	if (piece.last)
		drop_windows(tracker, buffer, 1);
}

/* Offsets wrap, so they are compared by their difference. */
static int64_t ahead(const struct buffer *buffer, uint64_t offset)
{
	return (int64_t)(offset - buffer->position);
}

/* How many bytes from the position on are known to belong together, and whether to a window. */
static uint64_t next_stretch(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
			     bool *is_covered)
{
	int64_t certain = is_final ? INT64_MAX : ahead(buffer, buffer->end - AUXTRACE_MAX_PADDING);

	certain = MAX(certain, 0);
	*is_covered = false;
	while (buffer->is_placed && buffer->windows.count) {
		const struct queued_window *queued = window_queue_at(&buffer->windows, 0);
		int64_t to_start = ahead(buffer, queued->start);
		int64_t to_end = ahead(buffer, queued->start + queued->window.size);

		if (to_end <= 0) {
			if (buffer->open == STRETCH_WINDOW)
				close_stretch(tracker, buffer);
			drop_windows(tracker, buffer, 1);
			continue;
		}
		/* An AUXTRACE that holds the end of a window has no padding before that. */
		if (to_end <= ahead(buffer, buffer->end))
			certain = to_end;
		*is_covered = to_start <= 0;
		return (uint64_t)MIN(*is_covered ? to_end : to_start, certain);
	}
	/* An AUX record comes before the next AUXTRACE but one, or never. */
	return is_final || (!buffer->has_had_window && buffer->auxtrace_count > 2) ? certain : 0;
}

/* Delivers what it can, and returns how much that was. */
static size_t consume(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
		      size_t size, bool is_final)
{
	size_t done = 0;

	while (done < size) {
		int64_t spoiled = ahead(buffer, buffer->spoiled_end);
		bool is_covered;
		size_t count;

		if (spoiled > 0) {
			count = MIN((uint64_t)spoiled, size - done);
			buffer->position += count;
			buffer->follows_gap = true;
			done += count;
			continue;
		}
		count = next_stretch(tracker, buffer, is_final, &is_covered);
		count = MIN(count, size - done);
		if (!count)
			break;
		(is_covered ? send_covered : send_uncovered)(tracker, buffer, bytes + done, count);
		done += count;
	}
	return done;
}

static int consume_held(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
			struct error *error)
{
	while (held_size(&buffer->held)) {
		bool is_covered;
		size_t size = next_stretch(tracker, buffer, is_final, &is_covered);
		const uint8_t *bytes;

		if (!size)
			return 0;
		bytes = held_peek(&tracker->store, &buffer->held, &size, error);
		if (!bytes)
			return -1;
		buffer->held.start += consume(tracker, buffer, bytes, size, is_final);
	}
	held_clear(&tracker->store, &buffer->held);
	return 0;
}

static void place_snapshot(struct aux_tracker *tracker, struct buffer *buffer)
{
	size_t count = buffer->windows.count;

	buffer->is_placed =
		window_queue_place_snapshot(&buffer->windows, buffer->end, buffer->size);
	tracker->waiting_windows -= count - buffer->windows.count;
	buffer->may_repeat = buffer->had_snapshot;
	if (buffer->is_placed && tracker->recording->trace_kind == TRACE_SPE)
		buffer->spoiled_end = overrun_end(&buffer->overrun, buffer->end, buffer->size);
}

static int add_window(struct aux_tracker *tracker, struct buffer *buffer,
		      const struct record *record, struct error *error)
{
	const struct sample *sample = &record->sample;
	bool is_snapshot = record->aux.flags & PERF_AUX_FLAG_OVERWRITE;

	if (is_snapshot) {
		/* The bytes of this window cannot be in a snapshot that is already placed. */
		if (buffer->is_snapshot && buffer->is_placed &&
		    consume_held(tracker, buffer, true, error))
			return -1;
		buffer->is_snapshot = true;
		buffer->is_placed = false;
	}
	if (tracker->waiting_windows >= MAX_WAITING_WINDOWS && buffer->open != STRETCH_WINDOW &&
	    buffer->windows.count >= MAX_WAITING_WINDOWS / tracker->buffer_count)
		drop_windows(tracker, buffer, 1);
	else if (tracker->waiting_windows >= 2 * MAX_WAITING_WINDOWS)
		return 0;
	*window_queue_push(&buffer->windows) = (struct queued_window){
		.window = { .offset = record->aux.offset,
			    .size = record->aux.size,
			    .flags = record->aux.flags,
			    .cpu = sample->cpu,
			    .pid = sample->pid,
			    .tid = sample->tid,
			    .after_ns = buffer->latest_ns,
			    .before_ns = sample->time_ns ? sample->time_ns : UINT64_MAX,
			    .event = record->event },
		.start = record->aux.offset,
		.lost_before = tracker->recording->lost_records,
	};
	tracker->waiting_windows++;
	buffer->has_had_window = true;
	if (is_snapshot && held_size(&buffer->held) == buffer->size && buffer->size)
		place_snapshot(tracker, buffer);
	return consume_held(tracker, buffer, false, error);
}

static int add_trace(struct aux_tracker *tracker, struct buffer *buffer, struct reader *reader,
		     const struct record *record, struct error *error)
{
	uint64_t padding = buffer->end - record->auxtrace.offset;
	const uint8_t *bytes;
	size_t size;
	int status;

	if (padding <= AUXTRACE_MAX_PADDING)
		buffer->held.end -= MIN(padding, held_size(&buffer->held));
	if (consume_held(tracker, buffer, true, error))
		return -1;
	if (buffer->is_snapshot || record->auxtrace.offset != buffer->position) {
		close_stretch(tracker, buffer);
		buffer->follows_gap = record->auxtrace.offset;
	}
	buffer->had_snapshot = buffer->is_snapshot && buffer->auxtrace_count;
	buffer->auxtrace_count++;
	buffer->position = buffer->spoiled_end = record->auxtrace.offset;
	buffer->size = record->payload_size;
	buffer->end = buffer->position + buffer->size;
	buffer->is_placed = true;
	if (buffer->is_snapshot)
		place_snapshot(tracker, buffer);

	while ((status = reader_payload(reader, &bytes, &size, error)) > 0) {
		size_t done =
			buffer->held.capacity ? 0 : consume(tracker, buffer, bytes, size, false);

		if (done == size)
			continue;
		if (!buffer->held.capacity && held_reserve(&tracker->store, &buffer->held,
							   buffer->end - buffer->position, error))
			return -1;
		if (held_add(&tracker->store, &buffer->held, bytes + done, size - done, error))
			return -1;
	}
	return status;
}

int aux_tracker_record(struct aux_tracker *tracker, struct reader *reader,
		       const struct record *record, struct error *error)
{
	struct buffer *buffer;

	if (record->type != PERF_RECORD_AUX && record->type != PERF_RECORD_ITRACE_START &&
	    record->type != RECORD_AUXTRACE)
		return 0;
	buffer = buffer_of(tracker, record);
	if (!buffer)
		return fail(error, "at byte %" PRIu64 ": more than %d trace buffers",
			    record->offset, MAX_AUX_BUFFERS);
	if (record->type == RECORD_AUXTRACE)
		return add_trace(tracker, buffer, reader, record, error);
	if (record->type == PERF_RECORD_AUX)
		overrun_follow(&buffer->overrun, record);
	if (record->type == PERF_RECORD_AUX && record->aux.size &&
	    add_window(tracker, buffer, record, error))
		return -1;
	if (record->sample.time_ns)
		buffer->latest_ns = record->sample.time_ns;
	return 0;
}

int aux_tracker_finish(struct aux_tracker *tracker, struct error *error)
{
	for (size_t i = 0; i < tracker->buffer_count; i++) {
		if (consume_held(tracker, tracker->buffers[i], true, error))
			return -1;
		close_stretch(tracker, tracker->buffers[i]);
	}
	return 0;
}
