// SPDX-License-Identifier: GPL-2.0
/*
 * sample-cpus: no task is on two CPUs at once. The gap between its leaving one and its arriving on
 * another also limits how far the clocks of those two differ.
 */
#include <stdlib.h>

#include "check/advice.h"
#include "check/sample/stats.h"

#define BATCH_STAYS 131072
/* Sorting is slow, so beyond the first batches only one stay for so many records is compared. */
#define FREE_STAYS (2 * BATCH_STAYS)
#define RECORDS_PER_STAY 64
#define LEAST_RUN_SAMPLES 4
/*
 * A task's own timer runs only while the task does, give or take a period at each end. A CPU's
 * finds it on both of two CPUs by chance in at most one period of four, so 16 times in 2^32.
 */
#define OWN_TIMER_MARGIN 2
#define CPU_TIMER_MARGIN 8

/* A time slice; or a run of steady samples, all of which but its margins was spent there. */
struct stay {
	struct sighting begin;
	uint64_t end_ns;
	uint32_t margin_ns;
	bool is_proof; /* a counter's samples are just as steady if the task moves to and fro */
};

/* The least gaps. The first limits how far the CPU's clock is ahead, the second how far behind. */
struct cpu_gaps {
	uint64_t arriving_ns, leaving_ns;
	uint32_t arrivals, departures;
};

struct sample_moves {
	struct stay stays[BATCH_STAYS];
	size_t count;
	uint64_t compared, left_out, moves;
	struct finding proven, suspected;
	struct cpu_gaps cpus[MAX_CPUS];
};

static int by_task_and_time(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time_ns, b->time_ns);
}

static void add_gap(struct sample_moves *moves, const struct stay *from, const struct stay *to,
		    uint64_t gap_ns)
{
	struct cpu_gaps *left = &moves->cpus[from->begin.cpu],
			*reached = &moves->cpus[to->begin.cpu];

	left->leaving_ns = left->departures++ ? MIN(left->leaving_ns, gap_ns) : gap_ns;
	reached->arriving_ns = reached->arrivals++ ? MIN(reached->arriving_ns, gap_ns) : gap_ns;
	moves->moves++;
}

static void compare_stays(struct sample_stats *stats, const struct stay *from,
			  const struct stay *to)
{
	struct sample_moves *moves = stats->moves;
	struct finding *finding =
		from->is_proof && to->is_proof ? &moves->proven : &moves->suspected;
	uint64_t margins_ns = (uint64_t)from->margin_ns + to->margin_ns;
	int64_t both_ns;

	if (to->begin.time_ns >= from->end_ns) {
		add_gap(moves, from, to, to->begin.time_ns - from->end_ns);
		return;
	}
	both_ns = (int64_t)MIN(MIN(from->end_ns, to->end_ns) - to->begin.time_ns, INT64_MAX);
	if ((uint64_t)both_ns <= margins_ns + (uint64_t)stats->clock.skew_ns)
		return;
	FINDING_ADD(finding, &to->begin, both_ns, "has task %d on CPU %d and CPU %d for %s",
		    to->begin.tid, from->begin.cpu, to->begin.cpu, show_ns(both_ns).text);
	cpus_add(&finding->cpus, from->begin.cpu);
}

static void compare_batch(struct sample_stats *stats)
{
	struct sample_moves *moves = stats->moves;
	const struct stay *latest = moves->stays;
	size_t count = moves->count;

	moves->count = 0;
	if (moves->compared + count > FREE_STAYS + stats->records / RECORDS_PER_STAY) {
		moves->left_out += count;
		return;
	}
	moves->compared += count;
	qsort(moves->stays, count, sizeof(*moves->stays), by_task_and_time);
	for (const struct stay *stay = moves->stays + 1; stay < moves->stays + count; stay++) {
		bool is_same_task = stay->begin.tid == latest->begin.tid;

		if (is_same_task && stay->begin.cpu != latest->begin.cpu)
			compare_stays(stats, latest, stay);
		if (!is_same_task || stay->end_ns > latest->end_ns)
			latest = stay;
	}
}

