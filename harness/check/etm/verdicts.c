// SPDX-License-Identifier: GPL-2.0
#include "check/advice.h"
#include "check/completeness.h"
#include "check/etm/etm.h"
#include "check/etm/source.h"
#include "check/time/timing_state.h"

/* Far enough on that two conversions with different rates part. */
#define COMPARED_TICKS (UINT64_C(1) << 32)

static bool is_undecided(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return (stats->knowledge.cpus ? etm_is_required(stats, cpu_stats)
				      : cpu_stats->packets > 0) &&
	       !etm_is_sound(stats, cpu_stats);
}

static bool owes_alignment(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return cpu_stats->timestamps && etm_is_virtual(stats, cpu_stats->cpu);
}

static void skip_no_trace(const struct etm_stats *stats, struct result *result)
{
	if (stats->info.units[0].registers.protocol == ETM_V3)
		result_skip(result,
			    "the trace is ETMv3 or PTM, and only ETMv4 and ETE are decoded");
	else if (stats->bytes)
		result_inconclusive(
			result, "%s bytes of trace hold no synchronisation packet of a known CPU",
			show_unsigned(stats->bytes).text);
	else if (stats->promised_bytes)
		result_skip(
			result,
			"AUX records announce %s bytes of trace, but the file holds none: perf inject may have stripped it",
			show_unsigned(stats->promised_bytes).text);
	else
		result_skip(result, "the recording has a cs_etm event, but its trace is empty");
}

static void skip_no_timestamps(const struct etm_stats *stats, const struct etm_group *all,
			       struct result *result)
{
	if (etm_gather(stats, etm_owes_timestamps).count)
		result_inconclusive(result, "%s packets on %s are too few to expect a timestamp",
				    show_unsigned(all->sum.packets).text,
				    show_cpus(&all->cpus).text);
	else if (etm_timestamps_asked(stats->info.units))
		result_skip(result, "the trace units have no timestamps (TRCIDR0.TSSIZE is 0)");
	else
		result_skip(result,
			    "timestamps are off in this trace (%s packets decoded on %s); %s",
			    show_unsigned(all->sum.packets).text, show_cpus(&all->cpus).text,
			    advice(stats->recording, WANT_ETM));
}

/* Settles the result if the recording has no trace that can be decoded, and then returns false. */
static bool has_units(const struct etm_stats *stats, struct result *result)
{
	if (stats->trouble)
		result_error(result, "%s", stats->trouble);
	else if (!stats->per_cpu)
		result_skip(result, "the recording has no CoreSight trace; %s",
			    advice(stats->recording, WANT_ETM));
	return !stats->trouble && stats->per_cpu;
}

static void judge_packets(const struct etm_stats *stats, const struct etm_group *all,
			  struct result *result)
{
	result->samples = all->sum.packets;
	result_term(result, "trace_bytes", (int64_t)stats->bytes);
	result_term(result, "packets", (int64_t)all->sum.packets);
	result_term(result, "bad_packets", (int64_t)all->sum.bad_packets);
	result_term(result, "overflows", (int64_t)all->sum.overflows);
	result_term(result, "aux_truncated", (int64_t)stats->truncated_aux_records);
	if (stats->unexplained_bad_packets) {
		result_fail(
			result, DIAGNOSIS_CORRUPT, TRACE_SUSPECTS | SUSPECT_PERF,
			"%s times the ETM trace%s breaks off in a packet that is not well formed",
			show_unsigned(stats->unexplained_bad_packets).text,
			on_cpus(&stats->bad_cpus).text);
		result_cpus(result, &stats->bad_cpus);
		result_note(result,
			    "the trace was overwritten or copied from the wrong place, or the "
			    "file was damaged later; what follows is lost up to the next "
			    "synchronisation");
		return;
	}
	result_pass(result, "%s ETM packets%s are well formed",
		    show_unsigned(all->sum.packets - all->sum.bad_packets).text,
		    on_cpus(&all->cpus).text);
	if (all->sum.bad_packets)
		result_note(result, "%s more are not, where the kernel says that trace was lost",
			    show_unsigned(all->sum.bad_packets).text);
	if (all->sum.overflows)
		result_note(result,
			    "a trace unit overflowed %s times and dropped trace; address filters "
			    "or fewer options make it write less",
			    show_unsigned(all->sum.overflows).text);
	if (stats->truncated_aux_records)
		result_note(result, "the buffer filled up %s times and trace was lost",
			    show_unsigned(stats->truncated_aux_records).text);
}

