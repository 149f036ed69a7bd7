// SPDX-License-Identifier: GPL-2.0
/* period-samples: the periods of a recording against the counts in the same samples. */
#include <math.h>
#include <stdlib.h>

#include "check/advice.h"
#include "check/period/event_state.h"
#include "check/period/file_events.h"
#include "check/period/file_rings.h"
#include "check/period/file_rules.h"
#include "check/period/file_tasks.h"
#include "check/period/period.h"

#define NAME "period-samples"
/* The threads of a process that are tried as the one that called exec. */
#define MOST_SIBLINGS 1024

/* An opened event, with tid -1; or a thread's copy of one that is inherited. */
struct instance {
	size_t event;
	uint64_t id;
	int32_t tid;
	struct event_state *state;
	struct ring_counts seen; /* as at its last sample; of an opened event, any thread's */
	int64_t causes, throttled_ns;
	uint64_t throttle_ns; /* when it was last throttled */
	struct count_sample last;
	uint64_t idle_ns;
	bool has_sample, multiplexed;
	struct instance *sibling; /* the leader's is the latest of its other threads, and so on */
	double passed_over;	  /* the events that a change of task would explain */
	uint64_t new_tasks;	  /* how often it counted from 0 again */
};

struct followed {
	struct account *account;
	double periods, busy_ns; /* of its samples, and the time on a CPU that they took */
	double longest_period;
};

struct samples_check {
	const struct recording *recording;
	struct stalls stalls;
	struct followed events[PERIOD_EVENTS];
	void *instances;
	size_t instance_count;
	uint64_t unfollowed;
	size_t described; /* the events that has_counts speaks for */
	bool has_counts, filtered;
	struct rings rings;
	struct task_lives lives;
};

static void *begin(struct analysis *analysis)
{
	struct samples_check *check = xcalloc(1, sizeof(*check));

	check->recording = analysis->recording;
	return check;
}

static int compare(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: COMPARE(a->id, b->id) ?: COMPARE(a->tid, b->tid);
}

static struct account *account_of(struct samples_check *check, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	enum source source;
	unsigned int rules;

	if (!(attr->sample_type & PERF_SAMPLE_READ) ||
	    !(attr->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ||
	      attr->read_format & PERF_FORMAT_ID) ||
	    (attr->freq && !(attr->sample_type & PERF_SAMPLE_PERIOD)) ||
	    !period_source(check->recording, event, &source))
		return NULL;
	if (check->events[event->index].account)
		return check->events[event->index].account;
	rules = period_rules(check->recording, event, source) |
		(check->stalls.items ? RULE_STALLS : 0);
	check->events[event->index].account = account_new(event->name, source, rules);
	return check->events[event->index].account;
}

static int cpu_of(const struct samples_check *check, uint64_t id)
{
	const struct event_instance *place = recording_instance(check->recording, id);

	return place && place->is_placed ? place->cpu : -1;
}

static struct instance *find_instance(struct samples_check *check, size_t event, uint64_t id,
				      int32_t tid)
{
	struct instance key = { .event = event, .id = id, .tid = tid };

	return period_find_or_add(&check->instances, &check->instance_count, &key, sizeof(key),
				  compare);
}

static struct instance *instance_of(struct samples_check *check, const struct record *record,
				    uint64_t id)
{
	int32_t tid = is_inherited(check->recording, record->event, id) ? record->sample.tid : -1;
	struct instance *instance = find_instance(check, record->event->index, id, tid), *leader;

	if (!instance || instance->state)
		return instance;
	instance->state =
		state_open(check->events[instance->event].account, cpu_of(check, id), NULL);
	if (tid >= 0 && tid != record->sample.pid && record->sample.pid >= 0 &&
	    (leader = find_instance(check, instance->event, id, record->sample.pid))) {
		instance->sibling = leader->sibling;
		leader->sibling = instance;
	}
	return instance;
}

/*
 * Enabled time runs ahead of running time whenever the event is off its counter. For a task's event
 * on one CPU that includes all the time on the others, so only growth with no switch is rotation.
 */
static void follow_idle_time(struct instance *instance, const struct read_values *read,
			     struct count_sample *sample)
{
	uint64_t idle_ns = read->enabled_ns - MIN(read->running_ns, read->enabled_ns);

	if (instance->has_sample && idle_ns > instance->idle_ns && !sample->sched_outs) {
		instance->multiplexed = true;
		sample->sched_outs = 1;
	}
	if (instance->multiplexed)
		sample->causes |= CAUSE_MULTIPLEXED;
	instance->idle_ns = idle_ns;
}

static double misfit(const struct count_sample *from, const struct count_sample *sample)
{
	return fabs((double)sample->count - (double)from->count - (double)sample->period);
}

