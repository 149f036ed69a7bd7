// SPDX-License-Identifier: GPL-2.0
/*
 * sample-period: the periods of a counter's samples fit in the time that passed. The same sum over
 * a timer's samples is part of sample-clock.
 */
#include "check/sample/stats.h"

/* Skid, a late interrupt, and the period that x86 reports one sample early. */
#define PERIODS_IN_HAND 3
/*
 * The kernel gives up a period that has become eight times too long, and shrinks its aim by an
 * eighth at each tick. That takes this long at least; until then the period is really counted.
 */
#define SOONEST_GIVEN_UP_NS (15 * SHORTEST_TICK_NS)
/* Where an event's ids are not known. */
#define ASSUMED_RINGS 256

/* Each copy of an event may have most of a period counted, and tasks swap copies as they switch. */
static double periods_in_hand(const struct sample_stats *stats, const struct stream *stream,
			      const struct sampled_event *event)
{
	size_t tasks = event->is_cpu_wide || !event->event->attr.inherit ? 1 : stats->tasks.count;
	size_t rings = stream->mixes_rings ? event->event->id_count ?: ASSUMED_RINGS : 1;

	return PERIODS_IN_HAND + (double)tasks * (double)rings;
}

static void add_excess(struct sample_stats *stats, const struct stream *stream,
		       const struct sample_view *sample, int64_t passed_ns)
{
	double sum = stream->owed.sum,
	       excess_ns = sum / sample->event->most_per_ns - (double)passed_ns;

	if (sample->event->kind == SAMPLE_TIMER)
		FINDING_ADD(&stats->periods.timers, &sample->at, excess_ns,
			    "has samples that stand for %s within %s", show_ns(to_count(sum)).text,
			    show_ns(passed_ns).text);
	else
		FINDING_ADD(&stats->periods.counters, &sample->at, excess_ns,
			    "has periods of %s within %s, where %s at most can be counted",
			    show_amount(sum).text, show_ns(passed_ns).text,
			    show_amount(sample->event->most_per_ns * (double)passed_ns).text);
}

/* A sample may carry the period before it or the one after, so each gap owes the lesser. */
static void add_owed(struct sample_stats *stats, struct stream *stream,
		     const struct sample_view *sample, int64_t gap_ns)
{
	const struct sampled_event *event = sample->event;
	double period = event->kind == SAMPLE_TIMER
				? (double)event->interval_ns
				: (double)MIN(sample->period, stream->last.period);
	int64_t passed_ns = (int64_t)MIN(sample->at.time_ns - stream->owed.since_ns, INT64_MAX / 8);
	double excess = stream->owed.sum + period - event->most_per_ns * (double)passed_ns;

	if (gap_ns >= 0 && excess > 0) {
		/* A clock that counts ticks, or an unstable one, stands still for a while. */
		int64_t still_ns = MAX(gap_ns ? 0 : 2 * LONGEST_TICK_NS, stats->clock.skew_ns);

		stream->owed.sum += period;
		stream->owed.longest = MAX(stream->owed.longest, period);
		if (excess <= periods_in_hand(stats, stream, event) * stream->owed.longest +
				      event->most_per_ns * (double)still_ns)
			return;
		add_excess(stats, stream, sample, passed_ns);
	}
	stream->owed.sum = stream->owed.longest = 0;
	stream->owed.since_ns = sample->at.time_ns;
}

/* The stream's last sample now has a neighbour on both sides, and its period lies between them. */
static void judge_last_period(struct sample_stats *stats, const struct stream *stream,
			      const struct sample_view *sample, int64_t gap_ns)
{
	const struct sampled_event *event = sample->event;
	int64_t around_ns = stream->gaps_ns[1] + stream->gaps_ns[0] + gap_ns;
	double most = event->most_per_ns *
		      (double)(around_ns + event->interval_ns + stats->clock.skew_ns);

	if ((double)stream->last.period <= most || stream->mixes_rings || gap_ns <= 0 ||
	    gap_ns >= SOONEST_GIVEN_UP_NS || stream->gaps_ns[0] <= 0 || stream->gaps_ns[1] <= 0 ||
	    (!event->is_cpu_wide && stream->same_task < 3))
		return;
	FINDING_ADD(&stats->periods.single, &stream->last.at, stream->last.period,
		    "stands for %s, between samples that are %s apart",
		    show_unsigned(stream->last.period).text, show_ns(around_ns).text);
}

