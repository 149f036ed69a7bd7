// SPDX-License-Identifier: GPL-2.0
/*
 * sample-clock: the timestamps of cpu-clock and task-clock keep time with their periods.
 * sample-rate: samples come at the frequency or with the period that was asked for.
 */
#include <math.h>
#include <stdlib.h>

#include "check/sample/stats.h"

/* Shares of the interval within which a gap is on time, and of a gap within which it is steady. */
#define TIMER_ON_TIME 0.12
#define COUNTER_ON_TIME 0.25
#define STEADY 0.02
/*
 * A gap under half the interval makes the kernel lengthen the period by an eighth, if it is under
 * two ticks too. So many in a row would make that three million times as long.
 */
#define MOST_HASTY_GAPS 128
/* Some PMUs round a period, or have a least one. */
#define PERIOD_ROUNDING 256

static bool is_near(double value, double aim, double share)
{
	return fabs(value - aim) <= share * aim;
}

static void count_gap(struct gap_counts *counts, int64_t gap_ns)
{
	counts->count++;
	counts->ns += (double)gap_ns;
}

/* Without high resolution a timer waits for a tick, at one of the usual values of HZ. */
static bool is_whole_ticks(int64_t gap_ns)
{
	static const double ticks_ns[] = { 1e9 / 1000, 1e9 / 300, 1e9 / 128, 1e9 / 1024,
					   1e9 / 256 };

	for (size_t i = 0; i < ARRAY_SIZE(ticks_ns); i++)
		if (is_near((double)gap_ns, round((double)gap_ns / ticks_ns[i]) * ticks_ns[i],
			    STEADY))
			return true;
	return false;
}

/* A timer that is never stopped keeps its beat: it may skip periods, but only whole ones. */
static void check_beat(struct sample_stats *stats, const struct stream *stream,
		       const struct sample_view *sample, int64_t gap_ns)
{
	struct sampled_event *event = sample->event;
	double periods = (double)gap_ns / (double)event->interval_ns;

	if (is_near(periods, MAX(round(periods), 1), TIMER_ON_TIME) || is_whole_ticks(gap_ns) ||
	    (!event->is_cpu_wide && !slices_unbroken(stats, sample, stream->last.at.time_ns)))
		return;
	count_gap(&event->off_beat, gap_ns);
	FINDING_ADD(&stats->rates.off_beat, &sample->at, 0,
		    "comes %s after the one before, where the period is %s", show_ns(gap_ns).text,
		    show_ns(event->interval_ns).text);
}

static void check_haste(struct sample_stats *stats, struct stream *stream,
			const struct sample_view *sample, int64_t gap_ns)
{
	const struct sampled_event *event = sample->event;

	if (gap_ns < 0 || gap_ns >= MIN(event->interval_ns / 2, 2 * SHORTEST_TICK_NS) ||
	    (!event->is_cpu_wide && !stream->same_task)) {
		stream->hasty = 0;
	} else if (gap_ns && ++stream->hasty == MOST_HASTY_GAPS) {
		stream->hasty = 0;
		FINDING_ADD(&stats->rates.hasty, &sample->at,
			    (double)event->interval_ns / (double)gap_ns,
			    "ends with a gap of %s, where %s was asked for", show_ns(gap_ns).text,
			    show_ns(event->interval_ns).text);
	}
}

/* The recorders that we know never change a period. Before Linux 3.9 a timer's could read 1. */
static void check_period(struct sample_stats *stats, const struct sample_view *sample)
{
	const struct sampled_event *event = sample->event;
	const struct perf_event_attr *attr = &event->event->attr;
	bool is_timer = event->kind == SAMPLE_TIMER;
	uint64_t asked = attr->freq ? NS_PER_S / attr->sample_freq : attr->sample_period;
	uint64_t least = MIN(asked, sample->period), most = MAX(asked, sample->period);

	if (!(attr->sample_type & PERF_SAMPLE_PERIOD) || (is_timer && sample->period <= 1))
		return;
	stats->rates.compared++;
	if (most - least > PERIOD_ROUNDING && most - least > least / PERIOD_ROUNDING &&
	    (!is_timer || sample->period != (uint64_t)event->interval_ns))
		FINDING_ADD(&stats->rates.wrong_period, &sample->at, most - least,
			    "has the period %s, where %s was asked for",
			    show_unsigned(sample->period).text, show_unsigned(asked).text);
}

