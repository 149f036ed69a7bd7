// SPDX-License-Identifier: GPL-2.0
/* perf script prints each SPE record and software event once, with its own time, and in order. */
#include "api/defect.h"
#include "base/units.h"
#include "cases/spe/phased.h"
#include "cases/spe/recorded_samples.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"

#define MIN_SAMPLES 20

/* Of the software events, or of the trace. */
struct printed_counts {
	uint64_t lines, unequal, unknown, repeated, missing;
	struct timing *timing;
	int64_t low_ns, high_ns; /* around the errors of all unequal times */
};

struct script_check {
	struct recorded_samples ours; /* first, as the pass is given its address */
	const struct recording *recording;
	FILE *script;
	struct printed_counts software, trace;
	uint64_t printed_ns[MAX_CPUS][2]; /* the latest so far: software, SPE */
	uint64_t raw, worst_misplaced_ns;
	uint64_t late,
		early; /* the trace came after a later software event, or before an earlier */
	uint64_t latest_trace_ns, overtaken; /* of all CPUs together */
	uint64_t events_after_trace;
	struct cpus miscounted, traced;
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	return record_phased(out, plan, error) ?: script_print(out, plan, SCRIPT_FIELDS, error);
}

static void note_unequal(struct script_check *both, struct printed_counts *counts,
			 struct candidates ours, const struct script_line *line)
{
	int64_t low_ns = (int64_t)(line->time_ns - ours.end[-1].time_ns);
	int64_t high_ns = (int64_t)(line->time_ns - ours.first->time_ns);
	bool raw = false;

	counts->low_ns = counts->unequal ? MIN(counts->low_ns, low_ns) : low_ns;
	counts->high_ns = counts->unequal ? MAX(counts->high_ns, high_ns) : high_ns;
	counts->unequal++;
	for (const struct recorded_sample *at = ours.first; at < ours.end && !raw; at++)
		raw = at->record.ticks == line->time_ns;
	both->raw += raw;
}

/* A printed sample is one of ours with its CPU and PC: for the trace, those of one short phase. */
static void compare_sample(struct script_check *both, const struct script_line *line)
{
	struct candidates ours = recorded_samples_find(&both->ours, line);
	struct printed_counts *counts = line->is_trace ? &both->trace : &both->software;
	enum sample_match match;

	counts->lines++;
	if (ours.first == ours.end) {
		counts->unknown++;
		return;
	}
	match = recorded_samples_match(&both->ours, ours, line);
	if (match == MATCH_NONE) {
		note_unequal(both, counts, ours, line);
	} else if (match == MATCH_REPEATED) {
		counts->repeated++;
		cpus_add(&both->miscounted, line->cpu);
	}
	/* A software event has no ticks; any that are not 0 and not its time will do. */
	timing_add(counts->timing,
		   &(struct observation){ line->cpu, ours.first->record.ticks ?: 1, line->time_ns,
					  ours.first->time_ns, ours.end[-1].time_ns, 0 });
}

/* perf takes each CPU's trace in its own order, so it owes no more order than the trace has. */
static void compare_order(struct script_check *both, const struct script_line *line)
{
	uint64_t *printed_ns = both->printed_ns[line->cpu];
	uint64_t other_ns = printed_ns[!line->is_trace];

	if (other_ns > line->time_ns &&
	    other_ns - line->time_ns > both->ours.cpus[line->cpu].disorder_ns) {
		++*(line->is_trace ? &both->late : &both->early);
		both->worst_misplaced_ns = MAX(both->worst_misplaced_ns, other_ns - line->time_ns);
	}
	if (line->is_trace) {
		both->overtaken += line->time_ns + both->ours.cpus[line->cpu].disorder_ns <
				   both->latest_trace_ns;
		cpus_add(&both->traced, line->cpu);
		both->latest_trace_ns = MAX(both->latest_trace_ns, line->time_ns);
	} else {
		both->events_after_trace += both->latest_trace_ns > 0;
	}
	printed_ns[line->is_trace] = MAX(printed_ns[line->is_trace], line->time_ns);
}

static void count_missing(struct script_check *both)
{
	for (size_t i = 0; i < both->ours.count; i++) {
		const struct recorded_sample *sample = &both->ours.items[i];

		if (!recorded_sample_is_missing(&both->ours, sample))
			continue;
		(sample->is_trace ? &both->trace : &both->software)->missing++;
		cpus_add(&both->miscounted, sample->cpu);
	}
}

static void fail_times(const struct script_check *both, const struct printed_counts *counts,
		       struct result *result)
{
	const char *subject = counts == &both->trace ? "perf script's SPE time"
						     : "perf script's time for software events";
	AUTO_RESULT struct result shape = { 0 };

	result_init_like(&shape, result);
	timing_judge(counts->timing,
		     &(struct timing_claim){ .subject = subject,
					     .conv = &both->recording->conv,
					     .min_samples = 1,
					     .suspects = SUSPECT_PERF },
		     &shape);
	if (shape.status == STATUS_FAIL) {
		result_adopt(result, &shape);
	} else {
		result_fail(result, DIAGNOSIS_JITTER, SUSPECT_PERF,
			    "%s is close to the recording's, but not equal", subject);
		result_time_error(result, counts->low_ns, counts->high_ns);
	}
	if (both->raw > counts->lines / 2) {
		strlist_free(&result->notes);
		result_fail(result, DIAGNOSIS_RAW_TICKS, SUSPECT_PERF,
			    "perf script prints SPE times as raw counter ticks");
		result_defect(result, "perf-spe-raw-ticks");
	}
	result_note(
		result,
		"%s of %s printed times are not in the recording, as we decode and convert the same file",
		show_unsigned(counts->unequal).text, show_unsigned(counts->lines).text);
}

