// SPDX-License-Identifier: GPL-2.0
#include "repair/correction.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

/* perf keeps time_mult in 32 bits, and multiplies that by as many bits as time_shift says. */
#define MULT_BITS 31
#define MOST_SHIFT 32

void correction_free(struct correction **correction)
{
	for (size_t i = 0; i < (*correction)->cpu_count; i++)
		free((*correction)->cpus[i]);
	free((*correction)->cpus);
	free(*correction);
}

static size_t index_of(int32_t cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS ? (size_t)cpu + 1 : 0;
}

struct cpu_trace *correction_trace(const struct correction *correction, int32_t cpu)
{
	return correction->by_cpu[index_of(cpu)];
}

struct cpu_trace *correction_add_trace(struct correction *correction, int32_t cpu)
{
	struct cpu_trace **trace = &correction->by_cpu[index_of(cpu)];

	if (!*trace) {
		*trace = xcalloc(1, sizeof(**trace));
		(*trace)->cpu = (int32_t)index_of(cpu) - 1;
		(*trace)->least = UINT64_MAX;
		*APPEND(correction->cpus, correction->cpu_count) = *trace;
	}
	return *trace;
}

struct line conv_line(const struct time_conv *conv, uint64_t ticks)
{
	struct time_conv whole = *conv;

	whole.is_short = false;
	return (struct line){ { ticks, ticks_to_ns(&whole, ticks) }, ns_per_tick(conv) };
}

static bool has_old_rate(const struct correction *correction, const struct line *line)
{
	return line->ns_per_tick == ns_per_tick(&correction->old_conv);
}

static bool is_old_line(const struct correction *correction, const struct line *line)
{
	return has_old_rate(correction, line) &&
	       line->through.ns == conv_line(&correction->old_conv, line->through.ticks).through.ns;
}

static struct time_conv line_conv(const struct correction *correction, const struct line *line)
{
	struct time_conv conv = { .shift = correction->old_conv.shift,
				  .mult = correction->old_conv.mult,
				  .has_zero = true };

	if (!has_old_rate(correction, line)) {
		int shift = MULT_BITS - 1 - ilogb(fmax(line->ns_per_tick, 0x1p-32));

		conv.shift = (uint64_t)MIN(MAX(shift, 0), MOST_SHIFT);
		conv.mult = (uint64_t)fmin(
			fmax(round(ldexp(line->ns_per_tick, (int)conv.shift)), 1), UINT32_MAX);
	}
	conv.zero = line->through.ns - ticks_scaled(&conv, line->through.ticks);
	return conv;
}

/* Trace that is right already keeps its bytes, and so does the first if none is. */
static struct line base_line(const struct correction *correction)
{
	for_each_trace(trace, correction)
		for_each_part(part, trace)
			if (is_old_line(correction, &part->line))
				return part->line;
	return correction->cpus[0]->parts[0].line;
}

static void settle_part(const struct correction *correction, const struct line *base,
			struct part *part)
{
	uint64_t ticks = part->line.through.ticks;
	struct line line = conv_line(&correction->conv, ticks);
	double later_ns = (double)(int64_t)(part->line.through.ns - line_ns(base, ticks));

	part->new_ticks = ticks + (uint64_t)to_count(round(later_ns / line.ns_per_tick));
	part->scale = part->line.ns_per_tick / base->ns_per_tick;
	part->line.through.ns = conv_line(&correction->conv, part->new_ticks).through.ns;
	part->line.ns_per_tick = line.ns_per_tick * part->scale;
}

static bool converts_alike(const struct time_conv *one, const struct time_conv *other,
			   const struct part *part)
{
	uint64_t least = part_new_ticks(part, part->least);
	uint64_t greatest = part_new_ticks(part, part->greatest);

	return ticks_to_ns(one, least) == ticks_to_ns(other, least) &&
	       ticks_to_ns(one, greatest) == ticks_to_ns(other, greatest);
}

