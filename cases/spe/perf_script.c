/* perf script prints each SPE record and software event once, with its own time, and in order. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cases/spe/file_checks.h"
#include "cases/spe/phased.h"
#include "cases/spe/recorded_samples.h"
#include "judge/timing.h"
#include "live/perf_tool.h"

#define MIN_SAMPLES 20

/* Of the software events, or of the trace. */
struct tally {
	uint64_t lines, unequal, unknown, repeated, missing;
	struct timing *timing;
	int64_t low_ns, high_ns; /* around the errors of all unequal times */
};

struct comparison {
	const struct phased *phased;
	struct recorded_samples ours;
	struct tally software, trace;
	uint64_t printed_ns[MAX_CPUS][2]; /* the latest so far: software, SPE */
	uint64_t raw, misplaced, worst_misplaced_ns;
	struct cpus miscounted;
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	char *version = perf_version(plan->perf);
	struct strlist options = { 0 };
	int status = record_phased(out, plan, error);

	strlist_add_all(&options, "--ns", "-F", SCRIPT_FIELDS, NULL);
	/* An older perf has samples only of the operations that miss or touch something. */
	if (version && strverscmp(version, "5.18") >= 0)
		strlist_add(&options, "--itrace=i1i");
	if (!status)
		status = perf_script(out, plan, PERF_DATA, &options, SCRIPT_FILE, error);
	strlist_free(&options);
	free(version);
	return status;
}

static void note_unequal(struct comparison *both, struct tally *tally, struct candidates ours,
			 const struct script_line *line)
{
	int64_t low_ns = (int64_t)(line->time_ns - ours.end[-1].time_ns);
	int64_t high_ns = (int64_t)(line->time_ns - ours.first->time_ns);
	bool raw = false;

	tally->low_ns = tally->unequal ? MIN(tally->low_ns, low_ns) : low_ns;
	tally->high_ns = tally->unequal ? MAX(tally->high_ns, high_ns) : high_ns;
	tally->unequal++;
	for (const struct recorded_sample *at = ours.first; at < ours.end && !raw; at++)
		raw = at->ticks == line->time_ns;
	both->raw += raw;
}

/* A printed sample is one of ours with its CPU and PC: for the trace, those of one short phase. */
static void compare_sample(struct comparison *both, const struct script_line *line)
{
	struct candidates ours = recorded_samples_find(&both->ours, line);
	struct tally *tally = line->is_trace ? &both->trace : &both->software;
	enum match match;

	tally->lines++;
	if (ours.first == ours.end) {
		tally->unknown++;
		return;
	}
	match = recorded_samples_match(&both->ours, ours, line);
	if (match == MATCH_NONE) {
		note_unequal(both, tally, ours, line);
	} else if (match == MATCH_REPEATED) {
		tally->repeated++;
		cpus_add(&both->miscounted, line->cpu);
	}
	/* A software event has no ticks; any that are not 0 and not its time will do. */
	timing_add(tally->timing,
		   &(struct observation){ line->cpu, ours.first->ticks ?: 1, line->time_ns,
					  ours.first->time_ns, ours.end[-1].time_ns, 0 });
}

/* perf takes each CPU's trace in its own order, so it owes no more order than the trace has. */
static void compare_order(struct comparison *both, const struct script_line *line)
{
	uint64_t *printed_ns = both->printed_ns[line->cpu];
	uint64_t other_ns = printed_ns[!line->is_trace];

	if (other_ns > line->time_ns &&
	    other_ns - line->time_ns > both->ours.cpus[line->cpu].disorder_ns) {
		both->misplaced++;
		both->worst_misplaced_ns = MAX(both->worst_misplaced_ns, other_ns - line->time_ns);
	}
	printed_ns[line->is_trace] = MAX(printed_ns[line->is_trace], line->time_ns);
}

static void count_missing(struct comparison *both)
{
	for (size_t i = 0; i < both->ours.count; i++) {
		const struct recorded_sample *sample = &both->ours.items[i];

		if (!recorded_sample_is_missing(&both->ours, sample))
			continue;
		(sample->is_trace ? &both->trace : &both->software)->missing++;
		cpus_add(&both->miscounted, sample->cpu);
	}
}

static struct shown counted(uint64_t count)
{
	return show_count((int64_t)count);
}

static void fail_times(const struct comparison *both, const struct tally *tally,
		       struct result *result)
{
	const char *subject = tally == &both->trace ? "perf script's SPE time"
						    : "perf script's time for software events";
	struct result shape;

