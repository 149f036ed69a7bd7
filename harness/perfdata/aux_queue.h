/* The AUX windows of one buffer whose bytes are still to come, and where those bytes will lie. */
#pragma once

#include "perfdata/aux.h"

/* perf pads an AUXTRACE to 8 bytes, and the next one begins where the real bytes ended. */
#define AUXTRACE_MAX_PADDING 7

struct queued_window {
	struct aux_window window;
	uint64_t start;	       /* as AUXTRACE offsets count */
	uint64_t unsent_bytes; /* from the last that was delivered to its end */
	uint64_t lost_before;  /* the recording's lost records when it came */
};

/* Zeroed is empty. */
struct window_queue {
	struct queued_window *items;
	size_t capacity, head, count;
};

struct queued_window *window_queue_push(struct window_queue *queue);
void window_queue_drop(struct window_queue *queue, size_t count);
/*
 * In snapshot mode an AUX record gives the end of its bytes, and SPE's wraps at each lap. If the
 * newest window is the one that ends an AUXTRACE of this size, this places it and those before it,
 * drops any that cannot be placed, and returns true.
 */
bool window_queue_place_snapshot(struct window_queue *queue, uint64_t end, uint64_t size);

/* From the oldest, at 0. */
static inline struct queued_window *window_queue_at(const struct window_queue *queue, size_t index)
{
	return &queue->items[(queue->head + index) & (queue->capacity - 1)];
}
