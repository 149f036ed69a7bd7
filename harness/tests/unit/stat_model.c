// SPDX-License-Identifier: GPL-2.0
/* The reference model, on logs that are written out here: each rule with a right and a wrong
 * reading. */
#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>

#include "check/stat/judge.h"
#include "tests/support/assert_text.h"

#define WORK_NS 1000000
#define CALL_NS 10000
#define WORK               \
	{                  \
		USUAL_WORK \
	}
#define READ(e)                       \
	{                             \
		OP_READ, .event = (e) \
	}
#define ON_CPU .scope = SCOPE_CPU, .cpu = FIRST_CPU
#define NONE QUANTITIES

static struct trial trial;

/* Work is never preempted, and there is no fault but those that it makes. */
static void log_program(const struct program *program)
{
	int64_t faults[MAX_TASKS] = { 0 }, now_ns = 0;

	trial = (struct trial){ .limits = { 4, 2000, 62500000, 0 }, .count = program->count };
	for (size_t i = 0; i < program->count; i++) {
		const struct op *op = &program->ops[i];

		faults[op->type == OP_EXEC ? op->target : op->task] += op->hits;
		now_ns += CALL_NS + (op->hits ? WORK_NS : op->type == OP_SLEEP ? op->amount : 0);
		trial.steps[i] = (struct step){ .op = *op,
						.end_ns = now_ns,
						.unbroken_ns = op->type == OP_WORK ? WORK_NS : 0,
						.usage.faults = faults[op->task],
						.ended_usage.faults = faults[op->target] };
	}
}

#define LOG(...) log_program(&(struct program)PROGRAM(__VA_ARGS__))

static struct event_reading *last_reading(void)
{
	size_t at = trial.count - 1;

	while (trial.steps[at].op.type != OP_READ)
		at--;
	return &trial.steps[at].reading;
}

static enum quantity breached(struct event_reading reading)
{
	struct breach breach;

	*last_reading() = reading;
	return model_check(&trial, &breach, NULL) ? breach.quantity : NONE;
}

#define expect_read(quantity, ...) \
	cr_expect_eq(breached((struct event_reading){ .count = __VA_ARGS__ }), quantity)

Test(stat_model, a_group_falls_apart_when_its_cpu_goes_offline)
{
	struct program program =
		PROGRAM({ OP_OPEN, .event = 1, .scope = SCOPE_CPU, .cpu = SECOND_CPU },
			{ OP_OPEN, .event = 2, .kind = KIND_TASK_CLOCK, .leader = 1,
			  .scope = SCOPE_CPU, .cpu = SECOND_CPU },
			WORK, { .type = OP_HOTPLUG }, { OP_RESET, .event = 1, .flags = FLAG_GROUP },
			READ(2));

	log_program(&program);
	expect_read(NONE, WORK_NS, WORK_NS, WORK_NS);
	program.ops[3] = (struct op)WORK;
	log_program(&program);
	expect_read(QUANTITY_COUNT, 2 * WORK_NS, 2 * WORK_NS, 2 * WORK_NS);
}

Test(stat_model, known_work_is_the_least_and_elapsed_time_the_most)
{
	LOG({ OP_OPEN, .event = 1 }, WORK, READ(1));
	expect_read(NONE, 24, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 23, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 25, WORK_NS, WORK_NS);
	expect_read(QUANTITY_ENABLED, 24, WORK_NS - 2000, WORK_NS - 2000);
	expect_read(QUANTITY_ENABLED, 24, WORK_NS + 4 * CALL_NS, WORK_NS);
	expect_read(QUANTITY_RUNNING, 24, WORK_NS, 0);
	expect_read(QUANTITY_IDLE, 24, WORK_NS, WORK_NS + 1);
}

Test(stat_model, noise_only_widens_the_limits)
{
	LOG({ OP_OPEN, .event = 1 }, WORK, READ(1));
	trial.steps[1].unbroken_ns = 0;
	trial.steps[2].usage.faults += 7;
	trial.steps[2].end_ns += NS_PER_S;
	expect_read(NONE, 24, 5, 5);
	expect_read(NONE, 31, NS_PER_S, NS_PER_S);
	expect_read(QUANTITY_COUNT, 32, WORK_NS, WORK_NS);
}

