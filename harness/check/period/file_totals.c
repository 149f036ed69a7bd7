// SPDX-License-Identifier: GPL-2.0
/* period-totals: each thread's sum of periods against the READ records that it left at its exit. */

#include <math.h>

#include "api/defect.h"
#include "check/advice.h"
#include "check/period/file_events.h"
#include "check/period/file_tasks.h"
#include "check/period/totals.h"

#define NAME "period-totals"

/* Of one thread on one event, and then of all the event's threads that have a READ record. */
struct thread_totals {
	double count, periods, running_ns, samples;
	double instances; /* that counted anything: each may leave a period unfinished */
	double longest_period;
	/* Of the samples that came at the pace of the one before, which late interrupts do not. */
	double steady_ns, steady_periods;
};

struct thread {
	size_t event;
	int32_t tid;
	bool was_read;
	struct thread_totals totals;
	uint64_t last_ns;
	double last_pace, fastest_pace; /* ns for each event; the second is of steady samples */
};

struct totals_check {
	const struct recording *recording;
	void *threads;
	size_t thread_count;
	bool filtered, throttled[PERIOD_EVENTS];
	struct thread_totals events[PERIOD_EVENTS];
	struct task_lives lives;
	uint64_t left_out, unfollowed;
};

static void *begin(struct analysis *analysis)
{
	struct totals_check *check = xcalloc(1, sizeof(*check));

	check->recording = analysis->recording;
	return check;
}

static int compare(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: COMPARE(a->tid, b->tid);
}

static struct thread *thread_of(struct totals_check *check, size_t event, int32_t tid)
{
	struct thread key = { .event = event, .tid = tid };

	return period_find_or_add(&check->threads, &check->thread_count, &key, sizeof(key),
				  compare);
}

/* Interrupts that wait for the tick are steady too. One that costs a period takes twice as long. */
static void add_steady(struct thread *thread, double period, double gap_ns)
{
	double pace = gap_ns / period;

	if (thread->fastest_pace >= 2 * pace)
		thread->totals.steady_ns = thread->totals.steady_periods = 0;
	thread->fastest_pace = thread->fastest_pace > 0 ? fmin(thread->fastest_pace, pace) : pace;
	if (pace < 2 * thread->fastest_pace) {
		thread->totals.steady_ns += gap_ns;
		thread->totals.steady_periods += period;
	}
}

static void take_sample(struct thread *thread, const struct sample *sample)
{
	double period = (double)sample->period,
	       gap_ns = (double)(sample->time_ns - thread->last_ns);
	double pace = gap_ns / fmax(period, 1);

	if (period >= STEADY_PERIOD && fabs(pace - thread->last_pace) < 2 * RATIO_BOUND * pace)
		add_steady(thread, period, gap_ns);
	thread->totals.samples++;
	thread->totals.periods += period;
	thread->totals.longest_period = fmax(thread->totals.longest_period, period);
	thread->last_ns = sample->time_ns;
	thread->last_pace = pace;
}

static void take_read(struct thread *thread, const struct sample *sample)
{
	const struct read_value *value = own_value(sample);

	if (!value)
		return;
	thread->was_read = true;
	thread->totals.count += (double)value->value;
	thread->totals.running_ns += (double)sample->read.running_ns;
	thread->totals.instances += value->value != 0;
}

static void take_record(void *state, const struct record *record)
{
	const struct recorded_event *event = record->event;
	bool is_read = record->type == PERF_RECORD_READ;
	struct totals_check *check = state;
	struct thread *thread;

	check->filtered |= is_filter_loss(record);
	if (event && record->type != PERF_RECORD_SAMPLE)
		task_lives_add(&check->lives, record);
	if (!event || !event->attr.inherit_stat)
		return;
	if (event->index >= PERIOD_EVENTS) {
		check->unfollowed += is_read;
		return;
	}
	if (record->type == PERF_RECORD_THROTTLE)
		check->throttled[event->index] = true;
	if (!is_read && record->type != PERF_RECORD_SAMPLE)
		return;
	thread = thread_of(check, event->index, is_read ? record->task.tid : record->sample.tid);
	if (thread)
		(is_read ? take_read : take_sample)(thread, &record->sample);
	else
		check->unfollowed += is_read;
}

