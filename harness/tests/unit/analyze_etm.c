// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/files.h"
#include "check/analyze.h"
#include "check/time/order.h"
#include "tests/support/analysis.h"
#include "tests/support/synth_etm.h"

#define BOUND_NS (10 * NS_PER_US)
#define TICKS(ns) ((ns) / SYNTH_ETM_TICK_NS)
#define SCENE(...) watch(&(struct etm_scene){ __VA_ARGS__ })

/* A shared sink's lower limits are loose, so it takes analyze's own bound to pass its trace. */
#define SHARED_SINK_BOUND_NS NS_PER_MS

static struct analysis analysis;
static int64_t bound_ns = BOUND_NS;

static void forget(void)
{
	analysis_free(&analysis);
}

TestSuite(analyze_etm, .fini = forget);

static void examine(FILE *stream)
{
	const struct analyze_options options = { .bound_ns = bound_ns };
	struct error error;

	forget();
	cr_assert_eq(analyze_stream(stream, &options, &analysis, &error), 0, "%s", error.text);
}

static void watch(const struct etm_scene *scene)
{
	struct synth *synth = synth_etm(scene);

	examine(synth_finish(synth));
	synth_free(synth);
}

static const char *outcome(const struct result *result)
{
	if (result->status == STATUS_FAIL)
		return result->diagnosis;
	return result->inconclusive ? "inconclusive" : status_name(result->status);
}

static void expect(const char *timestamps, const char *alignment, const char *order)
{
	static const char *const names[] = { "etm-timestamps", "etm-alignment", "etm-cpu-order" };
	const char *wanted[] = { timestamps, alignment, order };

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		const struct result *result = analysis_find(&analysis, names[i]);

		cr_assert(result, "%s", names[i]);
		cr_assert_str_eq(outcome(result), wanted[i], "%s is %s, not %s: %s", names[i],
				 outcome(result), wanted[i], result->reason);
	}
}

#define DECODE analysis_find(&analysis, "etm-decode")
#define TIMESTAMPS analysis_find(&analysis, "etm-timestamps")
#define ALIGNMENT analysis_find(&analysis, "etm-alignment")

static void expect_words(const char *text, const char *words)
{
	cr_assert(strstr(text, words), "no '%s' in: %s", words, text);
}

static void expect_error(int64_t truth_ns)
{
	const int64_t *error_ns = ALIGNMENT->error_ns;

	cr_assert(error_ns[0] <= truth_ns && truth_ns <= error_ns[1], "%s", ALIGNMENT->reason);
	cr_assert_leq(error_ns[1] - error_ns[0], BOUND_NS, "%s", ALIGNMENT->reason);
}

/* The error may come and go, so the narrow figure is only in a note. */
static void expect_error_and_note(int64_t truth_ns)
{
	const int64_t *error_ns = ALIGNMENT->error_ns;

	cr_assert(error_ns[0] <= truth_ns && truth_ns - error_ns[0] <= BOUND_NS &&
			  truth_ns <= error_ns[1],
		  "%s", ALIGNMENT->reason);
	expect_words(ALIGNMENT->notes.items[1], "if every timestamp has the same error");
}

Test(analyze_etm, passes_healthy_trace_in_every_kind_of_sink)
{
	for (int seed = 0; seed < 8; seed++) {
		bound_ns = seed % 3 ? SHARED_SINK_BOUND_NS : BOUND_NS;
		SCENE(.seed = seed, .cpus = 2 + seed % 3);
		expect("pass", "pass", "pass");
		cr_assert_eq(TIMESTAMPS->samples, (2 + seed % 3) * 24 * 21);
		expect_error(0);
	}
	bound_ns = BOUND_NS;
	SCENE(.raw = true);
	expect("pass", "pass", "pass");
	SCENE(.cpus = 4, .sink_per_pair = true);
	expect("pass", "pass", "pass");
	cr_assert_eq(TIMESTAMPS->samples, 4 * 24 * 21);
}