/*
 * A tid's count starts from 0 again when a new task gets it, and goes on from another thread's when
 * that calls exec. The records that say so may come later, from another ring, so until then the
 * count that this sample fits best is taken to be the one that it follows.
 */
static void follow_tid(struct samples_check *check, struct instance *instance, bool is_leader,
		       const struct count_sample *sample)
{
	struct account *account = check->events[instance->event].account;
	double own = misfit(&instance->last, sample), best = own;
	const struct instance *from = NULL, *other = is_leader ? instance->sibling : NULL;
	bool is_new = instance->has_sample && misfit(&(struct count_sample){ 0 }, sample) < own &&
		      sample->count - sample->period / 2 < instance->last.count;

	for (int i = 0; other && own * 2 >= (double)sample->period && i < MOST_SIBLINGS;
	     other = other->sibling, i++) {
		double off = misfit(&other->last, sample);

		if (other->has_sample && other->last.time_ns >= instance->last.time_ns &&
		    other->last.time_ns <= sample->time_ns &&
		    off < fmin(best, (double)sample->period)) {
			best = off;
			from = other;
		}
	}
	if (!from && !is_new)
		return;
	state_close(instance->state, NULL);
	instance->state =
		state_open(account, cpu_of(check, instance->id), from ? &from->last : NULL);
	instance->passed_over += own;
	instance->new_tasks += !from;
}

/* The opened event keeps the time of the last sample of any of its threads. */
static void follow_busy_time(struct samples_check *check, const struct instance *instance,
			     struct ring_counts now, double period)
{
	struct instance *opened = find_instance(check, instance->event, instance->id, -1);
	struct followed *followed = &check->events[instance->event];

	if (!opened)
		return;
	followed->periods += period;
	followed->longest_period = fmax(followed->longest_period, period);
	followed->busy_ns += (double)(now.busy_ns - opened->seen.busy_ns);
	opened->seen = now;
	opened->last.causes = instance->causes;
	opened->multiplexed |= instance->multiplexed;
}

static void take_sample(struct samples_check *check, const struct record *record)
{
	const struct sample *sample = &record->sample;
	const struct read_value *value = own_value(sample);
	uint64_t id = value && value->id ? value->id : sample->id;
	struct ring *ring = ring_of(&check->rings, check->recording, id);
	struct ring_counts now = ring_counts(&check->rings, ring);
	struct instance *instance;
	struct count_sample counted;

	/* A tracepoint may count 0. */
	if (!value || !sample->period)
		return;
	instance = instance_of(check, record, id);
	if (!instance) {
		check->unfollowed++;
		return;
	}
	counted = (struct count_sample){
		.time_ns = (int64_t)sample->time_ns,
		.period = (int64_t)MIN(sample->period, INT64_MAX / 2),
		.count = (int64_t)value->value,
		.causes = instance->causes,
		.lost = (int64_t)(now.lost - instance->seen.lost),
		.sched_outs = (int64_t)(now.switches - instance->seen.switches),
		.running_ns = (int64_t)sample->read.running_ns,
		.throttled_ns = instance->throttled_ns,
	};
	if (instance->tid >= 0)
		follow_tid(check, instance, sample->tid == sample->pid, &counted);
	follow_idle_time(instance, &sample->read, &counted);
	counted.delay_ns = stall_before(&check->stalls, &instance->last, &counted);
	state_sample(instance->state, &counted);
	follow_busy_time(check, instance, now, (double)counted.period);
	ring->last_sample = instance;
	instance->seen = now;
	instance->causes = instance->throttled_ns = 0;
	instance->last = counted;
	instance->has_sample = true;
}

static void take_record(void *state, const struct record *record)
{
	struct samples_check *check = state;
	struct instance *instance;

	/* Most recordings have no counts. A piped one describes its events among its records. */
	for (; check->described < check->recording->event_count; check->described++)
		check->has_counts |=
			!!(check->recording->events[check->described]->attr.sample_type &
			   PERF_SAMPLE_READ);
	if (!check->has_counts)
		return;
	check->filtered |= is_filter_loss(record);
	task_lives_add(&check->lives, record);
	instance = rings_add(&check->rings, check->recording, record);
	if (instance)
		state_lost_behind(instance->state, (int64_t)record->lost.count);
	check->unfollowed += record->type == PERF_RECORD_SAMPLE && record->sample.read.count &&
			     record->event->index >= PERIOD_EVENTS;
	if (!record->event || !account_of(check, record->event))
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(check, record);
	if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE)
		return;
	instance = instance_of(check, record, record->throttle.id);
	if (!instance)
		return;
	if (record->type == PERF_RECORD_THROTTLE) {
		instance->causes |= CAUSE_THROTTLE;
		instance->throttle_ns = record->throttle.time_ns;
		return;
	}
	instance->causes |= CAUSE_UNTHROTTLE;
	instance->throttled_ns =
		(int64_t)((uint64_t)instance->throttled_ns + record->throttle.time_ns -
			  MAX(instance->throttle_ns, (uint64_t)instance->last.time_ns));
}

