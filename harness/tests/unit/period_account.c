// SPDX-License-Identifier: GPL-2.0
/* The account judge: legal behaviour never fails, and each defect gets its name and its size. */
#include <criterion/criterion.h>
#include <string.h>

#include "check/period/event_state.h"
#include "tests/support/sim_pmu.h"

#define PERIOD INT64_C(500000)
#define TIMED (RULE_TIMED | RULE_CYCLES)
#define LIVE (TIMED | RULE_READ_POLLS | RULE_SCHED_OUTS_KNOWN)
#define WRAP (INT64_C(1) << 32)

static struct result result;

static void release(void)
{
	result_free(&result);
}

TestSuite(period_account, .fini = release);

static int64_t term(const char *name)
{
	for (size_t i = 0; i < result.term_count; i++) {
		if (!strcmp(result.terms[i].name, name))
			return result.terms[i].value;
	}
	return 0;
}

/* Whatever the verdict, the terms after the count add up to it. */
static void conclude(struct account *account)
{
	uint64_t sum = 0;

	result_free(&result);
	result_init(&result, "period-test", 0);
	account_judge(account, 2, &result);
	account_free(account);
	for (size_t i = 1; i < result.term_count; i++)
		sum += (uint64_t)result.terms[i].value;
	cr_assert_eq((int64_t)sum, term("count"));
	cr_assert_str_not_empty(result.measurement.unit);
}

static void add_cpu(struct account *account, int cpu, struct sim_pmu pmu, int samples, bool live)
{
	struct count_sample start = { .period = pmu.period };
	struct event_state *state = state_open(account, cpu, live ? &start : NULL);

	while (samples--) {
		struct count_sample sample = sim_pmu_sample(&pmu);

		state_sample(state, &sample);
	}
	state_close(state, NULL);
}

static void simulate(struct sim_pmu pmu, unsigned int rules)
{
	struct account *account = account_new("cycles", SOURCE_COUNTER,
					      rules | TIMED | (pmu.wanders ? RULE_FREQUENCY : 0));

	add_cpu(account, 0, pmu, 200, rules & RULE_READ_POLLS);
	conclude(account);
}

/* The last sample is the closing read(). One with no time counts an event a nanosecond. */
static void post_all(enum source source, unsigned int rules, int64_t period,
		     const struct count_sample *samples, size_t count)
{
	struct account *account = account_new("event", source, rules);
	struct count_sample start = { .period = period };
	struct event_state *state = state_open(account, 0, &start);

	for (size_t i = 0; i < count; i++) {
		struct count_sample sample = samples[i];

		sample.period = sample.period ? sample.period : period;
		sample.time_ns = sample.time_ns ? sample.time_ns : sample.count;
		if (i + 1 < count)
			state_sample(state, &sample);
		else
			state_close(state, &sample);
	}
	conclude(account);
}

#define POST(source, rules, period, ...)                                       \
	do {                                                                   \
		const struct count_sample samples[] = { __VA_ARGS__ };         \
		post_all(source, rules, period, samples, ARRAY_SIZE(samples)); \
	} while (0)

/* So few samples are seldom enough for a pass. */
static void assert_balances_with(const char *name, int64_t value)
{
	cr_assert(result.status == STATUS_PASS || result.inconclusive, "%s", result.reason);
	cr_assert_eq(term(name), value, "%s is %lld", name, (long long)term(name));
	cr_assert_eq(term("unexplained"), 0);
}

static void assert_fails(const char *diagnosis, double size)
{
	cr_assert_str_eq(result.diagnosis, diagnosis, "%s", result.reason);
	cr_assert(result.measurement.low <= size && size <= result.measurement.high,
		  "%g is outside [%g, %g]", size, result.measurement.low, result.measurement.high);
}