static void keep_if_long(struct sample_periods *periods, const struct sample_view *sample)
{
	struct long_period *at = &periods->longest[DETAIL_VIOLATIONS - 1];
	double most_per_ns = sample->event->most_per_ns;

	if ((double)sample->period <= at->needs_ns * most_per_ns)
		return;
	for (; at > periods->longest && (double)sample->period > at[-1].needs_ns * most_per_ns;
	     at--)
		at[0] = at[-1];
	*at = (struct long_period){ sample->at, sample->period,
				    (double)sample->period / most_per_ns };
}

void periods_add(struct sample_stats *stats, struct stream *stream,
		 const struct sample_view *sample, int64_t gap_ns)
{
	const struct sampled_event *event = sample->event;

	if (event->kind == SAMPLE_COUNTER && !event->has_periods)
		return;
	add_owed(stats, stream, sample, gap_ns);
	if (event->kind == SAMPLE_TIMER)
		return;
	stats->periods.counter_gaps += gap_ns >= 0;
	if (event->interval_ns) {
		judge_last_period(stats, stream, sample, gap_ns);
		keep_if_long(&stats->periods, sample);
	}
}

/* In frequency mode the first period is 1, so no period began before the recording did. */
static void find_longer_than_run(const struct sample_stats *stats, struct finding *finding)
{
	double run_ns = (double)(stats->last_ns - stats->first_ns);
	int64_t sampled_ns = to_count((double)(stats->last.time_ns - stats->first.time_ns));

	for (const struct long_period *at = stats->periods.longest;
	     at < stats->periods.longest + DETAIL_VIOLATIONS && at->period; at++) {
		const struct sampled_event *event = &stats->events[at->at.event];

		if (at->needs_ns > run_ns + (double)(event->interval_ns + SOONEST_GIVEN_UP_NS) &&
		    !recording_is_split(stats->recording))
			finding_add(finding, &at->at, (double)at->period,
				    "stands for %.3g %s (%s), in a run of %.2g s",
				    (double)at->period, event->event->name,
				    show_unsigned(at->period).text, (double)sampled_ns / 1e9);
	}
}

static void explain_single(const struct sample_stats *stats, const struct finding *finding,
			   struct result *result)
{
	const struct sampled_event *event = &stats->events[finding->worst_at.event];

	result_measure(result, "events", finding->worst, finding->worst, 0);
	result_note(result,
		    "at %g a nanosecond, more than any CPU can, that would take %s; perf report "
		    "weighs by period, so this one sample is %.3g%% of the event's profile",
		    event->most_per_ns, show_ns(to_count(finding->worst / event->most_per_ns)).text,
		    100 * finding->worst / event->period_sum);
	result_note(result,
		    "still usable: times, addresses and counts of samples (perf report -n); "
		    "not usable: shares and totals by period");
}

void periods_judge(const struct sample_stats *stats, struct result *result)
{
	const struct sample_periods *periods = &stats->periods;
	AUTO(finding_free) struct finding too_long = { 0 };
	const struct finding *single = &too_long;

	find_longer_than_run(stats, &too_long);
	if (!too_long.count)
		single = &periods->single;
	result->samples = periods->counter_gaps;
	if (single->count) {
		finding_report(single, stats->recording, DIAGNOSIS_TOO_HIGH, clock_doubt(stats),
			       result, "the period is impossible in %s%s of %s samples",
			       too_long.count == DETAIL_VIOLATIONS ? "at least " : "",
			       show_unsigned(single->count).text,
			       show_unsigned(stats->judged).text);
		explain_single(stats, single, result);
	} else if (periods->counters.count) {
		finding_report(&periods->counters, stats->recording, DIAGNOSIS_TOO_HIGH,
			       clock_doubt(stats), result,
			       "%s times a run of samples claimed more events than fit in its time",
			       show_unsigned(periods->counters.count).text);
		result_measure(result, "ns", periods->counters.worst, periods->counters.worst, 0);
		result_note(
			result,
			"the periods are too long, or the clock runs slow or stands still: that "
			"run lacks at least %s",
			show_ns(to_count(periods->counters.worst)).text);
		result_note(result, "still usable: addresses and counts of samples; not usable: "
				    "totals of events, and rates");
	} else if (!periods->longest[0].period && !periods->counter_gaps) {
		result_skip(result, "no hardware counter has samples with periods");
	} else if (periods->counter_gaps < LEAST_SAMPLES) {
		result_inconclusive(result,
				    "too few samples follow one another; record for longer");
	} else {
		result_pass(result, "the periods of %s samples fit in the time that passed",
			    show_unsigned(periods->counter_gaps).text);
	}
}

void periods_free(struct sample_periods *periods)
{
	finding_free(&periods->counters);
	finding_free(&periods->timers);
	finding_free(&periods->single);
}
