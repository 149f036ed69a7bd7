// SPDX-License-Identifier: GPL-2.0
/* sample-task: a sample lies within the recording, and within its task's life and time slices. */
#include "check/advice.h"
#include "check/sample/stats.h"

/* perf takes its header's times from samples that it has sorted only round by round. */
#define HEADER_ALLOWANCE_NS NS_PER_S

/* Records of different CPUs come in no order, so this keeps times, and 0 for none. */
struct task_life {
	uint64_t tid;
	struct sighting first;
	struct sighting first_after_exec; /* of those that only an exec can have enabled */
	struct sighting last;		  /* of those that cannot follow an EXIT */
	uint64_t first_fork_ns, first_exec_ns, first_exit_ns, last_exit_ns;
	/* A tid lives on after an EXIT if it is reused, taken over by a thread, or runs setuid. */
	uint64_t last_sign_of_life_ns;
};

void tasks_init(struct sample_stats *stats)
{
	stats->tasks = HASH_OF(struct task_life, MOST_TASKS);
}

static void keep_earliest(uint64_t *earliest_ns, uint64_t time_ns)
{
	if (time_ns && (!*earliest_ns || time_ns < *earliest_ns))
		*earliest_ns = time_ns;
}

/* The idle task, and any outside perf's pid namespace, is 0. One that has been reaped is -1. */
static struct task_life *life_of(struct sample_stats *stats, int32_t tid)
{
	return tid > 0 ? hash_find_or_add(&stats->tasks, (uint64_t)tid) : NULL;
}

void tasks_add_sample(struct sample_stats *stats, const struct sample_view *sample)
{
	const struct sampled_event *event = sample->event;
	struct task_life *life = life_of(stats, sample->at.tid);
	uint64_t time_ns = sample->at.time_ns;

	if (!life) {
		stats->past_tasks += sample->at.tid > 0;
		return;
	}
	if (time_ns - 1 < life->first.time_ns - 1)
		life->first = sample->at;
	if (time_ns - 1 < life->first_after_exec.time_ns - 1 && sample->is_user &&
	    event->event->attr.enable_on_exec && !event->is_cpu_wide)
		life->first_after_exec = sample->at;
	/* A CPU-wide event goes on sampling a task in the kernel while that frees its memory. */
	if (time_ns > life->last.time_ns &&
	    (sample->is_user || (event->ends_at_exit && !event->is_cpu_wide)))
		life->last = sample->at;
}

void tasks_add_record(struct sample_stats *stats, const struct record *record)
{
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	uint64_t time_ns = record->sample.time_ns;
	struct task_life *life;

	if (!is_mapping && record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT &&
	    record->type != PERF_RECORD_COMM)
		return;
	life = life_of(stats, record->task.tid);
	if (!life)
		return;
	if (!(record->sample.fields & PERF_SAMPLE_TIME))
		time_ns = record->task.time_ns;
	if (record->type == PERF_RECORD_EXIT) {
		keep_earliest(&life->first_exit_ns, time_ns);
		life->last_exit_ns = MAX(life->last_exit_ns, time_ns);
		return;
	}
	/* perf gives this flag to the FORK records that it makes up for tasks that it found. */
	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		keep_earliest(&life->first_fork_ns, time_ns);
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		keep_earliest(&life->first_exec_ns, time_ns);
	life->last_sign_of_life_ns = MAX(life->last_sign_of_life_ns,
					 !time_ns && life->last_exit_ns ? UINT64_MAX : time_ns);
}

size_t tasks_sampled(const struct sample_stats *stats)
{
	size_t count = 0;

	for (size_t i = 0; i < stats->tasks.count; i++)
		count +=
			((const struct task_life *)hash_item(&stats->tasks, i))->first.time_ns != 0;
	return count;
}

struct life_verdict {
	const struct sample_stats *stats;
	struct finding outside;
	size_t limited; /* tasks with a sample, and a record to hold that against */
};

/* Returns whether there was anything to compare. */
static bool hold_against(struct life_verdict *verdict, const struct sighting *sample,
			 uint64_t limit_ns, bool is_end, const char *what)
{
	uint64_t early_ns = is_end ? limit_ns : sample->time_ns;
	uint64_t late_ns = is_end ? sample->time_ns : limit_ns;
	int64_t beyond_ns = (int64_t)MIN(late_ns - MIN(early_ns, late_ns), INT64_MAX);

	if (!sample->time_ns || !limit_ns)
		return false;
	if (beyond_ns > verdict->stats->clock.skew_ns)
		FINDING_ADD(&verdict->outside, sample, beyond_ns, "lies %s %s %s, at %s s",
			    show_ns(beyond_ns).text, is_end ? "after" : "before", what,
			    show_timestamp(limit_ns).text);
	return true;
}