Test(period_account, noise_never_fails)
{
	static const unsigned int rules[] = { LIVE | RULE_TWIN, RULE_SCHED_OUTS_KNOWN, 0 };
	uint64_t random = 1;

	for (int i = 0; i < 3000; i++) {
		struct sim_pmu pmu = { .random = random_next(&random), .period = PERIOD };

		pmu.skid = (int64_t)random_between(&random, 0, PERIOD) >>
			   random_between(&random, 0, 12);
		pmu.stall_one_in = random_between(&random, 0, 20);
		pmu.switch_one_in = i % 4 ? 0 : random_between(&random, 3, 50);
		pmu.wanders = i % 5 == 0;
		simulate(pmu, rules[i % 3]);
		cr_assert_neq(result.status, STATUS_FAIL, "run %d: %s", i, result.reason);
		if (!pmu.stall_one_in && !pmu.switch_one_in && pmu.skid < PERIOD / 4)
			cr_assert_eq(result.status, STATUS_PASS, "run %d: %s", i, result.reason);
	}
}

Test(period_account, a_scale_is_measured_with_or_without_a_witness)
{
	static const double scales[] = { 0.25, 0.9, 1.05, 1.5, 2, 4, 64 };

	for (uint64_t i = 0; i < 40 * ARRAY_SIZE(scales); i++) {
		struct sim_pmu pmu = { .random = i,
				       .period = PERIOD,
				       .skid = 2000,
				       .stall_one_in = 40,
				       .wanders = i % 4 < 2,
				       .scale = scales[i % ARRAY_SIZE(scales)] };

		simulate(pmu, i % 2 ? LIVE : 0);
		assert_fails("scaled", pmu.scale);
		cr_assert_eq(result.suspects, SUSPECT_KERNEL);
	}
}

Test(period_account, a_lag_is_named)
{
	for (uint64_t i = 0; i < 50; i++) {
		simulate((struct sim_pmu){ i, PERIOD, 2000, 40, .wanders = true, .lags = true },
			 i % 2 ? LIVE : 0);
		assert_fails("lagged", 1);
	}
}

Test(period_account, dropped_samples_are_counted)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 2000, .drop_one_in = 21 };

	simulate(pmu, LIVE);
	assert_fails("dropped", 9 * PERIOD);
	simulate(pmu, RULE_SCHED_OUTS_KNOWN);
	assert_fails("dropped", 9 * PERIOD);
	/* Context switches could have taken them. */
	simulate(pmu, 0);
	cr_assert(result.inconclusive);
	pmu.wanders = true;
	pmu.drop_one_in = 10;
	simulate(pmu, LIVE);
	cr_assert_neq(result.status, STATUS_PASS);
}

Test(period_account, vanished_overflows_fail_only_their_owner)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 2000, .switch_one_in = 5 };
	int64_t vanished;

	simulate(pmu, LIVE);
	vanished = term("vanished_overflows");
	cr_assert_gt(vanished, 20 * PERIOD);
	assert_balances_with("late_interrupts", 0);
	simulate(pmu, RULE_SCHED_OUTS_KNOWN);
	assert_balances_with("late_interrupts", 0);
	simulate(pmu, LIVE | RULE_OWNS_SCHED_OUTS);
	assert_fails("dropped", (double)vanished);
}

Test(period_account, one_wrong_cluster_among_256_cpus)
{
	struct account *account = account_new("cycles", SOURCE_COUNTER, LIVE);

	for (int cpu = 0; cpu < 256; cpu++)
		add_cpu(account, cpu,
			(struct sim_pmu){ cpu, PERIOD, 500, .scale = cpu < 252 ? 1 : 1.1 }, 48,
			true);
	conclude(account);
	assert_fails("scaled", 1.1);
	cr_assert_str_eq(result.cpus, "252-255");
	cr_assert_eq(result.samples, 256 * 48);
}

Test(period_account, the_plot_is_thinned)
{
	struct account *account = account_new("cycles", SOURCE_COUNTER, LIVE);
	json_t *points = NULL;

	add_cpu(account, 0, (struct sim_pmu){ .period = PERIOD }, 100000, true);
	conclude(account);
	cr_assert_eq(json_unpack(result.detail, "{s:[{s:[{}{s:o}]}]}", "plots", "series", "points",
				 &points),
		     0);
	cr_assert(json_array_size(points) >= SERIES_POINTS / 2 &&
		  json_array_size(points) <= SERIES_POINTS);
}