void rates_add_sample(struct sample_stats *stats, struct stream *stream,
		      const struct sample_view *sample, int64_t gap_ns)
{
	struct sampled_event *event = sample->event;
	bool is_timer = event->kind == SAMPLE_TIMER;

	if (is_timer || !event->event->attr.freq)
		check_period(stats, sample);
	else
		check_haste(stats, stream, sample, gap_ns);
	if (gap_ns <= 0 || !event->interval_ns)
		return;
	count_gap(&event->gaps, gap_ns);
	if (is_near((double)gap_ns, (double)event->interval_ns,
		    is_timer ? TIMER_ON_TIME : COUNTER_ON_TIME)) {
		count_gap(&event->on_time, gap_ns);
	} else if (is_near((double)gap_ns, (double)stream->gaps_ns[0], STEADY)) {
		count_gap(&event->steady, gap_ns);
		if (is_timer)
			check_beat(stats, stream, sample, gap_ns);
	}
}

static double mean_ns(const struct gap_counts *counts)
{
	return counts->ns / (double)counts->count;
}

static bool is_off_rate(const struct sampled_event *event)
{
	return event->steady.count >= LEAST_SAMPLES && event->steady.count > event->on_time.count;
}

/* Of the events of a kind that have an interval: one that is off its rate, or else the busiest. */
static const struct sampled_event *telling_event(const struct sample_stats *stats, bool only_timers)
{
	const struct sampled_event *found = NULL;

	for (const struct sampled_event *event = stats->events;
	     event < stats->events + stats->event_count; event++) {
		if (!event->interval_ns || !event->samples ||
		    (only_timers && event->kind != SAMPLE_TIMER))
			continue;
		if (is_off_rate(event))
			return event;
		if (!found || event->on_time.count > found->on_time.count)
			found = event;
	}
	return found;
}

/* Returns whether it has too few gaps on time for a pass, and then says so. */
static bool lacks_rate(const struct sampled_event *event, struct result *result)
{
	if (is_off_rate(event)) {
		result_anomaly(
			result,
			"%.60s came steadily every %s, where every %s was asked for; "
			"throttling, coarse timers or a task that runs in bursts can do that",
			event->event->name, show_ns(to_count(mean_ns(&event->steady))).text,
			show_ns(event->interval_ns).text);
		return true;
	}
	if (event->on_time.count >= LEAST_SAMPLES)
		return false;
	result_inconclusive(result,
			    "no task ran long enough for %.60s to settle at a sample every %s",
			    event->event->name, show_ns(event->interval_ns).text);
	return true;
}

static void explain_clock(struct result *result, double periods_per_ns, double over_ns)
{
	result_note(result,
		    "the timer and the timestamps disagree by %+.0f ppm, which is %s over this "
		    "recording",
		    1e6 * (1 / periods_per_ns - 1),
		    show_ns(to_count(fabs(1 / periods_per_ns - 1) * over_ns)).text);
}

/* Throttling restarts a timer, and so moves its beat. */
static bool is_off_beat(const struct sample_stats *stats, const struct sampled_event *event)
{
	return event->off_beat.count >= 2 * LEAST_SAMPLES &&
	       2 * event->off_beat.count > event->gaps.count && !stats->recording->throttles;
}