static void close_instance(const void *node, VISIT order, void *state)
{
	struct instance *instance = *(struct instance *const *)node;
	struct samples_check *check = state;

	if ((order != postorder && order != leaf) || !instance->state)
		return;
	state_close(instance->state, NULL);
	instance->state = NULL;
	if (instance->passed_over > 0 && !task_may_have_changed(&check->lives, instance->tid) &&
	    (!instance->new_tasks ||
	     task_births(&check->lives, instance->tid) < instance->new_tasks))
		account_unsampled(check->events[instance->event].account, instance->passed_over);
}

/*
 * No later count tests the time after an event's last sample, but switch records show how long its
 * tasks ran on. Cycles and clocks run all that time. Each task may leave a period unfinished, and
 * one overflow may vanish as it stops.
 */
static void weigh_tail(struct samples_check *check, const struct recorded_event *event,
		       enum source source)
{
	const struct followed *followed = &check->events[event->index];

	if (!counts_while_switched_in(check->recording, event, source) || followed->busy_ns <= 0)
		return;
	for (size_t i = 0; i < event->id_count; i++) {
		const struct ring *ring = ring_of(&check->rings, check->recording, event->ids[i]);
		const struct instance *opened =
			find_instance(check, event->index, event->ids[i], -1);
		double tasks = 1, events;

		if (ring == &check->rings.unplaced || !opened || opened->multiplexed ||
		    (opened->last.causes & CAUSE_THROTTLE))
			continue;
		if (is_inherited(check->recording, event, event->ids[i]))
			tasks += (double)(ring->counts.switches -
					  MIN(opened->seen.switches, ring->counts.switches));
		events = (double)(ring->counts.busy_ns - opened->seen.busy_ns) * followed->periods /
			 followed->busy_ns;
		account_unsampled(followed->account,
				  fmax(0, events - (tasks + 1) * followed->longest_period));
	}
}

static void judge_event(struct samples_check *check, const struct recorded_event *event,
			struct strlist *others, struct result *result)
{
	struct account *account = check->events[event->index].account;
	enum source source;
	struct result one;

	if (!period_source(check->recording, event, &source))
		return;
	weigh_tail(check, event, source);
	result_init_like(&one, result);
	account_judge(account, MIN_RATIOS, &one);
	if (one.status != STATUS_PASS && counts_for_other_tasks(check->recording, event)) {
		result_reset(&one);
		result_skip(&one,
			    "%s can count on another task's event under this task's tid, so its "
			    "threads cannot be told apart; record with -a or --no-inherit",
			    event->name);
	}
	period_merge(result, others, &one);
}

static void judge(struct samples_check *check, struct result *result)
{
	const struct recording *recording = check->recording;
	AUTO_STRLIST struct strlist others = { 0 };

	twalk_r(check->instances, close_instance, check);
	if (check->filtered) {
		result_skip(result, "a BPF filter discarded samples; record without --filter");
		return;
	}
	for (size_t i = 0; i < MIN(recording->event_count, PERIOD_EVENTS); i++)
		if (check->events[i].periods > 0)
			judge_event(check, recording->events[i], &others, result);
	strlist_extend(&result->notes, &others, 0);
	period_say_unfollowed(check->unfollowed, "samples", result);
	if (result->status == STATUS_ERROR)
		result_skip(result, "no sample has a count to compare its period with; %s",
			    advice(recording, WANT_COUNTS));
	else if (result->inconclusive)
		result_note(result, "%s", advice(recording, WANT_MORE_COUNTS));
}

static void finish(void *state, struct analysis *analysis)
{
	judge(state, analysis_result(analysis, NAME));
}

static void release(void *state)
{
	struct samples_check *check = state;

	twalk_r(check->instances, close_instance, check);
	tdestroy(check->instances, free);
	task_lives_free(&check->lives);
	for (size_t i = 0; i < PERIOD_EVENTS; i++)
		account_free(check->events[i].account);
	free(check);
}

void period_judge_stream(FILE *stream, struct stalls stalls, struct result *result)
{
	AUTO_READER struct reader *reader = check_open(stream, result);
	struct samples_check *check;

	if (!reader)
		return;
	check = begin(&(struct analysis){ .recording = reader_recording(reader) });
	check->stalls = stalls;
	if (check_walk(reader, &(struct walker){ take_record, NULL, check }, NULL, result))
		judge(check, result);
	release(check);
}

CHECK(period_samples) = {
	.name = NAME,
	.begin = begin,
	.record = take_record,
	.finish = finish,
	.release = release,
};