Test(analyze_etm, a_bad_packet_fails_decode_unless_the_kernel_declared_a_loss)
{
	for (int raw = 0; raw < 2; raw++) {
		SCENE(.raw = raw);
		cr_assert_str_eq(outcome(DECODE), "pass", "%s", DECODE->reason);
		SCENE(.raw = raw, .bad_packet = true);
		cr_assert_str_eq(outcome(DECODE), "corrupt", "%s", DECODE->reason);
		cr_assert_str_eq(DECODE->cpus, "1");
		SCENE(.raw = raw, .bad_packet = true, .truncated = true);
		cr_assert_str_eq(outcome(DECODE), "pass", "%s", DECODE->reason);
		expect_words(DECODE->notes.items[0], "where the kernel says that trace was lost");
	}
}

static int bad_cpu;

static uint64_t zero_on_one(int cpu, int round, uint64_t ticks)
{
	(void)round;
	return cpu == bad_cpu ? 0 : ticks;
}

Test(analyze_etm, names_the_cpu_whose_timestamps_are_zero_in_a_shared_sink)
{
	for (int old_version = 0; old_version <= 2; old_version++) {
		for (bad_cpu = 0; bad_cpu < 2; bad_cpu++) {
			SCENE(.old_version = old_version, .timestamp = zero_on_one);
			expect("zero", old_version ? "skip" : "zero", "zero");
			cr_assert_str_eq(TIMESTAMPS->cpus, bad_cpu ? "1" : "0");
			expect_words(TIMESTAMPS->reason, "504 of 504, in 24 of 24");
			expect_words(TIMESTAMPS->notes.items[1], "still usable");
		}
		SCENE(.old_version = old_version);
		expect("pass", old_version ? "skip" : "pass", "pass");
	}
	bad_cpu = 2;
	SCENE(.cpus = 4, .sink_per_pair = true, .timestamp = zero_on_one);
	cr_assert_str_eq(TIMESTAMPS->cpus, "2");
}

static uint64_t zero_at_times(int cpu, int round, uint64_t ticks)
{
	return cpu == 1 && round % 8 == 5 ? 0 : ticks;
}

Test(analyze_etm, says_how_often_timestamps_are_zero)
{
	SCENE(.timestamp = zero_at_times);
	expect_words(TIMESTAMPS->reason, "CPU 1: 63 of 504, in 3 of 24");
}

/* So many timestamps of each round are 0, from this one on. */
static int first_zero, zero_count;

static uint64_t zero_for_a_while(int cpu, int round, uint64_t ticks)
{
	static int rounds[SYNTH_ETM_CPUS], numbers[SYNTH_ETM_CPUS];
	int number = rounds[cpu] == round + 1 ? ++numbers[cpu] : (numbers[cpu] = 0);

	rounds[cpu] = round + 1;
	return number >= first_zero && number < first_zero + zero_count ? 0 : ticks;
}

Test(analyze_etm, a_few_zeros_as_trace_starts_mean_that_the_time_is_not_known_yet)
{
	bound_ns = NS_PER_MS;
	zero_count = 1;
	SCENE(.raw = true, .timestamp = zero_for_a_while);
	expect("pass", "pass", "pass");
	expect_words(TIMESTAMPS->notes.items[0], "48 more are 0 as trace starts");
	zero_count = 9;
	SCENE(.raw = true, .timestamp = zero_for_a_while);
	expect("zero", "zero", "zero");
	first_zero = zero_count = 1;
	SCENE(.raw = true, .timestamp = zero_for_a_while);
	expect("zero", "zero", "zero");
}

Test(analyze_etm, draws_zeros_under_the_counter_however_long_the_recording)
{
	json_t *series, *points, *point;
	size_t at, zeros = 0;

	SCENE(.rounds = 600, .timestamp = zero_at_times);
	series = json_object_get(json_array_get(json_object_get(TIMESTAMPS->detail, "plots"), 0),
				 "series");
	cr_assert_str_eq(json_get_text(json_array_get(series, 0), "label", ""), "the counter");
	cr_assert_str_eq(json_get_text(json_array_get(series, 1), "label", ""), "CPU 1");
	points = json_object_get(json_array_get(series, 1), "points");
	json_array_foreach(points, at, point)
		zeros += json_number_value(json_array_get(point, 1)) == 0;
	cr_assert_eq(json_array_size(points), 600 / 4);
	cr_assert_eq(zeros, 600 / 8);
	cr_assert_eq(json_array_size(json_object_get(TIMESTAMPS->detail, "violations")), 10);
}

