// SPDX-License-Identifier: GPL-2.0
/*
 * While perf keeps up, no trace is lost: nothing is truncated, AUX records and trace cover each
 * other, and every slice of the workload is there. A snapshot is the same for its last bufferful.
 */
#include <inttypes.h>
#include <unistd.h>

#include "api/defect.h"
#include "cases/etm/traced.h"
#include "cases/recorded.h"
#include "cases/spe/modes.h"
#include "check/range.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/workload/markers.h"
#include "live/workload/slices.h"

#define BUFFER_PAGES 8
/* Enough to fill the buffer about twice, and so to pass the driver's limits four times. */
#define SLICES_PER_KIB 2
#define STUBS_PER_KIB 3
/* A stall can cost a slice its few samples, but not each of several slices. */
#define MOST_ABSENT_IN_A_ROW 2
#define SPACING_NS (25 * NS_PER_US)
#define AUX_FLAG_COLLISION 8
#define AUX_FLAG_RAW 0x100
#define MARKER_EVENT "-e page-faults/period=1/u --data --timestamp --sample-cpu"

static void add_slices(struct evidence *out, int cpu, bool in_stubs, struct strlist *options,
		       struct strlist *workload)
{
	size_t bytes = add_aux_buffer(options, (size_t)BUFFER_PAGES * getpagesize());
	size_t count = MIN(bytes / 1024 * (in_stubs ? STUBS_PER_KIB : SLICES_PER_KIB), MOST_SLICES);

	fact_set(out, "buffer_bytes", (int64_t)bytes);
	fact_set(out, "slices", (int64_t)count);
	strlist_add_words(options, MARKER_EVENT);
	slices_command(cpu, count, in_stubs, out, workload);
}

static int record_spe(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct plan one = some_spe_cpus(plan, 1);

	if (plan->spe_terms && *plan->spe_terms)
		return record_skip(error, "--spe-terms may rightly leave a slice with no record");
	spe_add_events(&options, &one, spe_interval(&one, SPACING_NS), "", "u");
	add_slices(out, cpus_next(&one.cpus, -1), false, &options, &workload);
	return perf_record(out, &one, PERF_DATA, &options, &workload, error);
}

/* Only for a thread does every perf leave out timestamps, which can flood a small buffer. */
static int record_with_etm(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct etm_setup setup;
	int status = choose_traced_cpus(plan, 1, &setup, error);

	if (status)
		return status;
	add_etm_event(&options, &setup, "", "u");
	strlist_add_all(&options, "--per-thread", plan->variant, NULL);
	fact_set(out, "snapshot", plan->variant != NULL);
	add_slices(out, cpus_next(&setup.cpus, -1), true, &options, &workload);
	return record_etm(out, plan, &options, &workload, error);
}

struct slices {
	struct layout_row layout;
	size_t count;
	double buffer_bytes;
	bool is_snapshot;
	struct marker_time markers[MOST_SLICES + 1];
	bool is_traced[MOST_SLICES], is_excused[MOST_SLICES];

	double written_bytes, file_bytes, truncations;
	double file_offset; /* of the last AUXTRACE */
	uint64_t cut_ns;    /* of the last AUX record, if it rightly ended in lost or cut trace */
};

/* Such trace may be of no use until the driver starts it again. */
static void excuse_until(struct slices *slices, uint64_t time_ns)
{
	for (size_t i = 0; slices->cut_ns && i < slices->count; i++) {
		uint64_t began_ns = slices->markers[i].first_ns,
			 ended_ns = slices->markers[i + 1].first_ns;

		slices->is_excused[i] |= began_ns < time_ns && ended_ns > slices->cut_ns;
	}
}

static void take_marker(void *context, const struct record *record)
{
	struct slices *slices = context;

	if (record->type == PERF_RECORD_SAMPLE)
		marker_seen(slices->markers, slices->count + 1, slices->layout.marker_addr,
			    slices->layout.marker_stride, record->sample.addr,
			    record->sample.time_ns);
}

