// SPDX-License-Identifier: GPL-2.0
/* The second pass of a cut: the records around the kept trace, written as a new perf.data. */
#include <stdlib.h>

#include "base/cpus.h"
#include "bundle/cut_trace.h"
#include "perfdata/reader.h"
#include "perfdata/repair_mark.h"
#include "perfdata/walk.h"
#include "perfdata/writer.h"

/* The fields of a sample that come before its first of variable size. Each takes 8 bytes. */
#define FIXED_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)
#define COMM_OFFSET (RECORD_HEADER_SIZE + 2 * sizeof(uint32_t))
#define HIDDEN_COMM "task"

struct aux_body {
	uint64_t offset, size, flags;
};

struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size, offset, reference;
	int32_t index, tid, cpu, reserved;
};

/* What was passed over lately on one CPU, in case a marked record follows. */
struct cut_cpu {
	struct blob *recent; /* a ring of cut->neighbours */
	size_t pending, owed;
	struct blob start; /* the latest ITRACE_START, unless it has been written */
};

struct rewrite {
	const struct cut *cut;
	FILE *out;
	struct writer *writer;
	struct blob index; /* a count, and then the offset and size of each */
	struct kept_trace trace;
	struct marks marks;
	struct cut_cpu lanes[MAX_CPUS + 1];
	uint64_t offsets[MAX_AUX_BUFFERS];
	uint8_t bytes[UINT16_MAX];
};

static bool hides(const struct cut *cut, enum secret secret)
{
	return cut->redaction->secrets & secret;
}

static bool has_secret(const struct cut *cut, const char *text)
{
	AUTO_FREE char *redacted = redact_text(cut->redaction, text);

	return strcmp(text, redacted);
}

/* Returns whether the event's description in the original would give a secret away. */
static bool write_event(struct rewrite *rewrite, const struct recorded_event *event)
{
	struct perf_event_attr attr = event->attr;
	bool has_address = hides(rewrite->cut, SECRET_ADDRESSES) &&
			   (is_kernel_address(attr.config1) || is_kernel_address(attr.config2));

	attr.sample_type &= FIXED_FIELDS | PERF_SAMPLE_READ;
	/* perf refuses a tracepoint without the tracing data, which is large and not kept. */
	if (attr.type == PERF_TYPE_TRACEPOINT) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	if (has_address)
		attr.config1 = attr.config2 = 0;
	writer_event(rewrite->writer, &attr, MIN(event->raw_attr_size, sizeof(attr)), event->ids,
		     event->id_count);
	return has_address || has_secret(rewrite->cut, event->name);
}

static void write_description(struct rewrite *rewrite, const struct recording *recording)
{
	AUTO_FREE char *command = strlist_join(&recording->command, " ");
	bool left_out[FEATURE_BITS] = {
		[FEATURE_COMPRESSED] = true,
		[FEATURE_DIR_FORMAT] = true,
		[FEATURE_HOSTNAME] = hides(rewrite->cut, SECRET_HOSTS),
		[FEATURE_OSRELEASE] =
			recording->kernel && has_secret(rewrite->cut, recording->kernel),
		[FEATURE_CMDLINE] =
			hides(rewrite->cut, SECRET_COMMANDS) || has_secret(rewrite->cut, command),
	};

	for (size_t i = 0; i < recording->event_count; i++)
		left_out[FEATURE_EVENT_DESC] |= write_event(rewrite, recording->events[i]);
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++)
		if (recording->features[bit].bytes && !left_out[bit])
			writer_feature(rewrite->writer, bit, recording->features[bit].bytes,
				       recording->features[bit].size);
}

/* A branch trace compresses each address against the last, so none can be replaced. */
static bool traces_kernel_branches(const struct recording *recording)
{
	if (recording->trace_kind == TRACE_NONE || recording->trace_kind == TRACE_SPE)
		return false;
	for (size_t i = 0; i < recording->event_count; i++)
		if (recording->events[i]->attr.type >= PERF_TYPE_MAX &&
		    !recording->events[i]->attr.exclude_kernel)
			return true;
	return false;
}

static size_t fields_size(uint64_t sample_type)
{
	return sizeof(uint64_t) * __builtin_popcountll(sample_type);
}

