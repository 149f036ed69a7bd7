// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/files.h"
#include "tests/support/synth.h"

#define RECORDS 3000

struct decoded {
	struct spe_record *records;
	size_t count;
	struct spe_totals totals;
};

static void collect(void *context, const struct spe_record *records, size_t count)
{
	struct decoded *decoded = context;

	for (size_t i = 0; i < count; i++)
		*APPEND(decoded->records, decoded->count) = records[i];
}

static struct decoded decode(const uint8_t *bytes, size_t size, size_t step, bool unsynced)
{
	struct spe_decoder decoder = { 0 };
	struct decoded decoded = { 0 };

	spe_decoder_restart(&decoder, unsynced);
	for (size_t at = 0; at < size; at += step)
		spe_decode(&decoder, bytes + at, MIN(step, size - at), collect, &decoded);
	spe_decoder_restart(&decoder, false);
	decoded.totals = decoder.totals;
	spe_decoder_free(&decoder);
	return decoded;
}

static struct spe_record random_record(uint64_t *state, uint8_t always)
{
	uint8_t has = (random_next(state) & 31) | always, el = (uint8_t)(random_next(state) % 3);

	return (struct spe_record){
		.pc = random_next(state) >> 16 | (el ? UINT64_C(0xffff) << 48 : 0),
		.ticks = has & SPE_HAS_TIMESTAMP ? random_next(state) : 0,
		.address = has & SPE_HAS_ADDRESS ? random_next(state) >> 16 : 0,
		.context = has & SPE_HAS_CONTEXT ? (uint32_t)random_next(state) : 0,
		.events = has & SPE_HAS_EVENTS ? (uint32_t)random_next(state) >> (8 * el + 8) : 0,
		.latency_cycles = has & SPE_HAS_LATENCY ? (uint16_t)random_next(state) : 0,
		.class = (uint8_t)(SPE_CLASS_OTHER + (has & SPE_HAS_ADDRESS ? 1 + el % 2 : 0)),
		.subclass = (uint8_t)random_next(state),
		.el = el,
		.has = has,
	};
}

static bool same(const struct spe_record *a, const struct spe_record *b)
{
	return a->pc == b->pc && a->ticks == b->ticks && a->address == b->address &&
	       a->context == b->context && a->events == b->events &&
	       a->latency_cycles == b->latency_cycles && a->class == b->class &&
	       a->subclass == b->subclass && a->el == b->el && a->has == b->has;
}

static uint8_t trace[RECORDS * (SYNTH_SPE_MAX + 8)];
static struct spe_record expected[RECORDS];

static size_t make_trace(uint64_t seed, uint64_t layouts, uint8_t always)
{
	size_t size = 0;

	memset(trace, 0, sizeof(trace));
	for (size_t i = 0; i < RECORDS; i++) {
		uint64_t layout = random_next(&seed) % layouts;

		expected[i] = random_record(&seed, always);
		size += synth_spe_record(trace + size, &expected[i], layout);
		size += random_next(&seed) % 4 ? 0 : random_next(&seed) % 8;
	}
	return size;
}

Test(spe_decoder, erasing_contexts_leaves_every_other_field)
{
	size_t size = make_trace(1, UINT64_MAX, 0), right = 0;
	struct decoded decoded;

	spe_erase_contexts(trace, size);
	decoded = decode(trace, size, size, false);
	cr_assert_eq(decoded.count, RECORDS);
	for (size_t i = 0; i < RECORDS; i++) {
		expected[i].context = 0;
		expected[i].has &= ~SPE_HAS_CONTEXT;
		right += same(&decoded.records[i], &expected[i]);
	}
	cr_expect_eq(right, RECORDS);
	free(decoded.records);
}

