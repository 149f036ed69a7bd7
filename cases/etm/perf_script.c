// SPDX-License-Identifier: GPL-2.0
/*
 * perf's decoder follows the trace through the workload's stubs: it prints each that our own
 * reading of the packets finds, in order, for the task that ran it, and at a time that the trace
 * allows.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "api/defect.h"
#include "cases/etm/stub_trace.h"
#include "cases/etm/traced.h"
#include "cases/spe/script.h"
#include "check/etm/source.h"
#include "check/range.h"
#include "check/time/timing_state.h"
#include "live/perf_tool.h"

/* Shorter than a stub's loop, so that some ranges have two samples. */
#define INSTRUCTION_PERIOD 37
#define FRAME_DATA_BYTES 15 /* of the 16 in a formatter's frame */
#define MIN_STUBS 8
#define SINCE_PERF "5.14"
/* perf takes a nanosecond off a first timestamp for each ten instructions before it. */
#define ESTIMATE_NS (2 * NS_PER_US)

struct decoding {
	struct traced_shape shape;
	const char *itrace;
	bool is_timeless, judges_cpus;
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct decoding *decoding = plan->variant;
	AUTO_STRLIST struct strlist words = { 0 };
	/* Before 6.4 perf records timestamps on each CPU, and expects them if any sample has a
	 * time. */
	bool needs_flag = decoding->is_timeless && !perf_since(plan->perf, "6.4");
	struct traced_shape shape = decoding->shape;
	struct plan own = *plan;
	int status;

	if (!perf_since(plan->perf, SINCE_PERF))
		return record_skip(error,
				   "perf has times and --itrace=Z for ETM only since " SINCE_PERF);
	/* It then also takes all trace for one thread's. */
	if (needs_flag)
		shape.style = HOP_SHORT;
	own.variant = &shape;
	status = record_traced(out, &own, error);
	fact_set(out, "judges_cpus", decoding->judges_cpus);
	fact_set(out, "timeless", decoding->is_timeless);
	fact_set(out, "instruction_period", strchr(decoding->itrace, 'i') ? INSTRUCTION_PERIOD : 0);
	strlist_add_words(
		&words, "script --ns --itrace=%s%s -F sw: -F hw:tid,cpu,%speriod,event,ip,addr",
		needs_flag ? "Z" : "", decoding->itrace, decoding->is_timeless ? "" : "time,");
	status = status ?: perf_print(out, plan, PERF_DATA, &words, SCRIPT_FILE, error);
	if (status < 0 && strstr(error->text, "OpenCSD"))
		return record_skip(error,
				   "this perf was built without OpenCSD; make it with CORESIGHT=1");
	return status;
}

struct printed {
	int64_t tid, cpu;
	uint64_t time_ns, period, ip, target;
	bool is_branch;
};

/* "TID [CPU] TIME: 1 branches:u: IP => TARGET" or "TID 37 instructions:u: 0 IP" */
static bool parse_line(char *text, struct printed *line)
{
	char *event = strstr(text, " branches") ?: strstr(text, " instructions"), *at;

	*line = (struct printed){ .tid = strtol(text, &at, 10),
				  .is_branch = event && event[1] == 'b' };
	if (!event)
		return false;
	at += strspn(at, " ");
	line->cpu = *at == '[' ? strtol(at + 1, &at, 10) : -1;
	line->period = strtoull(at + (*at == ']'), &at, 10);
	if (*at == '.') {
		line->time_ns = line->period * NS_PER_S + strtoull(at + 1, &at, 10);
		line->period = strtoull(at + 1, &at, 10);
	}
	line->ip = strtoull(strrchr(event, ':') ? strrchr(event, ':') + 1 : event, &at, 16);
	line->target = strtoull(at + strspn(at, " =>"), NULL, 16);
	if (!line->is_branch) {
		line->ip = line->target;
		line->target = 0;
	}
	return true;
}

struct script_check {
	struct stub_trace trace; /* first, as the pass is given its address */
	FILE *script;
	bool is_timeless, has_times, has_order, judges_cpus;
	uint64_t period;
	const struct time_conv *conv;
	struct timing *timing;

	struct cpu_lines {
		uint64_t time_ns,
			instruction; /* the last printed; the second within an unbroken loop */
		const struct stub *stub;
	} lines[STUB_CPUS];
	/* perf dates trace from the timestamp before it, however long the CPU then ran untraced. */
	uint64_t latest_ticks;
	struct cpus printed_cpus;
	uint64_t wrong_cpus, branches, spaced, timed, untimely, backwards, worst_backwards_ns;
};

