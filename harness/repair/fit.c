// SPDX-License-Identifier: GPL-2.0
#include "repair/fit.h"

#include <math.h>
#include <stdlib.h>

#include "check/spe/order.h"
#include "repair/steps.h"

/* Under a rate that is further off, a search of the time slices misleads. */
#define NEARLY_RIGHT_RATE 0.01
/* Counters run at 1 GHz, or else at less than half of that. */
#define SLOWER_COUNTER_NS 2

struct filling {
	struct correction *correction;
	bool leaves_out_unsure;
};

static void fill_part(void *context, const struct bracket *bracket)
{
	const struct filling *filling = context;
	struct cpu_trace *trace = correction_trace(filling->correction, bracket->cpu);
	const struct step *step = &trace->step;

	if (filling->leaves_out_unsure && bracket->index >= step->unsure_from &&
	    bracket->index < step->unsure_to)
		return;
	bounds_add(&trace->parts[step->at && bracket->index >= step->at].bounds, bracket->ticks,
		   bracket->after_ns, bracket->before_ns);
}

static uint64_t shifted_ns(const struct line *line, double shift_ns)
{
	return line->through.ns + (uint64_t)to_count(shift_ns);
}

/* The two timestamps around a step are in order, so what limits the one limits the other. */
static void join_parts(const struct correction *correction, struct cpu_trace *trace)
{
	const struct line from = conv_line(&correction->old_conv, trace->step.from_ticks);
	const struct line to = conv_line(&correction->old_conv, trace->step.to_ticks);
	double earliest = bounds_shifts(&trace->parts[0].bounds, &from).low;
	double latest = bounds_shifts(&trace->parts[1].bounds, &to).high;

	if (isfinite(earliest))
		bounds_add(&trace->parts[1].bounds, to.through.ticks,
			   shifted_ns(&from, earliest - COUNTER_STEP_NS), OPEN_BEFORE);
	if (isfinite(latest))
		bounds_add(&trace->parts[0].bounds, from.through.ticks, OPEN_AFTER,
			   shifted_ns(&to, latest + COUNTER_STEP_NS));
}

static int fill_parts(struct correction *correction, const struct brackets *brackets,
		      bool leaves_out_unsure, struct error *error)
{
	for_each_trace(trace, correction) {
		const struct step *step = &trace->step;
		struct part *parts = trace->parts;

		parts[0].bounds = parts[1].bounds = (struct bounds){ 0 };
		parts[0].least = parts[1].least = trace->least;
		parts[0].greatest = parts[1].greatest = trace->greatest;
		/* The ticks before a step back may be the greatest, and those after it the least.
		 */
		if (step->at) {
			parts[0].least = MIN(trace->first_ticks, step->from_ticks);
			parts[0].greatest = step->from_ticks;
			parts[1].least = step->to_ticks;
			parts[1].greatest = MAX(trace->last_ticks, step->to_ticks);
		}
	}
	if (brackets_visit(brackets, false, fill_part,
			   &(struct filling){ correction, leaves_out_unsure }, error))
		return -1;
	for_each_trace(trace, correction)
		if (trace->step.at)
			join_parts(correction, trace);
	return 0;
}

static struct bounds all_bounds(const struct correction *correction)
{
	struct bounds all = { 0 };

	for_each_trace(trace, correction)
		bounds_merge(&all, &trace->parts[0].bounds);
	return all;
}

/* Moves the line to the middle of these shifts; but one that may be right stays where it is. */
static bool shift_line(struct line *line, struct span shifts, bool may_stay)
{
	if (span_empty(shifts))
		return false;
	if (may_stay && shifts.low <= 0 && shifts.high >= 0)
		return true;
	if (!isfinite(shifts.low) && !isfinite(shifts.high))
		return false;
	line->through.ns =
		shifted_ns(line, !isfinite(shifts.low)	  ? shifts.high
				 : !isfinite(shifts.high) ? shifts.low
							  : (shifts.low + shifts.high) / 2);
	return true;
}

static bool fit_offset(const struct correction *correction, const struct bounds *bounds,
		       uint64_t ticks, struct line *line)
{
	*line = conv_line(&correction->old_conv, ticks);
	return correction->old_conv.mult && shift_line(line, bounds_shifts(bounds, line), true);
}

/* Where the rate is in much doubt, the likeliest is that under which trace fills its AUX records.
 */
