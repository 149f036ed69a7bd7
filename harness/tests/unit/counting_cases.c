// SPDX-License-Identifier: GPL-2.0
/* The programs of the counting cases, and the judges of rotation, rates and signals on made-up
 * rows. */
#include <criterion/criterion.h>
#include <string.h>

#include "cases/stat/counting.h"
#include "explore/valid.h"

#define INTERVAL_NS (4 * NS_PER_MS)

Test(counting_cases, every_program_is_valid_and_keeps_clear_of_the_known_defects)
{
	static struct program programs[COUNTING_KINDS];
	size_t checked = 0;

	for_each_case(type) {
		size_t count = type->record == record_counting
				       ? counting_programs(type->variant, programs)
				       : 0;

		for (struct program *program = programs; program < programs + count;
		     program++, checked++) {
			size_t written = program->count;

			program_make_valid(program);
			cr_expect_eq(program->count, written, "%s", type->name);
			cr_expect_eq(program_triggers(program, 6), 0, "%s: %#llx", type->name,
				     (unsigned long long)program_triggers(program, 6));
		}
	}
	cr_expect_geq(checked, 30);
}

Test(counting_cases, an_event_of_the_other_context_does_not_hide_the_inherit_stat_defect)
{
	struct program program =
		PROGRAM({ OP_OPEN, .event = 1, .kind = KIND_CYCLES, .flags = FLAG_INHERIT },
			{ OP_OPEN, .event = 2 },
			{ OP_OPEN, .event = 3, .kind = KIND_CYCLES,
			  .flags = FLAG_INHERIT | FLAG_PINNED | FLAG_INHERIT_STAT },
			{ OP_FORK, .target = 1 });

	cr_expect_neq(program_triggers(&program, 6), 0);
	program.ops[1].kind = KIND_CYCLES;
	cr_expect_eq(program_triggers(&program, 6), 0);
}

static struct table *rows_of(struct evidence *evidence, const char *name, const char *columns,
			     size_t count)
{
	struct table_type *type = evidence_allocate(evidence, sizeof(*type));

	*type = (struct table_type){ name, columns, count * sizeof(int64_t) };
	return table_create(evidence, type);
}

/* "pass", "skip", or the diagnosis. It frees the evidence. */
static const char *outcome(const char *name, struct evidence *evidence)
{
	static char diagnosis[32];
	AUTO_RESULT struct result result = { 0 };
	struct error error;

	cr_assert(!evidence_finish(evidence, &error));
	result_init(&result, name, LIVE_BOUND_NS);
	case_judge(case_find(name), evidence, &result);
	evidence_free(evidence);
	snprintf(diagnosis, sizeof(diagnosis), "%s", result.diagnosis);
	return result.status == STATUS_FAIL ? diagnosis : status_name(result.status);
}

/* Whether perf stat --repeat 2 fails for the known defect, where our mean is 4,000 faults. */
static bool blames_last_run(const char *line)
{
	struct evidence *evidence = evidence_in_memory();
	AUTO_RESULT struct result result = { 0 };
	struct error error;

	table_add(rows_of(evidence, "counts", "mode subject least ours", 4),
		  (int64_t[]){ 1, 0, 3000, 8000 });
	fputs(line, evidence_create(evidence, "stat-1.csv"));
	cr_assert(!evidence_finish(evidence, &error));
	result_init(&result, "stat-perf-stat", LIVE_BOUND_NS);
	case_judge(case_find(result.name), evidence, &result);
	evidence_free(evidence);
	cr_expect_eq(result.status, STATUS_FAIL, "%s", result.reason);
	return result.defect;
}

Test(counting_cases, only_a_total_within_its_deviation_is_taken_for_the_last_run)
{
	cr_expect(blames_last_run("4500;;page-faults;15.00%;1;100.00\n"));
	cr_expect_not(blames_last_run("4500;;page-faults;1.00%;1;100.00\n"));
	cr_expect_not(blames_last_run("2000;;page-faults;15.00%;1;100.00\n"));
}

