// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/files.h"
#include "decode/etm.h"
#include "tests/support/synth_etm.h"

#define CORPUS "../shared/corpus/"
#define MAGIC_V4 UINT64_C(0x4040404040404040)
#define MAGIC_ETE UINT64_C(0x5050505050505050)

static struct etm_unit units[2];
static struct etm_info info = { .units = units, .count = 2 };
static struct seen {
	uint64_t timestamps[4096], last_address;
	size_t count, bad;
} seen[2];

static void collect(void *context, const struct etm_packet *packet)
{
	struct seen *own = &seen[packet->unit->cpu];

	(void)context;
	own->bad += packet->kind == ETM_BAD;
	if (packet->kind == ETM_ADDRESS)
		own->last_address = packet->value;
	if (packet->kind == ETM_TIMESTAMP && own->count < ARRAY_SIZE(own->timestamps))
		own->timestamps[own->count++] = packet->value;
}

static void two_units(void)
{
	for (int cpu = 0; cpu < 2; cpu++)
		units[cpu] = (struct etm_unit){ .cpu = cpu,
						.registers = synth_etm_registers,
						.trace_id = (uint8_t)(0x10 + 2 * cpu) };
}

TestSuite(etm_decoder, .init = two_units);

static void decode(bool formatted, const uint8_t *bytes, size_t size, size_t step)
{
	struct etm_decoder *decoder = etm_decoder_new(&info, collect, NULL);
	struct error error;

	memset(seen, 0, sizeof(seen));
	cr_assert_eq(etm_decoder_begin(decoder, formatted, 0, &error), 0, "%s", error.text);
	for (size_t at = 0; at < size; at += step)
		etm_decoder_feed(decoder, bytes + at, MIN(step, size - at));
	etm_decoder_free(decoder);
}

static char *corpus_file(const char *name, const char *extension, size_t *size)
{
	char *path = xasprintf(CORPUS "%s.%s", name, extension);
	struct error error;
	char *data = file_read(path, 1 << 20, size, &error);

	free(path);
	if (!data)
		cr_skip_test("there is no corpus");
	return data;
}

static uint32_t register_in(const char *ini, const char *name)
{
	return (uint32_t)strtoul(strstr(ini, name) + strlen(name), NULL, 0);
}

static void expect_listed_timestamps(const char *name)
{
	static const char label[] = "Updated val = ";
	size_t size, count = 0;
	char *ini = corpus_file(name, "ini.txt", &size);
	char *listing = corpus_file(name, "timestamps.txt", &size);
	char *trace = corpus_file(name, "bin", &size);

	units[0].registers = (struct etm_registers){
		ETM_ETE,
		register_in(ini, "TRCCONFIGR="),
		register_in(ini, "TRCIDR0="),
		register_in(ini, "TRCIDR1="),
		register_in(ini, "TRCIDR2="),
		register_in(ini, "TRCIDR8="),
		register_in(ini, "TRCDEVARCH="),
	};
	decode(false, (const uint8_t *)trace, size, size);
	for (char *at = listing; (at = strstr(at, label)); count++)
		cr_assert_eq(seen[0].timestamps[count], strtoull(at + strlen(label), &at, 0),
			     "timestamp %zu", count);
	cr_assert_gt(count, 100);
	cr_assert_eq(seen[0].count, count);
	cr_assert_eq(seen[0].bad, 0);
	free(ini);
	free(listing);
	free(trace);
}

Test(etm_decoder, gives_the_listed_timestamps_of_a_trace_with_markers)
{
	expect_listed_timestamps("etmraw-ete-ts-marker");
}

Test(etm_decoder, gives_the_listed_timestamps_of_a_trace_with_bit_63_set)
{
	expect_listed_timestamps("etmraw-ete-ts-bit63");
}

Test(etm_decoder, parts_two_sources_however_their_frames_are_split)
{
	static uint64_t timestamps[2][1000];

	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct etm_bytes sources[2] = { 0 }, frames = { 0 };
		uint64_t state = seed;

		for (size_t cpu = 0; cpu < 2; cpu++) {
			for (size_t i = 0; i < ARRAY_SIZE(timestamps[0]); i++) {
				if (i % 300 == 0)
					put_etm_sync(&sources[cpu]);
				timestamps[cpu][i] = random_next(&state);
				timestamps[cpu][i] >>= random_between(&state, 0, 63);
				put_etm_timestamp(&sources[cpu], timestamps[cpu][i]);
			}
			put_etm_address(&sources[cpu], 0xffff800012345678 + 4 * cpu);
		}
		put_etm_frames(&frames, sources, (const uint8_t[]){ 0x10, 0x12 }, 2, seed);
		decode(true, frames.data, frames.size, seed % 2 ? seed * seed : frames.size);
		for (size_t cpu = 0; cpu < 2; cpu++) {
			cr_assert_eq(seen[cpu].count, ARRAY_SIZE(timestamps[0]));
			cr_assert_arr_eq(seen[cpu].timestamps, timestamps[cpu],
					 sizeof(timestamps[0]));
			cr_assert_eq(seen[cpu].last_address, 0xffff800012345678 + 4 * cpu);
			cr_assert_eq(seen[cpu].bad, 0);
			free(sources[cpu].data);
		}
		free(frames.data);
	}
}

/* The middle timestamp has only its low bits, and the packets that they build on are in doubt. */
static void expect_silence_after(const uint8_t *damage, size_t size)
{
	struct etm_bytes raw = { 0 };

	put_etm_timestamp(&raw, 0x50);
	put_etm_sync(&raw);
	put_etm_timestamp(&raw, 0x100001);
	for (size_t i = 0; i < size; i++)
		put_etm_byte(&raw, damage[i]);
	put_etm_timestamp(&raw, 0x100002);
	put_etm_sync(&raw);
	put_etm_timestamp(&raw, 0x100003);
	decode(false, raw.data, raw.size, 1);
	cr_assert_eq(seen[0].count, 2);
	cr_assert_arr_eq(seen[0].timestamps, ((uint64_t[]){ 0x100001, 0x100003 }), 16);
	free(raw.data);
}

