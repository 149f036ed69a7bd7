// SPDX-License-Identifier: GPL-2.0
/* With --per-thread there are no times, and perf prints the thread's records in the trace's order.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "cases/spe/modes.h"
#include "cases/spe/script.h"
#include "check/range.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/workload/known_work.h"

#define SINCE_PERF "5.18"
#define MIN_RECORDS 16

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 }, words = { 0 };
	struct plan one = some_spe_cpus(plan, 1);
	AUTO_FREE struct pmu *pmus = NULL;

	if (!perf_since(plan->perf, SINCE_PERF) || !spe_pmus(&one, &pmus))
		return record_skip(error,
				   "perf has a sample for every SPE record only since " SINCE_PERF);
	strlist_add_words(&options, "--per-thread -m 256K,256K -e %s/period=%" PRIu64 "/u",
			  pmus->name, spe_interval(&one, MODE_SPACING_NS / 2));
	known_work_command(&(struct known_work){ cpus_next(&one.cpus, -1), 0, 4000000, 0, 0 },
			   &workload);
	strlist_add_words(&words, "script --itrace=i1i -F hw:tid,ip");
	return pin_to_cpus(&one.cpus, error) ?: perf_record(out, &one, PERF_DATA, &options, &workload, error)
		       ?: perf_print(out, plan, PERF_DATA, &words, SCRIPT_FILE, error);
}

struct comparison {
	FILE *script;
	int32_t tid;
	uint64_t records;
	bool has_gap;
	struct result *result;
};

/* Timeless decoding begins with a sample that is all zeros. */
static bool next_line(FILE *script, int64_t *tid, uint64_t *pc)
{
	char text[256], *at;

	*pc = 0;
	while (!*pc && script && fgets(text, sizeof(text), script)) {
		*tid = strtol(text, &at, 10);
		*pc = strtoull(at, NULL, 16);
	}
	return *pc;
}

static void take_thread(void *context, const struct record *record)
{
	if (record->type == RECORD_AUXTRACE)
		((struct comparison *)context)->tid = record->auxtrace.tid;
}

static void compare_sample(void *context, const struct spe_sample *sample)
{
	struct comparison *both = context;
	uint64_t pc;
	int64_t tid;

	both->has_gap |= sample->in_doubt;
	if (both->has_gap || result_has_verdict(both->result))
		return;
	both->records++;
	if (!next_line(both->script, &tid, &pc))
		result_fail(both->result, DIAGNOSIS_MISSING, SUSPECT_PERF,
			    "perf script prints nothing from the thread's record %" PRIu64 " on",
			    both->records);
	else if (pc != sample->record->pc)
		result_fail(both->result, DIAGNOSIS_CORRUPT, SUSPECT_PERF,
			    "perf script prints %#" PRIx64 " for the thread's record %" PRIu64
			    ", whose PC is %#" PRIx64,
			    pc, both->records, sample->record->pc);
	else if (tid != both->tid)
		result_fail(both->result, DIAGNOSIS_WRONG_TASK, SUSPECT_PERF,
			    "perf script gives a record of task %d to task %" PRId64, both->tid,
			    tid);
}

static void judge_rest(const struct spe_stats *stats, struct result *result)
{
	const struct comparison *both = stats->knowledge.context;
	uint64_t pc;
	int64_t tid;

	result->samples = both->records;
	if (result_has_verdict(result))
		return;
	if (!both->has_gap && next_line(both->script, &tid, &pc))
		result_fail(result, DIAGNOSIS_INVENTED, SUSPECT_PERF,
			    "perf script prints more samples than the thread's %" PRIu64 " records",
			    both->records);
	else if (both->records < MIN_RECORDS)
		result_inconclusive(result, "the trace has only %" PRIu64 " records",
				    both->records);
	conclude_within(result, "perf script prints the thread's %" PRIu64 " records in order",
			both->records);
}

static void judge(struct evidence *in, struct result *result)
{
	struct comparison both = { evidence_open(in, SCRIPT_FILE), .result = result };

	spe_judge_stream(evidence_open(in, PERF_DATA),
			 &(struct spe_knowledge){ NULL, take_thread, compare_sample, &both },
			 judge_rest, result);
}

CASE(spe_perf_per_thread) = {
	.name = "spe-perf-per-thread",
	.claim = "perf decodes the SPE trace of --per-thread, which has no times",
	.needs = NEED_SPE | NEED_PERF_TOOL,
	.since_perf = SINCE_PERF,
	.reproduce = "perf record --per-thread -e arm_spe/period=16384/u -- ls\n"
		     "perf script --itrace=i1i -F tid,ip",
	.wrong_output =
		"Where it is wrong, there are fewer lines than `perf report -D` shows records, or their tid is not that of ls.",
	.record = record,
	.judge = judge,
};