Test(period_account, a_sample_one_event_early_fails)
{
	POST(SOURCE_COUNTER, LIVE, 1000, { .count = 1300 }, { .count = 2000 }, { .count = 2400 });
	assert_balances_with("unfinished", 400);
	POST(SOURCE_COUNTER, LIVE, 1000, { .count = 1300 }, { .count = 1999 }, { .count = 2400 });
	assert_fails("diverged", -1);
}

Test(period_account, a_late_interrupt_drops_the_deferred)
{
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD }, { .count = 4 * PERIOD + 7 },
	     { .count = 5 * PERIOD + 7 }, { .count = 5 * PERIOD + 9 });
	assert_balances_with("late_interrupts", 2 * PERIOD + 7);
}

Test(period_account, a_late_interrupt_explains_only_what_fits_in_its_time)
{
	for (int64_t periods = 2; periods < 100000; periods *= 7) {
		POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD },
		     { .count = (periods + 10) * PERIOD, .time_ns = 2 * PERIOD },
		     { .count = (periods + 10) * PERIOD, .time_ns = 2 * PERIOD });
		assert_fails("diverged", (double)((periods + 8) * PERIOD));
	}
}

Test(period_account, a_wrong_last_read)
{
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD }, { .count = 2 * PERIOD },
	     { .count = 2 * PERIOD + 900000, .time_ns = 2 * PERIOD + 1000 });
	assert_fails("diverged", 900000 - 1000);
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD }, { .count = 2 * PERIOD },
	     { .count = 2 * PERIOD - 1, .time_ns = 2 * PERIOD });
	assert_fails("diverged", -1);
}

Test(period_account, a_clock_runs_on_while_its_last_sample_waits_for_a_timestamp)
{
	POST(SOURCE_TIMER, LIVE, PERIOD, { .count = PERIOD },
	     { .count = 2 * PERIOD, .time_ns = 2 * PERIOD + 300000 },
	     { .count = 2 * PERIOD + 400000 });
	assert_balances_with("unfinished", 400000);
	POST(SOURCE_TIMER, LIVE, PERIOD, { .count = PERIOD }, { .count = 2 * PERIOD },
	     { .count = 4 * PERIOD, .time_ns = 2 * PERIOD + 100000 });
	assert_fails("diverged", 2 * PERIOD - 100000);
}

Test(period_account, a_pass_states_what_could_hide_and_needs_it_within_the_bound)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 2000, .switch_one_in = 150 };

	simulate(pmu, LIVE);
	cr_assert_eq(result.status, STATUS_PASS, "%s", result.reason);
	cr_assert_gt(term("vanished_overflows"), 0);
	cr_assert_geq(result.measurement.high, (double)term("vanished_overflows"));
	cr_assert_leq(result.measurement.high, 0.01 * (double)term("count"));
	cr_assert_not_null(strstr(result.reason, "could hide"));
	pmu.switch_one_in = 20;
	simulate(pmu, LIVE);
	cr_assert(result.inconclusive && result.anomaly, "%s", result.reason);
}

Test(period_account, a_count_with_no_samples)
{
	POST(SOURCE_COUNTER, LIVE, PERIOD,
	     { .count = 90 * PERIOD, .events_no_sample = 89 * PERIOD, .sched_outs = 3 });
	assert_fails("dropped", 90 * PERIOD);
	cr_assert(result.suspects & SUSPECT_FIRMWARE);
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = 0 });
	cr_assert(result.inconclusive);
}

Test(period_account, wraps_either_way)
{
	POST(SOURCE_COUNTER, LIVE, 1000, { .count = 1000 },
	     { .count = 2000 + WRAP, .time_ns = 2000 }, { .count = 2000 + WRAP, .time_ns = 2000 });
	assert_fails("wrapped", (double)WRAP);
	POST(SOURCE_COUNTER, LIVE, WRAP + 1000, { .count = 1000, .time_ns = WRAP },
	     { .count = 1000, .time_ns = WRAP });
	assert_fails("wrapped", (double)-WRAP);
}

