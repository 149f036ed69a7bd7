// SPDX-License-Identifier: GPL-2.0
#include "repair/copy.h"

#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "decode/spe.h"
#include "perfdata/header.h"
#include "perfdata/reader.h"
#include "perfdata/repair_mark.h"

#define BLOCK_BYTES (128 << 10)
/* Between two looks for an interrupt. */
#define MOST_SENT_BYTES (64 << 20)
/* Records may be out of order by this much, at the fastest counter and the longest latency. */
#define DISORDER_TICKS (1 << 20)
#define CANNOT_WRITE "cannot write the copy"

struct time_conv_record {
	struct perf_event_header header;
	uint64_t shift, mult, zero, cycles, mask;
	uint8_t has_zero, is_short, reserved[6];
};

struct copying {
	const struct correction *correction;
	int from, to;
	off_t done;			/* of the original */
	uint64_t inserted_at, inserted; /* the place in the original, and the bytes */
	const struct cpu_trace *trace;	/* whose AUXTRACE is being copied */
	uint64_t previous_ticks[MAX_CPUS + 1];
	bool has_stepped[MAX_CPUS + 1];
	uint8_t block[BLOCK_BYTES];
};

static int begin_copy(struct copying *copying, FILE *original, FILE *copy, struct error *error)
{
	copying->from = fileno(original);
	copying->to = fileno(copy);
	/* The stream may have read an earlier copy, and must not keep any of that. */
	if (fflush(copy))
		return fail_errno(error, CANNOT_WRITE);
	/* ext4 takes any truncated file for one that is replaced, and writes it out when it is
	 * closed. */
	if (lseek(copying->to, 0, SEEK_END) &&
	    (ftruncate(copying->to, 0) || lseek(copying->to, 0, SEEK_SET)))
		return fail_errno(error, CANNOT_WRITE);
	return 0;
}

/* Up to that offset, or the end of the file. */
static int copy_until(struct copying *copying, uint64_t offset, struct error *error)
{
	while ((uint64_t)copying->done < offset) {
		ssize_t sent = sendfile(copying->to, copying->from, &copying->done,
					MIN(offset - (uint64_t)copying->done, MOST_SENT_BYTES));

		if (interrupted())
			return fail(error, "interrupted");
		if (sent <= 0)
			return sent ? fail_errno(error, CANNOT_WRITE) : 0;
	}
	return 0;
}

static int put(struct copying *copying, const void *bytes, size_t size, struct error *error)
{
	return write_all(copying->to, bytes, size) ? fail_errno(error, CANNOT_WRITE) : 0;
}

int copy_unchanged(FILE *original, FILE *copy, struct error *error)
{
	AUTO_FREE struct copying *copying = xcalloc(1, sizeof(*copying));

	return begin_copy(copying, original, copy, error) ?: copy_until(copying, INT64_MAX, error);
}

/* Before Linux 5.10 the record ends after time_zero, so it keeps the size that it has. */
static int put_conv(struct copying *copying, uint16_t size, struct error *error)
{
	const struct time_conv *conv = &copying->correction->conv;
	const struct time_conv_record record = { { RECORD_TIME_CONV, 0, size },
						 conv->shift,
						 conv->mult,
						 conv->zero,
						 conv->cycles,
						 conv->mask,
						 conv->has_zero,
						 conv->is_short,
						 { 0 } };

	return put(copying, &record, MIN(size, sizeof(record)), error);
}

static struct repair_mark new_mark(void)
{
	return (struct repair_mark){ .header = { RECORD_EVENT_UPDATE, 0,
						 sizeof(struct repair_mark) },
				     .type = EVENT_UPDATE_REPAIRED };
}

/* perf takes the conversion as it stands at the AUXTRACE_INFO record, which comes next. */
static int insert(struct copying *copying, const struct recording *recording, struct error *error)
{
	const struct repair_mark mark = new_mark();

	copying->inserted_at = (uint64_t)copying->done;
	copying->inserted = sizeof(mark);
	if (put(copying, &mark, sizeof(mark), error))
		return -1;
	if (recording->time_conv_bytes)
		return 0;
	copying->inserted += sizeof(struct time_conv_record);
	return put_conv(copying, sizeof(struct time_conv_record), error);
}

