// SPDX-License-Identifier: GPL-2.0
#include "tests/support/synth.h"

#include <stdlib.h>

#define FORMAT_LOST (1U << 4)
#define NAME_SIZE 64

struct bytes {
	uint8_t data[UINT16_MAX];
	size_t size;
};

struct synth_event {
	struct perf_event_attr attr;
	char name[NAME_SIZE];
	uint64_t first_id;
	size_t id_count;
};

struct synth {
	FILE *out, *in;
	bool in_memory, has_begun, owes_trace_info;
	char *memory;
	size_t memory_size;
	struct writer *writer;
	struct synth_event *events;
	size_t event_count;
	struct bytes body;
};

static void put(struct bytes *bytes, const void *data, size_t size)
{
	if (size > sizeof(bytes->data) - bytes->size)
		abort();
	if (size)
		memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

static void put_u64(struct bytes *bytes, uint64_t value)
{
	put(bytes, &value, sizeof(value));
}

static void put_u32(struct bytes *bytes, uint32_t value)
{
	put(bytes, &value, sizeof(value));
}

static void put_string(struct bytes *bytes, const char *string)
{
	char padded[NAME_SIZE] = { 0 };

	snprintf(padded, sizeof(padded), "%s", string);
	put_u32(bytes, sizeof(padded));
	put(bytes, padded, sizeof(padded));
}

static uint64_t pair(int32_t low, int32_t high)
{
	return (uint32_t)low | (uint64_t)(uint32_t)high << 32;
}

struct synth *synth_to(FILE *out, enum recording_form form)
{
	struct synth *synth = xcalloc(1, sizeof(*synth));

	synth->in_memory = !out;
	synth->out = out ? out : open_memstream(&synth->memory, &synth->memory_size);
	synth->writer = writer_new(synth->out, form);
	return synth;
}

struct synth *synth_new(enum recording_form form)
{
	return synth_to(NULL, form);
}

void synth_event(struct synth *synth, const char *name, const struct perf_event_attr *attr,
		 uint64_t first_id, size_t id_count)
{
	struct synth_event *event = APPEND(synth->events, synth->event_count);
	uint64_t *ids = xcalloc(id_count, sizeof(*ids));

	*event = (struct synth_event){ .attr = *attr, .first_id = first_id, .id_count = id_count };
	event->attr.size = sizeof(*attr);
	event->attr.sample_id_all = 1;
	snprintf(event->name, sizeof(event->name), "%s", name);
	for (size_t i = 0; i < id_count; i++)
		ids[i] = first_id + i;
	writer_event(synth->writer, &event->attr, sizeof(*attr), ids, id_count);
	free(ids);
}

void synth_spe_event(struct synth *synth, uint64_t first_id, size_t cpu_count)
{
	const struct perf_event_attr attr = { .type = SYNTH_SPE_TYPE,
					      .config = 1, /* ts_enable */
					      .sample_period = 1024,
					      .sample_type = SYNTH_ID_FIELDS | PERF_SAMPLE_IP };

	synth_event(synth, "arm_spe_0//", &attr, first_id, cpu_count);
}

static void end_feature(struct synth *synth, enum feature_bit bit, struct bytes *bytes)
{
	writer_feature(synth->writer, bit, bytes->data, bytes->size);
	bytes->size = 0;
}

static void write_record(struct synth *synth, uint32_t type, uint16_t misc, const void *body,
			 size_t size)
{
	struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + size) };

	writer_data(synth->writer, &header, sizeof(header));
	writer_data(synth->writer, body, size);
}

/* Waits for the first record, so that events can be added in any order until then. */
static void describe(struct synth *synth)
{
	struct bytes *bytes = xcalloc(1, sizeof(*bytes));
	bool has_spe = false;

	synth->has_begun = true;
	put_string(bytes, "aarch64");
	end_feature(synth, FEATURE_ARCH, bytes);
	put_string(bytes, "0x00000000410fd0c0"); /* perf crashes on SPE trace without a MIDR */
	end_feature(synth, FEATURE_CPUID, bytes);
	put_string(bytes, "0.0-synthetic");
	end_feature(synth, FEATURE_OSRELEASE, bytes);
	put_u32(bytes, (uint32_t)synth->event_count);
	put_u32(bytes, sizeof(struct perf_event_attr));
	for (size_t i = 0; i < synth->event_count; i++) {
		const struct synth_event *event = &synth->events[i];

		put(bytes, &event->attr, sizeof(event->attr));
		put_u32(bytes, (uint32_t)event->id_count);
		put_string(bytes, event->name);
		for (size_t n = 0; n < event->id_count; n++)
			put_u64(bytes, event->first_id + n);
		has_spe |= event->attr.type == SYNTH_SPE_TYPE;
	}
	end_feature(synth, FEATURE_EVENT_DESC, bytes);
	if (has_spe) {
		put_u32(bytes, 1);
		put_u32(bytes, SYNTH_SPE_TYPE);
		put_string(bytes, "arm_spe_0");
		end_feature(synth, FEATURE_PMU_MAPPINGS, bytes);
		synth->owes_trace_info = true;
	}
	free(bytes);
}