static bool fit_rate(const struct bounds *bounds, struct line *line)
{
	struct span slopes = bounds_slopes(bounds);
	const struct hull *latest = &bounds->latest;
	double ticks;

	if (span_empty(slopes) || !isfinite(slopes.high))
		return false;
	line->through = latest->points[0];
	line->ns_per_tick = (slopes.low + slopes.high) / 2;
	ticks = (double)(latest->points[latest->count - 1].ticks - latest->points[0].ticks);
	if (slopes.low < slopes.high * (1 - NEARLY_RIGHT_RATE))
		line->ns_per_tick =
			fmax(line->ns_per_tick, slopes.high - 2 * COUNTER_STEP_NS / fmax(ticks, 1));
	return line->ns_per_tick > 0 && shift_line(line, bounds_shifts(bounds, line), false);
}

static void share_line(struct correction *correction, const struct line *line)
{
	correction->is_one_line = true;
	for_each_trace(trace, correction)
		trace->parts[0].line = *line;
}

static bool fit_each_offset(struct correction *correction)
{
	for_each_trace(trace, correction)
		if (!fit_offset(correction, &trace->parts[0].bounds, trace->least,
				&trace->parts[0].line))
			return false;
	return !correction->has_thread_buffers;
}

static bool fit_step_offsets(const struct correction *correction, struct cpu_trace *trace)
{
	struct part *before = &trace->parts[0], *after = &trace->parts[1];
	struct span shifts;

	if (!fit_offset(correction, &before->bounds, before->greatest, &before->line))
		return false;
	after->line = conv_line(&correction->old_conv, after->least);
	shifts = bounds_shifts(&after->bounds, &after->line);
	shifts.low = fmax(shifts.low,
			  fmin((double)(int64_t)(before->line.through.ns - after->line.through.ns),
			       shifts.high));
	return shift_line(&after->line, shifts, true);
}

static double step_reach(const struct step_zone *zone)
{
	return fmax(zone->size_ns.high, -zone->size_ns.low);
}

/* A drift has been taken. But steps may explain every CPU too, if its trace has a gap for one. */
static int weigh_steps(FILE *original, struct correction *correction, const struct step_zone *zones,
		       struct error *error)
{
	double most_ns = 0;
	struct line line;

	for_each_trace(trace, correction) {
		if (zones[trace->cpu + 1].fits)
			most_ns = fmax(most_ns, step_reach(&zones[trace->cpu + 1]));
		else if (!fit_offset(correction, &trace->parts[0].bounds, trace->least, &line))
			return 0;
	}
	if (steps_place(original, correction, zones, error))
		return -1;
	for_each_trace(trace, correction) {
		if (zones[trace->cpu + 1].fits && !trace->step.at)
			most_ns = 0;
		trace->step = (struct step){ 0 };
	}
	correction->other_shape_ns = most_ns;
	return 0;
}

static int fit_each_cpu(FILE *original, struct correction *correction,
			const struct brackets *brackets, struct step_zone *zones,
			struct error *error)
{
	bool any_zone = false;

	for_each_trace(trace, correction) {
		struct step_zone *zone = &zones[trace->cpu + 1];
		struct line line;

		if (trace->steps_back > 1 || (trace->steps_back && !correction->old_conv.mult))
			return 0;
		trace->step = trace->step_back;
		zone->fits &= !trace->steps_back;
		any_zone |= zone->fits;
		if (zone->fits && fit_rate(&trace->parts[0].bounds, &line))
			correction->other_shape_ns =
				fmax(correction->other_shape_ns, step_reach(zone));
	}
	if ((any_zone && steps_place(original, correction, zones, error)) ||
	    fill_parts(correction, brackets, false, error))
		return -1;
	for_each_trace(trace, correction) {
		struct part *part = &trace->parts[0];

		if (trace->step.at
			    ? !fit_step_offsets(correction, trace)
			    : !fit_offset(correction, &part->bounds, part->least, &part->line) &&
				      !fit_rate(&part->bounds, &part->line))
			return 0;
	}
	return 1;
}

static int fit_lines(FILE *original, struct correction *correction, const struct brackets *brackets,
		     struct error *error)
{
	AUTO_FREE struct step_zone *zones = xcalloc(MAX_CPUS + 1, sizeof(*zones));
	const struct bounds all = all_bounds(correction);
	bool is_in_order = true;
	struct line line;

