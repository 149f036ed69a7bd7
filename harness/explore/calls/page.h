/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/ring.h"

struct page_reading {
	long long count, enabled, running;
	int has_counter, has_time;
};

/* As the comments on struct perf_event_mmap_page say to. */
static inline struct page_reading read_page(int e)
{
	struct page_reading seen = { 0 };
#ifdef __aarch64__
	const volatile struct perf_event_mmap_page *page = mapped[e].page;
	unsigned long long ticks, index, pmc = 0, delta;
	unsigned int sequence, unused_bits;

	do {
		sequence = page->lock;
		index = page->index;
		seen.has_time = page->cap_user_time;
		seen.has_counter = page->cap_user_rdpmc && index;
		__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
		if (page->cap_user_time_short)
			ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
		delta = page->time_offset +
			(unsigned long long)((unsigned __int128)ticks * page->time_mult >>
					     page->time_shift);
		seen.enabled = page->time_enabled + delta;
		seen.running = page->time_running + delta;
		if (seen.has_counter && index == 32)
			__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(pmc));
		else if (seen.has_counter)
			__asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
					 : "=r"(pmc)
					 : "r"(index - 1));
		unused_bits = (64 - page->pmc_width) % 64;
		seen.count = page->offset + ((long long)(pmc << unused_bits) >> unused_bits);
	} while (page->lock != sequence);
#else
	(void)e;
#endif
	return seen;
}
