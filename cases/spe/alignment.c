/* Each SPE sample's time lies between the software events around the code that it sampled. */
#include "cases/spe/alignment.h"

#include <string.h>

#include "base/units.h"
#include "cases/facts.h"
#include "cases/spe/phased.h"
#include "cases/spe/sequence.h"
#include "judge/timing.h"

#define MIN_SAMPLES 100

struct tally {
	const struct phased *phased;
	struct timing *by_markers, *by_reads;
	struct sequence *sequence;
	int64_t allowance_ns;
	uint64_t records, unstamped;
};

/* The reads are closer to the loop than the markers, but share the conversion under test. */
static void add_by_reads(struct tally *tally, uint64_t pc, struct observation seen)
{
	uint64_t after_ticks, before_ticks;

	if (!phased_reads(tally->phased, seen.cpu, pc, &after_ticks, &before_ticks))
		return;
	seen.after_ns = ticks_to_ns(&tally->phased->conv, after_ticks);
	seen.before_ns = ticks_to_ns(&tally->phased->conv, before_ticks);
	timing_add(tally->by_reads, &seen);
}

static void take_sample(void *context, const struct spe_sample *sample)
{
	const struct spe_record *record = sample->record;
	struct tally *tally = context;
	struct observation seen = {
		.cpu = sample->cpu,
		.ticks = record->ticks,
		.time_ns = sample->time_ns,
		.before_ns = OPEN_BEFORE,
		.allowance_ns = tally->allowance_ns + record->latency_cycles * SLOWEST_CYCLE_NS,
	};
	bool is_of_phase;

	tally->records++;
	if (sample->in_doubt)
		return;
	if (!(record->has & SPE_HAS_TIMESTAMP)) {
		tally->unstamped++;
		return;
	}
	is_of_phase = spe_retired(record) &&
		      phased_in_sequence(tally->phased, sample->cpu, record->pc) &&
		      phased_bracket(tally->phased, sample->cpu, record->pc, &seen.after_ns,
				     &seen.before_ns);
	sequence_add(tally->sequence, &seen, is_of_phase, sample->window);
	if (is_of_phase) {
		timing_add(tally->by_markers, &seen);
		add_by_reads(tally, record->pc, seen);
	}
}

/* The workload read the counter in every phase, which tests a conversion with no SPE involved. */
static enum status test_conversion(struct evidence *in, const struct phased *phased,
				   const struct time_conv *conv, int64_t bound_ns)
{
	struct table *table = table_open(in, &phase_table);
	struct observation seen = { .allowance_ns = fact_allowance_ns(in) };
	struct timing *timing = timing_new();
	struct phase_row row;
	struct result result;
	enum status status;

	while (table_next(table, &row)) {
		const uint64_t reads[] = { row.ticks, row.end_ticks };

		seen.cpu = (int32_t)row.cpu;
		if (!phased_bracket(phased, seen.cpu, phased_pc(phased, row.copy), &seen.after_ns,
				    &seen.before_ns))
			continue;
		for (size_t i = 0; i < (row.end_ticks ? 2 : 1); i++) {
			seen.ticks = reads[i];
			seen.time_ns = ticks_to_ns(conv, reads[i]);
			timing_add(timing, &seen);
		}
	}
	result_init(&result, "conversion", bound_ns);
	timing_judge(timing, &(struct timing_claim){ "the counter", conv, NULL, 1, 0 }, &result);
	status = result.status;
	result_free(&result);
	timing_free(timing);
	return status;
}

/* What the workload's own reads of the counter show. */
struct counter_findings {
	enum status written; /* whether perf's TIME_CONV converts them rightly */
	bool spe_differs;    /* SPE's ticks lie outside them */
};

static void narrow_suspects(struct evidence *in, const struct phased *phased,
			    struct counter_findings counter, struct result *result)
{
	unsigned int trace_suspects = counter.spe_differs ? result->suspects : 0;
	enum status written = counter.written;
	struct time_conv page = fact_conv(in);

	if (written == STATUS_PASS || !strcmp(result->diagnosis, "zero")) {
		result_note(
			result,
			"%s, so the stamps themselves are wrong: suspect the trace's timestamp source, or how the driver sets it up",
			written == STATUS_PASS
				? "the same TIME_CONV converts the workload's own reads of the counter rightly"
				: "no conversion is involved");
	} else if (written != STATUS_FAIL) {
		result->suspects |= counter.spe_differs ? 0 : SUSPECT_PERF;
	} else if (test_conversion(in, phased, &page, result->bound_ns) == STATUS_FAIL) {
		result->suspects = SUSPECT_KERNEL | trace_suspects;
		result_note(
			result,
			"the workload's own reads of the counter convert wrongly too, by TIME_CONV and by the mmap page, so the fault is the page's");
	} else {
		result->suspects = SUSPECT_KERNEL | SUSPECT_PERF | trace_suspects;
		result_note(
			result,
			"the workload's own reads of the counter convert rightly by the mmap page but not by perf's TIME_CONV");
	}
}