static void check_time(struct script_check *check, const struct stub *stub,
		       const struct printed *line)
{
	struct observation seen = {
		check->trace.cpus[stub->cpu].number,
		line->time_ns ? stub->after_ticks ?: 1 : 0,
		line->time_ns,
		stub->after_ticks ? ticks_to_ns(check->conv, stub->after_ticks) : OPEN_AFTER,
		stub->before_ticks ? ticks_to_ns(check->conv, stub->before_ticks) : OPEN_BEFORE,
		ESTIMATE_NS
	};
	uint64_t *last_ns = &check->lines[stub->cpu].time_ns;

	/* Without ts_source, perf gives every sample the time of the last AUX record. */
	if (!check->has_times) {
		check->untimely += !line->time_ns;
		seen.after_ns = 1 + ESTIMATE_NS;
		seen.before_ns = OPEN_BEFORE;
	} else {
		check->untimely += !line->time_ns || line->time_ns + ESTIMATE_NS < seen.after_ns ||
				   (line->time_ns > seen.before_ns &&
				    line->time_ns - seen.before_ns > ESTIMATE_NS);
	}
	check->timed++;
	timing_add(check->timing, &seen);
	if (line->time_ns < *last_ns) {
		check->backwards++;
		check->worst_backwards_ns =
			MAX(check->worst_backwards_ns, *last_ns - line->time_ns);
	}
	*last_ns = line->time_ns;
}

/* The first time that perf prints a branch into it. */
static void check_first(struct script_check *check, const struct stub *stub, struct result *result)
{
	size_t cpu = stub->cpu;

	if (!stub->is_seen)
		result_fail(result, DIAGNOSIS_INVENTED, SUSPECT_PERF,
			    "perf script prints a branch into code that the trace does not have");
	else if (stub < check->lines[cpu].stub)
		result_fail(result, DIAGNOSIS_REORDERED, SUSPECT_PERF,
			    "perf script prints the trace of CPU %d out of its own order",
			    check->trace.cpus[cpu].number);
	else if (check->has_order && stub->before_ticks && stub->before_ticks < check->latest_ticks)
		result_fail(
			result, DIAGNOSIS_REORDERED, SUSPECT_PERF,
			"perf script prints trace of CPU %d after trace of another CPU that ran %s later",
			check->trace.cpus[cpu].number,
			show_ns((int64_t)(ticks_to_ns(check->conv, check->latest_ticks) -
					  ticks_to_ns(check->conv, stub->before_ticks)))
				.text);
	check->latest_ticks = MAX(check->latest_ticks, stub->after_ticks);
	check->lines[cpu].stub = stub;
}

/* In an unbroken loop, one sample's place gives the next one's. */
static void check_instruction(struct script_check *check, size_t cpu, const struct printed *line,
			      struct result *result)
{
	uint64_t *last = &check->lines[cpu].instruction;
	uint64_t place = (line->ip - check->trace.layout.code_addr) % HOP_STUB_BYTES / 4;
	uint64_t last_place = (*last - check->trace.layout.code_addr) % HOP_STUB_BYTES / 4;
	bool is_in_loop = place >= 1 && place <= HOP_LOOP_INSTRUCTIONS;

	expect_within(result, (double)line->period,
		      (struct allowed){ (double)check->period, (double)check->period, "events",
					SUSPECT_PERF },
		      "the period of an instructions sample");
	if (is_in_loop && *last - 4 * last_place == line->ip - 4 * place) {
		check->spaced++;
		expect_within(
			result,
			(double)((place + HOP_LOOP_INSTRUCTIONS - last_place) %
				 HOP_LOOP_INSTRUCTIONS),
			(struct allowed){ (double)check->period, (double)check->period, "events",
					  SUSPECT_PERF },
			"in a loop of %d instructions, the distance between two instructions samples",
			HOP_LOOP_INSTRUCTIONS);
	}
	*last = is_in_loop ? line->ip : 0;
}

static void check_line(struct script_check *check, const struct printed *line,
		       struct result *result)
{
	struct stub_trace *trace = &check->trace;
	struct stub *from = stub_at(trace, line->ip), *to = stub_at(trace, line->target);
	struct stub *stub = line->is_branch ? to : from;

	check->branches += line->is_branch && from;
	if (line->is_branch && from && from != to)
		check->lines[from->cpu].instruction = 0;
	if (!stub)
		return;
	if (!line->is_branch)
		check_instruction(check, stub->cpu, line, result);
	else if (!stub->is_printed)
		check_first(check, stub, result);
	stub->is_printed |= line->is_branch;
	check->wrong_cpus += line->cpu != trace->cpus[stub->cpu].number;
	cpus_add(&check->printed_cpus, line->cpu);
	if (!check->is_timeless)
		check_time(check, stub, line);
	/* A branch into a stub may be given to the task that it came from, as at a start of trace.
	 */
	if (!result_has_verdict(result) && from && stub->tid && line->tid != stub->tid)
		result_fail(result, DIAGNOSIS_WRONG_TASK,
			    SUSPECT_PERF |
				    (trace->contexts ? 0 : SUSPECT_KERNEL | SUSPECT_HARDWARE),
			    "perf script gives trace of task %d to task %" PRId64 "%s", stub->tid,
			    line->tid, trace->contexts ? "" : ", and the trace has no context ids");
}