Test(etm_decoder, trusts_no_timestamp_before_a_sync_or_after_a_reserved_header)
{
	expect_silence_after((const uint8_t[]){ 0x08 }, 1);
	cr_assert_eq(seen[0].bad, 1);
}

Test(etm_decoder, trusts_no_timestamp_after_an_overflow)
{
	expect_silence_after((const uint8_t[]){ 0x00, 0x05 }, 2);
	cr_assert_eq(seen[0].bad, 0);
}

static void expect_fresh_start_after(const uint8_t frame[16])
{
	struct etm_bytes before = { 0 }, after = { 0 }, frames = { 0 };
	const uint8_t id = 0x10;

	put_etm_sync(&before);
	put_etm_timestamp(&before, 0x100001);
	put_etm_timestamp(&after, 0);
	put_etm_sync(&after);
	put_etm_timestamp(&after, 0x100003);
	put_etm_frames(&frames, &before, &id, 1, 1);
	for (size_t i = 0; i < 16; i++)
		put_etm_byte(&frames, frame[i]);
	put_etm_frames(&frames, &after, &id, 1, 1);
	decode(true, frames.data, frames.size, frames.size);
	cr_assert_eq(seen[0].count, 2);
	cr_assert_arr_eq(seen[0].timestamps, ((uint64_t[]){ 0x100001, 0x100003 }), 16);
	free(before.data);
	free(after.data);
	free(frames.data);
}

Test(etm_decoder, starts_afresh_at_a_barrier)
{
	expect_fresh_start_after((const uint8_t *)(const uint32_t[]){ 0x7fffffff, 0x7fffffff,
								      0x7fffffff, 0x7fffffff });
}

/* It gives a source a turn of no bytes. */
Test(etm_decoder, goes_on_after_a_frame_that_opencsd_gives_up_on)
{
	expect_fresh_start_after((const uint8_t[16]){ 0x01, [12] = 0x21, 0xe3, 0xe3, 0x40 });
	cr_assert_eq(seen[0].bad, 1);
}

Test(etm_decoder, gives_an_id_that_two_sinks_use_only_to_the_drainer)
{
	const struct etm_unit *by_id[ETM_TRACE_IDS];
	struct error error;

	for (uint64_t cpu = 0; cpu < 2; cpu++)
		cr_assert_eq(etm_info_add_hw_id(&info, (int32_t)cpu,
						UINT64_C(1) << 56 | (cpu + 1) << 8 | 5, &error),
			     0);
	etm_units_by_id(&info, 1, by_id);
	cr_assert_eq(by_id[5], &units[1]);
	cr_assert_null(by_id[0x12]);
	etm_units_by_id(&info, -1, by_id);
	cr_assert_null(by_id[5]);
	cr_assert_eq(etm_info_add_hw_id(&info, 0, UINT64_C(1) << 60, &error), -1);
}

static const uint64_t metadata[] = { 2, UINT64_C(9) << 32 | 2, 0,
				     /* A later perf may add parameters. */
				     MAGIC_ETE, 7, 10, 0x800, 0x80000012, 0x28000ea1, 1, 2, 8, 0xcc,
				     0x47705a13, 1, 99,
				     /* perf writes -1 as an int. */
				     MAGIC_V4, 3, 8, 0, 0x10, 0x26000ea1, 1, 2, 8, 0xcc,
				     UINT32_MAX };

Test(etm_decoder, reads_the_metadata_of_mixed_units)
{
	struct etm_info parsed;
	struct error error;

	cr_assert_eq(etm_info_parse(&parsed, metadata, sizeof(metadata), &error), 0);
	cr_assert_eq(etm_unit_of(&parsed, 7)->ts_source, 1);
	cr_assert_eq(etm_unit_of(&parsed, 7)->trace_id, 0x12);
	cr_assert_eq(etm_unit_of(&parsed, 7)->registers.devarch, 0x47705a13);
	cr_assert(etm_timestamps_asked(etm_unit_of(&parsed, 7)));
	cr_assert_eq(etm_unit_of(&parsed, 3)->ts_source, -1);
	cr_assert_eq(etm_timestamp_bits(etm_unit_of(&parsed, 3)), 48);
	cr_assert_null(etm_unit_of(&parsed, 4));
	etm_info_free(&parsed);
}

Test(etm_decoder, names_what_is_wrong_with_metadata)
{
	static const struct {
		size_t word;
		uint64_t value;
		const char *complaint;
	} damages[] = {
		{ 0, 3, "version 3" }, { 1, 0, "counts 0 CPUs" },    { 1, 3, "3 of 3" },
		{ 3, 1, "magic" },     { 4, 4096, "limit is 4096" }, { 4, 3, "CPU 3 twice" },
		{ 5, 7, "needs 8" },   { 5, UINT64_MAX, "cut off" },
	};
	uint64_t words[ARRAY_SIZE(metadata)];
	struct etm_info parsed;
	struct error error;

	for (size_t size = 0; size < sizeof(metadata); size++)
		cr_assert_eq(etm_info_parse(&parsed, metadata, size, &error), -1);
	for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
		memcpy(words, metadata, sizeof(words));
		words[damages[i].word] = damages[i].value;
		cr_assert_eq(etm_info_parse(&parsed, words, sizeof(words), &error), -1);
		cr_assert(strstr(error.text, damages[i].complaint), "%s", error.text);
	}
}