void rates_judge_clock(const struct sample_stats *stats, struct result *result)
{
	const struct sampled_event *event = telling_event(stats, true);
	const struct finding *too_fast = &stats->periods.timers;
	double run_ns = (double)(stats->last.time_ns - stats->first.time_ns), error;

	if (!event) {
		result_skip(result, "it has no samples of cpu-clock or task-clock");
		return;
	}
	result->samples = event->samples;
	if (too_fast->count) {
		finding_report(too_fast, stats->recording, DIAGNOSIS_TOO_HIGH, clock_doubt(stats),
			       result, "%s times a clock event stood for more time than passed",
			       show_unsigned(too_fast->count).text);
		result_measure(result, "ns", too_fast->worst, too_fast->worst, 0);
	} else if (is_off_beat(stats, event)) {
		finding_report(
			&stats->rates.off_beat, stats->recording, DIAGNOSIS_SCALED,
			clock_doubt(stats), result,
			"%s of %s gaps between samples of %.60s were no whole number of periods",
			show_unsigned(event->off_beat.count).text,
			show_unsigned(event->gaps.count).text, event->event->name);
	}
	if (result_has_verdict(result)) {
		if (is_off_rate(event))
			explain_clock(result, (double)event->interval_ns / mean_ns(&event->steady),
				      run_ns);
		result_note(result, "still usable: shares of the profile; not usable: times in "
				    "seconds, whether from timestamps or from periods");
		return;
	}
	if (lacks_rate(event, result))
		return;
	error = mean_ns(&event->on_time) / (double)event->interval_ns - 1;
	if (fabs(error) > result->count_bound) {
		result_anomaly(result,
			       "the timestamps of %.60s advance by %+.2f%% more than its periods; "
			       "NTP's slewing or short sleeps can do that",
			       event->event->name, 100 * error);
		explain_clock(result, 1 / (1 + error), run_ns);
		return;
	}
	result_pass(result,
		    "the timestamps of %.60s keep time with its periods, to %+.0f ppm over %s",
		    event->event->name, 1e6 * error, show_ns(to_count(event->on_time.ns)).text);
	result_measure(result, "ppm", 1e6 * error, 1e6 * error, 1e6 * result->count_bound);
}

void rates_judge(const struct sample_stats *stats, struct result *result)
{
	const struct sampled_event *event = telling_event(stats, false);
	const struct sample_rates *rates = &stats->rates;

	result->samples = stats->judged;
	if (rates->wrong_period.count) {
		finding_report(&rates->wrong_period, stats->recording, DIAGNOSIS_SCALED,
			       stats->recording->command.count
				       ? NULL
				       : "a recorder that we do not know may have changed it",
			       result, "%s of %s samples had another period than their event",
			       show_unsigned(rates->wrong_period.count).text,
			       show_unsigned(rates->compared).text);
		result_note(result, "still usable: times, addresses and counts of samples; not "
				    "usable: shares and totals by period");
	} else if (rates->hasty.count) {
		finding_report(
			&rates->hasty, stats->recording, DIAGNOSIS_TOO_HIGH, clock_doubt(stats),
			result,
			"%s times %d samples in a row came over twice as fast as was asked for",
			show_unsigned(rates->hasty.count).text, MOST_HASTY_GAPS);
		result_measure(result, "ratio", rates->hasty.worst, rates->hasty.worst, 0);
		result_note(result,
			    "the kernel does not adjust the period, or the clock runs slow");
		result_note(result, "still usable: shares by period; not usable: a time that is "
				    "taken from a count of samples");
	} else if (event && !lacks_rate(event, result)) {
		result_pass(
			result, "%.60s came %s times a second while it ran, and %s was asked for",
			event->event->name, show_amount(round(1e9 / mean_ns(&event->on_time))).text,
			show_amount(round(1e9 / (double)event->interval_ns)).text);
	} else if (event) {
		return;
	} else if (rates->compared >= LEAST_SAMPLES) {
		result_pass(result, "%s samples have the period that was asked for",
			    show_unsigned(rates->compared).text);
	} else {
		result_skip(result, "no counter or timer has a frequency, or periods of its own, "
				    "to compare with what was asked for");
	}
}

void rates_free(struct sample_rates *rates)
{
	finding_free(&rates->wrong_period);
	finding_free(&rates->hasty);
	finding_free(&rates->off_beat);
}