Test(stat_model, a_sibling_is_off_with_its_leader_until_that_is_closed)
{
	LOG({ OP_OPEN, .event = 1, .flags = FLAG_DISABLED }, { OP_OPEN, .event = 2, .leader = 1 },
	    WORK, READ(2));
	expect_read(NONE, 0, 0, 0);
	expect_read(QUANTITY_COUNT, 1, 0, 0);
	expect_read(QUANTITY_ENABLED, 0, 1, 0);
	LOG({ OP_OPEN, .event = 1, .flags = FLAG_DISABLED }, { OP_OPEN, .event = 2, .leader = 1 },
	    WORK, { OP_CLOSE, .event = 1 }, WORK, READ(2));
	expect_read(NONE, 24, WORK_NS, WORK_NS);
	expect_read(QUANTITY_ENABLED, 24, 2 * WORK_NS, WORK_NS);
}

Test(stat_model, prctl_reaches_only_the_events_that_its_task_opened)
{
	LOG({ OP_THREAD, .target = 1 }, { OP_OPEN, .event = 1 }, { OP_PRCTL_DISABLE, .task = 1 },
	    WORK, READ(1));
	expect_read(QUANTITY_COUNT, 0, 0, 0);
	trial.steps[2].op.task = 0;
	expect_read(NONE, 0, 0, 0);
}

Test(stat_model, an_event_for_another_cpu_is_enabled_but_does_not_run)
{
	LOG({ OP_OPEN, .event = 1, .cpu = SECOND_CPU }, WORK, READ(1));
	expect_read(NONE, 0, WORK_NS, 0);
	expect_read(QUANTITY_ENABLED, 0, 0, 0);
	expect_read(QUANTITY_COUNT, 24, WORK_NS, WORK_NS);
}

Test(stat_model, a_child_counts_only_if_it_inherits_and_a_reset_clears_it)
{
	LOG({ OP_OPEN, .event = 1, .flags = FLAG_INHERIT }, { OP_FORK, .target = 1 },
	    { USUAL_WORK, .task = 1 }, { OP_EXIT, .target = 1 }, READ(1));
	expect_read(NONE, 24, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 48, WORK_NS, WORK_NS);
	expect_read(QUANTITY_ENABLED, 24, 2 * WORK_NS, WORK_NS);
	trial.steps[0].op.flags |= FLAG_INHERIT_THREAD;
	expect_read(NONE, 0, CALL_NS, CALL_NS);
	expect_read(QUANTITY_ENABLED, 0, WORK_NS, WORK_NS);
	LOG({ OP_OPEN, .event = 1 }, WORK, { OP_RESET, .event = 1 }, READ(1));
	expect_read(NONE, 0, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 24, WORK_NS, WORK_NS);
}

Test(stat_model, exec_enables_or_removes)
{
	LOG({ OP_FORK, .target = 1 },
	    { OP_OPEN, .event = 1, .target = 1, .kind = KIND_TRACEPOINT,
	      .flags = FLAG_DISABLED | FLAG_ENABLE_ON_EXEC },
	    { OP_EXEC, .target = 1, .amount = 1, .hits = 5 }, READ(1));
	expect_read(NONE, 5);
	expect_read(QUANTITY_COUNT, 0);
	trial.steps[1].op.flags = FLAG_DISABLED;
	expect_read(QUANTITY_COUNT, 5);
}

Test(stat_model, a_cgroup_event_follows_the_cgroups_below_its_own)
{
	LOG({ OP_OPEN, .event = 1, .scope = SCOPE_CGROUP, .target = 1, .cpu = FIRST_CPU }, WORK,
	    { OP_ENTER_CGROUP, .target = 2 }, WORK, READ(1));
	expect_read(NONE, 24, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 48, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 0, WORK_NS, WORK_NS);
}

Test(stat_model, a_cpu_event_runs_through_a_sleep_and_never_falls)
{
	LOG({ OP_OPEN, .event = 1, ON_CPU }, READ(1), { USUAL_SLEEP }, READ(1));
	trial.steps[1].reading.count = 1000;
	expect_read(NONE, 1000000, NS_PER_MS, NS_PER_MS);
	expect_read(QUANTITY_ENABLED, 1000, CALL_NS, CALL_NS);
	expect_read(QUANTITY_COUNT, 999, NS_PER_MS, NS_PER_MS);
}

Test(stat_model, a_multiplexed_event_misses_only_what_fits_in_its_wait)
{
	LOG({ OP_OPEN, .event = 1, .kind = KIND_INSTRUCTIONS }, { .type = OP_FILL_PMU }, WORK,
	    READ(1));
	expect_read(NONE, 0, WORK_NS, 0);
	expect_read(NONE, 2 * USUAL_LOOPS, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 0, WORK_NS, WORK_NS - 100);
}

