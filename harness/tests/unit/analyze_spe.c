// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>

#include "check/analyze.h"
#include "tests/support/analysis.h"
#include "tests/support/synth_run.h"

#define BOUND_NS (10 * NS_PER_US)

static struct analysis analysis;
static int64_t bound_ns = BOUND_NS;

static void forget(void)
{
	analysis_free(&analysis);
}

TestSuite(analyze_spe, .fini = forget);

static void analyze_synth(struct synth *synth)
{
	const struct analyze_options options = { .bound_ns = bound_ns };
	struct error error;

	forget();
	cr_assert_eq(analyze_stream(synth_finish(synth), &options, &analysis, &error), 0, "%s",
		     error.text);
	synth_free(synth);
}

static void run(struct synth_run how)
{
	struct synth *synth = synth_new(how.seed % 2 ? FORM_PIPE : FORM_FILE);

	synth_run(synth, how);
	analyze_synth(synth);
}

/* The verdict is a status, or the diagnosis of a failure. */
static const struct result *expect(const char *name, const char *verdict)
{
	const struct result *result = analysis_find(&analysis, name);

	cr_assert_str_eq(result->status == STATUS_FAIL ? result->diagnosis
						       : status_name(result->status),
			 verdict, "%s is not %s: %s", name, verdict, result->reason);
	return result;
}

static void expect_size(const struct result *result, double truth, double width)
{
	const struct measurement *size = &result->measurement;

	cr_assert(size->low <= truth && truth <= size->high && size->high - size->low <= width,
		  "%s", result->reason);
}

static int64_t spe_records(void)
{
	return json_integer_value(json_object_get(analysis.summary, "spe_records"));
}

Test(analyze_spe, healthy_recordings_of_every_kind_pass)
{
	for (uint64_t seed = 0; seed < 48; seed++) {
		uint64_t state = seed, choice = random_next(&state);

		/* A snapshot keeps too few switches to limit a lasting error to microseconds. */
		bound_ns = seed % 3 ? BOUND_NS : NS_PER_MS;
		run((struct synth_run){ .seed = seed,
					.layout = choice & 3,
					.system_wide = choice & 4,
					.trace_first = choice & 8,
					.snapshot_bytes = seed % 3 ? 0 : 8192 << (choice >> 4 & 3),
					.auxtrace_bytes = 1000 << (choice >> 6 & 7) });
		expect("clock-time-conv", "pass");
		expect("spe-decode", "pass");
		expect("spe-order", "pass");
		expect("spe-context", "pass");
		expect_size(expect("spe-alignment", "pass"), 0, BOUND_NS);
		if (seed % 3) {
			cr_assert_eq(spe_records(), 8000);
			cr_assert_eq(expect("spe-alignment", "pass")->samples, 8000);
		} else {
			cr_assert_eq(expect("spe-alignment", "pass")->samples, spe_records());
		}
	}
}

Test(analyze_spe, time_faults_are_named_and_sized_per_task_and_system_wide)
{
	static const struct {
		struct synth_run run;
		const char *diagnosis;
		double size;
	} faults[] = {
		{ { .skew_ns = 50000 }, "offset", 50000 },
		{ { .skew_ns = -50000 }, "offset", -50000 },
		{ { .skew_ns = 5000 }, "offset", 5000 },
		{ { .skew_ns = 7000000 }, "offset", 7000000 },
		{ { .cpu_skew_ns = 200000 }, "cpu-offset", 200000 },
		{ { .drift_ppm = 500, .records = 20000 }, "drift", 500 },
		{ { .step_ns = 100000 }, "step", 100000 },
		{ { .no_epoch = true }, "offset", 3e9 },
		{ { .raw_ticks = true }, "raw-ticks", 0 },
		{ { .zero = true }, "zero", 0 },
		{ { .stuck = true }, "stuck", 0 },
		{ { .spike_ns = 1000000, .records = 20000 }, "spike", 0 },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(faults); i++) {
		struct synth_run how = faults[i / 2].run;
		const struct result *result;

		how.system_wide = i % 2;
		run(how);
		result = expect("spe-alignment", faults[i / 2].diagnosis);
		if (faults[i / 2].size)
			expect_size(result, faults[i / 2].size, how.drift_ppm ? 200 : 20000);
		if (how.cpu_skew_ns)
			cr_assert(!strcmp(result->cpus, "1") && !(result->suspects & SUSPECT_PERF));
		if (how.no_epoch)
			cr_assert(strstr(result->notes.items[0], "epoch was ignored"));
		expect("spe-context", "skip");
	}
}

