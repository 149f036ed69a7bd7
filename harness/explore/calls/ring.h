/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

#define AUX_BYTES (1 << 20)

static struct mapped {
	struct perf_event_mmap_page *page;
	void *aux;
	long long samples, period_sum, last_period, last_value, aux_bytes;
	long long times_full, was_stopped;
} mapped[7];

/* The ring is one page. */
static inline int map_event(int e, int has_aux)
{
	struct perf_event_mmap_page *page =
		mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, events[e].fd, 0);

	if (page == MAP_FAILED)
		return -1;
	mapped[e].page = page;
	if (!has_aux)
		return 0;
	page->aux_offset = 2 * getpagesize();
	page->aux_size = AUX_BYTES;
	mapped[e].aux = mmap(NULL, AUX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, events[e].fd,
			     2 * getpagesize());
	return mapped[e].aux == MAP_FAILED ? -1 : 0;
}

/* The 64-bit word that lies so many after the ring's tail. */
static inline long long ring_word(const struct perf_event_mmap_page *page, int index)
{
	const long long *ring = (const long long *)page + page->data_offset / 8;

	return ring[(page->data_tail / 8 + index) % (page->data_size / 8)];
}

static inline int event_with_id(unsigned long long id)
{
	int e = 6;

	while (e && events[e].id != id)
		e--;
	return e;
}

static inline void take_record(int ring, unsigned int type)
{
	const struct perf_event_mmap_page *page = mapped[ring].page;
	int e = event_with_id(ring_word(page, type == PERF_RECORD_SAMPLE ? 1 : 2));

	if (type == PERF_RECORD_SAMPLE) {
		mapped[e].samples++;
		if (events[e].attr.sample_type & PERF_SAMPLE_PERIOD)
			mapped[e].period_sum += mapped[e].last_period = ring_word(page, 2);
		if (events[e].attr.sample_type & PERF_SAMPLE_READ)
			mapped[e].last_value = ring_word(page, 3);
	} else if (type == PERF_RECORD_THROTTLE) {
		mapped[e].was_stopped = 1;
	} else if (type == PERF_RECORD_AUX) {
		mapped[ring].aux_bytes += ring_word(page, 2);
		mapped[ring].was_stopped |= ring_word(page, 3) & PERF_AUX_FLAG_TRUNCATED;
	}
}

static inline void drain_rings(void)
{
	for (int e = 1; e < 7; e++) {
		struct perf_event_mmap_page *page = mapped[e].page;
		unsigned long long head, first;

		if (!page)
			continue;
		first = page->data_tail;
		head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
		while (page->data_tail < head) {
			unsigned long long header = ring_word(page, 0);

			take_record(e, (unsigned int)header);
			__atomic_store_n(&page->data_tail, page->data_tail + (header >> 48 ?: 8),
					 __ATOMIC_RELEASE);
		}
		/* No record here is as long as 512 bytes. */
		mapped[e].times_full += page->data_head - first + 512 > page->data_size;
		page->aux_tail = page->aux_head;
	}
}

static inline void unmap_event(int e)
{
	drain_rings();
	if (mapped[e].aux)
		munmap(mapped[e].aux, AUX_BYTES);
	munmap(mapped[e].page, 2 * getpagesize());
	mapped[e].page = NULL;
}