Test(period_account, a_new_period_discards_the_unfinished_one)
{
	POST(SOURCE_COUNTER, LIVE, 1000, { .count = 1000 },
	     { .count = 5600,
	       .period = 4000,
	       .requested_period = 4000,
	       .causes = CAUSE_NEW_PERIOD },
	     { .count = 9600, .period = 4000, .requested_period = 4000 }, { .count = 9600 });
	assert_balances_with("period_changes", 600);
	POST(SOURCE_TIMER, LIVE, PERIOD, { .count = PERIOD },
	     { .count = 5 * PERIOD, .requested_period = 4 * PERIOD, .causes = CAUSE_NEW_PERIOD },
	     { .count = 5 * PERIOD });
	assert_fails("scaled", 4);
}

Test(period_account, software_frequency_mode_runs_one_period_ahead)
{
	POST(SOURCE_SOFTWARE, LIVE | RULE_FREQUENCY, 1, { .count = 1, .period = 5 },
	     { .count = 6, .period = 30 }, { .count = 36, .period = 41 }, { .count = 50 });
	assert_balances_with("reported_ahead", -40);
}

Test(period_account, lost_records_explain_no_more_than_they_count)
{
	POST(SOURCE_SOFTWARE, LIVE, 3, { .count = 3 }, { .count = 6 }, { .count = 21, .lost = 4 },
	     { .count = 22 });
	assert_balances_with("lost_samples", 12);
	POST(SOURCE_SOFTWARE, LIVE, 3, { .count = 3 }, { .count = 6 }, { .count = 21, .lost = 3 },
	     { .count = 22 });
	assert_fails("dropped", 3);
}

Test(period_account, a_throttled_software_event_counts_on)
{
	POST(SOURCE_SOFTWARE, LIVE, 3, { .count = 3 }, { .count = 6 },
	     { .count = 100, .causes = CAUSE_UNTHROTTLE }, { .count = 100 });
	assert_balances_with("throttled", 91);
}

Test(period_account, clocks_have_a_floor_skip_expiries_and_may_exclude_the_kernel)
{
	POST(SOURCE_TIMER, LIVE, 1000, { .count = 10000 }, { .count = 20000 }, { .count = 20000 });
	assert_balances_with("timer_restarts", 18000);
	POST(SOURCE_TIMER, LIVE, PERIOD, { .count = PERIOD }, { .count = 4 * PERIOD + 70 },
	     { .count = 5 * PERIOD }, { .count = 5 * PERIOD });
	assert_balances_with("late_interrupts", 2 * PERIOD);
	POST(SOURCE_TIMER, LIVE | RULE_USER_ONLY, PERIOD, { .count = PERIOD },
	     { .count = 4 * PERIOD, .events_no_sample = 3 * PERIOD }, { .count = 5 * PERIOD },
	     { .count = 5 * PERIOD });
	assert_balances_with("excluded_kernel_time", 2 * PERIOD);
}

Test(period_account, a_twin_that_jumps_once)
{
	POST(SOURCE_COUNTER, LIVE | RULE_TWIN, PERIOD, { .count = PERIOD, .twin = PERIOD },
	     { .count = 2 * PERIOD, .twin = 3 * PERIOD },
	     { .count = 2 * PERIOD, .twin = 3 * PERIOD, .time_ns = 3 * PERIOD });
	assert_fails("diverged", -PERIOD);
	POST(SOURCE_COUNTER, LIVE | RULE_TWIN, PERIOD, { .count = PERIOD, .twin = PERIOD },
	     { .count = 2 * PERIOD, .twin = 3 * PERIOD, .delay_ns = PERIOD },
	     { .count = 2 * PERIOD, .twin = 3 * PERIOD, .time_ns = 3 * PERIOD });
	assert_balances_with("late_interrupts", 0);
}

