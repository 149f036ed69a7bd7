/* After its buffer has overflowed, SPE goes on with whole records and right times. */
#include <signal.h>
#include <unistd.h>

#include "base/units.h"
#include "cases/spe/modes.h"
#include "live/machine.h"
#include "live/spe_setup.h"
#include "workload/spin.h"
#include "workload/workload.h"

/* How many times over the buffer is filled, since a loop's speed is only an estimate. */
#define OVERFILL 4

/*
 * overflow CPU NS WORKLOAD...: keeps perf, our parent, from draining the buffer for a while, since
 * on a quiet machine it would always be in time. Then it runs the other workload.
 */
static int overflow(const struct strlist *arguments, struct error *error)
{
	struct strlist rest = { arguments->items + 2, arguments->count - 2 };
	int64_t cpu, busy_ns;
	uint64_t turns;

	if (arguments->count < 3)
		return fail(error, "usage: overflow CPU NS WORKLOAD...");
	if (parse_integer(arguments->items[0], 0, MAX_CPUS - 1, &cpu, error) ||
	    parse_integer(arguments->items[1], 1, 10 * NS_PER_S, &busy_ns, error) ||
	    pin_to_cpu((int)cpu, error))
		return -1;
	turns = spin_turns_for(busy_ns);
	if (kill(getppid(), SIGSTOP))
		return fail_errno(error, "cannot pause perf");
	/* That copy belongs to no phase. */
	spin(SPIN_COPIES, turns);
	if (kill(getppid(), SIGCONT))
		return fail_errno(error, "cannot let perf go on");
	return workload_run(&rest, error);
}

WORKLOAD(overflow) = { "overflow", overflow };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct strlist options = { 0 }, wrapper = { 0 };
	size_t records = add_aux_buffer(&options, 0) / SMALLEST_RECORD;
	struct cpus cpus;
	int status;

	spe_cpus(plan, &cpus);
	strlist_add(&wrapper, "overflow");
	strlist_addf(&wrapper, "%d", cpus_next(&cpus, -1));
	strlist_addf(&wrapper, "%zu", OVERFILL * records * MODE_SPACING_NS);
	status = record_phased_with(out, plan, &options, &wrapper, error);
	strlist_free(&options);
	strlist_free(&wrapper);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	judge_mode(in, "aux_truncated", "truncated AUX records", result);
}

CASE(spe_truncation) = {
	.name = "spe-truncation",
	.claim = "SPE resumes after its buffer overflows, with right timestamps",
	.needs = PHASED_NEEDS,
	.reproduce = "perf record -m,2 -e arm_spe/ts_enable=1,period=16384/u -- ls -R /usr\n"
		     "perf script --ns --itrace=i1i -F cpu,time,ip",
	.variant = &(const struct phased_shape){ .phases = 256,
						 .mean_phase_ns = MODE_PHASE_NS,
						 .spacing_ns = MODE_SPACING_NS },
	.record = record,
	.judge = judge,
};
