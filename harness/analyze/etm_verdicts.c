#include <stdlib.h>

#include "analyze/etm.h"
#include "base/units.h"

#define SOURCE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL)
#define TRACE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_KERNEL)
#define HOW_TO_RECORD "perf record -e cs_etm/timestamp/ -T"
/* A stamp is due right after each synchronisation, so this many branches are ample time. */
#define BRANCHES_WITHOUT_STAMP 64
#define MIN_STAMPS 8
/* A recording of one value in all may be one short burst, unless it is this large and this long. */
#define FROZEN_STAMPS 32
#define FROZEN_NS NS_PER_MS

/* Some of the CPUs, and their totals. */
struct group {
	size_t count;
	struct cpus cpus;
	struct etm_tally sum;
};

typedef bool tally_test(const struct etm_survey *survey, const struct etm_tally *tally);

static struct group gather(const struct etm_survey *survey, tally_test *test)
{
	struct group group = { 0 };
	struct etm_tally *sum = &group.sum;

	for (size_t i = 0; i < survey->tally_count; i++) {
		const struct etm_tally *tally = &survey->tallies[i];

		if (!test(survey, tally))
			continue;
		group.count++;
		cpus_add(&group.cpus, tally->cpu);
		sum->packets += tally->packets;
		sum->branches += tally->branches;
		sum->bad_packets += tally->bad_packets;
		sum->overflows += tally->overflows;
		sum->stamps += tally->stamps;
		sum->zeros += tally->zeros;
		sum->windows += tally->windows;
		sum->zero_windows += tally->zero_windows;
		sum->backwards += tally->backwards;
		sum->worst_backwards_ticks =
			MAX(sum->worst_backwards_ticks, tally->worst_backwards_ticks);
		sum->stuck += tally->stuck;
		sum->varies |= tally->varies;
	}
	return group;
}

static struct shown count_of(uint64_t count)
{
	return show_count((int64_t)MIN(count, INT64_MAX));
}

/* The whole list is in the result's cpus; a sentence has room for a short one. */
static struct shown place(const struct cpus *cpus)
{
	char *words = cpus_in_words(cpus);
	struct shown shown = { "a CPU that the recording does not name" };

	if (cpus_count(cpus) &&
	    snprintf(shown.text, sizeof(shown.text), "%s", words) >= (int)sizeof(shown.text))
		snprintf(shown.text, sizeof(shown.text), "%d CPUs", cpus_count(cpus));
	free(words);
	return shown;
}

static const struct etm_unit *unit_of(const struct etm_survey *survey,
				      const struct etm_tally *tally)
{
	return tally->cpu < 0 ? survey->info.units : etm_unit_of(&survey->info, tally->cpu);
}

static bool has_trace(const struct etm_survey *survey, const struct etm_tally *tally)
{
	(void)survey;
	return tally->packets;
}

static bool has_zeros(const struct etm_survey *survey, const struct etm_tally *tally)
{
	(void)survey;
	return tally->zeros;
}

static bool owes_stamps(const struct etm_survey *survey, const struct etm_tally *tally)
{
	const struct etm_unit *unit = unit_of(survey, tally);

	return etm_timestamps_asked(unit) && etm_timestamp_bits(unit);
}

static bool lacks_stamps(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return owes_stamps(survey, tally) && !tally->stamps &&
	       tally->branches >= BRANCHES_WITHOUT_STAMP;
}

static bool is_required(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return survey->knowledge.cpus && cpus_has(survey->knowledge.cpus, tally->cpu);
}

static bool is_silent(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return is_required(survey, tally) && !tally->packets;
}

static bool is_stuck(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->stuck || cpus_has(&survey->order->stuck, tally->cpu) ||
	       (tally->cpu < 0 && survey->order->stuck_spans && !cpus_count(&survey->order->stuck));
}

static bool is_frozen(const struct etm_survey *survey, const struct etm_tally *tally)
{
	(void)survey;
	return !tally->varies && tally->stamps >= FROZEN_STAMPS &&
	       (tally->windows >= FROZEN_STAMPS || tally->last_ns >= tally->first_ns + FROZEN_NS);
}

static bool falls(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->backwards || cpus_has(&survey->order->backwards.cpus, tally->cpu);
}

static bool is_sound(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->varies && tally->stamps >= MIN_STAMPS && !tally->zeros &&
	       !is_stuck(survey, tally) && !falls(survey, tally);
}