static const struct perf_event_attr *attr_of(const struct synth *synth, uint64_t id)
{
	for (size_t i = 0; i < synth->event_count; i++)
		if (id - synth->events[i].first_id < synth->events[i].id_count)
			return &synth->events[i].attr;
	return &synth->events[0].attr;
}

static void put_field(struct synth *synth, uint64_t type, uint64_t field, uint64_t value)
{
	if (type & field)
		put_u64(&synth->body, value);
}

static void end_record(struct synth *synth, uint32_t type, uint16_t misc,
		       const struct origin *origin)
{
	const uint64_t spe_info[] = { TRACE_SPE, SYNTH_SPE_TYPE, 1 };

	if (!synth->has_begun)
		describe(synth);
	/* perf takes the conversion as it stands at this record. */
	if (synth->owes_trace_info && type != RECORD_TIME_CONV) {
		write_record(synth, RECORD_AUXTRACE_INFO, 0, spe_info, sizeof(spe_info));
		synth->owes_trace_info = false;
	}
	if (origin) {
		uint64_t fields = attr_of(synth, origin->id)->sample_type;

		put_field(synth, fields, PERF_SAMPLE_TID, pair(origin->tid, origin->tid));
		put_field(synth, fields, PERF_SAMPLE_TIME, origin->time_ns);
		put_field(synth, fields, PERF_SAMPLE_ID, origin->id);
		put_field(synth, fields, PERF_SAMPLE_STREAM_ID, origin->id);
		put_field(synth, fields, PERF_SAMPLE_CPU, pair(origin->cpu, 0));
		put_field(synth, fields, PERF_SAMPLE_IDENTIFIER, origin->id);
	}
	write_record(synth, type, misc, synth->body.data, synth->body.size);
	synth->body.size = 0;
}

void synth_record(struct synth *synth, uint32_t type, uint16_t misc, const void *body, size_t size,
		  const struct origin *origin)
{
	put(&synth->body, body, size);
	end_record(synth, type, misc, origin);
}

static void put_read(struct synth *synth, uint64_t format, const struct read_values *read)
{
	bool is_group = format & PERF_FORMAT_GROUP;

	put_u64(&synth->body, is_group ? read->count : read->values[0].value);
	put_field(synth, format, PERF_FORMAT_TOTAL_TIME_ENABLED, read->enabled_ns);
	put_field(synth, format, PERF_FORMAT_TOTAL_TIME_RUNNING, read->running_ns);
	for (size_t i = 0; i < (is_group ? read->count : 1); i++) {
		put_field(synth, format, PERF_FORMAT_GROUP, read->values[i].value);
		put_field(synth, format, PERF_FORMAT_ID, read->values[i].id);
		put_field(synth, format, FORMAT_LOST, read->values[i].lost);
	}
}

void synth_sample(struct synth *synth, const struct sample *sample)
{
	synth_sample_with_chain(synth, sample, 0);
}