Test(period_account, any_numbers_are_safe)
{
	static const int64_t odd[] = {
		0, 1, -1, PERIOD, WRAP, INT64_MAX, INT64_MIN, INT64_MAX / 3
	};
	uint64_t random = 2;

	for (int i = 0; i < 2000; i++) {
		struct count_sample samples[24];

		for (size_t at = 0; at < sizeof(samples); at += sizeof(int64_t)) {
			int64_t value = random_next(&random) % 2
						? 0
						: odd[random_next(&random) % ARRAY_SIZE(odd)];

			memcpy((char *)samples + at, &value, sizeof(value));
		}
		post_all(i % 3, random_next(&random) % 32768, odd[i % ARRAY_SIZE(odd)], samples,
			 ARRAY_SIZE(samples));
		cr_assert_neq(result.status, STATUS_ERROR);
	}
}

/* The numbers are from QEMU 7.2. */
Test(period_account, a_twin_that_gains_more_than_fits_in_the_time)
{
	POST(SOURCE_COUNTER, LIVE | RULE_TWIN, 512052,
	     { .time_ns = 512052, .count = 512052, .twin = 512052 },
	     { .time_ns = 1089844, .count = 1086742, .twin = 2147547197 },
	     { .time_ns = 1089844, .count = 1086742, .twin = 2147547197 });
	assert_fails("twin-jump", 2147547197 - 1086742);
	/* The sampling counter was cleared too, and so reached its overflow early. */
	POST(SOURCE_COUNTER, LIVE | RULE_TWIN, 524559, { .count = 524559, .twin = 524559 },
	     { .time_ns = 559631, .count = 1069406, .twin = 2115402344 },
	     { .time_ns = 559631, .count = 1069406, .twin = 2115402344 });
	assert_fails("twin-jump", 2115402344 - 1069406);
}

Test(period_account, a_stall_before_a_vanished_overflow)
{
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD }, { .count = 2 * PERIOD },
	     { .count = 11 * PERIOD,
	       .events_no_sample = 8 * PERIOD,
	       .sched_outs = 1,
	       .delay_ns = 7 * PERIOD },
	     { .count = 11 * PERIOD });
	assert_balances_with("vanished_overflows", 8 * PERIOD);
	/* A switch alone takes one period. */
	POST(SOURCE_COUNTER, LIVE, PERIOD, { .count = PERIOD }, { .count = 2 * PERIOD },
	     { .count = 11 * PERIOD, .events_no_sample = 8 * PERIOD, .sched_outs = 1 },
	     { .count = 11 * PERIOD });
	assert_fails("dropped", 7 * PERIOD);
}

/* The first gap looks like a late interrupt, but is a vanished overflow and a carried skid. */
Test(period_account, the_sample_after_a_vanished_overflow_is_not_blamed)
{
	POST(SOURCE_COUNTER, LIVE | RULE_OWNS_SCHED_OUTS, PERIOD, { .count = PERIOD },
	     { .count = 3 * PERIOD + PERIOD / 2, .sched_outs = 1 }, { .count = 4 * PERIOD },
	     { .count = 6 * PERIOD, .events_no_sample = 2 * PERIOD, .sched_outs = 1 },
	     { .count = 7 * PERIOD }, { .count = 7 * PERIOD });
	assert_fails("dropped", PERIOD);
}

Test(period_account, vanishing_overflows_neither_hide_a_scale_nor_look_like_one)
{
	for (uint64_t seed = 1; seed <= 50; seed++) {
		for (uint64_t one_in = 2; one_in <= 5; one_in++) {
			struct sim_pmu pmu = { seed, PERIOD, 500, .switch_one_in = one_in };

			simulate(pmu, LIVE | RULE_OWNS_SCHED_OUTS);
			cr_assert_str_eq(result.diagnosis, "dropped", "%s", result.reason);
			pmu.scale = 4;
			simulate(pmu, LIVE | RULE_OWNS_SCHED_OUTS);
			assert_fails("scaled", 4);
		}
	}
}