void etm_judge_decode(const struct etm_stats *stats, struct result *result)
{
	struct etm_group all = etm_gather(stats, etm_has_trace);

	if (!has_units(stats, result))
		return;
	if (all.count)
		judge_packets(stats, &all, result);
	else
		skip_no_trace(stats, result);
	if (stats->bytes)
		judge_completeness(stats->recording, &stats->coverage, result);
}

/* Settles the result if there are no timestamps to judge, and then returns false. */
static bool has_timestamps(const struct etm_stats *stats, struct result *result)
{
	struct etm_group all;

	if (!has_units(stats, result))
		return false;
	all = etm_gather(stats, etm_has_trace);
	result->samples = all.sum.timestamps;
	if (all.sum.timestamps)
		return true;
	if (etm_source_fails(stats, result))
		return false;
	if (all.count)
		skip_no_timestamps(stats, &all, result);
	else
		skip_no_trace(stats, result);
	return false;
}

void etm_judge_timestamps(const struct etm_stats *stats, struct result *result)
{
	struct etm_group all = etm_gather(stats, etm_has_trace), sound, undecided;

	if (stats->per_cpu) {
		result_term(result, "trace_bytes", (int64_t)stats->bytes);
		result_term(result, "packets", (int64_t)all.sum.packets);
		result_term(result, "bad_packets", (int64_t)all.sum.bad_packets);
		result_term(result, "overflows", (int64_t)all.sum.overflows);
	}
	if (!has_timestamps(stats, result) || etm_source_fails(stats, result))
		return;
	sound = etm_gather(stats, etm_is_sound);
	undecided = etm_gather(stats, is_undecided);
	if (!sound.count || (undecided.count && stats->knowledge.cpus)) {
		result_inconclusive(result, "too few ETM timestamps on %s to see them advance",
				    show_cpus(&undecided.cpus).text);
		return;
	}
	result_pass(result, "%s ETM timestamps on %s advance, and none is zero or goes backwards",
		    show_unsigned(sound.sum.timestamps).text, show_cpus(&sound.cpus).text);
	result_measure(result, "stamps", 0, 0, 0);
	if (stats->unknown_timestamps)
		result_note(
			result,
			"%s more are 0 as trace starts, which means that the time is not known yet",
			show_unsigned(stats->unknown_timestamps).text);
	if (undecided.count)
		result_note(result, "the evidence is too little to say so on %s",
			    show_cpus(&undecided.cpus).text);
}

static bool skip_alignment(const struct etm_stats *stats, struct result *result)
{
	const struct etm_unit *unit = stats->info.units;

	if (etm_gather(stats, owes_alignment).count) {
		if (stats->recording->conv_is_placeholder)
			result_skip(
				result,
				"its TIME_CONV is a placeholder, so there is no conversion and alignment cannot be judged; record with perf");
		else if (!stats->recording->conv.has_zero)
			result_skip(
				result,
				"ticks cannot be converted to perf time: there is no TIME_CONV with time_zero, which needs Linux 5.9 and perf 5.10");
		else if (stats->has_other_clock)
			result_skip(result, "the records are on another clock; record without -k");
		else
			return false;
	} else if (!unit->has_ts_source) {
		result_skip(
			result,
			"the recording does not say which clock the trace's timestamps come from, so any rate and offset is legal; perf 6.12 records ts_source");
	} else {
		result_skip(
			result,
			"ts_source is not 1, so the trace has a clock of its own, and any rate and offset is legal");
	}
	return true;
}

