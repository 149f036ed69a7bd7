/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Markers: page faults whose address names them. The kernel timestamps a page-faults event as the
 * fault begins and a minor-faults event as it ends, so what runs between two markers is bracketed
 * closely on both sides. They need no tracefs and no privilege.
 */
#pragma once

#include "base/base.h"

struct markers {
	char *base;
	size_t stride, count;
};

/* When the events of one marker were timestamped. Zeroed, it was never seen. */
struct marker_time {
	uint64_t first_ns, last_ns;
};

int markers_map(struct markers *markers, size_t count, struct error *error);
/* A marker faults once. After this each can be hit again. */
void markers_rearm(const struct markers *markers);
void markers_unmap(struct markers *markers);
/* The least that one takes. It has a region of its own, so its faults name no other marker. */
int marker_cost_ns(int64_t *cost_ns, struct error *error);
/*
 * To be asked before recording. Where they are slow, few timestamps come close to one, so it takes
 * many more markers to limit a lasting error.
 */
bool markers_are_slow(void);

static inline void marker_hit(const struct markers *markers, size_t index)
{
	(void)*(const volatile char *)(markers->base + index * markers->stride);
}

/* The marker that has exactly this address. Any other address gives more than there are. */
static inline uint64_t marker_at(uint64_t base, uint64_t stride, uint64_t address)
{
	return stride && (address - base) % stride == 0 ? (address - base) / stride : UINT64_MAX;
}

/* Takes in an event, if its address is that of one of the markers. */
static inline void marker_seen(struct marker_time *times, size_t count, uint64_t base,
			       uint64_t stride, uint64_t address, uint64_t time_ns)
{
	uint64_t index = marker_at(base, stride, address);

	if (index >= count)
		return;
	if (!times[index].first_ns || time_ns < times[index].first_ns)
		times[index].first_ns = time_ns;
	times[index].last_ns = MAX(times[index].last_ns, time_ns);
}