static void add_stay(struct sample_stats *stats, const struct stay *stay)
{
	if (!stats->moves)
		stats->moves = xcalloc(1, sizeof(*stats->moves));
	stats->moves->stays[stats->moves->count++] = *stay;
	if (stats->moves->count == BATCH_STAYS)
		compare_batch(stats);
}

void moves_add_slice(struct sample_stats *stats, const struct sighting *in, uint64_t out_ns)
{
	/* With no samples to judge, a trace's many switches would only cost time. */
	if (stats->judged || stats->recording->trace_kind == TRACE_NONE)
		add_stay(stats, &(struct stay){ *in, out_ns, 0, true });
}

static void end_run(struct sample_stats *stats, struct stream *stream)
{
	const struct sampled_event *event = &stats->events[stream->last.at.event];
	struct stay stay = { stream->last.at, stream->last.at.time_ns, 0,
			     event->kind == SAMPLE_TIMER };
	uint64_t gap_ns = (stay.end_ns - stream->run_ns) / (stream->run_samples - 1);
	uint64_t gaps = stay.is_proof && !event->is_cpu_wide && event->ends_at_exit
				? OWN_TIMER_MARGIN
				: CPU_TIMER_MARGIN;

	stay.begin.time_ns = stream->run_ns;
	stay.begin.offset = stream->run_offset;
	stay.margin_ns = (uint32_t)(gaps * gap_ns);
	if (gap_ns < UINT32_MAX / CPU_TIMER_MARGIN)
		add_stay(stats, &stay);
}

void moves_add_gap(struct sample_stats *stats, struct stream *stream,
		   const struct sample_view *sample, int64_t gap_ns)
{
	int64_t usual_ns = sample->event->interval_ns ?: stream->gaps_ns[0];

	if (sample->at.cpu >= 0 && gap_ns > 0 && gap_ns <= usual_ns + usual_ns / 4 &&
	    sample->at.tid > 0 && sample->at.tid == stream->last.at.tid &&
	    sample->at.cpu == stream->last.at.cpu && stream->run_samples < UINT32_MAX) {
		stream->run_samples++;
		return;
	}
	if (stream->run_samples >= LEAST_RUN_SAMPLES)
		end_run(stats, stream);
	stream->run_samples = 1;
	stream->run_ns = sample->at.time_ns;
	stream->run_offset = sample->at.offset;
}

static void explain(const struct finding *finding, struct result *result)
{
	if (finding->worst > 0) {
		result_measure(result, "ns", finding->worst, finding->worst, 0);
		result_note(result,
			    "the clocks of these CPUs differ by %s or more, or records name the "
			    "wrong CPU or task",
			    show_ns(to_count(finding->worst)).text);
	} else {
		result_note(result, "samples were copied, or name the wrong CPU or task");
	}
	result_note(result, "still usable: totals, and each CPU's own timeline; not usable: the "
			    "order of samples across CPUs, and times between them");
}

/* Returns whether it has given a verdict. */
static bool judge_overlaps(const struct sample_stats *stats, struct result *result)
{
	const struct finding *twins = &stats->repeats.on_two_cpus, *found = twins;
	const struct sample_moves *moves = stats->moves;
	/* A task cannot be sampled, moved and sampled again within one step of a fine clock. */
	bool twins_prove =
		stats->repeats.clock_step_ns <= CLOCK_STEP_NS && !stats->repeats.stalls &&
		(stats->clock.skew_ns < LONGEST_TICK_NS || twins->count >= LEAST_SAMPLES);

	if (moves && moves->proven.count) {
		found = &moves->proven;
		finding_report(found, stats->recording, DIAGNOSIS_CPU_OFFSET, switch_doubt(stats),
			       result, "%s times a task ran on two CPUs at once",
			       show_unsigned(found->count).text);
	} else if (twins->count && twins_prove) {
		finding_report(found, stats->recording, DIAGNOSIS_WRONG_CPU, NULL, result,
			       "%s times a task was sampled on two CPUs at once",
			       show_unsigned(found->count).text);
	} else if (moves && moves->suspected.count) {
		finding_report(&moves->suspected, stats->recording, DIAGNOSIS_CPU_OFFSET,
			       "it may have moved between them all the while", result,
			       "%s times a task was sampled steadily on two CPUs at once",
			       show_unsigned(moves->suspected.count).text);
		result_note(result, "to tell that from a skew between the CPUs' clocks, %s",
			    advice(stats->recording, WANT_SWITCHES));
	}
	if (result->status == STATUS_FAIL)
		explain(found, result);
	return result_has_verdict(result);
}

