// SPDX-License-Identifier: GPL-2.0
#include "check/spe/markers.h"

#include <stdlib.h>

#include "base/units.h"
#include "check/time/timing_state.h"

#define MIN_SAMPLES 100

struct marked_record {
	struct observation seen;
	bool is_of_phase;
};

struct spe_markers {
	const struct recording *recording;
	const struct spe_phases *phases;
	struct timing *by_markers, *by_reads;
	uint64_t records, without_timestamp;
	/*
	 * Every record with a timestamp, in the order of the trace. SPE samples one operation at a
	 * time, so a record of no phase still lies between the markers of those on either side.
	 */
	struct {
		struct marked_record *records;
		size_t count;
	} cpus[MAX_CPUS];
	struct range disorder; /* holds the error of each timestamp next to a step back */
};

struct spe_markers *spe_markers_new(const struct recording *recording,
				    const struct spe_phases *phases)
{
	struct spe_markers *markers = xcalloc(1, sizeof(*markers));

	markers->recording = recording;
	markers->phases = phases;
	markers->by_markers = timing_new();
	markers->by_reads = timing_new();
	markers->disorder = EMPTY_RANGE;
	return markers;
}

void spe_markers_free(struct spe_markers *markers)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		free(markers->cpus[cpu].records);
	timing_free(markers->by_markers);
	timing_free(markers->by_reads);
	free(markers);
}

static void keep(struct spe_markers *markers, struct marked_record record,
		 const struct aux_record *aux_rec)
{
	int32_t cpu = record.seen.cpu;

	if (aux_rec) {
		record.seen.after_ns = MAX(record.seen.after_ns, aux_rec->after_ns);
		record.seen.before_ns = MIN(record.seen.before_ns, aux_rec->before_ns);
	}
	if (cpu >= 0 && cpu < MAX_CPUS)
		*APPEND(markers->cpus[cpu].records, markers->cpus[cpu].count) = record;
}

void spe_markers_add(struct spe_markers *markers, const struct spe_sample *sample)
{
	const struct spe_phases *phases = markers->phases;
	const struct spe_record *record = sample->record;
	struct spe_phase phase = { .before_ns = OPEN_BEFORE };
	struct observation seen;
	bool is_of_phase;

	markers->records++;
	if (sample->in_doubt)
		return;
	if (!(record->has & SPE_HAS_TIMESTAMP)) {
		markers->without_timestamp++;
		return;
	}
	is_of_phase = spe_retired(record) &&
		      phases->find(phases->context, sample->cpu, record->pc, &phase);
	seen = (struct observation){
		sample->cpu,	 record->ticks,
		sample->time_ns, phase.after_ns,
		phase.before_ns, phases->allowance_ns + record->latency_cycles * SLOWEST_CYCLE_NS
	};
	keep(markers, (struct marked_record){ seen, is_of_phase }, sample->aux_rec);
	if (is_of_phase)
		timing_add(markers->by_markers, &seen);
	if (!phase.before_ticks)
		return;
	/* The reads are closer to the loop than markers, but use the conversion under test. */
	seen.after_ns = ticks_to_ns(&markers->recording->conv, phase.after_ticks);
	seen.before_ns = ticks_to_ns(&markers->recording->conv, phase.before_ticks);
	timing_add(markers->by_reads, &seen);
}

static void share_brackets(struct marked_record *records, size_t count)
{
	uint64_t after_ns = OPEN_AFTER, before_ns = OPEN_BEFORE;

	for (size_t i = 0; i < count; i++) {
		struct observation *forward = &records[i].seen;
		struct observation *backward = &records[count - 1 - i].seen;

		after_ns = forward->after_ns = MAX(after_ns, forward->after_ns);
		before_ns = backward->before_ns = MIN(before_ns, backward->before_ns);
	}
}

void spe_markers_finish(struct spe_markers *markers)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct marked_record *records = markers->cpus[cpu].records;

		share_brackets(records, markers->cpus[cpu].count);
		for (size_t i = 0; i < markers->cpus[cpu].count; i++) {
			const struct observation *seen = &records[i].seen;

			if (!records[i].is_of_phase)
				timing_add_unjudged(markers->by_markers, seen);
			if (i && seen->ticks < records[i - 1].seen.ticks)
				markers->disorder = range_join(
					markers->disorder,
					range_join(observation_error(seen),
						   observation_error(&records[i - 1].seen)));
		}
	}
}

void spe_markers_size_disorder(const struct spe_markers *markers, struct result *result)
{
	struct range own = markers->disorder;

	if (range_empty(own) || range_reach(own) >= UNLIMITED_NS)
		return;
	if (!result->has_error_ns ||
	    (result->error_ns[0] <= own.low && own.high <= result->error_ns[1]))
		result_time_error(result, own.low, own.high);
}

