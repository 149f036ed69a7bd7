// SPDX-License-Identifier: GPL-2.0
/* The time judge, against clocks whose true error is known. */
#include <criterion/criterion.h>
#include <string.h>

#include "check/time/timing.h"
#include "check/time/timing_state.h"

#define START_NS (100 * NS_PER_S)
#define SEEDS 40

static const struct time_conv conv = {
	.shift = 22, .mult = 16 << 22, .zero = (uint64_t)-114000000, .has_zero = true
};

struct world {
	uint64_t seed;
	int cpus, samples;
	int64_t slack_ns; /* the least between a sample and each side of its bracket */
	int64_t offset_ns, cpu_offset_ns, step_ns, spike_ns, jitter_ns;
	int step_at;
	double drift_ppm;
};

/* Brackets of random width, one in twenty stretched as by a preemption. */
static void observe(struct world *world, struct result *result)
{
	struct timing *timing = timing_new();
	uint64_t now_ns = START_NS;
	struct cpus cpus = { 0 };

	for (int i = 0; i < world->samples; i++) {
		struct observation seen = { .cpu = i / 50 % world->cpus,
					    .ticks = i + 1,
					    .after_ns = now_ns };
		uint64_t most_ns = random_between(&world->seed, 0, 19) ? 20000 : 300000;
		uint64_t true_ns =
			now_ns + world->slack_ns + random_between(&world->seed, 0, most_ns);

		now_ns = true_ns + world->slack_ns + random_between(&world->seed, 0, 20000);
		seen.before_ns = now_ns;
		seen.time_ns = true_ns + world->offset_ns +
			       (seen.cpu == 1 ? world->cpu_offset_ns : 0) +
			       (i >= world->step_at ? world->step_ns : 0) +
			       (i % 400 == 399 ? world->spike_ns : 0) +
			       random_between(&world->seed, 0, world->jitter_ns) +
			       (int64_t)((double)(true_ns - START_NS) * world->drift_ppm / 1e6);
		seen.allowance_ns = 1;
		cpus_add(&cpus, seen.cpu);
		timing_add(timing, &seen);
	}
	result_init(result, "spe-test", 10 * NS_PER_US);
	timing_judge(timing,
		     &(struct timing_claim){ .subject = "time",
					     .conv = &conv,
					     .cpus = &cpus,
					     .min_samples = 100,
					     .suspects = SUSPECT_KERNEL },
		     result);
	timing_free(timing);
}

static struct world usual(uint64_t seed)
{
	return (struct world){ .seed = seed, .cpus = 2, .samples = 4000, .slack_ns = 1000 };
}

static void expect(struct world world, const char *diagnosis, double true_value)
{
	struct result result;

	observe(&world, &result);
	cr_assert_eq(result.status, *diagnosis ? STATUS_FAIL : STATUS_PASS, "%s", result.reason);
	cr_assert_str_eq(result.diagnosis, diagnosis, "not %s: %s", diagnosis, result.reason);
	cr_assert(result.measurement.low <= true_value && true_value <= result.measurement.high,
		  "%f is outside: %s", true_value, result.reason);
	cr_assert_eq(result.samples, (uint64_t)world.samples);
	result_free(&result);
}

Test(timing, noise_alone_never_fails)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		expect(usual(seed), "", 0);
}

Test(timing, an_offset_of_any_size_is_measured)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world world = usual(seed);

		world.offset_ns = (INT64_C(3000) << seed) * (seed % 2 ? -1 : 1);
		expect(world, "offset", (double)world.offset_ns);
	}
}

Test(timing, one_cpu_of_256_is_named)
{
	struct world world = {
		.cpus = 256, .samples = 256 * 200, .slack_ns = 1000, .cpu_offset_ns = 200000
	};
	struct result result;

	expect(world, "cpu-offset", 200000);
	observe(&world, &result);
	cr_assert_str_eq(result.cpus, "1");
	result_free(&result);
}

Test(timing, a_drift_is_measured)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world world = usual(seed);

		world.drift_ppm = (200 + 300.0 * (double)seed) * (seed % 2 ? -1 : 1);
		expect(world, "drift", world.drift_ppm);
	}
}

Test(timing, a_step_is_found_wherever_it_falls)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world world = usual(seed);

		world.step_at = 200 + (int)seed * 97;
		world.step_ns = seed % 2 ? -NS_PER_MS : NS_PER_MS;
		expect(world, "step", (double)world.step_ns);
	}
}