void correction_settle(struct correction *correction)
{
	const struct line base = base_line(correction);
	bool keeps_conv = is_old_line(correction, &base) && !correction->is_one_line;

	correction->conv = line_conv(correction, &base);
	for_each_trace(trace, correction) {
		for_each_part(part, trace) {
			settle_part(correction, &base, part);
			keeps_conv &=
				converts_alike(&correction->old_conv, &correction->conv, part);
		}
	}
	/* SPE's timestamps are whole, so a new conversion has no need of time_cycles and time_mask.
	 */
	if (keeps_conv)
		correction->conv = correction->old_conv;
}

bool part_moves(const struct part *part)
{
	return part->new_ticks != part->line.through.ticks || part->scale != 1;
}

static uint64_t scaled(uint64_t ticks, double scale)
{
	return scale == 1 ? ticks : (uint64_t)to_count(round((double)(int64_t)ticks * scale));
}

uint64_t part_new_ticks(const struct part *part, uint64_t ticks)
{
	return part->new_ticks + scaled(ticks - part->line.through.ticks, part->scale);
}

uint64_t part_old_ticks(const struct part *part, uint64_t new_ticks)
{
	return part->line.through.ticks + scaled(new_ticks - part->new_ticks, 1 / part->scale);
}

/* By how much some timestamps have moved. */
struct moves {
	struct cpus cpus;
	size_t count;
	int64_t low_ns, high_ns;
};

static void add_move(struct moves *moves, int32_t cpu, uint64_t from_ns, uint64_t to_ns)
{
	int64_t by_ns = (int64_t)(to_ns - from_ns);

	moves->low_ns = moves->count ? MIN(moves->low_ns, by_ns) : by_ns;
	moves->high_ns = moves->count ? MAX(moves->high_ns, by_ns) : by_ns;
	moves->count++;
	cpus_add(&moves->cpus, cpu);
}

static struct shown show_moves(const struct moves *moves)
{
	if ((uint64_t)moves->high_ns - (uint64_t)moves->low_ns > NS_PER_US / 10)
		return show_interval_ns(moves->low_ns, moves->high_ns);
	return show_shift_ns(moves->low_ns, NS_PER_US);
}

static void describe_conv(const struct correction *correction, struct text *text)
{
	const struct time_conv *old = &correction->old_conv, *conv = &correction->conv;
	double mhz = 1e3 / ns_per_tick(conv);
	struct moves moves = { 0 };

	for_each_trace(trace, correction) {
		add_move(&moves, -1, ticks_to_ns(old, trace->least),
			 ticks_to_ns(conv, trace->least));
		add_move(&moves, -1, ticks_to_ns(old, trace->greatest),
			 ticks_to_ns(conv, trace->greatest));
	}
	if (!old->mult)
		text_add(text, "it now has a TIME_CONV record, for a counter of %.7g MHz", mhz);
	else if (ns_per_tick(old) != ns_per_tick(conv))
		text_add(
			text,
			"TIME_CONV now describes a counter of %.7g MHz, not %.7g MHz, which moves SPE time by %s",
			mhz, 1e3 / ns_per_tick(old), show_moves(&moves).text);
	else if (old->zero != conv->zero)
		text_add(text, "time_zero in TIME_CONV now moves SPE time by %s",
			 show_moves(&moves).text);
	else if (old->is_short != conv->is_short)
		text_add(text, "TIME_CONV no longer has time_cycles and time_mask");
}

char *correction_describe(const struct correction *correction)
{
	static const char *const kinds[] = { "", " before a step", " after a step" };
	struct moves moves[ARRAY_SIZE(kinds)] = { 0 };
	struct text text = { 0 };

	describe_conv(correction, &text);
	for_each_trace(trace, correction) {
		for_each_part(part, trace) {
			struct moves *own = &moves[trace->step.at ? 1 + (part - trace->parts) : 0];
			const uint64_t ends[] = { part->least, part->greatest };

			for (size_t i = 0; part_moves(part) && i < ARRAY_SIZE(ends); i++)
				add_move(own, trace->cpu,
					 conv_line(&correction->conv, ends[i]).through.ns,
					 line_ns(&part->line, ends[i]));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (moves[i].count)
			text_add(&text, "%sthe timestamps%s%s were moved by %s",
				 text.length ? ", and " : "", on_cpus(&moves[i].cpus).text,
				 kinds[i], show_moves(&moves[i]).text);
	return text_take(&text);
}