static void hide_field(uint8_t *field, uint64_t address)
{
	const uint64_t blank = BLANK_ADDRESS;

	if (is_kernel_address(address))
		memcpy(field, &blank, sizeof(blank));
}

/* Shortens it to the fields that write_event() left. */
static size_t trim_sample(const struct cut *cut, const struct record *record, uint8_t *bytes)
{
	const uint64_t each = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	const uint64_t once =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_GROUP;
	uint64_t type = record->event->attr.sample_type, format = record->event->attr.read_format;
	uint64_t before_ip = type & PERF_SAMPLE_IDENTIFIER;
	uint64_t before_addr = before_ip | (type & (PERF_SAMPLE_ADDR - 1));
	size_t size = RECORD_HEADER_SIZE + fields_size(type & FIXED_FIELDS);
	uint16_t stated;

	if (type & PERF_SAMPLE_READ)
		size += fields_size(format & once) +
			record->sample.read.count * (sizeof(uint64_t) + fields_size(format & each));
	if (hides(cut, SECRET_ADDRESSES) && type & PERF_SAMPLE_IP)
		hide_field(bytes + RECORD_HEADER_SIZE + fields_size(before_ip), record->sample.ip);
	if (hides(cut, SECRET_ADDRESSES) && type & PERF_SAMPLE_ADDR)
		hide_field(bytes + RECORD_HEADER_SIZE + fields_size(before_addr),
			   record->sample.addr);
	stated = (uint16_t)MIN(size, record->size);
	memcpy(bytes + offsetof(struct perf_event_header, size), &stated, sizeof(stated));
	return stated;
}

/* A copy in rewrite->bytes, with nothing in it that is to be left out. */
static size_t clean_copy(struct rewrite *rewrite, const struct record *record)
{
	memcpy(rewrite->bytes, record->bytes, record->size);
	if (record->type == PERF_RECORD_SAMPLE)
		return trim_sample(rewrite->cut, record, rewrite->bytes);
	if (record->type == PERF_RECORD_COMM && record->size >= COMM_OFFSET + sizeof(uint64_t)) {
		char *comm = (char *)rewrite->bytes + COMM_OFFSET;

		if (hides(rewrite->cut, SECRET_COMMANDS) ||
		    has_secret(rewrite->cut, record->task.comm)) {
			memset(comm, 0, strnlen(comm, record->size - COMM_OFFSET));
			memcpy(comm, HIDDEN_COMM, sizeof(HIDDEN_COMM));
		}
	}
	return record->size;
}

static struct cut_cpu *lane_of(struct rewrite *rewrite, const struct record *record)
{
	int32_t cpu = record->sample.cpu;

	return &rewrite->lanes[cpu >= 0 && cpu < MAX_CPUS ? cpu : MAX_CPUS];
}

static void flush_blob(struct rewrite *rewrite, struct blob *blob)
{
	writer_data(rewrite->writer, blob->bytes, blob->size);
	blob->size = 0;
}

static bool is_marked(const struct rewrite *rewrite, const struct record *record)
{
	const struct cut *cut = rewrite->cut;
	uint64_t time_ns = record->sample.time_ns;

	if (cut->interval_bytes && time_ns >= cut->anchors->after_ns &&
	    time_ns <= cut->anchors->before_ns)
		return true;
	return !cut->count || marks_has(&rewrite->marks, time_ns);
}

/* A sample, a switch and the like: kept if it is a bracket's end, or near one. */
static void pass_reference(struct rewrite *rewrite, const struct record *record)
{
	struct cut_cpu *lane = lane_of(rewrite, record);
	size_t size = clean_copy(rewrite, record), ring = rewrite->cut->neighbours;

	if (is_marked(rewrite, record)) {
		for (size_t i = lane->pending - MIN(lane->pending, ring); i < lane->pending; i++)
			flush_blob(rewrite, &lane->recent[i % ring]);
		lane->pending = 0;
		lane->owed = ring + 1;
	}
	if (lane->owed) {
		writer_data(rewrite->writer, rewrite->bytes, size);
		lane->owed--;
	} else if (ring) {
		struct blob *slot;

		if (!lane->recent)
			lane->recent = xcalloc(ring, sizeof(*lane->recent));
		slot = &lane->recent[lane->pending++ % ring];
		slot->size = 0;
		blob_add(slot, rewrite->bytes, size);
	}
}

