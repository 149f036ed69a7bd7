// SPDX-License-Identifier: GPL-2.0
#include "check/period/file_events.h"

#include "perfdata/producer.h"

bool period_source(const struct recording *recording, const struct recorded_event *event,
		   enum source *source)
{
	const struct perf_event_attr *attr = &event->attr;

	/* A ring that is written backwards has its samples in reverse, and gaps with no LOST. */
	if (event->index >= PERIOD_EVENTS || !attr->sample_period || attr->write_backward)
		return false;
	*source = SOURCE_SOFTWARE;
	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
		if (attr->config <= PERF_COUNT_SW_TASK_CLOCK)
			*source = SOURCE_TIMER;
		return attr->config != PERF_COUNT_SW_DUMMY &&
		       attr->config != PERF_COUNT_SW_BPF_OUTPUT;
	case PERF_TYPE_TRACEPOINT:
		/* Some count by more than one, which only this mode reports as it is. */
		return !attr->freq && (attr->sample_type & PERF_SAMPLE_PERIOD);
	default:
		*source = SOURCE_COUNTER;
		return is_core_event(recording, event);
	}
}

void *period_find_or_add(void **tree, size_t *count, const void *key, size_t size,
			 comparison_fn_t compare)
{
	void **found = tfind(key, tree, compare), *node;

	if (found || *count == PERIOD_INSTANCES)
		return found ? *found : NULL;
	node = memcpy(xcalloc(1, size), key, size);
	if (!tsearch(node, tree, compare)) {
		free(node);
		return NULL;
	}
	++*count;
	return node;
}

void period_say_unfollowed(uint64_t count, const char *records, struct result *result)
{
	if (count)
		(result_has_verdict(result) ? result_note : result_inconclusive)(
			result,
			"%s %s were not judged, since they lie beyond the first %d events or %s instances of them",
			show_unsigned(count).text, records, PERIOD_EVENTS,
			show_count(PERIOD_INSTANCES).text);
}

const struct read_value *own_value(const struct sample *sample)
{
	for (size_t i = 0; i < sample->read.count; i++) {
		if (sample->read.values[i].id == sample->id)
			return &sample->read.values[i];
	}
	return sample->read.count ? sample->read.values : NULL;
}

/* An event with next to no samples must not hide a pass, nor a pass an anomaly or a real doubt. */
static int weight(const struct result *result)
{
	if (result->status == STATUS_FAIL)
		return 4;
	if (result->status == STATUS_PASS)
		return 2;
	if (result->anomaly || result->samples >= 4 * MIN_RATIOS)
		return 3;
	return result->status != STATUS_ERROR;
}

void period_merge(struct result *result, struct strlist *others, struct result *one)
{
	if (weight(one) > weight(result))
		result_adopt(result, one);
	if (one->status != STATUS_ERROR)
		strlist_addf(others, "also (%s): %s", status_name(one->status), one->reason);
	result_free(one);
}