static void judge_times(const struct script_check *check, struct result *result)
{
	if (check->untimely) {
		timing_judge(check->timing,
			     &(struct timing_claim){ .subject = "perf script's ETM time",
						     .min_samples = 1,
						     .suspects = SUSPECT_PERF,
						     .has_own_cause = true },
			     result);
		if (result->status != STATUS_FAIL)
			result_fail(result, DIAGNOSIS_JITTER, SUSPECT_PERF,
				    "perf script's ETM time is not the trace's");
		result_note(
			result,
			"%s of %s printed times lie outside the timestamps around them, as we decode the same file",
			show_unsigned(check->untimely).text, show_unsigned(check->timed).text);
	} else if (check->backwards) {
		result_fail(
			result, DIAGNOSIS_BACKWARDS, SUSPECT_PERF,
			"perf script's ETM time goes backwards %s times, by up to %s, though the trace's own never does",
			show_unsigned(check->backwards).text,
			show_ns((int64_t)check->worst_backwards_ns).text);
		result_measure(result, "ns", 0, (double)check->worst_backwards_ns, 0);
	}
}

static void judge_totals(const struct script_check *check, struct result *result)
{
	const struct stub_trace *trace = &check->trace;
	size_t followed = 0, absent = 0, in_last_frame = 0;

	for (const struct stub *stub = trace->stubs; stub < trace->stubs + HOP_STUBS; stub++) {
		followed += stub->is_followed;
		if (!stub->is_followed || stub->is_printed)
			continue;
		absent++;
		in_last_frame += !stub->is_left && stub->packets <= FRAME_DATA_BYTES;
	}
	if (absent) {
		result_fail(
			result, DIAGNOSIS_MISSING,
			SUSPECT_PERF | (trace->contexts || trace->cpu_count == 1
						? 0
						: SUSPECT_KERNEL | SUSPECT_HARDWARE),
			"perf script prints no branch for %zu of the %zu stubs that the trace has",
			absent, followed);
		result_measure(result, "stubs", (double)absent, (double)absent, 0);
		if (in_last_frame == absent)
			result_defect(result, "perf-etm-last-frame");
		return;
	}
	/* Where trace breaks off, perf may drop the last branch or add one. */
	expect_within(result, (double)check->branches,
		      (struct allowed){ (double)trace->taken - (double)trace->addresses,
					(double)trace->taken + (double)trace->addresses, "samples",
					SUSPECT_PERF },
		      "for %s taken branches in the trace, the number that perf script prints",
		      show_unsigned(trace->taken).text);
	if (check->period && trace->taken > 4 * trace->addresses)
		expect_within(result, (double)check->spaced,
			      (struct allowed){ 1, INFINITY, "samples", SUSPECT_PERF },
			      "the number of instructions samples in the workload's loops");
	if (!result_has_verdict(result) && followed < MIN_STUBS)
		result_inconclusive(result, "the trace has only %zu of the workload's stubs",
				    followed);
	conclude_within(
		result,
		"perf script prints all %zu stubs of the trace, in order and for their tasks%s",
		followed, check->has_times ? ", at the trace's own times" : "");
}

static void fail_cpus(const struct script_check *check, struct result *result)
{
	result_fail(result, DIAGNOSIS_WRONG_CPU, SUSPECT_PERF,
		    "perf script gives %s samples to another CPU than the one whose trace has them",
		    show_unsigned(check->wrong_cpus).text);
	result_measure(result, "samples", (double)check->wrong_cpus, (double)check->wrong_cpus, 0);
	if (cpus_count(&check->printed_cpus) == 1)
		result_defect(result, "perf-trbe-first-cpu");
}

static enum status status_of(const struct etm_stats *stats, etm_verdict_fn *verdict,
			     const struct result *like)
{
	AUTO_RESULT struct result result = { 0 };

	result_init_like(&result, like);
	verdict(stats, &result);
	return result.status;
}

/* perf converts timestamps only if the recording says that every unit's are the virtual counter's.
 */
static bool perf_knows_time(const struct etm_stats *stats)
{
	for (size_t i = 0; i < stats->info.count; i++)
		if (!stats->info.units[i].has_ts_source)
			return false;
	return etm_is_virtual(stats, -1);
}