static void index_next_record(struct rewrite *rewrite)
{
	const uint64_t entry[] = { (uint64_t)ftello(rewrite->out), sizeof(struct auxtrace_record) };
	uint64_t count = rewrite->index.size / sizeof(entry) + 1;

	if (!rewrite->index.size)
		blob_add(&rewrite->index, &count, sizeof(count));
	memcpy(rewrite->index.bytes, &count, sizeof(count));
	blob_add(&rewrite->index, entry, sizeof(entry));
}

/* The kept trace lies end to end in its buffer. One that only begins a bracket has none. */
static void pass_aux(struct rewrite *rewrite, const struct record *record)
{
	static const uint8_t zeros[sizeof(uint64_t)];
	struct kept_aux *aux_rec = trace_of_aux(&rewrite->trace, record);
	struct aux_body body = { .flags = record->aux.flags & ~PERF_AUX_FLAG_OVERWRITE };
	struct auxtrace_record auxtrace = { .header = { RECORD_AUXTRACE, 0, sizeof(auxtrace) } };

	if (!aux_rec && !is_marked(rewrite, record))
		return;
	if (aux_rec) {
		body.offset = rewrite->offsets[aux_rec->buffer];
		body.size = aux_rec->trace.size;
	}
	flush_blob(rewrite, &lane_of(rewrite, record)->start);
	memcpy(rewrite->bytes, record->bytes, record->size);
	memcpy(rewrite->bytes + RECORD_HEADER_SIZE, &body, sizeof(body));
	writer_data(rewrite->writer, rewrite->bytes, record->size);
	if (!body.size)
		return;
	auxtrace.size = roundup(body.size, sizeof(zeros));
	auxtrace.offset = body.offset;
	auxtrace.reference = aux_rec->before_ns;
	auxtrace.index = (int32_t)aux_rec->buffer;
	auxtrace.tid = aux_rec->tid;
	auxtrace.cpu = aux_rec->cpu;
	rewrite->offsets[aux_rec->buffer] += auxtrace.size;
	index_next_record(rewrite);
	writer_data(rewrite->writer, &auxtrace, sizeof(auxtrace));
	flush_blob(rewrite, &aux_rec->trace);
	writer_data(rewrite->writer, zeros, auxtrace.size - body.size);
}

