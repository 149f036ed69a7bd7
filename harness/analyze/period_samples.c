/* period-samples: the periods of a recording against the counts in the same samples. */

#include <search.h>
#include <stdlib.h>

#include "analyze/period_events.h"

#define NAME "period-samples"

/* Records are in order only within a ring. Rings that cannot be told apart share one of these. */
struct ring {
	uint64_t lost, switches;
};

struct instance {
	size_t event;
	uint64_t id;
	int32_t tid; /* of an inherited event; else -1 */
	struct ledger *ledger;
	struct ring seen; /* as at its last sample */
	int64_t causes;
	uint64_t count, idle_ns;
	bool has_sample, multiplexed;
};

struct samples_check {
	const struct recording *recording;
	struct account *accounts[PERIOD_EVENTS];
	void *instances;
	size_t instance_count;
	uint64_t unfollowed;
	bool filtered;
	struct ring rings[MAX_CPUS], unplaced;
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

	if (a->event != b->event)
		return a->event < b->event ? -1 : 1;
	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static struct ring *ring_of(struct samples_check *check, uint64_t id)
{
	const struct event_instance *instance = recording_instance(check->recording, id);

	if (!instance || !instance->is_placed)
		return &check->unplaced;
	return &check->rings[(uint32_t)instance->buffer % MAX_CPUS];
}

/* Multiplexing stops an event with no record, so it must be visible or out of the question. */
static bool stops_are_known(const struct recording *recording, const struct recorded_event *event)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	size_t counters = 0;
	bool switches = false;

	for (size_t i = 0; i < recording->event_count; i++) {
		const struct perf_event_attr *attr = &recording->events[i]->attr;

		switches |= attr->context_switch;
		counters += attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
	}
	return switches && (counters == 1 || (event->attr.read_format & times) == times);
}

static struct account *account_of(struct samples_check *check, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	unsigned int rules = attr->exclude_kernel ? RULE_USER_ONLY : 0;
	enum source source;

	if (!(attr->sample_type & PERF_SAMPLE_READ) ||
	    !(attr->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ||
	      attr->read_format & PERF_FORMAT_ID) ||
	    (attr->freq && !(attr->sample_type & PERF_SAMPLE_PERIOD)) ||
	    !period_source(check->recording, event, &source))
		return NULL;
	if (check->accounts[event->index])
		return check->accounts[event->index];
	if (source == SOURCE_TIMER && (attr->sample_type & PERF_SAMPLE_TIME))
		rules |= RULE_TWIN | RULE_TWIN_IS_LIMIT | RULE_OWNS_THROTTLE;
	if (source != SOURCE_TIMER && attr->freq)
		rules |= RULE_FREQUENCY;
	if (source == SOURCE_COUNTER && stops_are_known(check->recording, event))
		rules |= RULE_STOPS_KNOWN;
	check->accounts[event->index] = account_new(event->name, source, rules);
	return check->accounts[event->index];
}

static struct instance *instance_of(struct samples_check *check, const struct record *record,
				    uint64_t id, struct account *account)
{
	const struct event_instance *place = recording_instance(check->recording, id);
	struct instance key = { .event = record->event->index, .id = id }, *instance, **found;

	key.tid = record->event->attr.inherit ? record->sample.tid : -1;
	found = tfind(&key, &check->instances, compare);
	if (found)
		return *found;
	if (check->instance_count == PERIOD_INSTANCES)
		return NULL;
	instance = xcalloc(1, sizeof(*instance));
	*instance = key;
	if (!tsearch(instance, &check->instances, compare)) {
		free(instance);
		return NULL;
	}
	instance->ledger = ledger_open(account, place && place->is_placed ? place->cpu : -1, NULL);
	check->instance_count++;
	return instance;
}

/*
 * Enabled time runs ahead of running time whenever the event is off its counter. For a task's event
 * on one CPU that includes all the time on the others, so only growth with no switch is rotation.
 */
static void follow_idle_time(struct instance *instance, const struct read_values *read,
			     struct posting *posting)
{
	uint64_t idle_ns = read->enabled_ns - MIN(read->running_ns, read->enabled_ns);

