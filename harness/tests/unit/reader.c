// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "base/files.h"
#include "check/recordings.h"
#include "perfdata/header.h"
#include "tests/support/analysis.h"
#include "tests/support/synth_run.h"

#define CORPUS "../shared/corpus"
#define FORMAT_LOST (1U << 4)

static const struct analyze_options options = { .bound_ns = NS_PER_MS };
static struct error error;

struct outcome {
	int status;
	bool is_cut;
	size_t warnings, failures;
	uint64_t samples;
};

static struct outcome analyze_bytes(const void *bytes, size_t size)
{
	FILE *stream = size ? fmemopen((void *)bytes, size, "r") : fopen("/dev/null", "r");
	struct reader *reader = reader_from_stream(stream, &error);
	struct analysis analysis = { 0 };
	struct outcome outcome = { reader ? analyze(reader, &options, &analysis, &error) : -1, 0, 0,
				   0, 0 };

	if (!outcome.status) {
		outcome.is_cut = analysis.recording->is_cut;
		outcome.warnings = analysis.recording->warnings.count;
		outcome.samples = analysis.recording->samples;
	}
	for (size_t i = 0; i < analysis.result_count; i++)
		outcome.failures += analysis.results[i]->status == STATUS_FAIL;
	analysis_free(&analysis);
	reader_close(reader);
	fclose(stream);
	return outcome;
}

/* The caller frees it. */
static uint8_t *small_recording(enum recording_form form, size_t *size)
{
	struct synth *synth = synth_new(form);
	const uint8_t *bytes;
	uint8_t *copy;

	synth_run(synth,
		  (struct synth_run){ .records = 12, .turn_records = 4, .auxtrace_bytes = 200 });
	synth_finish(synth);
	bytes = synth_bytes(synth, size);
	copy = memcpy(xcalloc(1, *size), bytes, *size);
	synth_free(synth);
	return copy;
}

static void check_manifest_line(char *line)
{
	const char *name = strsep(&line, "\t");
	bool is_lagged = !strcmp(name, "x86-simpleperf-group-read.data");
	char *path = xasprintf(CORPUS "/%s", name);
	static const char *const keys[] = { "samples", "period_sum", NULL, "time_conv_bytes" };
	struct results results;
	size_t failures = 0;

	results_init(&results, &(struct strlist){ 0 });
	cr_assert_eq(analyze_path(path, 0, &options, &results, &error), 0, "%s", error.text);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const json_t *summary = json_array_get(results.recordings, 0);
		long long value = strtoll(strsep(&line, "\t"), NULL, 10);

		if (keys[i])
			cr_expect_eq(json_integer_value(json_object_get(summary, keys[i])), value,
				     "%s of %s", keys[i], name);
	}
	for (const struct result *at = results.items; at < results.items + results.count; at++) {
		bool failed = at->status == STATUS_FAIL || at->status == STATUS_ERROR;

		failures += failed;
		cr_expect(!failed || (is_lagged && !strcmp(at->diagnosis, "lagged")), "%s: %s",
			  name, at->reason);
	}
	cr_expect_eq(failures, is_lagged, "%s", name);
	results_free(&results);
	free(path);
}

Test(reader, the_corpus_gives_its_manifest_and_only_its_one_defect)
{
	size_t size, files = 0;
	char *manifest = file_read(CORPUS "/MANIFEST.tsv", 1 << 20, &size, &error),
	     *rest = manifest;

	if (!manifest)
		cr_skip_test("there is no " CORPUS);
	for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
		if (memmem(line, strcspn(line, "\t") + 1, ".data\t", 6)) {
			check_manifest_line(line);
			files++;
		}
	}
	cr_assert_geq(files, 48);
	free(manifest);
}

Test(reader, a_recording_cut_at_any_length_is_judged_or_refused_and_never_failed)
{
	for (enum recording_form form = FORM_FILE; form <= FORM_PIPE; form++) {
		size_t size, judged = 0;
		uint8_t *bytes = small_recording(form, &size);

		for (size_t length = 0; length < size; length++) {
			struct outcome outcome = analyze_bytes(bytes, length);

			if (outcome.status)
				cr_assert(!judged && starts_with(error.text, "at byte "), "%zu: %s",
					  length, error.text);
			else
				cr_assert(!outcome.failures &&
						  (outcome.warnings || form == FORM_PIPE),
					  "%zu", length);
			judged += !outcome.status;
		}
		cr_assert_gt(judged, size - 400);
		cr_assert_eq(analyze_bytes(bytes, size).warnings, 0);
		free(bytes);
	}
}

