// SPDX-License-Identifier: GPL-2.0
/* sample-order: the samples that an event writes to a ring buffer are in the order of time. */
#include "check/advice.h"
#include "check/sample/stats.h"

/* A softirq, an interrupt and an NMI can each overtake a sample that has its time already. */
#define MOST_NESTED 3
/* For as long as a hypervisor may keep a CPU waiting. */
#define LONGEST_NESTING_NS NS_PER_S

/*
 * A sample names no ring here, but perf reads each ring once in a round, and there is at most one
 * for each id. A file need not have rounds, so this counts only once the round has ended.
 */
static void change_ring(struct sample_order *order, struct stream *stream,
			const struct sample_view *sample, int64_t back_ns)
{
	size_t rings = sample->event->event->id_count;

	order->ring_changes++;
	if (!rings || sample->event->kind == SAMPLE_SOFTWARE) {
		order->unproven++;
		return;
	}
	order->unproven_in_round++;
	if (stream->round != order->round)
		stream->steps_back = 0;
	stream->round = order->round;
	if (++stream->steps_back > rings)
		FINDING_ADD(&order->in_round, &sample->at, back_ns,
			    "is %s before the one before it, and is step %u back among %zu rings",
			    show_ns(back_ns).text, stream->steps_back, rings);
}

void order_end_round(struct sample_order *order)
{
	finding_merge(&order->too_many_rings, &order->in_round);
	order->unproven_in_round = 0;
	order->round++;
}

/* A counter or a timer cannot interrupt itself, but a tracepoint can. */
static bool may_be_nested(const struct stream *stream, const struct sample_view *sample,
			  int64_t back_ns)
{
	return sample->event->kind == SAMPLE_SOFTWARE && stream->behind < MOST_NESTED &&
	       back_ns < LONGEST_NESTING_NS &&
	       (stream->behind ||
		(stream->last.is_kernel && stream->last.at.tid == sample->at.tid));
}

static void step_back(struct sample_stats *stats, struct stream *stream,
		      const struct sample_view *sample, int64_t back_ns)
{
	struct sample_order *order = &stats->order;
	bool is_same_cpu = sample->at.cpu >= 0 && sample->at.cpu == stream->last.at.cpu;

	if (back_ns <= (is_same_cpu ? CLOCK_STEP_NS : stats->clock.skew_ns))
		return;
	if (stream->mixes_rings) {
		change_ring(order, stream, sample, back_ns);
	} else if (sample->event->kind == SAMPLE_SOFTWARE &&
		   sample->at.cpu != stream->last.at.cpu) {
		/* The scheduler's tracepoints may write to the ring of a task on another CPU. */
		order->nested++;
	} else if (may_be_nested(stream, sample, back_ns)) {
		order->nested++;
		stream->behind++;
		return;
	} else {
		stream->rewound_ns = stream->latest_ns;
		stream->rewound_content = stream->latest_content;
		stream->rewound_round = stream->last_round;
		FINDING_ADD(&order->backwards, &sample->at, back_ns,
			    "is %s earlier than a sample before it in its ring buffer",
			    show_ns(back_ns).text);
	}
	stream->latest_ns = sample->at.time_ns;
	stream->latest_content = sample->content;
	stream->behind = 0;
}

int64_t order_add_sample(struct sample_stats *stats, struct stream *stream,
			 const struct sample_view *sample)
{
	uint64_t time_ns = sample->at.time_ns;

	stats->order.compared += stream->samples != 0;
	if (time_ns < stream->latest_ns) {
		step_back(stats, stream, sample,
			  (int64_t)MIN(stream->latest_ns - time_ns, INT64_MAX));
		return -1;
	}
	stream->latest_ns = time_ns;
	stream->latest_content = sample->content;
	stream->behind = 0;
	return stream->samples ? (int64_t)MIN(time_ns - stream->last.at.time_ns, INT64_MAX / 8)
			       : -1;
}

static void report_disorder(const struct sample_stats *stats, const struct finding *finding,
			    const char *what, struct result *result)
{
	finding_report(finding, stats->recording, DIAGNOSIS_BACKWARDS, clock_doubt(stats), result,
		       "%s of %s samples %s", show_unsigned(finding->count).text,
		       show_unsigned(stats->judged).text, what);
	result_measure(result, "ns", finding->worst, finding->worst, 0);
	result_note(result,
		    "the clock stepped back or was misread, or the file was reordered; a time "
		    "between two samples may be wrong by %s or more",
		    show_ns(to_count(finding->worst)).text);
	result_note(result, "still usable: totals, as in perf report and flame graphs; not usable: "
			    "a timeline or latencies near those samples");
}

void order_judge(struct sample_stats *stats, struct result *result)
{
	struct sample_order *order = &stats->order;
	uint64_t unproven = order->unproven + order->unproven_in_round;

	result->samples = stats->judged;
	if (order->zeros.count) {
		finding_report(&order->zeros, stats->recording, DIAGNOSIS_ZERO, NULL, result,
			       "the timestamp is 0 in %s of %s samples",
			       show_unsigned(order->zeros.count).text,
			       show_unsigned(stats->judged + order->zeros.count).text);
		result_note(result, "still usable: totals, and the times of the other samples");
	} else if (order->backwards.count > order->to_copies) {
		report_disorder(stats, &order->backwards, "went back in time", result);
	} else if (order->too_many_rings.count) {
		report_disorder(stats, &order->too_many_rings,
				"went back in time beyond what changes of ring buffer explain",
				result);
	} else if (order->compared < LEAST_SAMPLES) {
		result_inconclusive(result,
				    "too few samples follow one another; record for longer");
	} else if (unproven) {
		result_inconclusive(
			result,
			"time steps back %s times, which may all be changes from one CPU's ring buffer to the next; %s",
			show_unsigned(order->ring_changes).text,
			advice(stats->recording, WANT_SAMPLE_CPU));
	} else {
		result_pass(result, "%s samples are in order in each ring buffer",
			    show_unsigned(stats->judged - stats->past_streams).text);
		if (order->ring_changes)
			result_note(
				result,
				"they name no CPU, and %s steps back fit changes from one CPU's "
				"ring buffer to the next",
				show_unsigned(order->ring_changes).text);
		if (order->to_copies)
			result_note(result,
				    "that leaves out the copies which sample-repeat reports");
		if (order->nested)
			result_note(result,
				    "%s were overtaken by a sample from an interrupt or another "
				    "CPU, which is legal",
				    show_unsigned(order->nested).text);
	}
}

void order_free_findings(struct sample_order *order)
{
	finding_free(&order->backwards);
	finding_free(&order->too_many_rings);
	finding_free(&order->in_round);
	finding_free(&order->zeros);
}