static uint64_t stuck_late_on_one(int cpu, int round, uint64_t ticks)
{
	static uint64_t last;

	if (cpu == 1 && round < 12)
		last = ticks;
	return cpu == 1 ? last : ticks;
}

static uint64_t constant(int cpu, int round, uint64_t ticks)
{
	(void)cpu, (void)round, (void)ticks;
	return 12345;
}

Test(analyze_etm, names_timestamps_that_stand_still)
{
	SCENE(.raw = true, .timestamp = stuck_late_on_one);
	expect("stuck", "stuck", "stuck");
	cr_assert_str_eq(TIMESTAMPS->cpus, "1");
	SCENE(.own_timebase = true, .timestamp = constant);
	expect("stuck", "skip", "stuck");
	SCENE(.untimed = true, .rounds = 40, .timestamp = constant);
	expect("stuck", "stuck", "stuck");
}

Test(analyze_etm, cannot_tell_one_short_burst_from_a_stuck_clock)
{
	SCENE(.own_timebase = true, .rounds = 1, .timestamp = constant);
	expect("inconclusive", "skip", "inconclusive");
}

static uint64_t restarts(int cpu, int round, uint64_t ticks)
{
	return cpu == 0 && round >= 13 ? ticks - TICKS(NS_PER_S) : ticks;
}

static uint64_t dips(int cpu, int round, uint64_t ticks)
{
	static int calls;

	return cpu == 1 && round == 7 && ++calls == 10 ? ticks - TICKS(30 * NS_PER_US) : ticks;
}

Test(analyze_etm, names_timestamps_that_fall_within_a_aux_or_between_two)
{
	SCENE(.timestamp = dips);
	expect("backwards", "backwards", "backwards");
	cr_assert_str_eq(TIMESTAMPS->cpus, "1");
	SCENE(.timestamp = restarts);
	expect("backwards", "backwards", "backwards");
	cr_assert_str_eq(TIMESTAMPS->cpus, "0");
	SCENE(.raw = true, .untimed = true, .timestamp = restarts);
	expect("backwards", "backwards", "backwards");
}

static int64_t skew_ns[2];

static uint64_t skewed(int cpu, int round, uint64_t ticks)
{
	(void)round;
	return ticks + TICKS(skew_ns[cpu]);
}

Test(analyze_etm, measures_an_offset_through_a_shared_sink)
{
	for (int64_t ns = -200 * NS_PER_US; ns <= 200 * NS_PER_US; ns += 80 * NS_PER_US) {
		skew_ns[0] = skew_ns[1] = ns;
		SCENE(.timestamp = skewed);
		expect("pass", "offset", "pass");
		/* Only a CPU that drains the sink shows a small lateness, and that is in one lap of
		 * two. */
		if (ns > 0)
			expect_error_and_note(ns);
		else
			expect_error(ns);
		cr_assert(ALIGNMENT->suspects & SUSPECT_PERF);
	}
}

Test(analyze_etm, names_cpus_that_disagree)
{
	skew_ns[1] = 900 * NS_PER_US;
	SCENE(.timestamp = skewed);
	expect("pass", "cpu-offset", "cpu-offset");
	expect_error(skew_ns[1]);
	cr_assert_not(ALIGNMENT->suspects & SUSPECT_PERF);
	SCENE(.own_timebase = true, .timestamp = skewed);
	expect("pass", "skip", "cpu-offset");
	skew_ns[1] = 40 * NS_PER_US;
	SCENE(.own_timebase = true, .timestamp = skewed);
	expect("pass", "skip", "inconclusive");
}

Test(analyze_etm, blames_nothing_on_starts_that_were_lost_or_raced_a_drain)
{
	SCENE(.races = true);
	expect("pass", "inconclusive", "inconclusive");
	bound_ns = SHARED_SINK_BOUND_NS;
	SCENE(.loses_starts = true);
	expect("pass", "pass", "pass");
	expect_error(0);
}