Test(reader, a_killed_recording_is_read_to_its_end)
{
	size_t size;
	uint8_t *bytes = small_recording(FORM_FILE, &size);
	struct file_header *header = (void *)bytes;
	struct outcome outcome;

	size = header->data.offset + header->data.size;
	header->data.size = 0;
	outcome = analyze_bytes(bytes, size);
	cr_assert(!outcome.status && outcome.is_cut && outcome.warnings == 1 && !outcome.failures);
	free(bytes);
}

static void expect_refusal(const void *bytes, size_t size, uint64_t offset, const char *cause)
{
	char *place = xasprintf("at byte %" PRIu64 ": ", offset);

	cr_assert_eq(analyze_bytes(bytes, size).status, -1, "%s", cause);
	cr_assert(starts_with(error.text, place) && strstr(error.text, cause), "%s", error.text);
	free(place);
}

Test(reader, foreign_and_damaged_files_are_refused_with_the_offset_and_the_cause)
{
	size_t size;
	uint8_t *bytes = small_recording(FORM_FILE, &size);
	struct file_header *header = (void *)bytes, good = *header;

	expect_refusal("", 0, 0, "empty");
	expect_refusal("2ELIFREP\0\0\0\0\0\0\0h", 16, 0, "big-endian");
	expect_refusal("\x1f\x8b\x08", 3, 0, "gzip");
	expect_refusal("#!/bin/sh\nexit 0\n", 17, 0, "not a perf.data");
	header->attr_entry_size = 0;
	expect_refusal(bytes, size, 16, "attr entries");
	*header = good;
	header->attrs.size = UINT64_MAX;
	expect_refusal(bytes, size, 24, "beyond the end");
	*header = good;
	header->data.size = UINT64_MAX;
	expect_refusal(bytes, size, 40, "the data cannot be");
	*header = good;
	memset(bytes + good.data.offset + 6, 0, 2);
	expect_refusal(bytes, size, good.data.offset, "size 0");
	free(bytes);
}

static const struct record *next_of(struct reader *reader, uint32_t type)
{
	const struct record *record;

	do
		cr_assert_eq(reader_next(reader, &record, &error), 1, "%s", error.text);
	while (record->type != type);
	return record;
}

static void expect_fields(const struct sample *got, const struct sample *put, uint64_t type)
{
	cr_assert_eq(got->tid, type & PERF_SAMPLE_TID ? put->tid : -1);
	cr_assert_eq(got->cpu, type & PERF_SAMPLE_CPU ? put->cpu : -1);
	cr_assert_eq(got->time_ns, type & PERF_SAMPLE_TIME ? put->time_ns : 0);
	cr_assert_eq(got->id, put->id);
}

Test(reader, every_sample_type_and_read_format_parses_back)
{
	const struct read_value values[] = { { 11, 2, 12 }, { 13, 1, 14 } };
	const struct sample put = { .pid = 3,
				    .tid = 4,
				    .cpu = 5,
				    .time_ns = 6,
				    .ip = 7,
				    .addr = 8,
				    .id = 2,
				    .stream_id = 2,
				    .period = 9,
				    .read = { 15, 16, 2, values } };

	for (uint64_t seed = 0; seed < 400; seed++) {
		uint64_t state = seed, type = random_next(&state) & 0xcfff;
		struct perf_event_attr attr = {
			.sample_period = 99,
			.sample_type = type | (seed & 2 ? PERF_SAMPLE_ID : PERF_SAMPLE_IDENTIFIER),
			.read_format = random_next(&state) & 31,
		};
		struct synth *synth = synth_new(seed & 1 ? FORM_PIPE : FORM_FILE);
		const struct record *record;
		const struct read_values *read;
		struct reader *reader;

		synth_event(synth, "first", &attr, 1, 1);
		synth_event(synth, "second", &attr, 2, 1);
		synth_record(synth, 4000, 0, "unknown", 8, NULL);
		synth_sample(synth, &put);
		synth_aux(synth, (struct origin){ 2, 5, 4, 6 }, 1, 2, 3);
		reader = reader_from_stream(synth_finish(synth), &error);
		record = next_of(reader, PERF_RECORD_SAMPLE);
		read = &record->sample.read;
		cr_assert_str_eq(record->event->name, "second");
		expect_fields(&record->sample, &put, type);
		cr_assert_eq(record->sample.addr, type & PERF_SAMPLE_ADDR ? 8 : 0);
		cr_assert_eq(record->sample.period, type & PERF_SAMPLE_PERIOD ? 9 : 99);
		if (type & PERF_SAMPLE_READ) {
			size_t last = attr.read_format & PERF_FORMAT_GROUP ? 1 : 0;

			cr_assert(read->count == last + 1 &&
				  read->values[last].value == values[last].value);
			cr_assert_eq(read->values[last].lost,
				     attr.read_format & FORMAT_LOST ? values[last].lost : 0);
			cr_assert_eq(read->running_ns,
				     attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 16 : 0);
		}
		record = next_of(reader, PERF_RECORD_AUX);
		expect_fields(&record->sample, &put, type);
		cr_assert_eq(record->event->index, 1);
		reader_close(reader);
		synth_free(synth);
	}
}