static bool is_undecided(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return (tally->packets || is_required(survey, tally)) && !is_sound(survey, tally);
}

static bool owes_alignment(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->stamps && etm_is_virtual(survey, tally->cpu);
}

static void note_what_survives(const struct etm_survey *survey, const struct group *bad,
			       struct result *result)
{
	struct group sound = gather(survey, is_sound);

	result_cpus(result, &bad->cpus);
	result_note(
		result,
		"still usable: each CPU's own branch order, so per-CPU branch statistics such as AutoFDO profiles (perf script --itrace=Z decodes without timestamps)");
	result_note(
		result,
		"not usable: a timeline, the order across CPUs, and the times that perf prints for this trace");
	if (sound.count)
		result_note(result, "timestamps do advance on %s", place(&sound.cpus).text);
}

static bool judge_zero(const struct etm_survey *survey, struct result *result)
{
	struct group bad = gather(survey, has_zeros);

	if (!bad.count)
		return false;
	result_fail(result, "zero", SOURCE_SUSPECTS,
		    "ETM timestamps are zero on %s: %s of %s, in %s of %s AUX records",
		    place(&bad.cpus).text, count_of(bad.sum.zeros).text,
		    count_of(bad.sum.stamps).text, count_of(bad.sum.zero_windows).text,
		    count_of(bad.sum.windows).text);
	result_measure(result, "stamps", (double)bad.sum.zeros, (double)bad.sum.zeros, 0);
	result_note(
		result,
		"the timestamp source is off or not selected: look at the CoreSight timestamp generator, which firmware starts, and at TRFCR_ELx.TS, which the kernel sets");
	note_what_survives(survey, &bad, result);
	return true;
}

static bool judge_missing(const struct etm_survey *survey, struct result *result)
{
	struct group bad = gather(survey, lacks_stamps);

	if (!bad.count)
		return false;
	result_fail(result, "missing", TRACE_SUSPECTS,
		    "ETM timestamps were asked for, but none of %s packets on %s is one",
		    count_of(bad.sum.packets).text, place(&bad.cpus).text);
	result_note(result, "TRCCONFIGR.TS was not set, or the trace unit ignores it");
	note_what_survives(survey, &bad, result);
	return true;
}

/* A sink that overflowed may have lost all of one CPU's trace, which is no defect. */
static bool judge_silent(const struct etm_survey *survey, struct result *result)
{
	struct group bad = gather(survey, is_silent);

	if (!bad.count || survey->truncated_windows || survey->recording->lost_records ||
	    survey->recording->is_cut)
		return false;
	result_fail(result, "missing", SOURCE_SUSPECTS | SUSPECT_PERF,
		    "the workload ran on %s, but the recording has no trace from there",
		    place(&bad.cpus).text);
	result_cpus(result, &bad.cpus);
	result_note(
		result,
		"firmware may prohibit trace (see mgmt/trcauthstatus of the trace unit), or a funnel on the way to the sink drops it");
	return true;
}

static bool judge_stuck(const struct etm_survey *survey, struct result *result)
{
	struct group bad = gather(survey, is_stuck);

	if (!bad.count && !gather(survey, has_trace).sum.varies)
		bad = gather(survey, is_frozen);
	if (!bad.count)
		return false;
	if (!bad.sum.varies)
		result_fail(result, "stuck", SOURCE_SUSPECTS,
			    "ETM timestamps stand still on %s: all %s repeat the CPU's first",
			    place(&bad.cpus).text, count_of(bad.sum.stamps).text);
	else
		result_fail(
			result, "stuck", SOURCE_SUSPECTS,
			"ETM timestamps stand still on %s at times: at least %s of %s are stale",
			place(&bad.cpus).text,
			count_of(MAX(bad.sum.stuck, survey->order->stuck_spans)).text,
			count_of(bad.sum.stamps).text);
	result_note(result, "the timestamp source is halted, or its clock is gated");
	note_what_survives(survey, &bad, result);
	return true;
}