/*
 * Only the markers can pass the time, since only they test the conversion too. The reads can fail
 * it, and size the error more closely, unless they are shown to convert wrongly themselves.
 */
static void judge_times(struct evidence *in, const struct tally *tally, unsigned int suspects,
			struct result *result)
{
	const struct phased *phased = tally->phased;
	const struct timing_claim claim = { "SPE time", &phased->conv, &phased->cpus, MIN_SAMPLES,
					    suspects };
	struct counter_findings counter = { 0 };
	struct result closer;

	result_init_like(&closer, result);
	timing_judge(tally->by_markers, &claim, result);
	timing_judge(tally->by_reads, &claim, &closer);
	counter.spe_differs = closer.status == STATUS_FAIL;
	if (result->status == STATUS_FAIL || counter.spe_differs)
		counter.written = test_conversion(in, phased, &phased->conv, result->bound_ns);
	if (counter.spe_differs && counter.written != STATUS_FAIL &&
	    (counter.written == STATUS_PASS || result->status != STATUS_FAIL)) {
		result_adopt(result, &closer);
		result_note(result,
			    "this is measured against the workload's own reads of the counter");
	} else if (counter.spe_differs && result->status != STATUS_FAIL) {
		result_anomaly(
			result,
			"the workload's own reads of the counter agree neither with SPE nor with the software events; see counter-monotonic");
	}
	if (result->status == STATUS_FAIL)
		narrow_suspects(in, phased, counter, result);
	else if (result->status == STATUS_PASS && result->samples < tally->records)
		result_note(
			result,
			"the limits on constant and lasting errors are for the samples of the workload's phases; %s other records are checked only for order and against their AUX records",
			show_count((int64_t)(tally->records - result->samples)).text);
	result_free(&closer);
}

static void judge_with(struct evidence *in, const struct analysis *analysis, unsigned int suspects,
		       struct result *result)
{
	struct result *order = analysis_find(analysis, "spe-order");
	struct phased *phased = phased_load(in);
	struct tally tally = { .phased = phased, .allowance_ns = fact_allowance_ns(in) };

	if (!phased)
		return;
	tally.by_markers = timing_new();
	tally.by_reads = timing_new();
	tally.sequence = sequence_new();
	phased_walk(in, take_sample, &tally);
	sequence_finish(tally.sequence, tally.by_markers);
	result->samples = tally.records;
	if (!tally.records && phased_filtered(in)) {
		result_inconclusive(result, "the filter in --spe-terms left no record");
	} else if (!tally.records) {
		result_fail(result, "missing", suspects | SUSPECT_FIRMWARE | SUSPECT_PERF,
			    "the recording has no SPE record");
		result_measure(result, "records", 0, 0, 0);
	} else if (tally.unstamped) {
		result_fail(result, "missing", phased->timestamps_asked ? suspects : SUSPECT_PERF,
			    "%s of %s SPE records have no timestamp, and perf %s for them",
			    show_count((int64_t)tally.unstamped).text,
			    show_count((int64_t)tally.records).text,
			    phased->timestamps_asked ? "did ask the driver"
						     : "did not ask the driver");
		result_measure(result, "records", (double)tally.unstamped, (double)tally.unstamped,
			       0);
	} else if (!phased->has_conv) {
		result_anomaly(
			result,
			"perf wrote no TIME_CONV, so the trace cannot be converted; see clock-time-conv");
	} else {
		judge_times(in, &tally, suspects, result);
		/* It may become the verdict, and markers limit its error more than AUX records. */
		if (!strcmp(order->diagnosis, "spike") || !strcmp(order->diagnosis, "backwards"))
			sequence_size_disorder(tally.sequence, order);
	}
	sequence_free(tally.sequence);
	timing_free(tally.by_markers);
	timing_free(tally.by_reads);
	phased_free(phased);
}

void judge_phase_times(struct evidence *in, const struct analysis *analysis, struct result *result)
{
	judge_with(in, analysis, SUSPECT_HARDWARE | SUSPECT_KERNEL, result);
}

/* The two counters differ by CNTVOFF, which firmware must clear where the kernel cannot. */
static void judge_physical_times(struct evidence *in, const struct analysis *analysis,
				 struct result *result)
{
	judge_with(in, analysis, SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL, result);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_phase_times, CHECK_TRACE_AND_TIME, result);
}

static void judge_physical(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_physical_times, CHECK_TRACE_AND_TIME, result);
}

CASE(spe_alignment) = {
	.name = "spe-alignment",
	.claim = "SPE timestamps line up with software events",
	.needs = PHASED_NEEDS,
	.reproduce =
		"perf record -e arm_spe/ts_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns --itrace=i1i -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 512,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US },
	.record = record_phased,
	.judge = judge,
};

CASE(spe_physical_time) = {
	.name = "spe-physical-time",
	.claim = "SPE timestamps line up with pct_enable too",
	.needs = PHASED_NEEDS | NEED_ROOT,
	.reproduce =
		"perf record -e arm_spe/ts_enable=1,pct_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns --itrace=i1i -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 384,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US,
						 .terms = "pct_enable=1" },
	.record = record_phased,
	.judge = judge_physical,
};