Test(analyze_spe, a_snapshot_shows_a_skew_too)
{
	run((struct synth_run){ .snapshot_bytes = 8192, .skew_ns = 50000, .no_switches = true });
	expect_size(expect("spe-alignment", "offset"), 50000, 10000);
}

Test(analyze_spe, order_needs_no_conversion)
{
	run((struct synth_run){ .no_time_conv = true });
	expect("clock-time-conv", "skip");
	expect("spe-alignment", "skip");
	expect("spe-order", "pass");
	run((struct synth_run){ .no_time_conv = true, .zero = true });
	expect("spe-order", "zero");
	run((struct synth_run){ .no_time_conv = true, .stuck = true });
	expect("spe-order", "stuck");
	run((struct synth_run){ .no_time_conv = true, .spike_ns = 1000000 });
	expect("spe-order", "spike");
	run((struct synth_run){ .no_time_conv = true, .step_ns = -1000000 });
	expect("spe-order", "backwards");
}

Test(analyze_spe, a_placeholder_time_conv_is_no_conversion)
{
	const struct time_conv placeholders[] = { { .shift = 21, .mult = 1, .has_zero = true },
						  { .shift = 31, .mult = 1, .has_zero = true },
						  { .has_zero = true } };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(placeholders); i++) {
		run((struct synth_run){ .conv = &placeholders[i / 2], .stuck = i % 2 });
		cr_assert(strstr(expect("clock-time-conv", "skip")->reason, "placeholder"));
		cr_assert(strstr(expect("spe-alignment", "skip")->reason, "no conversion"));
		expect("spe-order", i % 2 ? "stuck" : "pass");
	}
}

Test(analyze_spe, wrong_contexts_are_not_blamed_on_time)
{
	for (int system_wide = 0; system_wide < 2; system_wide++) {
		const struct result *alignment;

		run((struct synth_run){ .wrong_context = true, .system_wide = system_wide });
		alignment = analysis_find(&analysis, "spe-alignment");
		cr_assert_neq(alignment->status, STATUS_FAIL, "%s", alignment->reason);
		/* Without the kernel's own threads in it, a pid namespace would explain it. */
		expect("spe-context", system_wide ? "wrong-task" : "skip");
	}
}

Test(analyze_spe, what_a_file_cannot_show_is_no_pass)
{
	run((struct synth_run){ .no_context = true });
	expect("spe-context", "skip");
	expect("spe-alignment", "pass");
	run((struct synth_run){ .no_switches = true });
	cr_assert(strstr(expect("spe-context", "skip")->reason, "--switch-events"));
	run((struct synth_run){ .records = 5 });
	cr_assert(expect("spe-alignment", "skip")->inconclusive);
	cr_assert(expect("spe-order", "skip")->inconclusive);
	run((struct synth_run){ .no_timestamps = true });
	expect("spe-alignment", "missing");
}

/* One window from 10 s to 11 s of 100 records, and then these bytes. */
static void add_aux_with_tail(struct synth *synth, const uint8_t *tail, size_t tail_size,
			      uint64_t flags)
{
	struct origin origin = { .id = 1, .tid = 7, .time_ns = 10 * NS_PER_S };
	static uint8_t trace[102 * SYNTH_SPE_MAX];
	size_t size = 0;

	synth_spe_event(synth, 1, 1);
	synth_time_conv(synth, &synth_conv);
	synth_itrace_start(synth, origin);
	for (uint64_t i = 0; i < 100; i++) {
		struct spe_record record = { .ticks = 325000000 + i * 1000,
					     .has = SPE_HAS_TIMESTAMP | SPE_HAS_CONTEXT };

		size += synth_spe_record(trace + size, &record, 1);
	}
	memcpy(trace + size, tail, tail_size);
	origin.time_ns += NS_PER_S;
	synth_aux(synth, origin, 0, size + tail_size, flags);
	synth_auxtrace(synth, 0, 0, trace, size + tail_size);
}

static void run_with_tail(const uint8_t *tail, size_t tail_size, uint64_t flags)
{
	struct synth *synth = synth_new(FORM_FILE);

	add_aux_with_tail(synth, tail, tail_size, flags);
	analyze_synth(synth);
}