/* SPE flags data that it lost itself as PARTIAL. TRBE flags a cut packet as a COLLISION. */
static void take_aux(void *context, const struct record *record)
{
	struct slices *slices = context;
	uint64_t flags = record->aux.flags;

	if (record->type == RECORD_AUXTRACE) {
		slices->file_bytes += (double)record->payload_size;
		slices->file_offset = (double)record->auxtrace.offset;
	}
	if (record->type != PERF_RECORD_AUX)
		return;
	slices->written_bytes += (double)record->aux.size;
	slices->truncations += flags & PERF_AUX_FLAG_TRUNCATED && !(flags & PERF_AUX_FLAG_PARTIAL);
	excuse_until(slices, record->sample.time_ns);
	slices->cut_ns = flags & PERF_AUX_FLAG_PARTIAL ||
					 (flags & AUX_FLAG_RAW && flags & AUX_FLAG_COLLISION)
				 ? record->sample.time_ns
				 : 0;
}

static struct slices *slices_load(struct evidence *in)
{
	struct slices *slices = evidence_allocate(in, sizeof(*slices));

	slices->count = MIN((uint64_t)fact(in, "slices"), MOST_SLICES);
	slices->buffer_bytes = (double)fact(in, "buffer_bytes");
	slices->is_snapshot = fact_or(in, "snapshot", false);
	if (!table_next(table_open(in, &layout_table), &slices->layout))
		evidence_complain(in, "layout.tsv is empty");
	reader_close(read_recorded(in, take_marker, slices));
	reader_close(read_recorded(in, take_aux, slices));
	return slices;
}

static void take_address(struct slices *slices, uint64_t address)
{
	uint64_t slice = (address - slices->layout.code_addr) / MAX(slices->layout.code_stride, 1);

	if (slice < slices->count)
		slices->is_traced[slice] = true;
}

/* A snapshot begins wherever its buffer does, but must reach the end. */
static void judge_slices(const struct slices *slices, struct result *result)
{
	size_t absent = 0, in_a_row = 0, longest = 0, traced = 0;

	for (size_t i = 0; i < slices->count; i++) {
		bool is_absent = !slices->is_traced[i] && !slices->is_excused[i] &&
				 (traced || !slices->is_snapshot);

		traced += slices->is_traced[i];
		absent += is_absent;
		in_a_row = is_absent ? in_a_row + 1 : 0;
		longest = MAX(longest, in_a_row);
	}
	result->samples = traced;
	result_measure(result, "slices", (double)absent, (double)absent, 0);
	if (longest > MOST_ABSENT_IN_A_ROW || !traced)
		result_fail(
			result, DIAGNOSIS_MISSING,
			SUSPECT_HARDWARE | SUSPECT_KERNEL |
				(slices->is_snapshot ? SUSPECT_PERF : 0),
			"%zu of the workload's %zu slices left no trace, up to %zu in a row, and none is reported lost",
			traced ? absent : slices->count, slices->count,
			traced ? longest : slices->count);
	else if (absent)
		result_anomaly(result, "%zu scattered slices of the workload left no trace",
			       absent);
	else if (slices->written_bytes <= slices->buffer_bytes)
		result_inconclusive(result, "the trace never filled its buffer");
	else
		result_pass(
			result,
			"%s bytes of trace passed through a buffer of %s, and the %s%zu slices have no gap",
			show_amount(slices->written_bytes).text,
			show_amount(slices->buffer_bytes).text, slices->is_snapshot ? "last " : "",
			traced);
}

static void judge_stream(const struct slices *slices, const struct aux_coverage *coverage,
			 struct result *result)
{
	struct allowed none = { 0, 0, "bytes", SUSPECT_KERNEL | SUSPECT_PERF };
	size_t traced = 0;