Test(reader, a_short_time_conv_takes_nothing_from_the_next_record)
{
	const uint64_t old[] = { 21, 40 << 21, 5 }, ones[] = { UINT64_MAX, UINT64_MAX, UINT64_MAX };
	struct synth *synth = synth_new(FORM_FILE);
	const struct recording *recording;
	struct reader *reader;

	synth_spe_event(synth, 1, 1);
	synth_record(synth, RECORD_TIME_CONV, 0, old, sizeof(old), NULL);
	synth_record(synth, 4000, 0, ones, sizeof(ones), NULL);
	reader = reader_from_stream(synth_finish(synth), &error);
	next_of(reader, 4000);
	recording = reader_recording(reader);
	cr_assert(recording->time_conv_bytes == 32 && recording->conv.has_zero);
	/* After 100 days, ticks times mult is far beyond 64 bits. */
	cr_assert_eq(ticks_to_ns(&recording->conv, UINT64_C(216000000000000)),
		     UINT64_C(8640000000000005));
	reader_close(reader);
	synth_free(synth);
}

Test(reader, tracing_data_may_follow_its_record_or_lie_inside_it)
{
	for (uint32_t size = 16; size <= 4096; size *= 4) {
		for (int is_inside = 0; is_inside < 2; is_inside++) {
			uint32_t body[2 + 4096 / 4] = { size };
			struct synth *synth = synth_new(FORM_FILE);
			struct outcome outcome;
			const uint8_t *bytes;
			size_t length;

			synth_spe_event(synth, 1, 1);
			/* Old simpleperf has no padding after the size, and counts the data too. */
			synth_record(synth, RECORD_TRACING_DATA, 0, body, is_inside ? 4 + size : 8,
				     NULL);
			/* What follows is as long as a record, and is one that must not count. */
			if (!is_inside)
				synth_record(synth, PERF_RECORD_SAMPLE, 0, body, size - 8, NULL);
			synth_sample(synth, &(struct sample){ .id = 1 });
			synth_finish(synth);
			bytes = synth_bytes(synth, &length);
			outcome = analyze_bytes(bytes, length);
			cr_assert(!outcome.status && !outcome.warnings && outcome.samples == 1,
				  "%" PRIu32 " bytes: %s", size, error.text);
			synth_free(synth);
		}
	}
}

Test(reader, compressed_records_may_be_cut_anywhere_by_their_containers)
{
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_PERIOD };
	static uint64_t samples[40000][2];
	static uint8_t packed[sizeof(samples)];
	struct synth *synth = synth_new(FORM_PIPE);
	size_t packed_size, size;
	const uint8_t *bytes;

	for (uint64_t i = 0; i < ARRAY_SIZE(samples); i++) {
		samples[i][0] = PERF_RECORD_SAMPLE | UINT64_C(16) << 48;
		samples[i][1] = i;
	}
	packed_size = ZSTD_compress(packed, sizeof(packed), samples, sizeof(samples), 1);
	synth_event(synth, "cycles", &attr, 1, 1);
	for (size_t at = 0; at < packed_size; at += 1001) {
		uint64_t second_kind[128] = { MIN(1001, packed_size - at) };

		memcpy(second_kind + 1, packed + at, second_kind[0]);
		if (at % 2)
			synth_record(synth, RECORD_COMPRESSED, 0, packed + at, second_kind[0],
				     NULL);
		else
			synth_record(synth, RECORD_COMPRESSED2, 0, second_kind, sizeof(second_kind),
				     NULL);
		synth_record(synth, RECORD_FINISHED_ROUND, 0, NULL, 0, NULL);
	}
	synth_finish(synth);
	bytes = synth_bytes(synth, &size);
	cr_assert_eq(analyze_bytes(bytes, size).samples, ARRAY_SIZE(samples));
	synth_free(synth);
}

Test(reader, the_file_form_can_come_through_a_pipe)
{
	size_t size;
	uint8_t *bytes = small_recording(FORM_FILE, &size);
	struct analysis analysis;
	FILE *stream;
	int ends[2];

	cr_assert(!pipe(ends) && !write_all(ends[1], bytes, size) && !close(ends[1]));
	stream = fdopen(ends[0], "r");
	cr_assert_eq(analyze_stream(stream, &options, &analysis, &error), 0, "%s", error.text);
	cr_assert_eq(json_integer_value(json_object_get(analysis.summary, "spe_records")), 24);
	analysis_free(&analysis);
	fclose(stream);
	free(bytes);
}