static void judge_life(struct life_verdict *verdict, const struct task_life *life)
{
	bool was_reused = life->first_exit_ns && life->first_exit_ns < life->first_fork_ns;
	bool lived_on = life->last_sign_of_life_ns >= life->last_exit_ns;
	bool is_limited = false;

	if (!was_reused)
		is_limited |= hold_against(verdict, &life->first, life->first_fork_ns, false,
					   "its task's FORK record");
	if (!life->first_fork_ns && !recording_is_split(verdict->stats->recording))
		is_limited |= hold_against(verdict, &life->first_after_exec, life->first_exec_ns,
					   false, "the exec that enabled its event");
	if (!lived_on)
		is_limited |= hold_against(verdict, &life->last, life->last_exit_ns, true,
					   "its task's EXIT record");
	verdict->limited += is_limited;
}

/* Returns whether the header gives the times of the first and the last sample. */
static bool judge_header(const struct sample_stats *stats, struct finding *outside)
{
	const struct recording *recording = stats->recording;
	uint64_t early_ns = recording->first_sample_ns - stats->first.time_ns;
	uint64_t late_ns = stats->last.time_ns - recording->last_sample_ns;

	if (!recording->first_sample_ns || recording->last_sample_ns < recording->first_sample_ns)
		return false;
	/* A precise event's sample can wait in the PMU's own buffer for many rounds. */
	if (stats->first.time_ns < recording->first_sample_ns && early_ns > HEADER_ALLOWANCE_NS &&
	    !recording->events[stats->first.event]->attr.precise_ip)
		finding_add(outside, &stats->first, (double)early_ns,
			    "lies %s before the time that the header gives for the first sample",
			    show_ns(to_count((double)early_ns)).text);
	if (stats->last.time_ns > recording->last_sample_ns && late_ns > HEADER_ALLOWANCE_NS)
		finding_add(outside, &stats->last, (double)late_ns,
			    "lies %s after the time that the header gives for the last sample",
			    show_ns(to_count((double)late_ns)).text);
	return true;
}

/* Then a task may have begun or come back to life unseen. */
static const char *life_doubt(const struct sample_stats *stats)
{
	if (stats->recording->lost_records)
		return "a record that explains it may be among the lost";
	if (recording_has_option(stats->recording, "--cpu", 'C'))
		return "its tid may have been reused on a CPU that was not recorded";
	return clock_doubt(stats);
}

static void explain(const struct sample_stats *stats, const struct finding *finding,
		    struct result *result)
{
	const struct recorded_event *event = stats->recording->events[finding->worst_at.event];

	result_measure(result, "ns", finding->worst, finding->worst, 0);
	result_note(result,
		    "either the timestamp is off by %s or more, or the sample names the wrong task",
		    show_ns(to_count(finding->worst)).text);
	if (event->attr.precise_ip && starts_with(stats->recording->arch ?: "", "x86"))
		result_note(result,
			    "before Linux 6.3 PEBS timestamps lack the offset of the perf clock "
			    "(\"perf/x86/intel/ds: Fix the conversion from TSC to perf time\")");
	result_note(result, "still usable: totals by address; not usable: totals by task, symbols "
			    "that depend on the time of an mmap or exec, and a timeline");
}

void tasks_judge(const struct sample_stats *stats, struct result *result)
{
	AUTO(finding_free) struct finding beyond = { 0 };
	struct life_verdict lives = { .stats = stats };
	bool has_header = judge_header(stats, &beyond);
	const struct finding *worst = &lives.outside;
	uint64_t in_slices = 0;

	for (size_t i = 0; i < stats->tasks.count; i++)
		judge_life(&lives, hash_item(&stats->tasks, i));
	if (beyond.count) {
		worst = &beyond;
		finding_report(worst, stats->recording, DIAGNOSIS_INCONSISTENT, clock_doubt(stats),
			       result, "samples lie outside the recording");
	} else if (!lives.outside.count || life_doubt(stats)) {
		in_slices = slices_judge(stats, &worst, result);
	}
	if (lives.outside.count && !result_has_verdict(result))
		finding_report(&lives.outside, stats->recording, DIAGNOSIS_WRONG_TASK,
			       life_doubt(stats), result,
			       "samples lie outside the life of %s of %s tasks",
			       show_unsigned(MIN(lives.outside.count, lives.limited)).text,
			       show_unsigned(lives.limited).text);
	result->samples = stats->judged;
	if (result->status == STATUS_FAIL)
		explain(stats, worst, result);
	finding_free(&lives.outside);
	if (result_has_verdict(result))
		return;
	if (!lives.limited && !in_slices)
		result_skip(result, "no sampled task begins, ends or switches in it; %s",
			    advice(stats->recording, WANT_SWITCHES));
	else if (stats->judged < LEAST_SAMPLES)
		result_inconclusive(result,
				    "too few samples follow one another; record for longer");
	else
		result_pass(result,
			    "no sample lies outside %sthe life of its task (%s of %s begin or end "
			    "in it)%s",
			    has_header ? "the recording or " : "",
			    show_unsigned(lives.limited).text,
			    show_unsigned(tasks_sampled(stats)).text,
			    in_slices ? show_text(", and %s lie within its time slices",
						  show_unsigned(in_slices).text)
						.text
				      : "");
}