Test(analyze_spe, a_stale_last_record_is_excused_only_in_a_partial_aux)
{
	const struct spe_record stale = { .ticks = 300000000, .has = SPE_HAS_TIMESTAMP };
	uint8_t tail[SYNTH_SPE_MAX];
	size_t size = synth_spe_record(tail, &stale, 1);

	run_with_tail(tail, size, PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED);
	expect("spe-order", "pass");
	expect("spe-context", "skip");
	run_with_tail(tail, size, 0);
	expect("spe-order", "backwards");
	expect("spe-context", "missing");
}

static void count_doubt(void *context, const struct spe_sample *sample)
{
	((size_t *)context)[sample->in_doubt]++;
}

Test(analyze_spe, a_walk_marks_the_last_records_of_a_partial_aux)
{
	struct synth *synth = synth_new(FORM_FILE);
	size_t counts[2] = { 0 };
	struct error error;

	add_aux_with_tail(synth, (const uint8_t *)"", 0, PERF_AUX_FLAG_PARTIAL);
	cr_assert_eq(spe_walk(synth_finish(synth), count_doubt, counts, NULL, &error), 0);
	cr_expect(counts[0] == 68 && counts[1] == 32, "%zu and %zu", counts[0], counts[1]);
	synth_free(synth);
}

#define HALF 8192
#define PADDED_RECORD 64

static void fill(uint8_t *ring, size_t from, size_t to, uint64_t *ticks)
{
	uint8_t bytes[SYNTH_SPE_MAX];

	for (size_t at = from; at < to; at += PADDED_RECORD) {
		*ticks += 1000;
		synth_spe_record(bytes,
				 &(struct spe_record){ .ticks = *ticks, .has = SPE_HAS_TIMESTAMP },
				 1);
		memcpy(ring + at, bytes, PADDED_RECORD);
	}
}

/* A lap, then a stop at 1 KiB with these flags, a write on to the limit, and a later window. */
static void run_overrun(uint64_t flags, size_t later_size)
{
	static uint8_t ring[2 * HALF], snapshot[2 * HALF];
	struct origin origin = { .id = 1, .tid = 7, .time_ns = 10 * NS_PER_S };
	const uint64_t overwrite = PERF_AUX_FLAG_OVERWRITE;
	struct synth *synth = synth_new(FORM_FILE);
	size_t stop = 1024, head = stop + later_size;
	uint64_t ticks = 325000000;

	synth_spe_event(synth, 1, 1);
	synth_time_conv(synth, &synth_conv);
	fill(ring, 0, 2 * HALF, &ticks);
	synth_aux(synth, origin, HALF, HALF, overwrite);
	synth_aux(synth, origin, 2 * HALF, HALF, overwrite);
	fill(ring, 0, HALF, &ticks);
	synth_aux(synth, origin, stop, stop, overwrite | flags);
	fill(ring, stop, head, &ticks);
	synth_aux(synth, origin, head, later_size, overwrite);
	for (size_t i = 0; i < 2 * HALF; i++)
		snapshot[i] = ring[(head + i) % (2 * HALF)];
	synth_auxtrace(synth, 0, head, snapshot, sizeof(snapshot));
	analyze_synth(synth);
}

Test(analyze_spe, an_idle_buffer_s_snapshot_is_not_taken_for_a_later_lap)
{
	static uint8_t ring[2 * HALF], snapshot[2 * HALF];
	struct origin origin = { .id = 1, .tid = 7, .time_ns = 10 * NS_PER_S };
	const uint64_t overwrite = PERF_AUX_FLAG_OVERWRITE;
	struct synth *synth = synth_new(FORM_FILE);
	uint64_t ticks = 325000000;

	synth_spe_event(synth, 1, 1);
	synth_time_conv(synth, &synth_conv);
	synth_aux(synth, origin, HALF, HALF, overwrite);
	fill(ring, HALF, 2 * HALF, &ticks);
	synth_aux(synth, origin, 2 * HALF, HALF, overwrite);
	fill(ring, 0, HALF, &ticks);
	synth_aux(synth, origin, HALF, HALF, overwrite);
	for (size_t i = 0; i < 2 * HALF; i++)
		snapshot[i] = ring[(HALF + i) % (2 * HALF)];
	synth_auxtrace(synth, 0, HALF, snapshot, sizeof(snapshot));
	synth_auxtrace(synth, 0, HALF, snapshot, sizeof(snapshot));
	synth_aux(synth, origin, 2 * HALF, HALF, overwrite);
	synth_aux(synth, origin, HALF, HALF, overwrite);
	analyze_synth(synth);
	expect("spe-order", "pass");
	cr_expect_eq(spe_records(), 2 * HALF / PADDED_RECORD);
}