/* perf's only part is to copy the mmap page into TIME_CONV, which a live case can check. */
static unsigned int alignment_suspects(const struct etm_stats *stats)
{
	const struct time_conv *page = stats->knowledge.page, *file = &stats->recording->conv;
	uint64_t ticks, apart_ns;

	if (!page)
		return SOURCE_SUSPECTS | SUSPECT_PERF;
	ticks = MAX(page->cycles, file->cycles) + COMPARED_TICKS;
	apart_ns = ticks_to_ns(page, ticks) - ticks_to_ns(file, ticks);
	return TRACE_SUSPECTS | (MIN(apart_ns, -apart_ns) > NS_PER_US ? SUSPECT_PERF : 0);
}

static void note_outer_timestamps(const struct etm_stats *stats, struct result *result)
{
	if (result->status == STATUS_PASS && stats->outer_timestamps)
		result_note(
			result,
			"%s timestamps of the workload's start and exit are checked only for order and against their AUX records",
			show_unsigned(stats->outer_timestamps).text);
}

void etm_judge_alignment(const struct etm_stats *stats, struct result *result)
{
	struct timing_claim claim = { .subject = "ETM time",
				      .conv = &stats->recording->conv,
				      .min_samples = MIN_TIMESTAMPS,
				      .suspects = alignment_suspects(stats) };
	struct cpus owed;

	if (!has_timestamps(stats, result) || skip_alignment(stats, result) ||
	    etm_source_fails(stats, result))
		return;
	if (stats->knowledge.cpus && stats->knowledge.virtual_cpus) {
		owed = *stats->knowledge.cpus;
		cpus_intersect(&owed, stats->knowledge.virtual_cpus);
		claim.cpus = &owed;
	}
	timing_judge(stats->timing, &claim, result);
	if (result->status == STATUS_FAIL && result_is(result, DIAGNOSIS_CPU_OFFSET))
		result->suspects &= ~SUSPECT_PERF;
	if (!result->samples)
		result_skip(result, "the AUX records have no times; %s",
			    advice(stats->recording, WANT_ETM));
	else if (result->status == STATUS_PASS && !etm_gather(stats, owes_alignment).sum.varies)
		result_inconclusive(result, "too few ETM timestamps to see them advance");
	else if (result->status == STATUS_FAIL)
		result_note(
			result,
			"still usable: per-CPU branch statistics; not usable: a timeline that mixes this trace with software events");
	else if (result->inconclusive && !stats->knowledge.cpus)
		result_note(
			result,
			"only the ends of an AUX record have a bracket; a smaller buffer (-m,PAGES) or a workload that often sleeps gives more of them");
	note_outer_timestamps(stats, result);
}

static bool judge_crossed(const struct etm_stats *stats, struct result *result)
{
	const struct inversions *crossed = &stats->order->crossed;

	if (!crossed->count)
		return false;
	result_fail(
		result, DIAGNOSIS_CPU_OFFSET, SOURCE_SUSPECTS,
		"%s of %s pieces of ETM trace are timestamped before trace that ran earlier on another CPU: CPU %d is at least %s ticks ahead of CPU %d",
		show_unsigned(crossed->count).text, show_unsigned(stats->order->spans).text,
		crossed->worst.earlier_cpu, show_unsigned(crossed->worst.ticks).text,
		crossed->worst.later_cpu);
	result_cpus(result, &crossed->cpus);
	result_note(result, "the worst is near %s s of perf time",
		    show_timestamp(crossed->worst.at_ns).text);
	result_note(
		result,
		"still usable: each CPU's own timeline and branch statistics; not usable: the order across CPUs");
	return true;
}

static bool is_unresolved(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return !cpus_has(&stats->order->resolved, cpu_stats->cpu);
}

/* As in the time judge, the timestamps left out must be too few to hide a lasting error. */
static bool enough_is_resolved(const struct etm_stats *stats, const struct etm_group *all,
			       int64_t bound_ns)
{
	int resolved = cpus_count(&stats->order->resolved);

	/* One CPU can be off against another by as much as both are against the clock. */
	if (stats->order->apart_ns > bound_ns)
		return false;
	if (stats->knowledge.cpus)
		return resolved >= cpus_count(stats->knowledge.cpus) &&
		       stats->order->widest_ns <= bound_ns;
	return resolved && etm_gather(stats, is_unresolved).sum.timestamps <
				   howmany(all->sum.timestamps, LASTING_SHARE);
}

