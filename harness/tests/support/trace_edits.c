// SPDX-License-Identifier: GPL-2.0
#include "tests/support/trace_edits.h"

#include <math.h>
#include <stdlib.h>

bool one_in(uint64_t *state, uint64_t count)
{
	return random_next(state) % count == 0;
}

uint64_t any_magnitude(uint64_t *state, uint64_t least, unsigned int doublings)
{
	uint64_t low = least << random_between(state, 0, doublings);

	return random_between(state, low, 2 * low);
}

int any_cpu(uint64_t *state, const struct cpus *cpus)
{
	int cpu = cpus_next(cpus, -1);

	for (uint64_t skip = random_next(state) % cpus_count(cpus); skip; skip--)
		cpu = cpus_next(cpus, cpu);
	return cpu;
}

struct share any_share(uint64_t *state, size_t total)
{
	uint64_t halvings = random_between(state, 0, one_in(state, 2) ? 3 : 12);
	struct share share = { .count = MAX(total >> halvings, 1) };

	share.first = random_between(state, 0, total - share.count);
	if (one_in(state, 3))
		share.first = one_in(state, 2) ? 0 : total - share.count;
	share.stride = one_in(state, 3) ? any_magnitude(state, 2, 7) : 1;
	return share;
}

bool share_has(struct share share, size_t index)
{
	return index - share.first < share.count && (index - share.first) % share.stride == 0;
}

struct shift {
	int cpu;
	struct share share;
	int64_t ticks;
	bool grows;
};

static int64_t shift_ticks(const struct shift *shift, size_t index)
{
	int64_t done = (int64_t)(index - shift->share.first + 1);

	return shift->grows ? shift->ticks * done / (int64_t)shift->share.count : shift->ticks;
}

static void shift_timestamp(void *context, struct copied_timestamp *timestamp)
{
	const struct shift *shift = context;

	if (timestamp->cpu == shift->cpu && share_has(shift->share, timestamp->index))
		timestamp->ticks += shift_ticks(shift, timestamp->index);
}

struct time_edit edit_times(uint64_t *state, struct trace_copy *copy, int cpu)
{
	double tick_ns = ns_per_tick(&copy->recording->conv);
	double size_ns = (double)any_magnitude(state, 250, one_in(state, 4) ? 16 : 7);
	struct shift shift = { .ticks = llround(size_ns / tick_ns) * (one_in(state, 2) ? 1 : -1) };
	struct time_edit edit = { .error_ns = llround((double)shift.ticks * tick_ns) };

	edit.grows = shift.grows = one_in(state, 4);
	for_each_cpu(shift.cpu, &copy->cpus) {
		size_t eighth = howmany(copy->timestamps[shift.cpu], 8), end, last;

		if (cpu != EVERY_CPU && cpu != shift.cpu)
			continue;
		shift.share = any_share(state, copy->timestamps[shift.cpu]);
		trace_copy_edit_timestamps(copy, shift_timestamp, &shift);
		end = shift.share.first + shift.share.count;
		last = end - 1 - (shift.share.count - 1) % shift.share.stride;
		edit.largest_ns = MAX(edit.largest_ns,
				      llround((double)llabs(shift_ticks(&shift, last)) * tick_ns));
		if (shift.share.stride == 1 && shift.share.count >= eighth)
			edit.lasting_ns =
				MAX(edit.lasting_ns,
				    llround((double)llabs(shift_ticks(&shift, end - eighth)) *
					    tick_ns));
	}
	return edit;
}

const char *broken_promise(const struct time_edit *edit, const struct result *result)
{
	int64_t step_ns = result_term_value(result, "hidden_step_ns");
	int64_t spike_ns = result_term_value(result, "hidden_spike_ns");
	/* An error that grows has every size from nothing to its last. */
	int64_t least_ns = edit->grows ? MIN(edit->error_ns, 0) : edit->error_ns;
	int64_t most_ns = edit->grows ? MAX(edit->error_ns, 0) : edit->error_ns;

	if (result->status == STATUS_ERROR)
		return "the file can be judged";
	if (result->status == STATUS_PASS && (!step_ns || step_ns > result->bound_ns))
		return "the bound limits hidden_step_ns";
	if (result->status == STATUS_PASS && edit->lasting_ns > step_ns)
		return "hidden_step_ns limits a lasting error";
	if (result->status == STATUS_PASS && spike_ns && edit->largest_ns > spike_ns)
		return "hidden_spike_ns limits every error";
	if (result->status == STATUS_FAIL && result->has_error_ns &&
	    (most_ns < result->error_ns[0] || result->error_ns[1] < least_ns))
		return "a failure's interval holds the error";
	return NULL;
}

typedef bool record_test(const struct copied_record *record);

static bool has_trace(const struct copied_record *record)
{
	return record->trace.size;
}

static bool is_from_ring(const struct copied_record *record)
{
	return record->type < RECORD_USER_TYPES && record->time_ns;
}

/* Gives a share of those records of one CPU that pass the test, and a NULL. The caller frees it. */
static struct copied_record **any_records(uint64_t *state, struct trace_copy *copy,
					  record_test *test)
{
	struct copied_record **records = xcalloc(copy->count + 1, sizeof(*records));
	int cpu = any_cpu(state, &copy->cpus);
	size_t count = 0, kept = 0;
	struct share share;

	for (size_t i = 0; i < copy->count; i++)
		if (copy->records[i].cpu == cpu && test(&copy->records[i]))
			records[count++] = &copy->records[i];
	share = any_share(state, count);
	for (size_t i = 0; i < count; i++)
		if (share_has(share, i))
			records[kept++] = records[i];
	records[kept] = NULL;
	return records;
}

uint64_t damage_trace(uint64_t *state, struct trace_copy *copy, enum trace_damage damage)
{
	struct copied_record **records = any_records(state, copy, has_trace);
	unsigned int copies = damage == DROP_TRACE || damage == DROP_AUX ? 0 : 2;
	uint64_t bytes = 0;

	for (struct copied_record **aux = records; *aux; aux++) {
		if (damage == DROP_TRACE || damage == REPEAT_TRACE)
			(*aux)->trace_copies = copies;
		else
			(*aux)->copies = copies;
		bytes += (*aux)->trace.size;
	}
	free(records);
	return bytes;
}

void lose_records(uint64_t *state, struct trace_copy *copy)
{
	struct copied_record **records = any_records(state, copy, is_from_ring);

	/* Only a later record brings the LOST record with it. */
	for (struct copied_record **record = records; *record && record[1]; record++)
		(*record)->is_lost = true;
	free(records);
}
