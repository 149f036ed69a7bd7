// SPDX-License-Identifier: GPL-2.0
#include "repair/brackets.h"

#include <stdlib.h>

#include "api/case.h"
#include "base/files.h"
#include "check/spe/stats.h"
#include "perfdata/input.h"

#define BLOCK_BRACKETS 1024

/* One CPU's latest AUX record, and its latest timestamp. */
struct open_run {
	struct aux_record aux_rec;
	uint64_t first, count;
	uint64_t ticks;
	uint16_t latency_cycles;
	bool is_open;
};

struct gathering {
	const struct recording *recording;
	struct correction *correction;
	bool is_copy;
	struct brackets *brackets;
	struct open_run runs[MAX_CPUS + 1];
};

bool is_bracketed(const struct aux_piece *piece)
{
	const struct aux_record *aux_rec = piece->aux_rec;

	return aux_rec && aux_rec->before_ns != OPEN_BEFORE &&
	       !(aux_rec->event && aux_rec->event->attr.use_clockid);
}

static void put(struct gathering *gathering, const struct cpu_trace *trace, struct bracket bracket)
{
	bracket.cpu = trace->cpu;
	if (gathering->is_copy)
		bracket.ticks = part_old_ticks(
			&trace->parts[trace->step.at && bracket.index >= trace->step.at],
			bracket.ticks);
	fwrite(&bracket, sizeof(bracket), 1, gathering->brackets->file);
	gathering->brackets->count++;
}

static void put_latest(struct gathering *gathering, const struct cpu_trace *trace,
		       const struct open_run *run)
{
	uint64_t after_ns = run->aux_rec.after_ns;

	put(gathering, trace,
	    (struct bracket){ .ticks = run->ticks,
			      .index = run->count - 1,
			      .after_ns = after_ns > COUNTER_STEP_NS ? after_ns - COUNTER_STEP_NS
								     : OPEN_AFTER,
			      .before_ns =
				      MIN(run->aux_rec.before_ns, OPEN_BEFORE - COUNTER_STEP_NS) +
				      COUNTER_STEP_NS });
}

static bool steps_back(const struct gathering *gathering, const struct open_run *run,
		       const struct spe_record *record)
{
	const struct time_conv *conv = &gathering->recording->conv;

	return (double)(run->ticks - record->ticks) * (conv->mult ? ns_per_tick(conv) : 1) >
	       (double)spe_order_allowance_ns(record, run->latency_cycles);
}

static bool is_in_order(uint64_t ticks, const struct spe_record *records, size_t count)
{
	size_t at = 0;

	while (at < count && records[at].ticks >= ticks)
		ticks = records[at++].ticks;
	return count && at == count;
}

/* The first and the last timestamp of an AUX record limit the rest, up to any step back. */
static void follow(struct gathering *gathering, struct cpu_trace *trace,
		   const struct aux_record *aux_rec, const struct spe_record *records, size_t count)
{
	struct open_run *run = &gathering->runs[trace->cpu + 1];
	bool is_new = !run->is_open || run->aux_rec.offset != aux_rec->offset ||
		      run->aux_rec.before_ns != aux_rec->before_ns;

	if (!is_new && is_in_order(run->ticks, records, count)) {
		run->count += count - 1;
		run->ticks = records[count - 1].ticks;
		records += count - 1;
		count = 1;
	}
	for (const struct spe_record *record = records; record < records + count; record++) {
		bool is_back;

		if (!record->ticks)
			continue;
		is_back = record->ticks < run->ticks && steps_back(gathering, run, record);
		if ((is_new || is_back) && run->is_open)
			put_latest(gathering, trace, run);
		if (is_back && !gathering->is_copy) {
			trace->steps_back++;
			trace->step_back = (struct step){ .at = run->count,
							  .from_ticks = run->ticks,
							  .to_ticks = record->ticks,
							  .unsure_from = run->count,
							  .unsure_to = run->count };
		}
		if (is_new)
			*run = (struct open_run){ *aux_rec, run->count, run->count,
						  .is_open = true };
		run->count++;
		run->ticks = record->ticks;
		run->latency_cycles = record->latency_cycles;
		if (is_new || is_back)
			put_latest(gathering, trace, run);
		is_new = false;
	}
	if (!gathering->is_copy)
		trace->count = run->count;
}

