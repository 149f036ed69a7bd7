// SPDX-License-Identifier: GPL-2.0
/* The kernel's records, as include/uapi/linux/perf_event.h lays them out. */
#include "perfdata/parse.h"

#include <inttypes.h>

#include "perfdata/describe.h"

#define FORMAT_LOST (1U << 4) /* since Linux 6.0 */

#define ID_FIELDS                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
/* Nothing that we judge lies in the fields after these, so their layout need not be known. */
#define LEADING_FIELDS \
	(ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)

static size_t fields_size(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields) * sizeof(uint64_t);
}

/* perf records only events that keep their id in one place, so the first tells it for all. */
static bool peek_id(uint64_t type, const struct record *record, uint64_t *id)
{
	struct cursor body = record_body(record);
	size_t skipped = 0;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return false;
	if (record->type == PERF_RECORD_SAMPLE) {
		if (!(type & PERF_SAMPLE_IDENTIFIER))
			skipped = fields_size(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
	} else {
		if (!(type & PERF_SAMPLE_IDENTIFIER))
			skipped = fields_size(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
		skipped = body.left - sizeof(*id) - skipped;
	}
	take_bytes(&body, skipped);
	*id = take_u64(&body);
	return !body.overran;
}

static const struct recorded_event *find_event(const struct recording *recording,
					       const struct record *record)
{
	const struct recorded_event *first = recording->events[0];
	const struct event_instance *instance;
	uint64_t type = first->attr.sample_type, id;

	if (recording->event_count == 1)
		return first;
	if (record->type != PERF_RECORD_SAMPLE && !first->attr.sample_id_all)
		return NULL;
	if (!peek_id(type, record, &id))
		return NULL;
	instance = recording_instance(recording, id);
	return instance ? instance->event : NULL;
}

static void take_read(struct cursor *body, uint64_t format, struct read_values *read,
		      struct read_value *values)
{
	bool is_group = format & PERF_FORMAT_GROUP;
	uint64_t first = take_u64(body);
	uint64_t count = is_group ? first : 1;

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		read->enabled_ns = take_u64(body);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		read->running_ns = take_u64(body);
	if (is_group && count > body->left / sizeof(uint64_t)) {
		body->overran = true;
		return;
	}
	for (size_t i = 0; i < count; i++) {
		values[i].value = is_group ? take_u64(body) : first;
		values[i].id = format & PERF_FORMAT_ID ? take_u64(body) : 0;
		values[i].lost = format & FORMAT_LOST ? take_u64(body) : 0;
	}
	read->count = count;
	read->values = values;
}

/* The order that a sample and a sample_id share. */
static void take_fields(struct cursor *body, uint64_t fields, struct sample *sample)
{
	if (fields & PERF_SAMPLE_IP)
		sample->ip = take_u64(body);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = take_s32(body);
		sample->tid = take_s32(body);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample->time_ns = take_u64(body);
	if (fields & PERF_SAMPLE_ADDR)
		sample->addr = take_u64(body);
	if (fields & PERF_SAMPLE_ID)
		sample->id = take_u64(body);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sample->stream_id = take_u64(body);
	if (fields & PERF_SAMPLE_CPU)
		sample->cpu = (int32_t)take_u64(body);
	sample->fields = fields;
}

static int parse_sample(struct recording *recording, struct record *record,
			struct read_value *values, struct error *error)
{
	const struct perf_event_attr *attr;
	struct cursor body = record_body(record);
	struct sample *sample = &record->sample;

	recording->samples++;
	if (!record->event) {
		recording_warn(recording, "some samples belong to no event that it describes");
		return 0;
	}
	attr = &record->event->attr;
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		sample->id = take_u64(&body);
	take_fields(&body, attr->sample_type & LEADING_FIELDS, sample);
	sample->period =
		attr->sample_type & PERF_SAMPLE_PERIOD ? take_u64(&body) : attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_READ)
		take_read(&body, attr->read_format, &sample->read, values);
	if (body.overran)
		return fail(error, "a sample of %u bytes is too short for sample_type %#" PRIx64,
			    record->size, (uint64_t)attr->sample_type);
	recording->period_sum += sample->period;
	return 0;
}

/* It ends the body. Tools leave it out of some records that they make up. */
static void parse_sample_id(const struct recorded_event *event, struct cursor body,
			    struct sample *sample)
{
	uint64_t fields = event->attr.sample_type & ID_FIELDS;

	if (!event->attr.sample_id_all || body.left < fields_size(fields))
		return;
	take_bytes(&body, body.left - fields_size(fields));
	take_fields(&body, fields, sample);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->id = take_u64(&body);
}

static void take_task(struct cursor *body, struct record *record)
{
	bool has_parent = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	record->task.pid = take_s32(body);
	record->task.parent_pid = has_parent ? take_s32(body) : -1;
	record->task.tid = take_s32(body);
	record->task.parent_tid = has_parent ? take_s32(body) : -1;
	if (has_parent && body->left >= sizeof(uint64_t))
		record->task.time_ns = load_u64(body->at);
}

int parse_kernel_record(struct recording *recording, struct record *record,
			struct read_value values[MAX_READ_VALUES], struct error *error)
{
	struct cursor body = record_body(record);

	if (!recording->event_count)
		return fail(error, "a record of type %u comes before any event is described",
			    record->type);
	record->event = find_event(recording, record);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return parse_sample(recording, record, values, error);
	case PERF_RECORD_AUX:
		record->aux.offset = take_u64(&body);
		record->aux.size = take_u64(&body);
		record->aux.flags = take_u64(&body);
		break;
	case PERF_RECORD_COMM:
		take_task(&body, record);
		memcpy(record->task.comm, body.at,
		       strnlen((const char *)body.at,
			       MIN(body.left, sizeof(record->task.comm) - 1)));
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		/* Nothing else of it is used, so a short one need not make the file unreadable. */
		take_task(&(struct cursor){ body.at, body.left, false }, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_task(&body, record);
		break;
	case PERF_RECORD_READ:
		take_task(&body, record);
		if (record->event)
			take_read(&body, record->event->attr.read_format, &record->sample.read,
				  values);
		break;
	case PERF_RECORD_LOST:
		record->lost.id = take_u64(&body);
		record->lost.count = take_u64(&body);
		recording->lost_records += record->lost.count;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost.count = take_u64(&body);
		recording->lost_samples += is_filter_loss(record) ? 0 : record->lost.count;
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		recording->throttles += record->type == PERF_RECORD_THROTTLE;
		record->throttle.time_ns = take_u64(&body);
		record->throttle.id = take_u64(&body);
		record->throttle.stream_id = take_u64(&body);
		break;
	default:
		break;
	}
	if (body.overran)
		return fail(error, "a record of type %u cannot be %u bytes long", record->type,
			    record->size);
	/* What perf makes up has the id 0, and the layout of the first event. */
	parse_sample_id(record->event ? record->event : recording->events[0], body,
			&record->sample);
	return 0;
}