static void pass_record(void *context, const struct record *record)
{
	struct rewrite *rewrite = context;
	struct blob *start = &lane_of(rewrite, record)->start;

	switch (record->type) {
	case PERF_RECORD_AUX:
		pass_aux(rewrite, record);
		break;
	case PERF_RECORD_ITRACE_START:
		start->size = 0;
		blob_add(start, record->bytes, record->size);
		if (is_marked(rewrite, record))
			flush_blob(rewrite, start);
		break;
	case PERF_RECORD_SAMPLE:
		if (record->event)
			pass_reference(rewrite, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_READ:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		pass_reference(rewrite, record);
		break;
	case RECORD_EVENT_UPDATE:
		if (load_u64(record->bytes + RECORD_HEADER_SIZE) == EVENT_UPDATE_REPAIRED)
			writer_data(rewrite->writer, record->bytes, record->size);
		break;
	/* These explain what would otherwise look like a fault, or say how to read the rest. */
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case RECORD_AUX_OUTPUT_HW_ID:
	case RECORD_ID_INDEX:
	case RECORD_AUXTRACE_INFO:
	case RECORD_TIME_CONV:
		writer_data(rewrite->writer, record->bytes, record->size);
		break;
	default:
		break;
	}
}

static void set_marks(struct rewrite *rewrite)
{
	for (size_t i = 0; i < rewrite->cut->count; i++) {
		marks_add(&rewrite->marks, rewrite->cut->anchors[i].time_ns);
		marks_add(&rewrite->marks, rewrite->cut->anchors[i].after_ns);
		marks_add(&rewrite->marks, rewrite->cut->anchors[i].before_ns);
	}
	for (size_t i = 0; i < rewrite->trace.count; i++)
		marks_add(&rewrite->marks, rewrite->trace.aux_records[i].after_ns);
	marks_sort(&rewrite->marks);
}

static int write_records(struct rewrite *rewrite, const char *from, struct error *error)
{
	AUTO_READER struct reader *reader = reader_open(from, error);

	return reader ? recording_walk(reader, &(struct walker){ pass_record, NULL, rewrite }, NULL,
				       error)
		      : -1;
}

static void rewrite_free(struct rewrite *rewrite)
{
	for (struct cut_cpu *lane = rewrite->lanes; lane <= rewrite->lanes + MAX_CPUS; lane++) {
		for (size_t i = 0; lane->recent && i < rewrite->cut->neighbours; i++)
			free(lane->recent[i].bytes);
		free(lane->recent);
		free(lane->start.bytes);
	}
	trace_free(&rewrite->trace);
	free(rewrite->index.bytes);
	free(rewrite->marks.values);
	free(rewrite);
}

static int write_cut(const struct cut *cut, const char *from, const char *to, struct error *error)
{
	struct rewrite *rewrite = xcalloc(1, sizeof(*rewrite));
	AUTO_READER struct reader *reader = reader_open(from, error);
	struct error ignored;
	int status = -1;

	rewrite->cut = cut;
	if (!reader || trace_keep(cut, reader, &rewrite->trace, error))
		goto done;
	if (hides(cut, SECRET_ADDRESSES) && traces_kernel_branches(reader_recording(reader))) {
		status = CUT_WITHHELD;
		goto done;
	}
	rewrite->out = fopen(to, "we");
	if (!rewrite->out) {
		error_format(error, error_errno(), "cannot write %s", to);
		goto done;
	}
	rewrite->writer = writer_new(rewrite->out, FORM_FILE);
	write_description(rewrite, reader_recording(reader));
	set_marks(rewrite);
	status = write_records(rewrite, from, error);
	/* Without the index perf decodes no CoreSight trace. */
	if (rewrite->index.size)
		writer_feature(rewrite->writer, FEATURE_AUXTRACE, rewrite->index.bytes,
			       rewrite->index.size);
	if (writer_finish(rewrite->writer, status ? &ignored : error))
		status = -1;
	fclose(rewrite->out);
done:
	rewrite_free(rewrite);
	return status;
}

/* The run as one anchor on any CPU. It assumes that bytes are spread evenly over time. */
static int find_interval(const struct cut *cut, const char *from, struct violation *interval,
			 struct error *error)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0, bytes = 1, length_ns, focus_ns = 0;
	AUTO_READER struct reader *reader = reader_open(from, error);
	const struct record *record;
	int status;

	if (!reader)
		return -1;
	while ((status = reader_next(reader, &record, error)) > 0) {
		bytes += record->size + record->payload_size;
		if (record->sample.time_ns) {
			first_ns = MIN(first_ns, record->sample.time_ns);
			last_ns = MAX(last_ns, record->sample.time_ns);
		}
	}
	first_ns = MIN(first_ns, last_ns);
	length_ns = (uint64_t)((unsigned __int128)(last_ns - first_ns) *
			       MIN(cut->interval_bytes, bytes) / bytes);
	if (cut->count)
		focus_ns =
			cut->anchors->after_ns ? cut->anchors->after_ns : cut->anchors->before_ns;
	*interval = (struct violation){ .cpu = -1, .before_ns = first_ns + length_ns };
	if (focus_ns > first_ns + length_ns / 2 && focus_ns <= last_ns) {
		interval->after_ns = focus_ns - length_ns / 2;
		interval->before_ns = focus_ns + length_ns / 2;
	}
	return status;
}

int cut_recording(const struct cut *cut, const char *from, const char *to, struct error *error)
{
	struct violation interval;
	struct cut own = *cut;
	int status = 0;

	if (cut->interval_bytes) {
		own.anchors = &interval;
		own.count = 1;
		status = find_interval(cut, from, &interval, error);
	}
	if (!status)
		status = write_cut(&own, from, to, error);
	return status < 0 ? fail(error, "%s: %s", from, error->text) : status;
}
