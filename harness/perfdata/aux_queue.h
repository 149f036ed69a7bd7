/* SPDX-License-Identifier: GPL-2.0 */
/* The AUX records of one buffer whose bytes are still to come, and where those bytes will lie. */
#pragma once

#include "perfdata/aux.h"

/* perf pads an AUXTRACE to 8 bytes, and the next one begins where the real bytes ended. */
#define AUXTRACE_MAX_PADDING 7

struct queued_aux {
	struct aux_record aux_rec;
	uint64_t start;	       /* as AUXTRACE offsets count */
	uint64_t unsent_bytes; /* from the last that was delivered to its end */
	uint64_t lost_before;  /* the recording's lost records when it came */
};

/* Zeroed is empty. */
struct aux_queue {
	struct queued_aux *items;
	size_t capacity, head, count;
};

struct queued_aux *aux_queue_push(struct aux_queue *queue);
void aux_queue_drop(struct aux_queue *queue, size_t count);
/*
 * In snapshot mode an AUX record gives the end of its bytes, and SPE's wraps at the buffer's end.
 * If the newest AUX record is the one that ends an AUXTRACE of this size, this places it and those
 * before it, drops any that cannot be placed, and returns true.
 */
bool aux_queue_place_snapshot(struct aux_queue *queue, uint64_t end, uint64_t size);

/* From the oldest, at 0. */
static inline struct queued_aux *aux_queue_at(const struct aux_queue *queue, size_t index)
{
	return &queue->items[(queue->head + index) & (queue->capacity - 1)];
}