Test(stat_model, only_a_pinned_event_with_rivals_may_read_end_of_file)
{
	LOG({ OP_OPEN, .event = 1, .kind = KIND_CYCLES, .flags = FLAG_PINNED },
	    { OP_FILL_PMU, .flags = FLAG_PINNED }, WORK, READ(1));
	trial.steps[3].error = ERROR_END_OF_FILE;
	expect_read(NONE, 0);
	trial.steps[1].op.flags = 0;
	expect_read(QUANTITY_END_OF_FILE, 0);
}

Test(stat_model, cycles_fit_in_the_time)
{
	LOG({ OP_OPEN, .event = 1, .kind = KIND_CYCLES }, WORK, READ(1));
	expect_read(NONE, WORK_NS, WORK_NS, WORK_NS);
	expect_read(QUANTITY_COUNT, 4 * WORK_NS, WORK_NS, WORK_NS);
	trial.steps[0].op.flags = FLAG_EXCLUDE_HOST;
	expect_read(QUANTITY_COUNT, 1, WORK_NS, WORK_NS);
}

Test(stat_model, samples_match_the_count_unless_the_ring_may_have_lost_some)
{
	LOG({ OP_OPEN, .event = 1, .amount = 1, .flags = FLAG_MMAP }, WORK, READ(1));
	expect_read(NONE, 24, WORK_NS, WORK_NS, .samples = 24);
	expect_read(QUANTITY_SAMPLES, 24, WORK_NS, WORK_NS, .samples = 23);
	expect_read(QUANTITY_SAMPLES, 24, WORK_NS, WORK_NS, .samples = 25);
	expect_read(NONE, 24, WORK_NS, WORK_NS, .samples = 14, .untold_losses = 1);
}

Test(stat_model, a_refreshed_event_stops_at_its_limit)
{
	LOG({ OP_OPEN, .event = 1, .amount = 1, .flags = FLAG_MMAP | FLAG_DISABLED },
	    { OP_REFRESH, .event = 1, .amount = 3 }, WORK, READ(1));
	expect_read(NONE, 3, 100, 100, .samples = 3);
	expect_read(QUANTITY_SAMPLES, 4, 100, 100, .samples = 4);
}

Test(stat_model, a_sample_has_the_period_in_force_and_a_count_that_holds_it)
{
#define SAMPLED WORK_NS, WORK_NS, WORK_NS, .samples = 3, .period_sum = 3 * SHORTEST_PERIOD
	LOG({ OP_OPEN, .event = 1, .kind = KIND_CYCLES, .amount = SHORTEST_PERIOD,
	      .flags = FLAG_MMAP },
	    WORK, READ(1));
	expect_read(NONE, SAMPLED, .last_period = SHORTEST_PERIOD, .last_value = WORK_NS);
	expect_read(QUANTITY_PERIOD, SAMPLED, .last_period = 7, .last_value = WORK_NS);
	expect_read(QUANTITY_RESIDUE, SAMPLED, .last_period = SHORTEST_PERIOD, .last_value = 9);
}

Test(stat_model, a_throttled_group_owes_nothing)
{
	LOG({ OP_OPEN, .event = 1, .kind = KIND_CYCLES, .amount = SHORTEST_PERIOD },
	    { OP_OPEN, .event = 2, .leader = 1 }, WORK, READ(2));
	expect_read(NONE, 0, WORK_NS, WORK_NS, .stopped = 1 << 1);
	expect_read(QUANTITY_COUNT, 0, WORK_NS, WORK_NS, .stopped = 1 << 3);
}

Test(stat_model, trace_comes_only_while_it_is_enabled)
{
	LOG({ OP_OPEN, .event = 1, .kind = KIND_SPE, .flags = FLAG_MMAP | FLAG_DISABLED },
	    { OP_ENABLE, .event = 1 }, WORK, { OP_DISABLE, .event = 1 }, READ(1));
	expect_read(NONE, 0, WORK_NS, WORK_NS, .aux_bytes = 64);
	expect_read(QUANTITY_AUX, 0, WORK_NS, WORK_NS);
	trial.steps[1].op.type = OP_DISABLE;
	expect_read(QUANTITY_AUX, 0, 0, 0, .aux_bytes = 64);
}