void etm_judge_cpu_order(const struct etm_stats *stats, struct result *result)
{
	const struct order_findings *order = stats->order;
	int traced, resolved;
	struct etm_group all;

	if (!has_timestamps(stats, result) || etm_source_fails(stats, result) ||
	    judge_crossed(stats, result))
		return;
	all = etm_gather(stats, etm_has_trace);
	traced = cpus_count(stats->knowledge.cpus ?: &all.cpus);
	resolved = cpus_count(&order->resolved);
	if (!order->spans || !traced) {
		result_skip(result, "the AUX records lack times or CPUs; %s%s",
			    advice(stats->recording, WANT_ETM),
			    recording_producer(stats->recording) == PRODUCER_PERF ? " --sample-cpu"
										  : "");
	} else if (traced < 2) {
		result_skip(result, "all the trace is from one CPU");
	} else if (order->is_unsteady) {
		result_anomaly(
			result,
			"no trace is out of order, but the timestamps fit no one steady clock: it may pause, or the CPUs may differ by less than the gaps in the trace");
	} else if (enough_is_resolved(stats, &all, result->bound_ns)) {
		result_pass(
			result,
			"no ETM trace of %s is out of order; a lasting error is at most %s between any CPU and a common steady clock, and %s between any two CPUs",
			show_cpus(&order->resolved).text, show_limit(order->reach_ns).text,
			show_limit(order->apart_ns).text);
		result_term(result, "hidden_step_ns", order->apart_ns);
		result_measure(result, "ns", -(double)order->reach_ns, (double)order->reach_ns,
			       (double)result->bound_ns);
		result_note(result, "they follow one clock of about %.3g MHz",
			    1e3 / order->ns_per_tick);
		if (resolved < traced)
			result_note(result, "the evidence is too little on %d other CPUs",
				    traced - resolved);
		note_outer_timestamps(stats, result);
	} else if (MAX(order->widest_ns, order->apart_ns) > result->bound_ns) {
		result_inconclusive(
			result,
			"no trace is out of order, but a CPU could have a lasting error of %s, past the bound of %s; a wider --bound would decide",
			show_limit(MAX(order->widest_ns, order->apart_ns)).text,
			show_ns(result->bound_ns).text);
	} else {
		result_inconclusive(
			result,
			"the trace moves between CPUs too seldom to compare their timestamps");
	}
}

/* Only a case knows when its workload ran. */
static void judge_untraced(const struct etm_stats *stats, struct result *result)
{
	const struct etm_knowledge *knowledge = &stats->knowledge;

	if (!knowledge->untraced_rounds ||
	    (result->status != STATUS_PASS && !result->inconclusive) ||
	    stats->truncated_aux_records || stats->recording->lost_records ||
	    stats->recording->is_cut)
		return;
	result_note(result, "as for the rest: %s", result->reason);
	result_anomaly(
		result,
		"%s times the workload ran on %s and left no trace, and none is reported lost",
		show_unsigned(knowledge->untraced_rounds).text,
		show_cpus(knowledge->untraced_cpus).text);
	result_cpus(result, knowledge->untraced_cpus);
}

static bool has_odd_gap(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return etm_owes_timestamps(stats, cpu_stats) &&
	       etm_gaps_one_is_odd(&cpu_stats->gaps, cpu_stats->timestamps);
}

void etm_judge(const struct etm_stats *stats, etm_verdict_fn *verdict, struct result *result)
{
	struct etm_group odd = etm_gather(stats, has_odd_gap);

	verdict(stats, result);
	if (odd.count && (result->status == STATUS_PASS || result->inconclusive)) {
		result_note(result, "as for the rest: %s", result->reason);
		result_anomaly(
			result,
			"ETM timestamps pause for %s packets on %s, though one in %s packets is a timestamp",
			show_unsigned(odd.sum.gaps.longest_packets).text, show_cpus(&odd.cpus).text,
			show_unsigned(odd.sum.packets / odd.sum.timestamps).text);
		result_cpus(result, &odd.cpus);
	}
	judge_untraced(stats, result);
	if (stats->per_cpu && stats->bytes)
		judge_completeness(stats->recording, &stats->coverage, result);
}
