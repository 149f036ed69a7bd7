// SPDX-License-Identifier: GPL-2.0
#include "check/period/stalls.h"

#include <math.h>

#include "check/period/account.h"

const struct table_type stall_table = { "stalls", "from_ns to_ns", sizeof(struct stall) };

struct stalls stalls_load(struct evidence *in)
{
	struct stall row, *items;
	struct table *table;
	size_t count = 0;

	if (!evidence_has(in, "stalls.tsv"))
		return (struct stalls){ 0 };
	for (table = table_open(in, &stall_table); table_next(table, &row);)
		count++;
	items = evidence_allocate(in, (count + 1) * sizeof(*items));
	table = table_open(in, &stall_table);
	for (size_t i = 0; i < count; i++)
		table_next(table, &items[i]);
	return (struct stalls){ items, count };
}

static size_t first_to_end_after(const struct stalls *stalls, int64_t time_ns)
{
	return LOWER_BOUND(i, stalls->count, stalls->items[i].to_ns < time_ns);
}

int64_t stall_before(const struct stalls *stalls, const struct count_sample *last,
		     const struct count_sample *sample)
{
	double from_ns = (double)last->time_ns, to_ns = (double)sample->time_ns, sum_ns = 0;
	size_t at =
		first_to_end_after(stalls, sample->sched_outs ? last->time_ns : sample->time_ns);

	for (; at < stalls->count && stalls->items[at].from_ns <= sample->time_ns; at++)
		sum_ns += fmin(to_ns, (double)stalls->items[at].to_ns) -
			  fmax(from_ns, (double)stalls->items[at].from_ns);
	if (sample->sched_outs)
		sum_ns -= to_ns - from_ns - ((double)sample->running_ns - (double)last->running_ns);
	return stalls->count ? to_count(fmax(0, sum_ns)) : 0;
}