static void judge_skew(const struct sample_stats *stats, struct result *result)
{
	const struct sample_moves *moves = stats->moves;
	uint64_t within_ns = 0, least_ns = UINT64_MAX;
	struct cpus limited = { 0 };

	for (int cpu = 0; moves && cpu < MAX_CPUS; cpu++) {
		const struct cpu_gaps *gaps = &moves->cpus[cpu];
		uint64_t reach_ns = MAX(gaps->arriving_ns, gaps->leaving_ns);

		if (!gaps->arrivals || !gaps->departures)
			continue;
		least_ns = MIN(least_ns, reach_ns);
		if (reach_ns <= (uint64_t)result->bound_ns) {
			cpus_add(&limited, cpu);
			within_ns = MAX(within_ns, reach_ns);
		}
	}
	if (moves && cpus_count(&limited) >= 2 && moves->moves >= LEAST_SAMPLES) {
		result_pass(
			result,
			"no task is on two CPUs at once in %s moves, so the clock of each of %s "
			"is within %s of the others",
			show_unsigned(moves->moves).text, show_cpus(&limited).text,
			show_limit((int64_t)within_ns).text);
		result_measure(result, "ns", -(double)within_ns, (double)within_ns,
			       (double)result->bound_ns);
		if (cpus_count(&limited) < cpus_count(&stats->cpus))
			result_note(result, "too few tasks move to say so of %d other CPUs",
				    cpus_count(&stats->cpus) - cpus_count(&limited));
	} else {
		result_inconclusive(
			result, "no task is seen on two CPUs at once, but %s; %s",
			least_ns != UINT64_MAX && least_ns > (uint64_t)result->bound_ns
				? show_text("their clocks could differ by %s or more",
					    show_limit(to_count((double)least_ns)).text)
					  .text
				: "too few are seen to move to compare the CPUs' clocks",
			stats->slices ? "record for longer"
				      : advice(stats->recording, WANT_SWITCHES));
	}
	if (moves && moves->left_out)
		result_note(result, "to save time, %s of %s stays on a CPU were not compared",
			    show_unsigned(moves->left_out).text,
			    show_unsigned(moves->left_out + moves->compared).text);
}

void moves_judge(struct sample_stats *stats, struct result *result)
{
	for (size_t i = 0; i < stats->streams.count; i++) {
		struct stream *stream = hash_item(&stats->streams, i);

		if (stream->run_samples >= LEAST_RUN_SAMPLES)
			end_run(stats, stream);
	}
	if (stats->moves)
		compare_batch(stats);
	result->samples = stats->judged;
	if (judge_overlaps(stats, result))
		return;
	if (!cpus_count(&stats->cpus))
		result_skip(result, "its samples name no CPU; %s",
			    advice(stats->recording, WANT_SAMPLE_CPU));
	else if (cpus_count(&stats->cpus) == 1)
		result_skip(result, "all its samples are from one CPU");
	else
		judge_skew(stats, result);
}

void moves_free(struct sample_moves *moves)
{
	if (moves) {
		finding_free(&moves->proven);
		finding_free(&moves->suspected);
	}
	free(moves);
}