static uint64_t slower(int cpu, int round, uint64_t ticks)
{
	(void)cpu, (void)round;
	return ticks / 25 * 19 + ticks % 25 * 19 / 25 + 0x82f9d00000;
}

static uint64_t coarse(int cpu, int round, uint64_t ticks)
{
	(void)cpu, (void)round;
	return ticks / 763 * 763;
}

static uint64_t pausing(int cpu, int round, uint64_t ticks)
{
	(void)cpu;
	return ticks - (uint64_t)(round / 5) * TICKS(400 * NS_PER_US);
}

static uint64_t wrapping(int cpu, int round, uint64_t ticks)
{
	(void)cpu, (void)round;
	return (ticks - TICKS(107 * NS_PER_S + 9100 * NS_PER_US) + 7) & ((UINT64_C(1) << 48) - 1);
}

Test(analyze_etm, allows_a_timebase_of_any_rate_and_epoch)
{
	SCENE(.own_timebase = true, .timestamp = slower);
	expect("pass", "skip", "pass");
	SCENE(.own_timebase = true, .short_timestamps = true, .timestamp = wrapping);
	expect("pass", "skip", "pass");
	SCENE(.own_timebase = true, .timestamp = coarse);
	expect("pass", "skip", "inconclusive");
	SCENE(.own_timebase = true, .timestamp = pausing);
	expect("pass", "skip", "inconclusive");
	SCENE(.timestamp = slower);
	expect("pass", "drift", "pass");
}

Test(analyze_etm, tells_timestamps_that_are_off_from_timestamps_that_are_missing)
{
	SCENE(.timestamps_off = true);
	expect("skip", "skip", "skip");
	expect_words(TIMESTAMPS->reason, "timestamps are off");
	SCENE(.no_timestamps = true);
	expect("missing", "missing", "missing");
}

Test(analyze_etm, skips_what_a_recording_cannot_show)
{
	SCENE(.untimed = true);
	expect("pass", "skip", "skip");
	SCENE(.no_aux_records = true, .old_version = 1);
	expect("inconclusive", "skip", "skip");
	SCENE(.no_conv = true);
	expect("pass", "skip", "pass");
	SCENE(.cpus = 1);
	expect("pass", "pass", "skip");
	SCENE(.etm_v3 = true, .old_version = 1);
	expect("skip", "skip", "skip");
	expect_words(TIMESTAMPS->reason, "ETMv3");
}

Test(analyze_etm, decodes_the_public_recordings)
{
	static const char *const names[] = {
		"fvp-ete-trbe-hwid-6.6",     "fvp-trbe-raw-infov0",
		"pixel3-user-4cpu-overflow", "pixel4a-empty-truncated-aux",
		"pixel5-kernel-truncated",   "pixel5-user"
	};

	if (!file_exists("../shared/corpus"))
		cr_skip_test("there is no corpus");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *path = xasprintf("../shared/corpus/etm-%s.data", names[i]);
		FILE *stream = fopen(path, "re");

		examine(stream);
		expect("skip", "skip", "skip");
		cr_assert_str_eq(outcome(DECODE), "pass", "%s: %s", path, DECODE->reason);
		expect_words(TIMESTAMPS->reason, "timestamps are off");
		cr_assert_str_eq(TIMESTAMPS->terms[2].name, "bad_packets");
		cr_assert_eq(TIMESTAMPS->terms[2].value, 0, "%s", path);
		fclose(stream);
		free(path);
	}
}

Test(analyze_etm, finds_one_crossing_among_more_spans_than_it_keeps)
{
	struct order *order = order_new(BOUND_NS, 0);
	const struct order_findings *found;

	for (int64_t i = 1; i < 2 * ORDER_SPANS; i++) {
		int64_t early = i == ORDER_SPANS + 1 ? 700 : 0;

		order_add(order, &(struct tick_span){ (int32_t)(i % 2), 1000 * i, 1000 * i + 600,
						      1000 * i + 50 - early, 1000 * i + 550, 2 });
	}
	found = order_finish(order);
	cr_assert_eq(found->crossed.count, 1);
	cr_assert_eq(found->crossed.worst.ticks, 200);
	cr_assert_eq(found->backwards.count, 0);
	order_free(order);
}