static bool is_near(const struct part *part, uint64_t ticks)
{
	return ticks + DISORDER_TICKS >= part->least && ticks <= part->greatest + DISORDER_TICKS;
}

/* A step forwards leaves a gap in the ticks. After one back, only their order tells the sides
 * apart. */
static bool is_after_step(struct copying *copying, uint64_t ticks)
{
	const struct cpu_trace *trace = copying->trace;
	const struct step *step = &trace->step;
	bool *has_stepped = &copying->has_stepped[trace->cpu + 1];
	uint64_t *previous = &copying->previous_ticks[trace->cpu + 1];

	if (step->to_ticks > step->from_ticks)
		return ticks > step->from_ticks + (step->to_ticks - step->from_ticks) / 2;
	if (!is_near(&trace->parts[*has_stepped], ticks))
		*has_stepped = is_near(&trace->parts[1], ticks);
	/* Where a snapshot begins, the decoder passes over a few records that are here too. */
	*has_stepped |= ticks <= step->to_ticks && *previous >= step->from_ticks;
	*previous = ticks;
	return *has_stepped;
}

/* Where a snapshot begins in mid-record, other bytes can look like a timestamp. */
static uint64_t move_timestamp(void *context, uint64_t ticks)
{
	struct copying *copying = context;
	const struct cpu_trace *trace = copying->trace;
	uint64_t margin = trace->greatest - trace->least + DISORDER_TICKS;

	if (!ticks || (ticks < trace->least && trace->least - ticks > margin) ||
	    (ticks > trace->greatest && ticks - trace->greatest > margin))
		return ticks;
	return part_new_ticks(&trace->parts[trace->step.at && is_after_step(copying, ticks)],
			      ticks);
}

static bool trace_moves(const struct cpu_trace *trace, const struct record *record)
{
	return part_moves(&trace->parts[0]) ||
	       (trace->step.at && part_moves(&trace->parts[1]) &&
		record->auxtrace.offset + record->payload_size > trace->step.clear_until);
}

static int copy_trace(struct copying *copying, const struct record *record, struct error *error)
{
	const struct cpu_trace *trace = correction_trace(copying->correction, record->auxtrace.cpu);
	uint64_t end = record->offset + record->size + record->payload_size;

	if (!trace || !trace_moves(trace, record))
		return 0;
	copying->trace = trace;
	if (copy_until(copying, record->offset + record->size, error))
		return -1;
	while ((uint64_t)copying->done < end) {
		ssize_t size =
			pread(copying->from, copying->block,
			      MIN(end - (uint64_t)copying->done, BLOCK_BYTES), copying->done);
		size_t whole;

		if (size < 0)
			return fail_errno(error, "cannot read it");
		whole = spe_edit_timestamps(copying->block, (size_t)size, move_timestamp, copying);
		if (!whole)
			break;
		if (put(copying, copying->block, whole, error))
			return -1;
		copying->done += (off_t)whole;
	}
	return 0;
}

static int copy_record(struct copying *copying, const struct recording *recording,
		       const struct record *record, struct error *error)
{
	bool is_first_info = record->type == RECORD_AUXTRACE_INFO && !copying->inserted;

	if (record->type == RECORD_AUXTRACE && !record->was_compressed)
		return copy_trace(copying, record, error);
	if (record->type != RECORD_TIME_CONV && !is_first_info)
		return 0;
	if (record->was_compressed)
		return fail(error, "its description of the trace is compressed; "
				   "perf inject -i FILE -o COPY unpacks it");
	if (copy_until(copying, record->offset, error))
		return -1;
	if (is_first_info)
		return insert(copying, recording, error);
	copying->done += (off_t)MIN(record->size, sizeof(struct time_conv_record));
	return put_conv(copying, record->size, error);
}

static uint64_t moved(const struct copying *copying, uint64_t offset)
{
	return offset + (offset >= copying->inserted_at ? copying->inserted : 0);
}

