/* Cuts trace bytes at the ends of their AUX records, and delivers the pieces. */
#include "trace/aux_state.h"

void aux_drop_windows(struct aux_tracker *tracker, struct buffer *buffer, size_t count)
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

void aux_close_stretch(struct aux_tracker *tracker, struct buffer *buffer)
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
	coverage_add_unannounced(&buffer->coverage, bytes, size);
	if (buffer->open != STRETCH_UNCOVERED) {
		aux_close_stretch(tracker, buffer);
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
	struct queued_window *queued = window_queue_at(&buffer->windows, 0);
	struct aux_piece piece = { .bytes = bytes, .size = size };

	piece.left = queued->start + queued->window.size - buffer->position - size;
	piece.last = !piece.left;
	if (buffer->open != STRETCH_WINDOW) {
		aux_close_stretch(tracker, buffer);
		buffer->open = STRETCH_WINDOW;
		buffer->open_window = queued->window;
		piece.first = true;
		piece.headless = queued->start != buffer->position;
	}
	coverage_add_missing(&buffer->coverage, queued->unsent_bytes - size - piece.left);
	coverage_add_covered(&buffer->coverage, size);
	queued->unsent_bytes = piece.left;
	buffer->follows_gap = buffer->may_repeat = false;
	send(tracker, buffer, &piece);
	if (piece.last)
		aux_drop_windows(tracker, buffer, 1);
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
	int64_t to_padding = ahead(buffer, buffer->end - AUXTRACE_MAX_PADDING);
	int64_t certain = is_final ? INT64_MAX : MAX(to_padding, 0);

	*is_covered = false;
	while (buffer->is_placed && buffer->windows.count) {
		const struct queued_window *queued = window_queue_at(&buffer->windows, 0);
		int64_t to_start = ahead(buffer, queued->start);
		int64_t to_end = ahead(buffer, queued->start + queued->window.size);

		if (to_end <= 0) {
			if (buffer->open == STRETCH_WINDOW)
				aux_close_stretch(tracker, buffer);
			coverage_add_missing(&buffer->coverage, queued->unsent_bytes);
			aux_drop_windows(tracker, buffer, 1);
			continue;
		}
		/* No padding comes before a window's end, unless the whole window could be padding.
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

size_t aux_consume(struct aux_tracker *tracker, struct buffer *buffer, const uint8_t *bytes,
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

int aux_consume_held(struct aux_tracker *tracker, struct buffer *buffer, bool is_final,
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
		buffer->held.start += aux_consume(tracker, buffer, bytes, size, is_final);
	}
	held_clear(&tracker->store, &buffer->held);
	return 0;
}