Test(period_account, many_missing_samples_are_not_a_scale)
{
	for (int64_t one_in = 2; one_in <= 8; one_in++) {
		static const unsigned int rules[] = { 0, LIVE, LIVE | RULE_OWNS_SCHED_OUTS };

		for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
			struct account *account = account_new("cycles", SOURCE_COUNTER, rules[i]);
			struct event_state *state = state_open(account, 0, NULL);
			struct count_sample sample = { .period = PERIOD, .sched_outs = 10 };

			/* All intervals but one in so many are twice as long as their period. */
			for (int64_t at = 0; at < 96; at++) {
				sample.events_no_sample = at % one_in ? 2 * PERIOD : PERIOD;
				sample.time_ns = sample.count += sample.events_no_sample;
				state_sample(state, &sample);
			}
			state_close(state, NULL);
			conclude(account);
			cr_assert_str_eq(result.diagnosis,
					 rules[i] & RULE_OWNS_SCHED_OUTS ? "dropped" : "");
		}
	}
}

/* Polls while the event counts on to a value, at an event a nanosecond. */
static void poll_until(struct event_state *state, struct count_sample *now, int64_t count)
{
	while (now->count < count) {
		now->count = now->running_ns += PERIOD / 20;
		now->time_ns += PERIOD / 20;
		state_poll(state, now);
		now->causes = 0;
	}
}

static void sample_now(struct event_state *state, struct count_sample now)
{
	now.period = PERIOD;
	now.causes = CAUSE_MULTIPLEXED;
	state_sample(state, &now);
}

/* The counter overflows in a long tick, and the sample comes after ten polls that find none. */
static void sample_late(bool is_rotated_out)
{
	struct account *account =
		account_new("cycles", SOURCE_COUNTER, LIVE | RULE_POLLS | RULE_RUNNING);
	struct count_sample now = { .period = PERIOD };
	struct event_state *state = state_open(account, 0, &now);

	for (int64_t number = 1; number <= 400; number++) {
		if (number == 200) {
			poll_until(state, &now, number * PERIOD - PERIOD / 10);
			now.count = now.running_ns += PERIOD / 2;
			now.time_ns += PERIOD / 2;
			now.causes = is_rotated_out ? CAUSE_MULTIPLEXED : 0;
			for (int i = 0; i < 10; i++) {
				now.time_ns += PERIOD / 20;
				state_poll(state, &now);
			}
		}
		poll_until(state, &now, MAX(number * PERIOD, now.count + 1));
		sample_now(state, now);
	}
	state_close(state, NULL);
	conclude(account);
}

Test(period_account, an_interrupt_may_wait_while_its_event_is_off_the_pmu)
{
	sample_late(true);
	cr_assert_eq(result.status, STATUS_PASS, "%s", result.reason);
	sample_late(false);
	cr_assert_eq(result.status, STATUS_FAIL, "%s", result.reason);
}

Test(period_account, a_sample_dropped_after_a_late_first_one_is_in_doubt)
{
	struct account *account = account_new("task-clock", SOURCE_TIMER,
					      TIMED | RULE_POLLS | RULE_RUNNING | RULE_TWIN);
	struct count_sample now = { .period = PERIOD };
	struct event_state *state = state_open(account, 0, &now);

	for (int64_t step = 1; step <= 3000; step++) {
		now.causes = CAUSE_TIMER;
		now.time_ns = now.count = now.twin = now.running_ns = step * PERIOD / 10;
		state_poll(state, &now);
		if (step % 10 || step == 1010)
			continue;
		/* The timer starts again after a throttle, and its first sample is 800 ns late. */
		now.causes = step == 1000 ? CAUSE_UNTHROTTLE : 0;
		now.time_ns = now.count = now.twin = now.running_ns += step == 1000 ? 800 : 0;
		state_sample(state, &now);
	}
	state_close(state, NULL);
	conclude(account);
	cr_assert_geq(result.measurement.high, PERIOD, "%s", result.reason);
}

Test(period_account, a_first_count_short_of_its_period_may_be_that_much_too_low)
{
	struct account *account = account_new("cycles", SOURCE_COUNTER, TIMED);
	struct event_state *state = state_open(account, 0, NULL);

	for (int64_t number = 1; number <= 400; number++)
		state_sample(state, &(struct count_sample){ .time_ns = number * PERIOD,
							    .period = PERIOD,
							    .count = number * PERIOD - 300000 });
	state_close(state, NULL);
	conclude(account);
	cr_assert_leq(result.measurement.low, -300000, "%s", result.reason);
}