/* Of a table in the copy whose entries each end in an offset and a size. It may be cut off. */
static int move_table(struct copying *copying, struct section table, uint64_t entry_size,
		      struct error *error)
{
	uint64_t at = table.offset, end = at + MIN(table.size, INT64_MAX - MIN(at, INT64_MAX));

	while (at < end) {
		ssize_t size =
			pread(copying->to, copying->block, MIN(end - at, BLOCK_BYTES), (off_t)at);
		size_t whole = (size_t)MAX(size, 0) / entry_size * entry_size;

		if (!whole)
			break;
		for (size_t i = entry_size - sizeof(struct section); i < whole; i += entry_size) {
			uint64_t offset = moved(copying, load_u64(copying->block + i));

			memcpy(copying->block + i, &offset, sizeof(offset));
		}
		if (pwrite(copying->to, copying->block, whole, (off_t)at) != (ssize_t)whole)
			return fail_errno(error, CANNOT_WRITE);
		at += whole;
	}
	return 0;
}

static uint64_t features_below(const struct file_header *header, unsigned int end)
{
	uint64_t count = 0;

	for (unsigned int bit = 0; bit < end; bit++)
		count += header->features[bit / 64] >> bit % 64 & 1;
	return count;
}

/* The file form refers to its parts by their offsets, and so does the index of its trace. */
static int move_sections(struct copying *copying, struct error *error)
{
	struct section features, index;
	struct file_header header;

	if (pread(copying->to, &header, sizeof(header), 0) != sizeof(header))
		return fail_errno(error, "cannot read the copy");
	header.attrs.offset = moved(copying, header.attrs.offset);
	header.event_types.offset = moved(copying, header.event_types.offset);
	header.data.size += header.data.size ? copying->inserted : 0;
	if (pwrite(copying->to, &header, offsetof(struct file_header, features), 0) < 0)
		return fail_errno(error, CANNOT_WRITE);
	if (move_table(copying, header.attrs, header.attr_entry_size, error))
		return -1;
	if (!header.data.size || header.size < sizeof(header))
		return 0;
	features = (struct section){ header.data.offset + header.data.size,
				     features_below(&header, FEATURE_BITS) * sizeof(features) };
	if (move_table(copying, features, sizeof(features), error))
		return -1;
	features.offset += features_below(&header, FEATURE_AUXTRACE) * sizeof(features);
	if (!(header.features[0] >> FEATURE_AUXTRACE & 1) ||
	    pread(copying->to, &index, sizeof(index), (off_t)features.offset) != sizeof(index) ||
	    index.size < sizeof(uint64_t))
		return 0;
	/* A count comes first. */
	index = (struct section){ index.offset + sizeof(uint64_t), index.size - sizeof(uint64_t) };
	return move_table(copying, index, sizeof(index), error);
}

int copy_corrected(FILE *original, FILE *copy, const struct correction *correction,
		   uint64_t *mark_offset, struct error *error)
{
	AUTO_FREE struct copying *copying = xcalloc(1, sizeof(*copying));
	AUTO_READER struct reader *reader = reader_from_stream(original, error);
	const struct record *record;
	int status;

	copying->correction = correction;
	if (!reader || begin_copy(copying, original, copy, error))
		return -1;
	while ((status = reader_next(reader, &record, error)) > 0)
		if (copy_record(copying, reader_recording(reader), record, error))
			return -1;
	if (status || copy_until(copying, INT64_MAX, error))
		return -1;
	*mark_offset = copying->inserted_at;
	return reader_recording(reader)->form == FORM_FILE ? move_sections(copying, error) : 0;
}

int copy_mark(FILE *copy, uint64_t mark_offset, const char *what, int64_t remainder_ns,
	      struct error *error)
{
	struct repair_mark mark = new_mark();

	mark.remainder_ns = (uint64_t)remainder_ns;
	snprintf(mark.what, sizeof(mark.what), "%s", what);
	if (pwrite(fileno(copy), &mark, sizeof(mark), (off_t)mark_offset) != sizeof(mark))
		return fail_errno(error, CANNOT_WRITE);
	return 0;
}