Test(spe_decoder, any_layout_cut_anywhere_gives_back_what_was_encoded)
{
	static const uint64_t layouts[] = { 1, 2, 5, UINT64_MAX };
	static const size_t steps[] = { 1, 7, 64, 1000, sizeof(trace) };

	for (size_t n = 0; n < 2 * ARRAY_SIZE(layouts); n++) {
		size_t size = make_trace(n, layouts[n / 2], n % 2 ? 31 : 0);

		for (size_t s = 0; s < ARRAY_SIZE(steps); s++) {
			struct decoded decoded = decode(trace, size, steps[s], false);
			size_t right = 0;

			cr_assert_eq(decoded.count, RECORDS, "trace %zu, step %zu", n, steps[s]);
			for (size_t i = 0; i < RECORDS; i++)
				right += same(&decoded.records[i], &expected[i]);
			cr_assert_eq(right, RECORDS, "trace %zu, step %zu", n, steps[s]);
			cr_assert_eq(decoded.totals.bad_bytes + decoded.totals.cut_records, 0);
			free(decoded.records);
		}
	}
}

Test(spe_decoder, a_start_in_mid_record_never_invents_a_record)
{
	for (uint64_t seed = 0; seed < 4; seed++) {
		size_t size = make_trace(seed, seed % 2 ? UINT64_MAX : 2, 31);

		for (size_t left = 3000; left < 4500; left++) {
			struct decoded decoded = decode(trace + size - left, left, left, true);
			size_t first = RECORDS - decoded.count, right = 0;

			for (size_t i = 0; i < decoded.count; i++)
				right += same(&decoded.records[i], &expected[first + i]);
			cr_assert(right == decoded.count && right > 25, "%zu bytes", left);
			cr_assert_eq(decoded.totals.bad_bytes, 0);
			free(decoded.records);
		}
	}
}

Test(spe_decoder, records_without_exactly_one_pc_are_bad_and_a_cut_one_is_not)
{
	static const uint8_t no_pc[] = { 0x98, 1, 0, 0x01 };
	static const uint8_t two_pcs[19] = { [0] = 0xb0, [9] = 0xb0, [18] = 0x01 };
	static const uint8_t endless[SPE_MAX_RECORD + 100] = { 0xb0 };

	cr_assert_eq(decode(no_pc, sizeof(no_pc), 64, false).totals.bad_bytes, sizeof(no_pc));
	cr_assert_eq(decode(two_pcs, sizeof(two_pcs), 64, false).totals.bad_bytes, sizeof(two_pcs));
	cr_assert_eq(decode(endless, sizeof(endless), 64, false).totals.bad_bytes, SPE_MAX_RECORD);
	cr_assert_eq(decode(two_pcs, 5, 64, false).totals.bad_bytes, 0);
	cr_assert_eq(decode(two_pcs, 5, 64, false).totals.cut_records, 1);
}

Test(spe_decoder, records_from_silicon)
{
	static const struct {
		const char *name;
		size_t count;
		struct spe_record first;
	} files[] = {
		{ "hiperf-48b",
		  4,
		  { 0xffffffc08420e068, 0x162104ad5f946, 0xffffffe5aead80b0, 0, 0x16, 8,
		    SPE_CLASS_MEMORY, 0, 1, 29 } },
		{ "quipper-64b-context",
		  2,
		  { 0xffffba66eda1c2d0, 0xa6a2f652e, 0xffff0e3703096b28, 0x5f80, 0x16, 12,
		    SPE_CLASS_MEMORY, 0, 2, 31 } },
		{ "wperf-ts",
		  1,
		  { 0x7ffdbf2143e0, 0x38f1d5a726b, 0x7ffdbf214408, 0, 2, 42, SPE_CLASS_BRANCH, 1, 0,
		    29 } },
		{ "wperf-nots-end",
		  1,
		  { 0x7ffdbf2143e0, 0, 0x7ffdbf214408, 0, 2, 40, SPE_CLASS_BRANCH, 1, 0, 28 } },
	};

	if (!file_exists("../shared/corpus"))
		cr_skip_test("there is no ../shared/corpus");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char *path = xasprintf("../shared/corpus/speraw-%s.bin", files[i].name);
		struct error error;
		size_t size = 0;
		char *bytes = file_read(path, 4096, &size, &error);
		struct decoded decoded = decode((uint8_t *)bytes, size, 4096, false);

		cr_assert_eq(decoded.count, files[i].count, "%s", path);
		cr_assert_eq(decoded.totals.bad_bytes + decoded.totals.cut_records, 0, "%s", path);
		cr_assert(same(&decoded.records[0], &files[i].first), "%s", path);
		free(decoded.records);
		free(bytes);
		free(path);
	}
}