static void judge_script(const struct etm_stats *stats, struct result *result)
{
	struct script_check *check = stats->knowledge.context;
	struct printed line;
	char text[512];

	if (stub_trace_fails(&check->trace, stats, result))
		return;
	if (!check->is_timeless && (status_of(stats, etm_judge_timestamps, result) == STATUS_FAIL ||
				    status_of(stats, etm_judge_cpu_order, result) == STATUS_FAIL)) {
		result_anomaly(
			result,
			"perf cannot merge trace by wrong timestamps; see etm-timestamps and etm-cpu-order");
		return;
	}
	/* perf takes a timestamp of 0 for the lack of one. */
	check->is_timeless |= stats->unknown_timestamps > 0;
	check->has_order = !check->is_timeless;
	check->has_times = !check->is_timeless && perf_knows_time(stats);
	check->conv = &stats->recording->conv;
	while (!result_has_verdict(result) && check->script &&
	       fgets(text, sizeof(text), check->script))
		if (parse_line(text, &line))
			check_line(check, &line, result);
	result->samples = check->branches;
	if (!result_has_verdict(result) && check->judges_cpus && check->wrong_cpus)
		fail_cpus(check, result);
	if (!result_has_verdict(result))
		judge_times(check, result);
	if (!result_has_verdict(result))
		judge_totals(check, result);
	if (result_is(result, DIAGNOSIS_MISSING) && etm_gather(stats, etm_has_trace).sum.zeros) {
		result->suspects |= SOURCE_SUSPECTS;
		result_note(
			result,
			"the trace has timestamps of zero, which can stop perf's decoder; see etm-timestamps");
	}
}

static void judge(struct evidence *in, struct result *result)
{
	struct script_check *check = evidence_allocate(in, sizeof(*check));

	check->script = evidence_open(in, SCRIPT_FILE);
	check->judges_cpus = fact(in, "judges_cpus");
	check->is_timeless = fact(in, "timeless");
	check->period = (uint64_t)fact(in, "instruction_period");
	check->timing = timing_new();
	stub_trace_judge(in, &check->trace, judge_script, result);
	timing_free(check->timing);
}

#define DECODING_CASE(id, suffix, what, needed, ...)                                                                                              \
	CASE(id) = {                                                                                                                              \
		.name = "etm-" suffix,                                                                                                            \
		.claim = (what),                                                                                                                  \
		.needs = TRACED_NEEDS | (needed),                                                                                                 \
		.since_perf = SINCE_PERF,                                                                                                         \
		.reproduce = "perf record -e cs_etm//u -- ls\n"                                                                                   \
			     "perf script --ns --itrace=b -F tid,cpu,time,ip,addr",                                                               \
		.wrong_output =                                                                                                                   \
			"Where it is wrong, there is no branch, or branches have another tid than that of ls, or times that go back on one CPU.", \
		.variant = &(const struct decoding){ __VA_ARGS__ },                                                                               \
		.record = record,                                                                                                                 \
		.judge = judge,                                                                                                                   \
	}

DECODING_CASE(
	etm_perf_script, "perf-script",
	"with its defaults, perf decodes ETM in order, for the right tasks and at the trace's times",
	0, .shape = { .style = HOP_SHORT_WITH_TASKS, .most_cpus = STUB_CPUS, .terms = "" },
	.itrace = "i37ib");
DECODING_CASE(
	etm_perf_cpu, "perf-cpu", "perf gives ETM samples to the CPU that ran them", NEED_TWO_CPUS,
	.shape = { .style = HOP_SHORT, .two_cpus = true, .most_cpus = STUB_CPUS, .terms = "" },
	.itrace = "b", .judges_cpus = true);
DECODING_CASE(etm_perf_timeless, "perf-timeless",
	      "perf decodes each CPU's ETM trace without timestamps, for the right tasks", 0,
	      .shape = { .style = HOP_SHORT_WITH_TASKS,
			 .most_cpus = STUB_CPUS,
			 .terms = "timestamp=0" },
	      .itrace = "b", .is_timeless = true);
DECODING_CASE(etm_perf_per_thread, "perf-per-thread", "perf decodes the ETM trace of --per-thread",
	      0,
	      .shape = { .style = HOP_SHORT, .most_cpus = 1, .terms = "", .is_per_thread = true },
	      .itrace = "i37ib", .is_timeless = true);
DECODING_CASE(etm_pid_namespace, "pid-namespace",
	      "in a pid namespace, no ETM context id names the wrong task", NEED_PID_NAMESPACES,
	      .shape = { .style = HOP_SHORT,
			 .most_cpus = 1,
			 .terms = "contextid=1",
			 .is_per_thread = true,
			 .in_pid_namespace = true },
	      .itrace = "b", .is_timeless = true);