	if (instance->has_sample && idle_ns > instance->idle_ns && !posting->stops) {
		instance->multiplexed = true;
		posting->stops = 1;
	}
	if (instance->multiplexed)
		posting->causes |= CAUSE_MULTIPLEXED;
	instance->idle_ns = idle_ns;
	instance->has_sample = true;
}

static void take_sample(struct samples_check *check, const struct record *record,
			struct account *account)
{
	const struct sample *sample = &record->sample;
	const struct read_value *value = own_value(sample);
	uint64_t id = value && value->id ? value->id : sample->id;
	const struct ring *ring = ring_of(check, id);
	struct instance *instance;
	struct posting posting;
	struct ring now = *ring;

	/* A tracepoint may count 0. */
	if (!value || !sample->period)
		return;
	instance = instance_of(check, record, id, account);
	if (!instance) {
		check->unfollowed++;
		return;
	}
	/* A new thread with an old one's id counts from 0 again. */
	if (instance->tid >= 0 && value->value < instance->count) {
		ledger_close(instance->ledger, NULL);
		instance->ledger = ledger_open(account, sample->cpu, NULL);
	}
	if (ring != &check->unplaced) {
		now.lost += check->unplaced.lost;
		now.switches += check->unplaced.switches;
	}
	posting = (struct posting){
		.time_ns = (int64_t)sample->time_ns,
		.period = (int64_t)sample->period,
		.count = (int64_t)value->value,
		.twin = (int64_t)sample->time_ns,
		.causes = instance->causes,
		.lost = (int64_t)(now.lost - instance->seen.lost),
		.stops = (int64_t)(now.switches - instance->seen.switches),
	};
	follow_idle_time(instance, &sample->read, &posting);
	ledger_sample(instance->ledger, &posting);
	instance->seen = now;
	instance->causes = 0;
	instance->count = value->value;
}

static void take_record(void *state, const struct record *record)
{
	struct samples_check *check = state;
	struct instance *instance;
	struct account *account;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		account = record->event ? account_of(check, record->event) : NULL;
		if (account)
			take_sample(check, record, account);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		account = record->event ? account_of(check, record->event) : NULL;
		instance =
			account ? instance_of(check, record, record->throttle.id, account) : NULL;
		if (instance)
			instance->causes |= record->type == PERF_RECORD_THROTTLE ? CAUSE_THROTTLE
										 : CAUSE_UNTHROTTLE;
		break;
	case PERF_RECORD_LOST:
		ring_of(check, record->lost.id)->lost += record->lost.count;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		check->filtered |= is_filter_loss(record);
		ring_of(check, record->sample.id)->lost += record->lost.count;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		ring_of(check, record->sample.id)->switches++;
		break;
	default:
		break;
	}
}

static void close_instance(void *node)
{
	struct instance *instance = node;

	ledger_close(instance->ledger, NULL);
	free(instance);
}

static void close_instances(struct samples_check *check)
{
	tdestroy(check->instances, close_instance);
	check->instances = NULL;
}

static void finish(void *state, struct analysis *analysis)
{
	struct result *result = analysis_result(analysis, NAME);
	struct samples_check *check = state;

	close_instances(check);
	if (check->filtered) {
		result_skip(result, "a BPF filter discarded samples; record without --filter");
		return;
	}
	for (size_t i = 0; i < PERIOD_EVENTS; i++) {
		struct result one;

		if (!check->accounts[i])
			continue;
		result_init_like(&one, result);
		account_judge(check->accounts[i], MIN_RATIOS, &one);
		period_merge(result, &one);
	}
	if (result->status == STATUS_ERROR)
		result_skip(result, "no sample has a count to compare its period with; record with "
				    "perf record -e cycles:S --no-inherit");
	else if (result->inconclusive)
		result_note(result,
			    "a longer period and perf record --switch-events --running-time "
			    "give more evidence");
	if (check->unfollowed)
		result_note(result,
			    "%s samples beyond the first %d instances of events were not judged",
			    show_count((int64_t)check->unfollowed).text, PERIOD_INSTANCES);
}

static void release(void *state)
{
	struct samples_check *check = state;

	close_instances(check);
	for (size_t i = 0; i < PERIOD_EVENTS; i++)
		account_free(check->accounts[i]);
	free(check);
}

CHECK(period_samples) = {
	.name = NAME,
	.begin = begin,
	.record = take_record,
	.finish = finish,
	.release = release,
};