static bool judge_backwards(const struct etm_survey *survey, struct result *result)
{
	const struct inversions *between = &survey->order->backwards;
	struct group bad = gather(survey, falls);
	uint64_t count = bad.sum.backwards + between->count;
	uint64_t ticks = MAX(bad.sum.worst_backwards_ticks, between->worst.ticks);

	if (!count)
		return false;
	result_fail(result, "backwards", SOURCE_SUSPECTS,
		    "ETM timestamps go backwards on %s: %s times in %s, by up to %s ticks",
		    place(&bad.cpus).text, count_of(count).text,
		    count_of(bad.sum.stamps ?: result->samples).text, count_of(ticks).text);
	result_measure(result, "ticks", -(double)ticks, -(double)ticks, 0);
	result_note(result, "the timestamp source was reset, or single reads of it go wrong");
	note_what_survives(survey, &bad, result);
	return true;
}

static void excuse_no_trace(const struct etm_survey *survey, struct result *result)
{
	if (survey->info.units[0].registers.protocol == ETM_V3)
		result_skip(result,
			    "the trace is ETMv3 or PTM, and only ETMv4 and ETE are decoded");
	else if (survey->bytes)
		result_inconclusive(
			result, "%s bytes of trace hold no synchronisation packet of a known CPU",
			count_of(survey->bytes).text);
	else if (survey->promised_bytes)
		result_skip(
			result,
			"AUX records announce %s bytes of trace, but the file holds none: perf inject may have stripped it",
			count_of(survey->promised_bytes).text);
	else
		result_skip(result, "the recording has a cs_etm event but no trace");
}

static void excuse_no_stamps(const struct etm_survey *survey, const struct group *all,
			     struct result *result)
{
	if (gather(survey, owes_stamps).count)
		result_inconclusive(result, "%s packets on %s are too few to expect a timestamp",
				    count_of(all->sum.packets).text, place(&all->cpus).text);
	else if (etm_timestamps_asked(survey->info.units))
		result_skip(result, "the trace units have no timestamps (TRCIDR0.TSSIZE is 0)");
	else
		result_skip(
			result,
			"timestamps are off in this trace (%s packets decoded on %s); record with " HOW_TO_RECORD,
			count_of(all->sum.packets).text, place(&all->cpus).text);
}

/* Settles the result if there are no stamps to judge, and then returns false. */
static bool has_stamps(const struct etm_survey *survey, struct result *result)
{
	struct group all;

	if (survey->trouble) {
		result_error(result, "%s", survey->trouble);
		return false;
	}
	if (!survey->tallies) {
		result_skip(result,
			    "the recording has no CoreSight trace; record with " HOW_TO_RECORD);
		return false;
	}
	all = gather(survey, has_trace);
	result->samples = all.sum.stamps;
	if (all.sum.stamps)
		return true;
	if (judge_missing(survey, result) || judge_silent(survey, result))
		return false;
	if (all.count)
		excuse_no_stamps(survey, &all, result);
	else
		excuse_no_trace(survey, result);
	return false;
}

/* These defects void every use of the stamps, so each verdict names them alike. */
static bool source_fails(const struct etm_survey *survey, struct result *result)
{
	return judge_zero(survey, result) || judge_missing(survey, result) ||
	       judge_silent(survey, result) || judge_stuck(survey, result) ||
	       judge_backwards(survey, result);
}

void etm_judge_timestamps(const struct etm_survey *survey, struct result *result)
{
	struct group all = gather(survey, has_trace), sound, undecided;

	if (survey->tallies) {
		result_term(result, "trace_bytes", (int64_t)survey->bytes);
		result_term(result, "packets", (int64_t)all.sum.packets);
		result_term(result, "bad_packets", (int64_t)all.sum.bad_packets);
		result_term(result, "overflows", (int64_t)all.sum.overflows);
	}
	if (!has_stamps(survey, result) || source_fails(survey, result))
		return;
	sound = gather(survey, is_sound);
	undecided = gather(survey, is_undecided);
	if (!sound.count || (undecided.count && survey->knowledge.cpus)) {
		result_inconclusive(result, "too few ETM timestamps on %s to see them advance",
				    place(&undecided.cpus).text);
		return;
	}
	result_pass(result, "%s ETM timestamps on %s advance, and none is zero or goes backwards",
		    count_of(sound.sum.stamps).text, place(&sound.cpus).text);
	if (undecided.count)
		result_note(result, "the evidence is too little to say so on %s",
			    place(&undecided.cpus).text);
}