Test(stat_model, the_page_lies_between_two_reads)
{
#define PAGED(ns, events)                                                            \
	24, WORK_NS, WORK_NS, .first_count = 22, .first_enabled_ns = WORK_NS - 900,  \
			      .first_running_ns = WORK_NS - 900, .page_has_time = 1, \
			      .page_has_counter = 1, .page_running_ns = WORK_NS,     \
			      .page_enabled_ns = (ns), .page_count = (events)
	LOG({ OP_OPEN, .event = 1, .flags = FLAG_MMAP }, WORK, READ(1));
	expect_read(NONE, PAGED(WORK_NS - 400, 23));
	expect_read(QUANTITY_PAGE_ENABLED, PAGED(WORK_NS + 3, 23));
	expect_read(QUANTITY_PAGE_ENABLED, PAGED(WORK_NS - 903, 23));
	expect_read(QUANTITY_PAGE_COUNT, PAGED(WORK_NS, 23 - (INT64_C(1) << 32)));
	trial.limits.counter_step_ns = 700;
	expect_read(NONE, PAGED(WORK_NS - 1600, 23));
	expect_read(QUANTITY_PAGE_ENABLED, PAGED(WORK_NS - 1603, 23));
}

static void judge_runs(size_t right, size_t wrong, struct result *result)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *table = trials_create(evidence);

	for (size_t i = 0; i < right + wrong; i++) {
		*last_reading() = (struct event_reading){ .count = i < right ? 24 : 0,
							  .enabled_ns = WORK_NS,
							  .running_ns = WORK_NS };
		trials_add(table, &trial);
	}
	evidence_finish(evidence, &(struct error){ "" });
	result_init(result, "stat-test", 0);
	judge_programs(evidence, result);
	if (evidence_trouble(evidence))
		result_error(result, "%s", evidence_trouble(evidence));
	evidence_free(evidence);
}

Test(stat_model, a_failure_takes_two_wrong_runs_and_one_is_never_a_pass)
{
	AUTO_RESULT struct result none = { 0 }, sound = { 0 }, once = { 0 }, twice = { 0 };

	LOG({ OP_OPEN, .event = 1 }, WORK, READ(1));
	judge_runs(0, 0, &none);
	judge_runs(5, 0, &sound);
	judge_runs(4, 1, &once);
	judge_runs(3, 2, &twice);
	cr_expect(none.status == STATUS_SKIP && none.inconclusive);
	cr_expect_eq(sound.status, STATUS_PASS);
	cr_expect(once.status == STATUS_SKIP && once.anomaly);
	cr_expect(result_is(&twice, DIAGNOSIS_TOO_LOW) && twice.suspects == SUSPECT_KERNEL);
	cr_expect_str_eq(twice.reason, "the count of e1 is 0, but must be at least 24");
	cr_expect_eq(twice.measurement.low, -24);
}

Test(stat_model, a_program_that_dies_fails_and_a_damaged_log_is_an_error)
{
	AUTO_RESULT struct result killed = { 0 }, damaged = { 0 };

	LOG({ OP_OPEN, .event = 1 }, WORK, READ(1));
	trial.signal = SIGILL;
	judge_runs(2, 0, &killed);
	cr_expect(result_is(&killed, DIAGNOSIS_SIGILL), "%s", killed.reason);
	trial.steps[0].op.event = MAX_EVENTS + 1;
	judge_runs(2, 0, &damaged);
	cr_expect_eq(damaged.status, STATUS_ERROR);
	assert_has(damaged.reason, "is damaged");
}

/* A log may come from a stranger's bundle, or from a kernel that has gone wrong. */
Test(stat_model, any_well_formed_log_is_safe_to_judge)
{
	uint64_t random = 1;
	size_t breaches = 0;

	for (int round = 0; round < 300; round++) {
		struct breach breach;

		trial = (struct trial){ .limits.counters = 2, .count = MAX_OPS };
		for (struct step *step = trial.steps; step < trial.steps + MAX_OPS; step++) {
			uint64_t bits = random_next(&random);

			step->op = (struct op){ bits & 1 ? bits / 2 % 3 : bits / 2 % OP_TYPE_COUNT,
						bits / 61 % MAX_TASKS,
						bits / 199 % 3,
						bits / 997 % 3,
						bits / 5003 % KIND_COUNT,
						bits / 70001 % SCOPE_COUNT,
						(bits >> 20) % MAX_TASKS,
						(bits >> 24) % BOTH_CPUS,
						(bits >> 28) % (1 << FLAG_COUNT),
						(bits >> 48) % 3,
						1 };
			step->end_ns = step->usage.faults = step->reading.count =
				(int64_t)random_next(&random);
			step->unbroken_ns = step->reading.samples = step->reading.stopped =
				(int64_t)random_next(&random);
		}
		cr_assert(trial_is_well_formed(&trial));
		if (!model_check(&trial, &breach, NULL))
			continue;
		free(breach_describe(&breach, &trial));
		breaches++;
	}
	cr_expect_gt(breaches, 0);
}