/* Three groups over 60 ms and a stall, of which the first ran for so long. */
static const char *rotation(int64_t first_ms, int64_t stall_ms)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *groups =
		rows_of(evidence, "groups", "contest group share turns enabled_ns running_ns", 6);
	struct table *steps = rows_of(evidence, "steps", "contest time_ns switches", 3);
	int64_t all_ms = 60 + stall_ms;

	fact_set(evidence, "interval_ns", INTERVAL_NS);
	for (int64_t ms = 1; ms <= 60; ms++)
		table_add(steps, (int64_t[]){ 0, (ms + (ms > 30 ? stall_ms : 0)) * NS_PER_MS, 0 });
	for (int64_t i = 0; i < 3; i++)
		table_add(groups,
			  (int64_t[]){ 0, i, 1, 3, all_ms * NS_PER_MS,
				       (i ? (all_ms - first_ms) / 2 : first_ms) * NS_PER_MS });
	return outcome("stat-rotation", evidence);
}

Test(counting_cases, a_stall_widens_a_fair_share_and_never_hides_a_starved_group)
{
	cr_expect_str_eq(rotation(20, 0), "pass");
	cr_expect_str_eq(rotation(24, 0), "pass");
	cr_expect_str_eq(rotation(0, 0), "too-low");
	cr_expect_str_eq(rotation(30, 0), "too-high");
	cr_expect_str_eq(rotation(30, 10), "pass");
	cr_expect_str_eq(rotation(20 + 40, 40), "skip");
	cr_expect_str_eq(rotation(0, 40), "skip");
}

/* 1,000 Hz was asked for, of an event a nanosecond. Each interrupt is late by so much. */
static const char *frequency(int64_t period, int64_t late_ns, int64_t shrinks_by)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *samples = rows_of(evidence, "samples", "phase hz time_ns period count", 5);
	int64_t now_ns = 0;

	fact_set(evidence, "phases", 1);
	fact_set(evidence, "source", 0);
	for (int i = 0; i < 64; i++, period -= shrinks_by) {
		now_ns += period + late_ns;
		table_add(samples, (int64_t[]){ 0, 1000, now_ns, period, now_ns });
	}
	return outcome("stat-frequency-cycles", evidence);
}

Test(counting_cases, a_wrong_rate_fails_only_once_it_has_settled_with_interrupts_on_time)
{
	cr_expect_str_eq(frequency(1000000, 0, 0), "pass");
	cr_expect_str_eq(frequency(1100000, 20000, 0), "pass");
	cr_expect_str_eq(frequency(1400000, 0, 0), "scaled");
	cr_expect_str_eq(frequency(700000, 0, 0), "scaled");
	cr_expect_str_eq(frequency(1000000, 1000000, 0), "skip");
	cr_expect_str_eq(frequency(5000000, 0, 40000), "skip");
}

/* 48 steps of a quarter of a period, one of which is held up for so many periods. */
static const char *carried_over(int64_t samples, int64_t stalled_periods)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *steps = rows_of(
		evidence, "steps",
		"upset subject period took_ns events samples throttles switches unthrottles", 9);

	fact_set(evidence, "tick_ns", INTERVAL_NS);
	fact_set(evidence, "max_sample_rate", 100000);
	for (int64_t i = 0; i < 48; i++)
		table_add(steps, (int64_t[]){ 0, 2, 400000, 100000,
					      100000 + (i ? 0 : 400000 * stalled_periods),
					      i < samples, 0, 1, 0 });
	return outcome("period-carry-over", evidence);
}

Test(counting_cases, sleeps_neither_restart_a_period_nor_end_it)
{
	cr_expect_str_eq(carried_over(12, 0), "pass");
	cr_expect_str_eq(carried_over(12, 100), "pass");
	cr_expect_str_eq(carried_over(0, 0), "too-low");
	cr_expect_str_eq(carried_over(48, 0), "too-high");
}

static const char *signalled(int64_t steps_with_samples, int64_t samples, int64_t signals)
{
	struct evidence *evidence = evidence_in_memory();

	table_add(rows_of(evidence, "runs",
			  "way subject steps_with_events steps_with_samples samples announcements",
			  6),
		  (int64_t[]){ 3, 3, 0, steps_with_samples, samples, signals });
	return outcome("stat-sigtrap", evidence);
}

Test(counting_cases, overflows_of_one_step_may_share_a_signal)
{
	cr_expect_str_eq(signalled(12, 15, 12), "pass");
	cr_expect_str_eq(signalled(12, 15, 15), "pass");
	cr_expect_str_eq(signalled(12, 15, 11), "too-low");
	cr_expect_str_eq(signalled(12, 15, 16), "too-high");
	cr_expect_str_eq(signalled(2, 2, 2), "skip");
}