static bool excuse_alignment(const struct etm_survey *survey, struct result *result)
{
	const struct etm_unit *unit = survey->info.units;

	if (gather(survey, owes_alignment).count) {
		if (!survey->recording->conv.has_zero)
			result_skip(
				result,
				"ticks cannot be converted to perf time: there is no TIME_CONV with time_zero, which needs Linux 5.9 and perf 5.10");
		else if (survey->has_other_clock)
			result_skip(result, "the records are on another clock; record without -k");
		else
			return false;
	} else if (!unit->has_ts_source) {
		result_skip(
			result,
			"the recording does not say which clock stamps the trace, so any rate and offset is legal; perf 6.12 records ts_source");
	} else {
		result_skip(
			result,
			"ts_source is not 1, so the trace has a clock of its own, and any rate and offset is legal");
	}
	return true;
}

void etm_judge_alignment(const struct etm_survey *survey, struct result *result)
{
	struct timing_claim claim = { .subject = "ETM time",
				      .conv = &survey->recording->conv,
				      .min_samples = MIN_STAMPS,
				      .suspects = TRACE_SUSPECTS };
	struct cpus owed;

	if (!has_stamps(survey, result) || excuse_alignment(survey, result) ||
	    source_fails(survey, result))
		return;
	if (survey->knowledge.cpus && survey->knowledge.virtual_cpus) {
		owed = *survey->knowledge.cpus;
		cpus_intersect(&owed, survey->knowledge.virtual_cpus);
		claim.cpus = &owed;
	}
	timing_judge(survey->timing, &claim, result);
	if (!result->samples)
		result_skip(result, "the AUX records have no times; record with " HOW_TO_RECORD);
	else if (result->status == STATUS_FAIL)
		result_note(
			result,
			"still usable: per-CPU branch statistics; not usable: a timeline that mixes this trace with software events");
}

static bool judge_crossed(const struct etm_survey *survey, struct result *result)
{
	const struct inversions *crossed = &survey->order->crossed;

	if (!crossed->count)
		return false;
	result_fail(
		result, "cpu-offset", SOURCE_SUSPECTS,
		"ETM timestamps put %s of %s stretches of trace before another CPU's earlier one: CPU %d is at least %s ticks ahead of CPU %d",
		count_of(crossed->count).text, count_of(survey->order->spans).text,
		crossed->worst.earlier_cpu, count_of(crossed->worst.ticks).text,
		crossed->worst.later_cpu);
	result_cpus(result, &crossed->cpus);
	result_note(result, "the worst is near %s s of perf time",
		    show_timestamp(crossed->worst.at_ns).text);
	result_note(
		result,
		"still usable: each CPU's own timeline and branch statistics; not usable: the order across CPUs");
	return true;
}

void etm_judge_cpu_order(const struct etm_survey *survey, struct result *result)
{
	const struct order_findings *order = survey->order;
	int traced, resolved;
	struct group all;

	if (!has_stamps(survey, result) || source_fails(survey, result) ||
	    judge_crossed(survey, result))
		return;
	all = gather(survey, has_trace);
	traced = cpus_count(survey->knowledge.cpus ?: &all.cpus);
	resolved = cpus_count(&order->resolved);
	if (!order->spans || !traced) {
		result_skip(result, "the AUX records lack times or CPUs; record with " HOW_TO_RECORD
				    " --sample-cpu");
	} else if (traced < 2) {
		result_skip(result, "all the trace is from one CPU");
	} else if (order->is_unsteady) {
		result_inconclusive(
			result,
			"no trace is out of order, but the timestamps fit no one steady clock: it may pause, or the CPUs may differ by less than the gaps in the trace");
	} else if (resolved && (resolved >= traced || !survey->knowledge.cpus)) {
		result_pass(result, "ETM timestamps order the trace of %s, each to within %s",
			    place(&order->resolved).text, show_ns(order->reach_ns).text);
		result_measure(result, "ns", -(double)order->reach_ns, (double)order->reach_ns,
			       (double)result->bound_ns);
		result_note(result, "they follow one clock of about %.3g MHz",
			    1e3 / order->ns_per_tick);
		if (resolved < traced)
			result_note(result, "the evidence is too little on %d other CPUs",
				    traced - resolved);
	} else if (order->widest_ns > result->bound_ns) {
		result_inconclusive(
			result,
			"no trace is out of order, but a CPU could be %s off, past the bound of %s; a wider --bound would decide",
			show_ns(order->widest_ns).text, show_ns(result->bound_ns).text);
	} else {
		result_inconclusive(result,
				    "the CPUs take too few turns to compare their timestamps");
	}
}