	/* A thread's buffer may well begin before the end of another's on the same CPU. */
	for_each_trace(trace, correction)
		is_in_order &= !trace->steps_back || correction->has_thread_buffers;
	/* Raw ticks shrink the trace, so one long AUX record takes them under any offset. */
	if (is_in_order && correction->doubts_rate &&
	    bounds_slopes(&all).high >= SLOWER_COUNTER_NS && fit_rate(&all, &line)) {
		share_line(correction, &line);
		return 1;
	}
	if (is_in_order && fit_offset(correction, &all, correction->cpus[0]->least, &line)) {
		share_line(correction, &line);
		return 1;
	}
	if (is_in_order && fit_each_offset(correction))
		return 1;
	if (correction->old_conv.mult && !correction->has_thread_buffers &&
	    steps_narrow(correction, brackets, zones, error))
		return -1;
	if (is_in_order && fit_rate(&all, &line)) {
		share_line(correction, &line);
		return weigh_steps(original, correction, zones, error) ?: 1;
	}
	return correction->has_thread_buffers
		       ? 0
		       : fit_each_cpu(original, correction, brackets, zones, error);
}

int fit_correction(FILE *original, struct correction *correction, const struct brackets *brackets,
		   struct error *error)
{
	int status;

	correction->is_one_line = false;
	correction->other_shape_ns = 0;
	for_each_trace(trace, correction)
		trace->step = (struct step){ 0 };
	if (fill_parts(correction, brackets, false, error))
		return -1;
	status = fit_lines(original, correction, brackets, error);
	if (status > 0)
		correction_settle(correction);
	return status;
}

/* The lines that stray furthest at the ends are the steepest and the flattest. */
static double deviation(const struct bounds *bounds, const struct line *chosen, struct span slopes,
			const struct part *part)
{
	const uint64_t ends[] = { part->least, part->greatest };
	double most_ns = 0;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(ends); i++) {
		const struct line line = { { ends[i / 2], line_ns(chosen, ends[i / 2]) },
					   i % 2 ? slopes.low : slopes.high };
		struct span shifts = bounds_shifts(bounds, &line);

		most_ns = fmax(most_ns, fmax(fabs(shifts.low), fabs(shifts.high)));
	}
	return most_ns;
}

/* A drift too small to be seen may hide in what looks constant, so far as the brackets limit one.
 */
static struct span possible_slopes(const struct correction *correction, const struct part *part,
				   struct span shared)
{
	double slope = part->line.ns_per_tick;
	struct span slopes = span_meet(bounds_slopes(&part->bounds), shared);
	bool was_fitted = slope != ns_per_tick(&correction->old_conv);

	if (slopes_are_limited(slopes) ||
	    (was_fitted && !span_empty(slopes) && isfinite(slopes.high)))
		return slopes;
	return (struct span){ slope, slope };
}

/* The copy's timestamps are whole ticks. */
static int64_t rounded_up(const struct correction *correction, double ns)
{
	return to_count(fmin(ceil(ns + ns_per_tick(&correction->conv)), 0x1p61));
}

int fit_remainder(struct correction *correction, const struct brackets *brackets,
		  struct remainder *remainder, struct error *error)
{
	double sure_ns = 0, shared_ns = 0, step_ns = 0;
	struct span shared = { 0, INFINITY };
	struct bounds all;

	*remainder = (struct remainder){ 0 };
	if (fill_parts(correction, brackets, true, error))
		return -1;
	all = all_bounds(correction);
	if (correction->is_one_line && !span_empty(bounds_slopes(&all)))
		shared = bounds_slopes(&all);
	for_each_trace(trace, correction) {
		const struct part *parts = trace->parts;

		for_each_part(part, trace) {
			struct span slopes = possible_slopes(correction, part, shared);
			double all_ns = deviation(&all, &part->line, slopes, part);

			/* A CPU with no bracket of its own can only be taken to be like the rest.
			 */
			sure_ns = fmax(sure_ns, !trace->count && correction->is_one_line
							? all_ns
							: deviation(&part->bounds, &part->line,
								    slopes, part));
			shared_ns = fmax(shared_ns, all_ns);
		}
		if (trace->step.unsure_to == trace->step.unsure_from)
			continue;
		remainder->unsure += trace->step.unsure_to - trace->step.unsure_from;
		step_ns = fmax(step_ns,
			       fabs((double)(int64_t)(line_ns(&parts[1].line, parts[0].greatest) -
						      parts[0].line.through.ns)));
	}
	remainder->sure_ns = rounded_up(correction, sure_ns);
	remainder->shared_ns = correction->is_one_line ? rounded_up(correction, shared_ns) : 0;
	remainder->worst_ns =
		rounded_up(correction, sure_ns + fmax(step_ns, correction->other_shape_ns));
	return 0;
}
