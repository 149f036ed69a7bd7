/* An overflow gives a sample even if the task is switched out before the interrupt is taken. */

#include <string.h>
#include <sys/prctl.h>

#include "base/process.h"
#include "cases/period/sampler.h"

/* Shorter, and the timer may expire before the task has slept. */
#define NAP_NS (20 * NS_PER_US)
#define MIN_SWITCHES 200

static int step(struct sampler *sampler, struct error *error)
{
	(void)sampler, (void)error;
	sleep_ns(NAP_NS);
	return 0;
}

static const struct drill drill = { &sampled_cycles, .period = USUAL_PERIOD / 4, .samples = 64,
				    .rules = RULE_OWNS_STOPS, .step = step };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	prctl(PR_SET_TIMERSLACK, 1);
	return sampler_run(out, plan, &drill, error);
}

static void judge(struct evidence *in, struct result *result)
{
	struct posting_row row;
	uint64_t switches = 0;
	struct table *table;

	postings_judge(in, result);
	table = table_open(in, &postings_table);
	while (table_next(table, &row))
		switches += row.posting.stops;
	require_seen(result, switches, MIN_SWITCHES, "context switches happened");
	if (result->status == STATUS_FAIL && !strcmp(result->diagnosis, "dropped") &&
	    result->samples)
		result_note(
			result,
			"the task slept %llu times. A counter that overflows while the scheduler "
			"has interrupts masked is stopped first: armv8pmu_disable_intens() clears "
			"its flag, and armpmu_start() begins the next period without a sample",
			(unsigned long long)switches);
}

CASE(period_switch) = {
	.name = "period-switch",
	.claim = "no overflow vanishes when the task sleeps often",
	.needs = NEED_CYCLES | NEED_KERNEL_EVENTS,
	.reproduce =
		"perf record -e cycles:S --no-inherit -c 100000 -- perf bench sched pipe -l 20000\n"
		"perf report -D | grep value # a step of 200000 is a vanished overflow",
	.record = record,
	.judge = judge,
};