static void take_records(void *context, int32_t cpu, const struct aux_piece *piece,
			 const struct spe_record *records, size_t count)
{
	struct gathering *gathering = context;
	struct correction *correction = gathering->correction;
	struct cpu_trace *trace = correction_trace(correction, cpu);
	uint64_t least = UINT64_MAX, greatest = 0;

	for (size_t i = 0; !gathering->is_copy && i < count; i++) {
		least = MIN(least, records[i].ticks - 1);
		greatest = MAX(greatest, records[i].ticks);
	}
	if (greatest) {
		trace = correction_add_trace(correction, cpu);
		trace->first_ticks = trace->first_ticks ?: records[0].ticks;
		trace->last_ticks = records[count - 1].ticks ?: trace->last_ticks;
		trace->least = MIN(trace->least, least + 1);
		trace->greatest = MAX(trace->greatest, greatest);
		correction->has_thread_buffers |= piece->cpu < 0;
	}
	if (trace && is_bracketed(piece))
		follow(gathering, trace, piece->aux_rec, records, count);
}

static void take_limit(void *context, const struct observation *limit, uint32_t index)
{
	struct gathering *gathering = context;
	const struct cpu_trace *trace = correction_trace(gathering->correction, limit->cpu);

	if (trace)
		put(gathering, trace,
		    (struct bracket){ limit->ticks, gathering->runs[trace->cpu + 1].first + index,
				      limit->after_ns, limit->before_ns, .is_of_slice = true });
}

int brackets_gather(struct reader *reader, struct correction *correction, bool is_copy,
		    struct brackets *brackets, struct analysis *analysis, struct error *error)
{
	AUTO_FREE struct gathering *gathering = xcalloc(1, sizeof(*gathering));
	const struct spe_listener listener = { take_records, take_limit, gathering };
	const struct analyze_options options = { .bound_ns = FILE_BOUND_NS,
						 .spe_listener = &listener };

	gathering->recording = reader_recording(reader);
	gathering->correction = correction;
	gathering->is_copy = is_copy;
	gathering->brackets = brackets;
	brackets_free(brackets);
	brackets->file = scratch_file(error);
	if (!brackets->file || analyze(reader, &options, analysis, error))
		return -1;
	for_each_trace(trace, correction)
		if (gathering->runs[trace->cpu + 1].is_open)
			put_latest(gathering, trace, &gathering->runs[trace->cpu + 1]);
	return stream_flush(brackets->file, "a temporary file in $TMPDIR", error);
}

int brackets_visit(const struct brackets *brackets, bool in_reverse,
		   void (*visit)(void *context, const struct bracket *bracket), void *context,
		   struct error *error)
{
	AUTO_FREE struct bracket *block = xcalloc(BLOCK_BRACKETS, sizeof(*block));

	for (uint64_t done = 0, count; done < brackets->count; done += count) {
		count = MIN(brackets->count - done, BLOCK_BRACKETS);
		if (fseeko(brackets->file,
			   (off_t)((in_reverse ? brackets->count - done - count : done) *
				   sizeof(*block)),
			   SEEK_SET) ||
		    fread(block, sizeof(*block), count, brackets->file) != count)
			return fail_errno(error, "cannot read a temporary file in $TMPDIR");
		for (size_t i = 0; i < count; i++) {
			const struct bracket *bracket = &block[in_reverse ? count - 1 - i : i];

			if (brackets->use_slices || !bracket->is_of_slice)
				visit(context, bracket);
		}
	}
	return 0;
}

void brackets_free(struct brackets *brackets)
{
	stream_close(&brackets->file);
	*brackets = (struct brackets){ 0 };
}