Test(timing, spikes_and_jitter_are_not_steps)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world spiky = usual(seed), jittery = usual(seed);

		spiky.spike_ns = NS_PER_MS;
		expect(spiky, "spike", NS_PER_MS);
		jittery.jitter_ns = 200000;
		expect(jittery, "jitter", 100000);
	}
}

Test(timing, too_little_is_never_a_pass)
{
	struct world worlds[] = { usual(1), usual(1), usual(1) };

	worlds[0].slack_ns = 11000;
	worlds[1].samples = 150;
	worlds[2].samples = 0;
	for (size_t i = 0; i < ARRAY_SIZE(worlds); i++) {
		struct result result;

		observe(&worlds[i], &result);
		cr_assert(result.status == STATUS_SKIP && result.inconclusive, "%s", result.reason);
		result_free(&result);
	}
}

Test(timing, a_small_error_is_not_cut_down_by_the_right_timestamps)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world one_cpu = usual(seed), second_half = usual(seed);

		one_cpu.cpu_offset_ns = 1500;
		expect(one_cpu, "offset", 1500);
		second_half.step_at = 2000;
		second_half.step_ns = -1700;
		expect(second_half, "offset", -1700);
	}
}

/* Windows of 100 µs with ten timestamps each, and then one of 10 ms. */
static void judge_windows(int32_t long_cpu, uint64_t long_timestamps, struct result *result)
{
	struct timing *timing = timing_new();
	uint64_t now_ns = START_NS;

	for (int i = 0; i <= 100; i++) {
		uint64_t end_ns = now_ns + (i < 100 ? 100 * NS_PER_US : 10 * NS_PER_MS);
		struct observation least = {
			i < 100 ? 0 : long_cpu, 1, now_ns + 1000, now_ns, end_ns, 0
		};
		struct observation greatest = least;

		greatest.time_ns = end_ns - 1000;
		timing_add_run(timing, &least, &greatest, i < 100 ? 10 : long_timestamps);
		now_ns = end_ns;
	}
	result_init(result, "spe-test", NS_PER_MS);
	timing_judge(timing, &(struct timing_claim){ .subject = "time", .min_samples = 16 },
		     result);
	timing_free(timing);
}

Test(timing, the_ends_of_a_long_window_do_not_vouch_for_its_inside)
{
	for (int32_t cpu = 0; cpu < 2; cpu++) {
		struct result result;

		judge_windows(cpu, 500, &result);
		cr_expect(result.inconclusive && strstr(result.reason, "lasting error of 10 ms"),
			  "%s", result.reason);
		result_free(&result);
		judge_windows(cpu, 50, &result);
		cr_expect_eq(result.status, STATUS_PASS, "%s", result.reason);
		/* A CPU that the pass leaves out still counts for the single timestamp. */
		cr_expect(strstr(result.reason, "on CPU 0: no error") &&
				  strstr(result.reason, "a single timestamp off by 10 ms"),
			  "%s", result.reason);
		result_free(&result);
	}
}

Test(timing, three_wild_timestamps_of_29_in_one_window_are_spikes)
{
	struct timing *timing = timing_new();
	struct result result;

	for (uint64_t i = 0; i < 29; i++)
		timing_add(timing,
			   &(struct observation){
				   0, 1, START_NS + i * 1000 + (i % 9 == 4 ? 1000 * NS_PER_S : 0),
				   START_NS, START_NS + 30000, 0 });
	result_init(&result, "spe-test", NS_PER_MS);
	timing_judge(timing, &(struct timing_claim){ .subject = "time", .min_samples = 16 },
		     &result);
	cr_expect_str_eq(result.diagnosis, "spike", "%s", result.reason);
	cr_expect(result.error_ns[0] <= 1000 * NS_PER_S && 1000 * NS_PER_S <= result.error_ns[1]);
	result_free(&result);
	timing_free(timing);
}