Test(analyze_spe, a_snapshot_leaves_out_what_was_written_past_a_partial_stop)
{
	for (size_t later_size = 0; later_size <= 2048; later_size += 2048) {
		run_overrun(PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED, later_size);
		expect("spe-order", "pass");
		cr_expect_eq(spe_records(), (HALF + 1024 + later_size) / PADDED_RECORD);
		run_overrun(0, later_size);
		expect("spe-order", "backwards");
	}
}

/* The buffer fills at once, in mid-record, right after perf has read it and padded what it read. */
Test(analyze_spe, a_aux_that_fits_in_the_padding_before_it_is_not_taken_from_there)
{
	static uint8_t trace[HALF + PADDED_RECORD];

	for (size_t size = 1; size < 8; size++) {
		struct origin origin = { .id = 1, .tid = 7, .time_ns = 10 * NS_PER_S };
		struct synth *synth = synth_new(FORM_FILE);
		uint64_t ticks = 325000000;

		synth_spe_event(synth, 1, 1);
		fill(trace, 0, HALF, &ticks);
		memcpy(trace + HALF + 1, "\xb0\x01\x02\x03\x04\x05\x06", size);
		synth_aux(synth, origin, 0, HALF + 1, 0);
		synth_auxtrace(synth, 0, 0, trace, HALF + 1);
		synth_aux(synth, origin, HALF + 1, size, PERF_AUX_FLAG_PARTIAL);
		synth_auxtrace(synth, 0, HALF + 1, trace + HALF + 1, size);
		synth_aux(synth, origin, HALF + 1 + size, PADDED_RECORD, 0);
		fill(trace, 0, PADDED_RECORD, &ticks);
		synth_auxtrace(synth, 0, HALF + 1 + size, trace, PADDED_RECORD);
		analyze_synth(synth);
		expect("spe-decode", "pass");
	}
}

Test(analyze_spe, bytes_that_are_no_record_fail)
{
	run_with_tail((const uint8_t *)"\x98\x01\x00\x01", 4, 0);
	expect("spe-decode", "corrupt");
}

Test(analyze_spe, an_impossible_time_conv_fails)
{
	static const struct {
		struct time_conv conv;
		const char *diagnosis;
	} bad[] = {
		{ { .shift = 21, .mult = 0 }, "stuck" },
		{ { .shift = 64, .mult = 5 }, "invalid" },
		{ { .shift = 0, .mult = 1 << 25 }, "drift" },
		{ { .mult = 1, .mask = 6, .is_short = true }, "invalid" },
		{ { .mult = 1, .cycles = 9000, .mask = 0xffff, .is_short = true }, "offset" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct synth *synth = synth_new(FORM_FILE);
		struct time_conv conv = bad[i].conv;

		conv.has_zero = true;
		synth_spe_event(synth, 1, 1);
		synth_time_conv(synth, &conv);
		synth_itrace_start(synth, (struct origin){ .id = 1, .time_ns = 5000 });
		analyze_synth(synth);
		expect("clock-time-conv", bad[i].diagnosis);
	}
}

Test(analyze_spe, trace_too_large_for_memory_waits_on_disk_for_its_aux_record)
{
	run((struct synth_run){ .cpus = 1,
				.records = 220000,
				.layout = SYNTH_PADDED,
				.system_wide = true,
				.trace_first = true,
				.auxtrace_bytes = 13 << 20 });
	cr_assert_eq(expect("spe-alignment", "pass")->samples, 220000);
}

static void count_sample(void *context, const struct spe_sample *sample)
{
	uint64_t *counts = context;

	counts[sample->cpu] += sample->aux_rec->after_ns <= sample->time_ns &&
			       sample->time_ns <= sample->aux_rec->before_ns;
}

Test(analyze_spe, the_walk_gives_every_record_of_256_cpus_in_its_aux)
{
	struct synth *synth = synth_new(FORM_FILE);
	uint64_t counts[256] = { 0 };
	struct error error;

	synth_run(synth, (struct synth_run){ .cpus = 256, .records = 100, .auxtrace_bytes = 999 });
	cr_assert_eq(spe_walk(synth_finish(synth), count_sample, counts, NULL, &error), 0);
	for (size_t cpu = 0; cpu < ARRAY_SIZE(counts); cpu++)
		cr_assert_eq(counts[cpu], 100);
	synth_free(synth);
}