static void add_thread(const void *node, VISIT order, void *state)
{
	const struct thread *thread = *(const struct thread *const *)node;
	struct totals_check *check = state;
	struct thread_totals *all = &check->events[thread->event];

	if ((order != postorder && order != leaf) || !thread->was_read)
		return;
	/* Some of its samples may be in an earlier file, or under its tid from before exec. */
	if (!task_births(&check->lives, thread->tid) ||
	    task_may_have_changed(&check->lives, thread->tid)) {
		check->left_out++;
		return;
	}
	all->count += thread->totals.count;
	all->periods += thread->totals.periods;
	all->running_ns += thread->totals.running_ns;
	all->samples += thread->totals.samples;
	all->instances += thread->totals.instances;
	all->longest_period = fmax(all->longest_period, thread->totals.longest_period);
	all->steady_ns += thread->totals.steady_ns;
	all->steady_periods += thread->totals.steady_periods;
}

/* With several events, the swap at a context switch can hand one event's count to another. */
static bool is_alone(const struct recording *recording)
{
	size_t swapped = 0;

	for (size_t i = 0; i < recording->event_count; i++)
		swapped += recording->events[i]->attr.inherit_stat;
	return swapped == 1;
}

static void judge(const struct totals_check *check, const struct recorded_event *event,
		  enum source source, struct result *result)
{
	const struct recording *recording = check->recording;
	const struct thread_totals *all = &check->events[event->index];
	bool throttled = check->throttled[event->index];
	/* The kernel may swap two threads' events at a switch, so a period can move either way. */
	double open = all->instances * all->longest_period;
	const struct period_totals totals = {
		.count = all->count,
		.periods = all->periods,
		.samples = all->samples,
		.unfinished = { -open, open },
		.lost = { 0, (double)recording->lost_records * all->longest_period },
		/* A lost record may be a READ, and a cut may take one. */
		.shows_scale = all->samples >= MIN_RATIOS && !recording->lost_records &&
			       !recording->is_cut && is_alone(recording) &&
			       (!throttled || source == SOURCE_COUNTER),
		.running_ns = all->running_ns,
		.steady_ns = all->steady_ns,
		.steady_periods = all->steady_periods,
	};

	totals_judge(&totals, event->name, source, result);
	if (result->inconclusive)
		result_note(result, "totals cannot show %s; for a count in each sample, %s",
			    throttled ? "what throttling took" : "more",
			    advice(recording, WANT_COUNTS));
}

static void finish(void *state, struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	struct result *result = analysis_result(analysis, NAME);
	struct totals_check *check = state;
	AUTO_STRLIST struct strlist others = { 0 };

	twalk_r(check->threads, add_thread, check);
	for (size_t i = 0; i < recording->event_count && !check->filtered; i++) {
		const struct recorded_event *event = recording->events[i];
		enum source source;
		struct result one;

		if (!period_source(recording, event, &source) || check->events[i].instances == 0 ||
		    !(event->attr.sample_type & PERF_SAMPLE_TID))
			continue;
		result_init_like(&one, result);
		judge(check, event, source, &one);
		period_merge(result, &others, &one);
	}
	strlist_extend(&result->notes, &others, 0);
	period_say_unfollowed(check->unfollowed, "READ records", result);
	if (check->left_out && result->status == STATUS_ERROR)
		result_skip(
			result,
			"no thread with a READ record has all its samples in this file under its own tid");
	else if (check->left_out)
		result_note(
			result,
			"threads left out, as they began in an earlier file or may have changed their tid at exec: %s",
			show_count((int64_t)check->left_out).text);
	if (result->status != STATUS_ERROR)
		return;
	result_skip(result, "it has no READ records to compare sums of periods with; %s",
		    advice(recording, WANT_READ_RECORDS));
	if (check->thread_count)
		result_defect(result, "no-read-at-exit");
}

static void release(void *state)
{
	struct totals_check *check = state;

	tdestroy(check->threads, free);
	task_lives_free(&check->lives);
	free(check);
}

CHECK(period_totals) = {
	.name = NAME,
	.begin = begin,
	.record = take_record,
	.finish = finish,
	.release = release,
};
