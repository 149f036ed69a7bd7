// SPDX-License-Identifier: GPL-2.0
#include "perfdata/aux_overrun.h"

void overrun_follow(struct overrun *overrun, const struct record *aux)
{
	if (aux->aux.flags & PERF_AUX_FLAG_PARTIAL)
		*overrun = (struct overrun){ true, aux->aux.offset, 0 };
	else
		overrun->bytes_since += aux->aux.size;
}

uint64_t overrun_end(const struct overrun *overrun, uint64_t end, uint64_t size)
{
	/* Once the buffer has wrapped, perf adds its length, a power of two, to the head. */
	uint64_t length = UINT64_C(1) << (63 - __builtin_clzll(end | 2));
	uint64_t half = length / 2, head = end - length, stop = overrun->offset % length;

	if (!overrun->happened || length < size || overrun->bytes_since >= half || stop > head ||
	    stop / half != head / half)
		return end - size;
	return (head / half + 1) * half;
}
