// SPDX-License-Identifier: GPL-2.0
/* The records that perf adds, as tools/lib/perf/include/perf/event.h lays them out. */
#include "perfdata/parse.h"

#include <stdlib.h>

#include "perfdata/describe.h"
#include "perfdata/repair_mark.h"

#define EVENT_UPDATE_NAME 2
#define TIME_CONV_FULL_SIZE 56
#define TRACING_DATA_SIZE 16
/* With a multiplier of 1, this shift stands for a counter of a thousand GHz. */
#define LEAST_PLACEHOLDER_SHIFT 10

static int parse_attr(struct recording *recording, struct cursor *body, struct error *error)
{
	struct cursor head = *body;
	struct recorded_event *event;
	const uint8_t *attr;
	uint32_t size;

	take_u32(&head);
	size = take_u32(&head);
	if (!size)
		size = PERF_ATTR_SIZE_VER0;
	attr = take_bytes(body, size);
	if (!attr)
		return 0;
	event = recording_add_event(recording, attr, size, error);
	if (!event)
		return -1;
	return recording_add_ids(recording, event, body->at, body->left / sizeof(uint64_t), error);
}

static void parse_event_update(struct recording *recording, struct cursor *body)
{
	uint64_t kind = take_u64(body);
	const struct event_instance *instance = recording_instance(recording, take_u64(body));

	if (kind == EVENT_UPDATE_REPAIRED) {
		recording->repair.remainder_ns = take_u64(body);
		free(recording->repair.what);
		recording->repair.what = xasprintf("%.*s", (int)body->left, (const char *)body->at);
	}
	if (kind == EVENT_UPDATE_NAME && instance && instance->event)
		recording_rename_event(recording, instance->event->index, body->at, body->left);
}

/*
 * A writer that does not read the mmap page fills the record with constants, since perf's decoder
 * wants one: hiperf with time_mult 1 and time_shift 21. The kernel makes time_mult as large as
 * fits.
 */
static bool is_placeholder(const struct time_conv *conv)
{
	return (conv->mult == 1 && conv->shift >= LEAST_PLACEHOLDER_SHIFT && conv->shift < 64) ||
	       (conv->has_zero && !conv->mult && !conv->shift && !conv->zero);
}

static void parse_time_conv(struct recording *recording, const struct record *record,
			    struct cursor *body)
{
	struct time_conv conv = { .has_zero = true };

	conv.shift = take_u64(body);
	conv.mult = take_u64(body);
	conv.zero = take_u64(body);
	/* Before Linux 5.10 the record ends here, and was written only with cap_user_time_zero. */
	if (record->size >= TIME_CONV_FULL_SIZE) {
		conv.cycles = take_u64(body);
		conv.mask = take_u64(body);
		conv.has_zero = body->at[0];
		conv.is_short = body->at[1];
	}
	recording->conv_is_placeholder = is_placeholder(&conv);
	recording->conv = recording->conv_is_placeholder ? (struct time_conv){ 0 } : conv;
	recording->time_conv_bytes = record->size;
}

static void parse_trace_info(struct recording *recording, struct cursor *body)
{
	const size_t first_version_size = 2 * sizeof(uint64_t);

	recording->trace_kind = (uint32_t)take_u64(body);
	if (recording->trace_kind != TRACE_SPE)
		return;
	/* Since perf 6.13, a version and a header size come first. */
	if (body->left > first_version_size)
		take_bytes(body, first_version_size);
	recording->trace_pmu_type = (uint32_t)take_u64(body);
}

int parse_tool_record(struct recording *recording, struct record *record, struct error *error)
{
	struct cursor body = record_body(record);
	uint64_t bit;

	switch (record->type) {
	case RECORD_ATTR:
		if (parse_attr(recording, &body, error))
			return -1;
		break;
	case RECORD_TRACING_DATA:
		record->payload_size = take_u32(&body);
		/* Before March 2018, simpleperf counted the payload in header.size. */
		if (record->size > TRACING_DATA_SIZE && record->payload_size <= body.left)
			record->payload_size = 0;
		break;
	case RECORD_ID_INDEX:
		return recording_place_ids(recording, body, error);
	case RECORD_AUXTRACE_INFO:
		parse_trace_info(recording, &body);
		break;
	case RECORD_AUXTRACE:
		record->payload_size = take_u64(&body);
		record->auxtrace.offset = take_u64(&body);
		record->auxtrace.reference = take_u64(&body);
		record->auxtrace.index = take_s32(&body);
		record->auxtrace.tid = take_s32(&body);
		record->auxtrace.cpu = take_s32(&body);
		break;
	case RECORD_EVENT_UPDATE:
		parse_event_update(recording, &body);
		break;
	case RECORD_TIME_CONV:
		parse_time_conv(recording, record, &body);
		break;
	case RECORD_FEATURE:
		bit = take_u64(&body);
		recording_add_feature(recording, bit, body.at, body.left);
		break;
	default:
		break;
	}
	if (body.overran)
		return fail(error, "a record of type %u cannot be %u bytes long", record->type,
			    record->size);
	return 0;
}
