// SPDX-License-Identifier: GPL-2.0
/* With :u a trace has nothing of the kernel, and with :k nothing of the workload's own code. */

#include "cases/etm/traced.h"
#include "cases/spe/modes.h"
#include "check/range.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/workload/known_work.h"

#define SPACING_NS (16 * NS_PER_US)
#define MIN_ADDRESSES 8
/* An ETM packet also gives the address to which an exception returns, whichever side that is on. */
#define ETM_STRAY_SHARE 0.125

static const struct {
	const char *modifier, *file, *other;
} sides[] = { { "u", "perf-user.data", "the kernel" }, { "k", "perf-kernel.data", "user space" } };

static int record_side(struct evidence *out, const struct plan *plan, size_t side,
		       struct strlist *options, struct error *error)
{
	AUTO_STRLIST struct strlist workload = { 0 };

	known_work_command(&(struct known_work){ cpus_next(&plan->cpus, -1), 64, 400000, 0, 0 },
			   &workload);
	return perf_record(out, plan, sides[side].file, options, &workload, error);
}

static int record_spe(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct plan one = some_spe_cpus(plan, 1);
	int status = pin_to_cpus(&one.cpus, error);

	for (size_t side = 0; !status && side < ARRAY_SIZE(sides); side++) {
		AUTO_STRLIST struct strlist options = { 0 };

		spe_add_events(&options, &one, spe_interval(&one, SPACING_NS), "",
			       sides[side].modifier);
		status = record_side(out, &one, side, &options, error);
	}
	return status;
}

static int record_with_etm(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct plan one = *plan;
	struct etm_setup setup;
	int status = choose_traced_cpus(plan, 1, &setup, error);

	one.cpus = setup.cpus;
	for (size_t side = 0; !status && side < ARRAY_SIZE(sides); side++) {
		AUTO_STRLIST struct strlist options = { 0 };

		add_etm_event(&options, &setup, "", sides[side].modifier);
		strlist_add_words(&options, "--per-thread -m 128K,256K");
		status = record_side(out, &one, side, &options, error);
	}
	return status;
}

struct sides_seen {
	size_t wanted;
	double by_side[2];
	uint64_t address; /* of ETM: the last one, if no branch has come since */
};

static void judge_side(const struct sides_seen *seen, const char *what, double stray_share,
		       struct result *result)
{
	double own = seen->by_side[seen->wanted];

	expect_within(result, seen->by_side[!seen->wanted],
		      (struct allowed){ 0, floor(own * stray_share), "addresses",
					SUSPECT_HARDWARE | SUSPECT_KERNEL | SUSPECT_PERF },
		      "with :%s, the number of %s in %s", sides[seen->wanted].modifier, what,
		      sides[seen->wanted].other);
	if (!result_has_verdict(result) && own < MIN_ADDRESSES)
		result_inconclusive(result, "with :%s the trace has only %.0f %s",
				    sides[seen->wanted].modifier, own, what);
}

/* perf is cleared by the attr that it wrote. */
static void narrow(const struct recording *recording, size_t side, struct result *result)
{
	const struct perf_event_attr *attr =
		recording->event_count ? &recording->events[0]->attr : NULL;

	if (result->status == STATUS_FAIL && attr)
		result->suspects = (side ? attr->exclude_user : attr->exclude_kernel)
					   ? SUSPECT_HARDWARE | SUSPECT_KERNEL
					   : SUSPECT_PERF;
}

static void take_spe_sample(void *context, const struct spe_sample *sample)
{
	((struct sides_seen *)context)->by_side[sample->record->el > 0] += !sample->in_doubt;
}

static void judge_spe_side(const struct spe_stats *stats, struct result *result)
{
	const struct sides_seen *seen = stats->knowledge.context;

	judge_side(seen, "records", 0, result);
	narrow(stats->recording, seen->wanted, result);
}

static void take_etm_packet(void *context, int32_t cpu, const struct etm_packet *packet)
{
	struct sides_seen *seen = context;

	(void)cpu;
	if (packet->kind == ETM_BRANCHES && seen->address)
		seen->by_side[seen->address >> 55 & 1]++;
	if (packet->kind == ETM_BRANCHES || packet->kind == ETM_ADDRESS)
		seen->address = packet->kind == ETM_ADDRESS ? packet->value : 0;
}

static void judge_etm_side(const struct etm_stats *stats, struct result *result)
{
	const struct sides_seen *seen = stats->knowledge.context;

	judge_side(seen, "runs of branches", ETM_STRAY_SHARE, result);
	narrow(stats->recording, seen->wanted, result);
}

static void judge_sides(struct evidence *in, bool is_etm, struct result *result)
{
	for (size_t side = 0; !result_has_verdict(result) && side < ARRAY_SIZE(sides); side++) {
		FILE *stream = evidence_open(in, sides[side].file);
		struct sides_seen seen = { .wanted = side };

		if (is_etm)
			etm_judge_stream(stream,
					 &(struct etm_knowledge){ .packet = take_etm_packet,
								  .context = &seen },
					 judge_etm_side, result);
		else
			spe_judge_stream(stream,
					 &(struct spe_knowledge){ .sample = take_spe_sample,
								  .context = &seen },
					 judge_spe_side, result);
	}
	conclude_within(result, "with :u and with :k, the trace keeps to its own side");
}

static void judge_spe(struct evidence *in, struct result *result)
{
	judge_sides(in, false, result);
}

static void judge_etm(struct evidence *in, struct result *result)
{
	judge_sides(in, true, result);
}

CASE(spe_exclude) = {
	.name = "spe-exclude",
	.claim = "SPE obeys exclude_kernel and exclude_user",
	.needs = NEED_SPE | NEED_PERF_TOOL | NEED_KERNEL_EVENTS,
	.reproduce =
		"perf record -e arm_spe/period=16384/u -- ls -R /usr\nperf report -D | grep -c 'PC .* el[12]'",
	.wrong_output =
		"It prints 0 where it is right. Any other count is of records from the kernel, which the u modifier excludes.",
	.record = record_spe,
	.judge = judge_spe,
};

CASE(etm_exclude) = {
	.name = "etm-exclude",
	.claim = "ETM obeys exclude_kernel and exclude_user",
	.needs = TRACED_NEEDS | NEED_KERNEL_EVENTS,
	.reproduce = "perf record -e cs_etm//u -- ls\nperf report -D | grep -c 'EL[12]'",
	.wrong_output =
		"It prints 0 where it is right. Any other count is of trace from the kernel, which the u modifier excludes.",
	.record = record_with_etm,
	.judge = judge_etm,
};