static void judge_timestamps(uint64_t first_ticks, int64_t ticks_step, uint64_t scale,
			     const char *diagnosis)
{
	struct timing *timing = timing_new();
	struct result result;

	for (uint64_t i = 0; i < 100; i++) {
		uint64_t ticks = first_ticks + i * ticks_step;

		timing_add(timing,
			   &(struct observation){ 0, ticks, ticks * scale, START_NS + i * 16000,
						  START_NS + i * 16000 + 2000, 0 });
	}
	result_init(&result, "spe-test", 10 * NS_PER_US);
	timing_judge(timing, &(struct timing_claim){ .subject = "time", .min_samples = 1 },
		     &result);
	cr_assert_str_eq(result.diagnosis, diagnosis, "%s", result.reason);
	result_free(&result);
	timing_free(timing);
}

Test(timing, degenerate_timestamps_have_their_own_names)
{
	judge_timestamps(START_NS / 16, 1000, 16, "");
	judge_timestamps(0, 0, 16, "zero");
	judge_timestamps(START_NS / 16, 0, 16, "stuck");
	judge_timestamps(START_NS / 16, -1000, 16, "backwards");
	judge_timestamps(START_NS / 16, 1000, 1, "raw-ticks");
}

/* From real hardware at 100 MHz: linux-perf-users, June 2021. */
static const uint64_t vector[][2] = {
	{ 31515284203839, 314938859071370 }, { 31515284272084, 314938859753820 },
	{ 31515284278745, 314938859820430 }, { 31515284290813, 314938859941110 },
	{ 31515284291591, 314938859948890 }, { 31515284292063, 314938859953610 },
};
static const struct time_conv vector_conv = {
	.shift = 22, .mult = 10 << 22, .zero = (uint64_t)-213982967020, .has_zero = true
};

Test(timing, the_hardware_vector_converts_exactly)
{
	/* At this uptime ticks times mult is past 64 bits. */
	for (size_t i = 0; i < ARRAY_SIZE(vector); i++)
		cr_assert_eq(ticks_to_ns(&vector_conv, vector[i][0]), vector[i][1]);
}

static void judge_vector(uint64_t (*convert)(uint64_t ticks), int64_t error_ns, const char *cause)
{
	struct timing *timing = timing_new();
	struct result result;

	for (size_t i = 0; i < ARRAY_SIZE(vector); i++)
		timing_add(timing, &(struct observation){ 0, vector[i][0], convert(vector[i][0]),
							  vector[i][1], vector[i][1], 0 });
	result_init(&result, "spe-test", NS_PER_MS);
	timing_judge(
		timing,
		&(struct timing_claim){ .subject = "time", .conv = &vector_conv, .min_samples = 1 },
		&result);
	cr_assert_str_eq(result.diagnosis, "offset");
	cr_assert(result.error_ns[0] == error_ns && result.error_ns[1] == error_ns, "%s",
		  result.reason);
	cr_assert(strstr(result.notes.items[0], cause), "%s", result.notes.items[0]);
	result_free(&result);
	timing_free(timing);
}

static uint64_t by_frequency_alone(uint64_t ticks)
{
	return ticks * 10;
}

static uint64_t in_64_bits(uint64_t ticks)
{
	return vector_conv.zero + (ticks * vector_conv.mult >> vector_conv.shift);
}

Test(timing, the_hardware_vector_names_a_wrong_conversion)
{
	judge_vector(by_frequency_alone, 213982967020, "the epoch was ignored");
	judge_vector(in_64_bits, -71 * (INT64_C(1) << 42), "overflows 64 bits");
}

Test(timing, no_values_overflow_it)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		uint64_t state = seed;
		struct time_conv wild = { random_next(&state),
					  random_next(&state),
					  random_next(&state),
					  random_next(&state),
					  random_next(&state),
					  true,
					  seed & 1 };
		struct timing *timing = timing_new();
		struct result result;

		for (uint64_t i = 0; i < 1 + seed % 7 * 30; i++)
			timing_add(timing,
				   &(struct observation){
					   (int32_t)(random_next(&state) % 4) - 1, 1,
					   random_next(&state),
					   seed % 3 ? random_next(&state) : OPEN_AFTER,
					   seed % 5 ? random_next(&state) : OPEN_BEFORE,
					   (int64_t)(random_next(&state) >> (1 + seed % 63)) });
		result_init(&result, "spe-test", NS_PER_MS);
		timing_judge(timing,
			     &(struct timing_claim){
				     .subject = "time", .conv = &wild, .min_samples = 1 },
			     &result);
		cr_assert(result.status == STATUS_FAIL || result.inconclusive, "%s", result.reason);
		result_free(&result);
		timing_free(timing);
	}
}