static void fail_count(enum diagnosis diagnosis, const char *deed, uint64_t records,
		       uint64_t events, const struct script_check *both, struct result *result)
{
	result_fail(result, diagnosis, SUSPECT_PERF,
		    "perf script %s %s SPE records and %s software events; the file has %s and %s",
		    deed, show_unsigned(records).text, show_unsigned(events).text,
		    show_unsigned(both->ours.records).text,
		    show_unsigned(both->ours.count - both->ours.records).text);
	result_measure(result, "samples", (double)(records + events), (double)(records + events),
		       0);
	result_cpus(result, &both->miscounted);
}

/* Three defects have put the trace out of order, and each in a way of its own. */
static const char *defect_of_order(const struct script_check *both)
{
	if (both->late)
		return both->early || both->events_after_trace ? NULL : "perf-spe-decodes-at-exit";
	/* With one CPU, the other two look alike. */
	if (both->overtaken)
		return "perf-spe-overtakes";
	return cpus_count(&both->traced) > 1 && both->early > both->software.lines / 2
		       ? "perf-spe-ns-as-ticks"
		       : NULL;
}

static void fail_order(const struct script_check *both, struct result *result)
{
	bool is_early = both->early > both->late;

	result_fail(
		result, DIAGNOSIS_REORDERED, SUSPECT_PERF,
		is_early
			? "perf script decodes SPE too early: it prints %s software events after a later SPE sample, by up to %s"
			: "perf script decodes SPE too late: it prints %s SPE samples after a later software event, by up to %s",
		show_unsigned(is_early ? both->early : both->late).text,
		show_ns((int64_t)both->worst_misplaced_ns).text);
	result_measure(result, "ns", 0, (double)both->worst_misplaced_ns, 0);
	result_note(
		result,
		"the times are right, but the trace is not merged with the software events in order");
	if (defect_of_order(both))
		result_defect(result, defect_of_order(both));
}

static void give_verdict(const struct script_check *both, struct result *result)
{
	const struct printed_counts *trace = &both->trace, *software = &both->software;

	result->samples = trace->lines;
	if (trace->unequal || software->unequal) {
		fail_times(both, trace->unequal ? trace : software, result);
	} else if (!trace->lines && both->ours.records >= 10 * MIN_SAMPLES) {
		fail_count(DIAGNOSIS_MISSING, "leaves out", both->ours.records, software->missing,
			   both, result);
	} else if (trace->missing || software->missing) {
		fail_count(DIAGNOSIS_MISSING, "leaves out", trace->missing, software->missing, both,
			   result);
	} else if (trace->repeated || software->repeated) {
		fail_count(DIAGNOSIS_REPEATED, "repeats", trace->repeated, software->repeated, both,
			   result);
	} else if (trace->unknown > both->ours.optional_records || software->unknown) {
		fail_count(DIAGNOSIS_INVENTED, "makes up", trace->unknown, software->unknown, both,
			   result);
	} else if (both->late || both->early) {
		fail_order(both, result);
	} else if (trace->lines < MIN_SAMPLES) {
		result_inconclusive(result, "perf script printed only %s SPE samples",
				    show_unsigned(trace->lines).text);
	} else {
		result_pass(
			result,
			"perf script prints all %s SPE samples and %s software events once, with their own times, and in order",
			show_unsigned(trace->lines).text, show_unsigned(software->lines).text);
		result_time_error(result, 0, 0);
		result->measurement.bound = 0;
	}
}

static void judge_script(const struct spe_stats *stats, struct result *result)
{
	struct script_check *both = stats->knowledge.context;
	struct script_line line;

	both->recording = stats->recording;
	recorded_samples_sort(&both->ours);
	while (both->script && script_next(both->script, &line)) {
		compare_sample(both, &line);
		if (line.cpu >= 0 && line.cpu < MAX_CPUS)
			compare_order(both, &line);
	}
	count_missing(both);
	if (both->ours.without_timestamp || !stats->recording->time_conv_bytes)
		result_anomaly(result,
			       "the trace has no times for perf to print; see spe-alignment");
	else
		give_verdict(both, result);
}

static void judge(struct evidence *in, struct result *result)
{
	struct script_check *both = evidence_allocate(in, sizeof(*both));
	const struct spe_knowledge knowledge = { NULL, recorded_samples_add_event,
						 recorded_samples_add_trace, &both->ours };

	both->script = evidence_open(in, SCRIPT_FILE);
	both->trace.timing = timing_new();
	both->software.timing = timing_new();
	spe_judge_stream(evidence_open(in, PERF_DATA), &knowledge, judge_script, result);
	timing_free(both->trace.timing);
	timing_free(both->software.timing);
	recorded_samples_free(&both->ours);
}

static const struct witness witnesses[] = {
	{ "ticks to time, by the mmap page", "clock-time-zero" },
	{ "the trace, decoded without perf", "spe-alignment" },
	{ "perf script, against that decode", "spe-perf-script" },
	{ 0 },
};

CASE(spe_perf_script) = {
	.name = "spe-perf-script",
	.claim =
		"perf script prints every SPE record and software event once, with its time, in order",
	.needs = PHASED_NEEDS,
	.witnesses = witnesses,
	.reproduce =
		"perf record -e arm_spe_0/ts_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns -F cpu,time,event,ip",
	.wrong_output =
		"Where it is wrong, the SPE lines have times far from those of the page faults, or all the same time, or they come in one block and not among the page faults.",
	.variant = &(const struct phased_shape){ .phases = 128,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US },
	.record = record,
	.judge = judge,
};
