// SPDX-License-Identifier: GPL-2.0
/*
 * Each kind of sample that perf makes of SPE records stands for exactly the records of that kind,
 * with their addresses and latency, and with periods that add up to their number.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "cases/report_totals.h"
#include "cases/spe/modes.h"
#include "cases/spe/recorded_samples.h"
#include "check/range.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/workload/known_work.h"

#define SINCE_PERF "5.18"
#define SPACING_NS (16 * NS_PER_US)
#define MIN_RECORDS 64
#define EVERY 7
#define MEMORY_OPERATION_BITS 0x1f

/* A record is of a kind if it has one of the events, or else the class. Every one is an
 * instruction. */
static const struct kind {
	const char *name;
	uint32_t events;
	uint8_t class;
} kinds[] = {
	{ "instructions", 0, 0 },
	{ "l1d-access", SPE_EVENT_L1D_ACCESS, 0 },
	{ "l1d-miss", SPE_EVENT_L1D_REFILL, 0 },
	{ "llc-access", SPE_EVENT_LLC_ACCESS, 0 },
	{ "llc-miss", SPE_EVENT_LLC_MISS, 0 },
	{ "tlb-access", SPE_EVENT_TLB_ACCESS, 0 },
	{ "tlb-miss", SPE_EVENT_TLB_WALK, 0 },
	{ "remote-access", SPE_EVENT_REMOTE_ACCESS, 0 },
	{ "memory", 0, SPE_CLASS_MEMORY },
	/* perf had the first until 6.12, and has the second since. */
	{ "branch-miss", SPE_EVENT_MISPREDICTED, 0 },
	{ "branch", 0, SPE_CLASS_BRANCH },
};
#define KIND_COUNT ARRAY_SIZE(kinds)
#define INSTRUCTIONS (&kinds[0])
#define BRANCH_MISS (&kinds[KIND_COUNT - 2])
#define BRANCH (&kinds[KIND_COUNT - 1])
#define BIT_OF(kind) (UINT32_C(1) << ((kind)-kinds))

/* The kinds that each must print, if the trace has them. It may print others, but then all of each.
 */
static const struct printing {
	const char *file, *flag;
	uint64_t period;
	uint32_t owed;
} printings[] = {
	{ "script-all.txt", "--itrace=i1ifmtabM", 1, UINT32_MAX },
	{ "script-default.txt", "", 1, 0x1fe },
	{ "script-period.txt", "--itrace=i7i", EVERY, 1 },
};

/* No term is forced, so the times are there by perf's own default. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct plan one = some_spe_cpus(plan, 1);
	AUTO_FREE struct pmu *pmus = NULL;
	int status;

	if (!perf_since(plan->perf, SINCE_PERF) || !spe_pmus(&one, &pmus))
		return record_skip(error,
				   "perf has most kinds of SPE sample only since " SINCE_PERF);
	strlist_add(&options, "-e");
	strlist_addf(&options, "%s/%s/", pmus->name, plan->spe_terms ?: "");
	strlist_add_words(&options, "-m 256K,256K -c %" PRIu64, spe_interval(&one, SPACING_NS));
	known_work_command(&(struct known_work){ cpus_next(&one.cpus, -1), 1200, 800000, 0, 0 },
			   &workload);
	fact_set(out, "has_all_branches", perf_since(plan->perf, "6.13"));
	status = pin_to_cpus(&one.cpus, error)
			 ?: perf_record(out, &one, PERF_DATA, &options, &workload, error);
	for (size_t i = 0; !status && i < ARRAY_SIZE(printings); i++) {
		AUTO_STRLIST struct strlist words = { 0 };

		strlist_add_words(
			&words,
			"script --ns %s -F hw:cpu,time,period,event,addr,data_src,weight,ip",
			printings[i].flag);
		status = perf_print(out, plan, PERF_DATA, &words, printings[i].file, error);
	}
	return status ?: report_print(out, plan, PERF_DATA, REPORT_FILE, error);
}

struct printed {
	struct script_line line;
	const struct kind *kind;
	uint64_t period, address, source, weight;
};

static const struct kind *kind_named(const char *text)
{
	size_t length = strcspn(text, ":");

	for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
		if (strlen(kind->name) == length && !strncmp(text, kind->name, length))
			return kind;
	return NULL;
}

/* "[CPU] TIME: PERIOD EVENT: ADDRESS SOURCE |its meaning| WEIGHT IP" */
static bool parse_line(char *text, struct printed *printed)
{
	char *at = strchr(text, '['), *last;

	if (!at)
		return false;
	printed->line =
		(struct script_line){ .cpu = (int32_t)strtol(at + 1, &at, 10), .is_trace = true };
	printed->line.time_ns = strtoull(at + (*at == ']'), &at, 10) * NS_PER_S;
	printed->line.time_ns += strtoull(at + (*at == '.'), &at, 10);
	printed->period = strtoull(at + (*at == ':'), &at, 10);
	at += strspn(at, " ");
	printed->kind = kind_named(at);
	printed->address = strtoull(at + strcspn(at, " "), &at, 16);
	printed->source = strtoull(at, &at, 16);
	at = text_trim(at);
	last = strrchr(at, ' ');
	if (!printed->kind || !last)
		return false;
	printed->line.pc = strtoull(last, NULL, 16);
	*last = '\0';
	at = text_trim(at);
	printed->weight = strtoull(strrchr(at, ' ') ?: at, NULL, 10);
	return true;
}