	result_init_like(&shape, result);
	timing_judge(tally->timing,
		     &(struct timing_claim){ subject, &both->phased->conv, NULL, 1, SUSPECT_PERF },
		     &shape);
	if (shape.status == STATUS_FAIL) {
		result_adopt(result, &shape);
	} else {
		result_fail(result, "jitter", SUSPECT_PERF,
			    "%s is close to the recording's, but not equal", subject);
		result_time_error(result, tally->low_ns, tally->high_ns);
	}
	result_free(&shape);
	if (both->raw > tally->lines / 2) {
		strlist_free(&result->notes);
		result_fail(result, "raw-ticks", SUSPECT_PERF,
			    "perf script prints SPE times as raw counter ticks");
	}
	result_note(
		result,
		"%s of %s printed times are not in the recording, as we decode and convert the same file",
		counted(tally->unequal).text, counted(tally->lines).text);
}

static void fail_count(const char *diagnosis, const char *deed, uint64_t records, uint64_t events,
		       const struct comparison *both, struct result *result)
{
	result_fail(result, diagnosis, SUSPECT_PERF,
		    "perf script %s %s SPE records and %s software events; the file has %s and %s",
		    deed, counted(records).text, counted(events).text,
		    counted(both->ours.records).text,
		    counted(both->ours.count - both->ours.records).text);
	result_measure(result, "samples", (double)(records + events), (double)(records + events),
		       0);
	result_cpus(result, &both->miscounted);
}

static void fail_order(const struct comparison *both, struct result *result)
{
	result_fail(
		result, "reordered", SUSPECT_PERF,
		"perf script prints %s samples after a later one of the other kind, by up to %s",
		counted(both->misplaced).text, show_ns((int64_t)both->worst_misplaced_ns).text);
	result_measure(result, "ns", 0, (double)both->worst_misplaced_ns, 0);
	result_note(
		result,
		"the times are right, but the trace is not merged with the software events in order");
}

static void give_verdict(const struct comparison *both, struct result *result)
{
	const struct tally *trace = &both->trace, *software = &both->software;

	result->samples = trace->lines;
	if (trace->unequal || software->unequal) {
		fail_times(both, trace->unequal ? trace : software, result);
	} else if (!trace->lines && both->ours.records >= 10 * MIN_SAMPLES) {
		fail_count("missing", "leaves out", both->ours.records, software->missing, both,
			   result);
	} else if (trace->missing || software->missing) {
		fail_count("missing", "leaves out", trace->missing, software->missing, both,
			   result);
	} else if (trace->repeated || software->repeated) {
		fail_count("repeated", "repeats", trace->repeated, software->repeated, both,
			   result);
	} else if (trace->unknown > both->ours.optional_records || software->unknown) {
		fail_count("invented", "makes up", trace->unknown, software->unknown, both, result);
	} else if (both->misplaced) {
		fail_order(both, result);
	} else if (trace->lines < MIN_SAMPLES) {
		result_inconclusive(result, "perf script printed only %s SPE samples",
				    counted(trace->lines).text);
	} else {
		result_pass(
			result,
			"perf script prints all %s SPE samples and %s software events once, with their own times, and in order",
			counted(trace->lines).text, counted(software->lines).text);
		result_time_error(result, 0, 0);
		result->measurement.bound = 0;
	}
}

static void judge_script(struct evidence *in, const struct analysis *analysis,
			 struct result *result)
{
	struct comparison *both = evidence_allocate(in, sizeof(*both));
	FILE *script = evidence_open(in, SCRIPT_FILE);
	struct phased *phased = phased_load(in);
	struct script_line line;

	(void)analysis;
	if (!phased)
		return;
	both->phased = phased;
	both->trace.timing = timing_new();
	both->software.timing = timing_new();
	recorded_samples_load(in, &both->ours);
	while (script_next(script, &line)) {
		compare_sample(both, &line);
		if (line.cpu >= 0 && line.cpu < MAX_CPUS)
			compare_order(both, &line);
	}
	count_missing(both);
	if (both->ours.unstamped || !phased->has_conv)
		result_anomaly(result,
			       "the trace has no times for perf to print; see spe-alignment");
	else
		give_verdict(both, result);
	timing_free(both->trace.timing);
	timing_free(both->software.timing);
	recorded_samples_free(&both->ours);
	phased_free(phased);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_script, CHECK_TRACE, result);
}

CASE(spe_perf_script) = {
	.name = "spe-perf-script",
	.claim =
		"perf script prints every SPE record and software event once, with its time, in order",
	.needs = PHASED_NEEDS,
	.fixed_by = "\"perf arm-spe: Assign kernel time to synthesized event\" (perf 5.14)",
	.reproduce =
		"perf record -e arm_spe_0/ts_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 128,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US },
	.record = record,
	.judge = judge,
};
