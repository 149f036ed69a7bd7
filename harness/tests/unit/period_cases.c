// SPDX-License-Identifier: GPL-2.0
/* What the period cases ask of their evidence, beyond an account that balances. */
#include <criterion/criterion.h>

#include "api/case.h"
#include "cases/period/samples.h"

#define SAMPLES 200
#define PERIOD 500000

static struct result result;

static void release(void)
{
	result_free(&result);
}

TestSuite(period_cases, .fini = release);

/* An even run with one gap of so many samples, for which a LOST record claims so many. */
static void judge(const char *name, enum source source, int64_t gap, int64_t lost, bool closed)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *table =
		samples_create(evidence, "event", source, RULE_READ_POLLS | RULE_SCHED_OUTS_KNOWN);
	struct sample_row row = { ROW_OPEN, 0, { .period = PERIOD } };
	struct error error;

	fact_set(evidence, "resets", 0);
	fact_set(evidence, "count_after_reset", 0);
	table_add(table, &row);
	row.kind = ROW_SAMPLE;
	for (int i = 0; i < SAMPLES; i++) {
		row.sample.count += PERIOD * (1 + (i == SAMPLES / 2 ? gap : 0));
		row.sample.time_ns = row.sample.count;
		row.sample.lost = i == SAMPLES / 2 ? lost : 0;
		table_add(table, &row);
	}
	row.kind = ROW_CLOSE;
	if (closed)
		table_add(table, &row);
	cr_assert_eq(evidence_finish(evidence, &error), 0);
	result_free(&result);
	result_init(&result, name, LIVE_BOUND_NS);
	case_judge(case_find(name), evidence, &result);
	evidence_free(evidence);
}

Test(period_cases, no_pass_unless_the_thing_happened)
{
	static const char *const names[] = {
		"period-deltas",
		"period-ioc-period-cycles",
		"period-ioc-reset",
		"period-lost",
		"period-multiplex",
		"period-switch",
		"period-throttle-cycles",
		"period-throttle-group",
		"period-throttle-task-clock",
		"period-twin",
	};

	judge("period-sum-cycles", SOURCE_COUNTER, 0, 0, true);
	cr_assert_eq(result.status, STATUS_PASS);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		judge(names[i], SOURCE_COUNTER, 0, 0, true);
		cr_assert(result.inconclusive, "%s: %s", names[i], result.reason);
	}
}

Test(period_cases, lost_must_be_exact)
{
	judge("period-lost", SOURCE_SOFTWARE, 25, 25, true);
	cr_assert_eq(result.status, STATUS_PASS);
	judge("period-lost", SOURCE_SOFTWARE, 25, 24, true);
	cr_assert_str_eq(result.diagnosis, "dropped");
	judge("period-lost", SOURCE_SOFTWARE, 25, 26, true);
	cr_assert_str_eq(result.diagnosis, "diverged");
}

Test(period_cases, cut_evidence_is_an_error)
{
	judge("period-sum-cycles", SOURCE_COUNTER, 0, 0, false);
	cr_assert_eq(result.status, STATUS_ERROR);
}
