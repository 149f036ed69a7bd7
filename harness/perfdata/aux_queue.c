// SPDX-License-Identifier: GPL-2.0
#include "perfdata/aux_queue.h"

#include <stdlib.h>

#define SMALLEST_PAGE 4096
#define KEPT_CAPACITY 16

struct queued_aux *aux_queue_push(struct aux_queue *queue)
{
	if (queue->count == queue->capacity) {
		size_t capacity = MAX(2 * queue->capacity, 4);
		struct queued_aux *items = xreallocarray(NULL, capacity, sizeof(*items));

		for (size_t i = 0; i < queue->count; i++)
			items[i] = *aux_queue_at(queue, i);
		free(queue->items);
		*queue = (struct aux_queue){ items, capacity, 0, queue->count };
	}
	return aux_queue_at(queue, queue->count++);
}

void aux_queue_drop(struct aux_queue *queue, size_t count)
{
	queue->head += count;
	queue->count -= count;
	if (!queue->count && queue->capacity > KEPT_CAPACITY) {
		free(queue->items);
		*queue = (struct aux_queue){ 0 };
	}
}

/* With no room for one more record, the SPE driver pads up to a limit, which ends a page. */
static uint64_t padding_after(uint64_t offset)
{
	uint64_t padding = -offset % SMALLEST_PAGE;

	return padding < SPE_MAX_RECORD ? padding : 0;
}

/* Once the buffer has wrapped, perf adds its length, a power of two, to a head inside it. */
static bool is_head(uint64_t head, uint64_t end, uint64_t size)
{
	uint64_t length = end - head;

	return !length || (powerof2(length) && length >= MAX(size, SMALLEST_PAGE) && length > head);
}

/* The bytes from the end of an AUX record to the end of the AUXTRACE, or -1 if it is not last. */
static int64_t distance_to_end(const struct aux_record *aux_rec, uint64_t end, uint64_t size)
{
	uint64_t padding = padding_after(aux_rec->offset);

	for (uint64_t added = 0; added <= AUXTRACE_MAX_PADDING; added++)
		if (is_head(aux_rec->offset, end - added, size - added))
			return (int64_t)added;
	return is_head(aux_rec->offset + padding, end, size) ? (int64_t)padding : -1;
}

/* The bytes between two AUX records, or -1 if the one does not follow the other. */
static int64_t distance_between(const struct queued_aux *earlier, const struct queued_aux *later)
{
	uint64_t end = earlier->aux_rec.offset;
	uint64_t start = later->aux_rec.offset - later->aux_rec.size;

	if (earlier->lost_before != later->lost_before)
		return -1;
	if (!start && !((end + padding_after(end)) % SMALLEST_PAGE))
		return (int64_t)padding_after(end);
	return start - end < SPE_MAX_RECORD ? (int64_t)(start - end) : -1;
}

bool aux_queue_place_snapshot(struct aux_queue *queue, uint64_t end, uint64_t size)
{
	size_t unplaced = queue->count;
	uint64_t position = end;
	int64_t distance;

	if (!unplaced)
		return false;
	distance = distance_to_end(&aux_queue_at(queue, unplaced - 1)->aux_rec, end, size);
	if (distance < 0)
		return false;
	while (distance >= 0) {
		struct queued_aux *queued = aux_queue_at(queue, --unplaced);

		position -= (uint64_t)distance + queued->aux_rec.size;
		queued->start = position;
		if (!unplaced || end - position >= size)
			break;
		distance = distance_between(aux_queue_at(queue, unplaced - 1), queued);
	}
	aux_queue_drop(queue, unplaced);
	return true;
}