static bool is_of_kind(const struct spe_record *record, const struct kind *kind)
{
	return kind->events ? record->events & kind->events
			    : !kind->class || record->class == kind->class;
}

struct itrace_check {
	struct recorded_samples ours; /* first, as the pass is given its address */
	struct evidence *evidence;
	bool has_all_branches;
	uint64_t owed[KIND_COUNT]; /* records of each kind that no gap leaves in doubt */
};

/*
 * The packet lacks the top byte, and there is not always one right way to fill it in. A prefetch
 * may name what is in neither half of the address space. A speculated branch may aim at the half
 * that it does not run in, and perf goes by its exception level.
 */
static bool is_same_address(uint64_t printed, const struct spe_record *record)
{
	uint64_t ours = record->address, top = ours >> 52;
	bool crosses = record->class == SPE_CLASS_BRANCH && !spe_retired(record) &&
		       (ours ^ record->pc) >> 63;

	return crosses || (top && top != 0xfff) ? printed << 8 == ours << 8 : printed == ours;
}

/* Names the first field that perf has wrong, or gives NULL. */
static const char *wrong_field(const struct itrace_check *check, const struct spe_record *record,
			       const struct printed *printed)
{
	bool is_memory = record->class == SPE_CLASS_MEMORY,
	     is_branch = record->class == SPE_CLASS_BRANCH;
	bool gives_target = printed->kind >= BRANCH_MISS ||
			    (printed->kind == INSTRUCTIONS && check->has_all_branches);
	uint64_t operation = record->subclass & 1 ? PERF_MEM_OP_STORE : PERF_MEM_OP_LOAD;

	if ((gives_target ? is_branch : is_memory) && !is_same_address(printed->address, record))
		return gives_target ? "branch target" : "data address";
	if (printed->weight != record->latency_cycles)
		return "weight, which is the total latency,";
	if (printed->kind >= BRANCH_MISS)
		return NULL;
	/* Some vector operations of other classes access memory too. */
	if (is_memory ? (printed->source & MEMORY_OPERATION_BITS) != operation
		      : is_branch && printed->source & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		return "operation in data_src";
	if (is_memory && record->events & SPE_EVENT_TLB_ACCESS &&
	    !(printed->source & PERF_MEM_S(TLB, MISS)) != !(record->events & SPE_EVENT_TLB_WALK))
		return "TLB outcome in data_src";
	return NULL;
}

/* Records may share a PC and a time, so any of them that is not yet printed will do. */
static bool match_line(struct itrace_check *check, const struct printed *printed,
		       const char **field)
{
	struct candidates ours = recorded_samples_find(&check->ours, &printed->line);

	*field = NULL;
	for (struct recorded_sample *sample = ours.first; sample < ours.end; sample++) {
		if (sample->time_ns != printed->line.time_ns ||
		    sample->printed & BIT_OF(printed->kind) ||
		    !is_of_kind(&sample->record, printed->kind))
			continue;
		*field = sample->is_optional ? NULL : wrong_field(check, &sample->record, printed);
		if (!*field) {
			sample->printed |= BIT_OF(printed->kind);
			return true;
		}
	}
	return false;
}

/* A CPU's last period may be unfinished, and decoders may differ at a gap. */
static struct allowed periods_owed(const struct itrace_check *check, const struct kind *kind,
				   uint64_t period)
{
	double owed = (double)check->owed[kind - kinds];

	return (struct allowed){ owed - (double)period + 1,
				 owed + 2.0 * (double)check->ours.optional_records, "records",
				 SUSPECT_PERF };
}

static void judge_printing(struct itrace_check *check, const struct printing *printing,
			   struct result *result)
{
	FILE *file = evidence_open(check->evidence, printing->file);
	const char *flag = *printing->flag ? printing->flag : "with no --itrace", *field;
	uint32_t owed = printing->owed & ~BIT_OF(check->has_all_branches ? BRANCH_MISS : BRANCH);
	uint64_t unmatched = 0;
	double periods[KIND_COUNT] = { 0 };
	struct printed printed;
	char text[1024];

	for (size_t i = 0; i < check->ours.count; i++)
		check->ours.items[i].printed = 0;
	while (!result_has_verdict(result) && file && fgets(text, sizeof(text), file)) {
		if (!parse_line(text, &printed))
			continue;
		periods[printed.kind - kinds] += (double)printed.period;
		if (match_line(check, &printed, &field))
			continue;
		if (field)
			result_fail(
				result, DIAGNOSIS_CORRUPT, SUSPECT_PERF,
				"perf script %s has the wrong %s for the %s sample at %#" PRIx64,
				flag, field, printed.kind->name, printed.line.pc);
		else if (++unmatched > KIND_COUNT * check->ours.optional_records)
			result_fail(result, DIAGNOSIS_INVENTED, SUSPECT_PERF,
				    "perf script %s prints a sample of %s at %#" PRIx64
				    " and %s, which no record accounts for",
				    flag, printed.kind->name, printed.line.pc,
				    show_timestamp(printed.line.time_ns).text);
	}
	for (const struct kind *kind = kinds;
	     !result_has_verdict(result) && kind < kinds + KIND_COUNT; kind++)
		if (owed & BIT_OF(kind) || periods[kind - kinds])
			expect_within(result, periods[kind - kinds],
				      periods_owed(check, kind, printing->period),
				      "in perf script %s, the sum of the periods of %s", flag,
				      kind->name);
}

/* Before 6.18 its default samples of instructions had a period of time, and so there were none. */
static void judge_report(const struct itrace_check *check, struct result *result)
{
	for (const struct kind *kind = kinds + 1; kind < BRANCH_MISS; kind++)
		expect_within(
			result,
			report_read(evidence_open(check->evidence, REPORT_FILE), kind->name, -1)
				.event_count,
			periods_owed(check, kind, 1), "perf report's event count of %s",
			kind->name);
}

static void judge_kinds(const struct spe_stats *stats, struct result *result)
{
	struct itrace_check *check = stats->knowledge.context;

	if (check->ours.without_timestamp) {
		if (spe_config(stats->recording).all & 1)
			result_anomaly(
				result,
				"the trace has no times to match samples by; see spe-alignment");
		else
			result_fail(
				result, DIAGNOSIS_MISSING, SUSPECT_PERF,
				"perf record did not set ts_enable, though it merges the trace of each CPU by time");
		return;
	}
	recorded_samples_sort(&check->ours);
	for (size_t i = 0; i < check->ours.count; i++)
		for (size_t kind = 0; kind < KIND_COUNT; kind++)
			check->owed[kind] += !check->ours.items[i].is_optional &&
					     is_of_kind(&check->ours.items[i].record, &kinds[kind]);
	for (size_t i = 0; !result_has_verdict(result) && i < ARRAY_SIZE(printings); i++)
		judge_printing(check, &printings[i], result);
	if (!result_has_verdict(result))
		judge_report(check, result);
	if (!result_has_verdict(result) && check->ours.records < MIN_RECORDS)
		result_inconclusive(result, "the trace has only %" PRIu64 " records",
				    check->ours.records);
	result->samples = check->ours.records;
	conclude_within(
		result,
		"perf makes the right samples of %s records, of which %s access memory and %s branch",
		show_unsigned(check->ours.records).text,
		show_unsigned(check->owed[KIND_COUNT - 3]).text,
		show_unsigned(check->owed[BRANCH - kinds]).text);
}

static void judge(struct evidence *in, struct result *result)
{
	struct itrace_check *check = evidence_allocate(in, sizeof(*check));

	check->evidence = in;
	check->has_all_branches = fact(in, "has_all_branches");
	spe_judge_stream(
		evidence_open(in, PERF_DATA),
		&(struct spe_knowledge){ .sample = recorded_samples_add_trace, .context = check },
		judge_kinds, result);
	recorded_samples_free(&check->ours);
}

CASE(spe_perf_itrace) = {
	.name = "spe-perf-itrace",
	.claim =
		"each kind of --itrace sample has the SPE records of that kind, with their fields and periods",
	.needs = PHASED_NEEDS | NEED_KERNEL_EVENTS,
	.since_perf = SINCE_PERF,
	.reproduce = "perf record -e arm_spe// -c 16384 -- ls\n"
		     "perf script --itrace=i1ifmtabM -F hw:period,event,addr,data_src,weight,ip\n"
		     "perf report -D",
	.wrong_output =
		"Where it is wrong, a record that the dump shows with some event has no line of that event in perf script, or the line has another address, weight or data source.",
	.record = record,
	.judge = judge,
};