	for (size_t i = 0; i < slices->count; i++)
		traced += slices->is_traced[i];
	/* perf is woken at half a buffer, and waited for only after each slice. */
	if (slices->truncations &&
	    slices->written_bytes > (double)traced * slices->buffer_bytes / 6) {
		result_inconclusive(
			result,
			"a slice of the workload writes too much trace for perf to keep up");
		return;
	}
	expect_within(result, slices->truncations,
		      (struct allowed){ 0, 0, "records", none.suspects },
		      "though perf kept up, the number of truncated AUX records");
	/* The workload has ended by perf's last read, so there is no race to allow for. */
	expect_within(result, (double)coverage->unannounced.unexplained, none,
		      "the number of bytes of trace that no AUX record covers");
	expect_within(result, (double)coverage->missing.unexplained, none,
		      "the number of bytes that AUX records announce and the file lacks");
}

static void judge_gaps(const struct slices *slices, const struct aux_coverage *coverage,
		       struct result *result)
{
	if (!slices->is_snapshot)
		judge_stream(slices, coverage, result);
	if (!result_has_verdict(result))
		judge_slices(slices, result);
	if (slices->is_snapshot && result->status == STATUS_PASS &&
	    !expect_within(result, slices->file_bytes,
			   (struct allowed){ slices->buffer_bytes, INFINITY, "bytes",
					     SUSPECT_KERNEL | SUSPECT_PERF },
			   "after %s bytes of trace, the size of the snapshot",
			   show_amount(slices->written_bytes).text) &&
	    fmod(slices->file_offset, slices->buffer_bytes) == 0)
		result_defect(result, "etm-short-snapshot");
}

static void take_spe_sample(void *context, const struct spe_sample *sample)
{
	take_address(context, sample->record->pc);
}

static void judge_spe_stats(const struct spe_stats *stats, struct result *result)
{
	judge_gaps(stats->knowledge.context, &stats->coverage, result);
}

static void judge_spe(struct evidence *in, struct result *result)
{
	spe_judge_stream(
		evidence_open(in, PERF_DATA),
		&(struct spe_knowledge){ .sample = take_spe_sample, .context = slices_load(in) },
		judge_spe_stats, result);
}

static void take_etm_packet(void *context, int32_t cpu, const struct etm_packet *packet)
{
	(void)cpu;
	if (packet->kind == ETM_ADDRESS)
		take_address(context, packet->value);
}

static void judge_etm_stats(const struct etm_stats *stats, struct result *result)
{
	if (stats->trouble)
		result_error(result, "%s", stats->trouble);
	else
		judge_gaps(stats->knowledge.context, &stats->coverage, result);
}

static void judge_etm(struct evidence *in, struct result *result)
{
	etm_judge_stream(
		evidence_open(in, PERF_DATA),
		&(struct etm_knowledge){ .packet = take_etm_packet, .context = slices_load(in) },
		judge_etm_stats, result);
}

CASE(spe_no_gap) = {
	.name = "spe-no-gap",
	.claim = "no SPE trace is lost while perf keeps up with its buffer",
	.needs = PHASED_NEEDS,
	.reproduce = "perf record -m,8 -e arm_spe/period=65536/u -- ls -R /usr\n"
		     "perf report -D | grep PERF_RECORD_AUX",
	.wrong_output =
		"Where it is wrong, the AUX records stop before the command ends, or one begins beyond the end of the one before (offset plus size) though that has no T flag for truncation.",
	.record = record_spe,
	.judge = judge_spe,
};

CASE(etm_no_gap) = {
	.name = "etm-no-gap",
	.claim = "no ETM trace is lost while perf keeps up with its buffer",
	.needs = TRACED_NEEDS,
	.record = record_with_etm,
	.judge = judge_etm,
};

CASE(etm_snapshot) = {
	.name = "etm-snapshot",
	.claim = "a snapshot of a wrapped ETM buffer is full, and ends with the latest trace",
	.needs = TRACED_NEEDS,
	.variant = "--snapshot=e",
	.record = record_with_etm,
	.judge = judge_etm,
};