/* The workload read the counter in every phase, which tests a conversion with no SPE involved. */
static enum status test_conversion(const struct spe_phases *phases, const struct time_conv *conv,
				   int64_t bound_ns)
{
	struct timing *timing = timing_new();
	AUTO_RESULT struct result result = { 0 };

	phases->add_reads(phases->context, conv, timing);
	result_init(&result, "conversion", bound_ns);
	timing_judge(
		timing,
		&(struct timing_claim){ .subject = "the counter", .conv = conv, .min_samples = 1 },
		&result);
	timing_free(timing);
	return result.status;
}

/* What the workload's own reads of the counter show. */
struct counter_findings {
	enum status written; /* whether perf's TIME_CONV converts them correctly */
	bool spe_differs;    /* SPE's ticks lie outside them */
};

static void narrow_suspects(const struct spe_phases *phases, struct counter_findings counter,
			    struct result *result)
{
	unsigned int trace_suspects = counter.spe_differs ? result->suspects : 0;
	enum status written = counter.written;

	if (written == STATUS_PASS || result_is(result, DIAGNOSIS_ZERO)) {
		result_note(
			result,
			"%s, so SPE's timestamps themselves are wrong: suspect their source, or how the driver sets it up",
			written == STATUS_PASS
				? "the workload's reads of CNTVCT_EL0 convert correctly with the same TIME_CONV"
				: "no conversion is involved");
	} else if (written != STATUS_FAIL) {
		result->suspects |= counter.spe_differs ? 0 : SUSPECT_PERF;
	} else if (test_conversion(phases, &phases->page, result->bound_ns) == STATUS_FAIL) {
		result->suspects = SUSPECT_KERNEL | trace_suspects;
		result_note(
			result,
			"the workload's reads of CNTVCT_EL0 convert wrongly too, by TIME_CONV and by the mmap page, so the kernel publishes a wrong conversion");
	} else {
		result->suspects = SUSPECT_KERNEL | SUSPECT_PERF | trace_suspects;
		result_note(
			result,
			"the workload's reads of CNTVCT_EL0 convert correctly by the mmap page but not by perf's TIME_CONV");
	}
}

/*
 * Only the markers can pass the time, since only they test the conversion too. The reads can fail
 * it, and size the error more closely, unless they are shown to convert wrongly themselves.
 */
static void judge_times(const struct spe_markers *markers, struct result *result)
{
	const struct spe_phases *phases = markers->phases;
	struct timing_claim claim = { .subject = "SPE time",
				      .conv = &markers->recording->conv,
				      .cpus = phases->cpus,
				      .min_samples = MIN_SAMPLES,
				      .suspects = phases->suspects };
	struct counter_findings counter = { 0 };
	AUTO_RESULT struct result closer = { 0 };

	result_init_like(&closer, result);
	timing_judge(markers->by_markers, &claim, result);
	claim.has_own_cause = true;
	timing_judge(markers->by_reads, &claim, &closer);
	counter.spe_differs = closer.status == STATUS_FAIL;
	if (result->status == STATUS_FAIL || counter.spe_differs)
		counter.written =
			test_conversion(phases, &markers->recording->conv, result->bound_ns);
	if (counter.spe_differs && counter.written != STATUS_FAIL &&
	    (counter.written == STATUS_PASS || result->status != STATUS_FAIL)) {
		result_adopt(result, &closer);
		result_note(
			result,
			"the reference times are the workload's reads of CNTVCT_EL0 around each loop, which are in phases.tsv and not in perf.data");
	} else if (counter.spe_differs && result->status != STATUS_FAIL) {
		result_anomaly(
			result,
			"the workload's reads of CNTVCT_EL0 agree neither with SPE nor with the software events, so the counter itself may be at fault");
	}
	if (result->status == STATUS_FAIL)
		narrow_suspects(phases, counter, result);
	else if (result->status == STATUS_PASS && result->samples < markers->records)
		result_note(
			result,
			"%s records from outside the workload's timed loops are checked only for order and against their AUX records",
			show_count((int64_t)(markers->records - result->samples)).text);
}

void spe_markers_judge(const struct spe_markers *markers, struct result *result)
{
	const struct spe_phases *phases = markers->phases;

	result->samples = markers->records;
	if (!markers->records && phases->is_filtered) {
		result_inconclusive(result, "the filter in --spe-terms left no record");
	} else if (!markers->records) {
		result_fail(result, DIAGNOSIS_MISSING,
			    phases->suspects | SUSPECT_FIRMWARE | SUSPECT_PERF,
			    "the recording has no SPE record");
		result_measure(result, "records", 0, 0, 0);
	} else if (markers->without_timestamp) {
		result_fail(
			result, DIAGNOSIS_MISSING,
			phases->timestamps_asked ? phases->suspects : SUSPECT_PERF,
			"%s of %s SPE records have no timestamp, and perf did%s ask the driver for them",
			show_unsigned(markers->without_timestamp).text,
			show_unsigned(markers->records).text,
			phases->timestamps_asked ? "" : " not");
		result_measure(result, "records", (double)markers->without_timestamp,
			       (double)markers->without_timestamp, 0);
	} else if (!markers->recording->time_conv_bytes) {
		result_anomaly(
			result,
			"perf wrote no TIME_CONV, so the trace's ticks cannot be converted to time");
	} else {
		judge_times(markers, result);
	}
}
