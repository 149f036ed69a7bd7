// SPDX-License-Identifier: GPL-2.0
/* perf report's numbers of samples and sums of periods are those of our own reading of the file. */
#include <inttypes.h>
#include <stdlib.h>

#include "cases/recorded.h"
#include "cases/report_totals.h"
#include "check/range.h"
#include "live/perf_tool.h"
#include "live/workload/known_work.h"

#define MIN_SAMPLES 12

/* The samples of one event in one task. */
struct task_total {
	const struct recorded_event *event;
	int32_t tid;
	double samples, periods;
};

struct last_value {
	uint64_t id, value;
};

struct totals {
	struct task_total *tasks;
	size_t task_count;
	struct last_value *counters;
	size_t counter_count;
	struct member_sample {
		uint64_t id, period;
		int32_t tid;
	} * members;
	size_t member_count;
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct known_work work = { cpus_next(&plan->cpus, -1), 600, 4000000, 8 * NS_PER_MS,
					 0 };
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };

	strlist_add_words(&options, "%s", (const char *)plan->variant);
	known_work_command(&work, &workload);
	return perf_record(out, plan, PERF_DATA, &options, &workload, error)
		       ?: report_print(out, plan, PERF_DATA, REPORT_FILE, error);
}

static void add_sample(struct totals *totals, const struct recorded_event *event, int32_t tid,
		       uint64_t period)
{
	size_t i = 0;

	while (i < totals->task_count &&
	       (totals->tasks[i].event != event || totals->tasks[i].tid != tid))
		i++;
	if (i == totals->task_count)
		*APPEND(totals->tasks, totals->task_count) =
			(struct task_total){ event, .tid = tid };
	totals->tasks[i].samples++;
	totals->tasks[i].periods += (double)period;
}

/* A sample that reads its group is one of each member that has counted since the last. */
static void add_member(struct totals *totals, const struct read_value *member, int32_t tid)
{
	size_t i = 0;

	while (i < totals->counter_count && totals->counters[i].id != member->id)
		i++;
	if (i == totals->counter_count)
		APPEND(totals->counters, totals->counter_count)->id = member->id;
	if (member->value != totals->counters[i].value)
		*APPEND(totals->members, totals->member_count) =
			(struct member_sample){ member->id,
						member->value - totals->counters[i].value, tid };
	totals->counters[i].value = member->value;
}

static void take_record(void *context, const struct record *record)
{
	const struct sample *sample = &record->sample;

	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return;
	if (!(sample->fields & PERF_SAMPLE_READ))
		add_sample(context, record->event, sample->tid, sample->period);
	for (size_t i = 0; i < sample->read.count; i++)
		add_member(context, &sample->read.values[i], sample->tid);
}

static struct allowed exactly(double value, const char *unit)
{
	return (struct allowed){ value, value, unit, SUSPECT_PERF };
}

static void judge_event(struct evidence *in, const struct totals *totals,
			const struct recorded_event *event, struct result *result)
{
	struct report_totals all = report_read(evidence_open(in, REPORT_FILE), event->name, -1);
	struct shown name = show_text("%s", event->name);
	double samples = 0, periods = 0;

	for (const struct task_total *ours = totals->tasks;
	     ours < totals->tasks + totals->task_count; ours++) {
		struct report_totals printed;

		if (ours->event != event)
			continue;
		printed = report_read(evidence_open(in, REPORT_FILE), event->name, ours->tid);
		expect_within(result, printed.samples, exactly(ours->samples, "samples"),
			      "perf report's number of samples of %s in task %d", name.text,
			      ours->tid);
		expect_within(result, printed.periods, exactly(ours->periods, "events"),
			      "perf report's sum of periods of %s in task %d", name.text,
			      ours->tid);
		samples += ours->samples;
		periods += ours->periods;
	}
	expect_within(result, all.samples, exactly(samples, "samples"),
		      "perf report's number of samples of %s", name.text);
	expect_within(result, all.event_count, exactly(periods, "events"),
		      "perf report's event count of %s", name.text);
	if (!result_has_verdict(result) && samples < MIN_SAMPLES)
		result_inconclusive(result, "the recording has only %.0f samples of %s", samples,
				    name.text);
}

static void judge(struct evidence *in, struct result *result)
{
	struct totals totals = { 0 };
	AUTO_READER struct reader *reader = read_recorded(in, take_record, &totals);
	const struct recording *recording = reader ? reader_recording(reader) : NULL;

	for (size_t i = 0; recording && i < totals.member_count; i++) {
		const struct event_instance *instance =
			recording_instance(recording, totals.members[i].id);

		add_sample(&totals, instance ? instance->event : NULL, totals.members[i].tid,
			   totals.members[i].period);
	}
	for (size_t i = 0; recording && i < recording->event_count; i++)
		if (recording->events[i]->attr.config != PERF_COUNT_SW_DUMMY)
			judge_event(in, &totals, recording->events[i], result);
	conclude_within(result, "%" PRIu64 " of perf report's totals equal our own",
			result->samples);
	free(totals.tasks);
	free(totals.counters);
	free(totals.members);
}

CASE(period_perf_report) = {
	.name = "period-perf-report",
	.claim = "perf report's samples and periods for each event and task are those in the file",
	.needs = NEED_PERF_TOOL,
	.variant =
		"-e cpu-clock/period=100000/u -e page-faults/period=7/u -e task-clock/freq=4000/u",
	.record = record,
	.judge = judge,
};

CASE(period_perf_report_group) = {
	.name = "period-perf-report-group",
	.claim = "perf report gives each member of a sampled group its own count",
	.needs = NEED_PERF_TOOL,
	.variant = "--no-inherit -c 100000 -e {cpu-clock,page-faults,task-clock}:uS",
	.record = record,
	.judge = judge,
};