void synth_sample_with_chain(struct synth *synth, const struct sample *sample, uint64_t depth)
{
	const struct perf_event_attr *attr = attr_of(synth, sample->id);
	uint64_t type = attr->sample_type;

	put_field(synth, type, PERF_SAMPLE_IDENTIFIER, sample->id);
	put_field(synth, type, PERF_SAMPLE_IP, sample->ip);
	put_field(synth, type, PERF_SAMPLE_TID, pair(sample->pid, sample->tid));
	put_field(synth, type, PERF_SAMPLE_TIME, sample->time_ns);
	put_field(synth, type, PERF_SAMPLE_ADDR, sample->addr);
	put_field(synth, type, PERF_SAMPLE_ID, sample->id);
	put_field(synth, type, PERF_SAMPLE_STREAM_ID, sample->stream_id);
	put_field(synth, type, PERF_SAMPLE_CPU, pair(sample->cpu, 0));
	put_field(synth, type, PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		put_read(synth, attr->read_format, &sample->read);
	put_field(synth, type, PERF_SAMPLE_CALLCHAIN, depth);
	for (uint64_t caller = 0; caller < depth; caller++)
		put_field(synth, type, PERF_SAMPLE_CALLCHAIN, sample->ip + 64 * caller);
	put_field(synth, type, PERF_SAMPLE_RAW, pair(4, 0));
	put_field(synth, type, PERF_SAMPLE_BRANCH_STACK, 0);
	put_field(synth, type, PERF_SAMPLE_WEIGHT, 0);
	put_field(synth, type, PERF_SAMPLE_DATA_SRC, 0);
	end_record(synth, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, NULL);
}

void synth_read(struct synth *synth, struct origin origin, const struct read_values *read)
{
	put_u64(&synth->body, pair(origin.tid, origin.tid));
	put_read(synth, attr_of(synth, origin.id)->read_format, read);
	end_record(synth, PERF_RECORD_READ, 0, &origin);
}

void synth_time_conv(struct synth *synth, const struct time_conv *conv)
{
	const uint64_t body[] = { conv->shift,	conv->mult, conv->zero,
				  conv->cycles, conv->mask, conv->has_zero | conv->is_short << 8 };

	synth_record(synth, RECORD_TIME_CONV, 0, body, sizeof(body), NULL);
}

void synth_itrace_start(struct synth *synth, struct origin origin)
{
	put_u64(&synth->body, pair(origin.tid, origin.tid));
	end_record(synth, PERF_RECORD_ITRACE_START, 0, &origin);
}

void synth_aux(struct synth *synth, struct origin origin, uint64_t offset, uint64_t size,
	       uint64_t flags)
{
	const uint64_t body[] = { offset, size, flags };

	synth_record(synth, PERF_RECORD_AUX, 0, body, sizeof(body), &origin);
}

void synth_auxtrace(struct synth *synth, int32_t cpu, uint64_t offset, const void *trace,
		    size_t size)
{
	const uint64_t body[] = { roundup(size, 8), offset, 0, pair(MAX(cpu, 0), -1),
				  pair(cpu, 0) };
	const uint64_t zero = 0;

	synth_record(synth, RECORD_AUXTRACE, 0, body, sizeof(body), NULL);
	writer_data(synth->writer, trace, size);
	writer_data(synth->writer, &zero, body[0] - size);
}

void synth_switch(struct synth *synth, struct origin origin, int32_t next_tid)
{
	put_u64(&synth->body, pair(next_tid, next_tid));
	end_record(synth, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, &origin);
	put_u64(&synth->body, pair(origin.tid, origin.tid));
	origin.tid = next_tid;
	end_record(synth, PERF_RECORD_SWITCH_CPU_WIDE, 0, &origin);
}

FILE *synth_finish(struct synth *synth)
{
	struct error error;

	if (!synth->has_begun)
		describe(synth);
	if (writer_finish(synth->writer, &error)) {
		progress("%s", error.text);
		exit(EXIT_BROKEN);
	}
	synth->writer = NULL;
	if (!synth->in_memory)
		return synth->out;
	fclose(synth->out);
	synth->in = fmemopen(synth->memory, synth->memory_size, "r");
	return synth->in;
}

const uint8_t *synth_bytes(const struct synth *synth, size_t *size)
{
	*size = synth->memory_size;
	return (const uint8_t *)synth->memory;
}

void synth_free(struct synth *synth)
{
	if (synth->writer)
		synth_finish(synth);
	if (synth->in)
		fclose(synth->in);
	free(synth->memory);
	free(synth->events);
	free(synth);
}

/* In a pipe a feature is a record: its bit, then a string, or for the command a list of them. */
void synth_text_feature(struct synth *synth, enum feature_bit bit, const char *text)
{
	uint32_t body[24] = { bit, 0, 1 };
	uint32_t *string = &body[bit == FEATURE_CMDLINE ? 3 : 2];

	*string = 64;
	snprintf((char *)(string + 1), *string, "%s", text);
	synth_record(synth, RECORD_FEATURE, 0, body, sizeof(body), NULL);
}
