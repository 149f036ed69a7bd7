#include "check/completeness.h"
#include "check/etm/etm.h"
#include "check/etm/source.h"
#include "check/time/timing_state.h"

#define HOW_TO_RECORD "perf record -e cs_etm/timestamp=1/ -T"
/* Far enough on that two conversions with different rates part. */
#define COMPARED_TICKS (UINT64_C(1) << 32)

static bool is_undecided(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return (survey->knowledge.cpus ? etm_is_required(survey, tally) : tally->packets > 0) &&
	       !etm_is_sound(survey, tally);
}

static bool owes_alignment(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->stamps && etm_is_virtual(survey, tally->cpu);
}

static void excuse_no_trace(const struct etm_survey *survey, struct result *result)
{
	if (survey->info.units[0].registers.protocol == ETM_V3)
		result_skip(result,
			    "the trace is ETMv3 or PTM, and only ETMv4 and ETE are decoded");
	else if (survey->bytes)
		result_inconclusive(
			result, "%s bytes of trace hold no synchronisation packet of a known CPU",
			show_unsigned(survey->bytes).text);
	else if (survey->promised_bytes)
		result_skip(
			result,
			"AUX records announce %s bytes of trace, but the file holds none: perf inject may have stripped it",
			show_unsigned(survey->promised_bytes).text);
	else
		result_skip(result, "the recording has a cs_etm event, but its trace is empty");
}

static void excuse_no_stamps(const struct etm_survey *survey, const struct etm_group *all,
			     struct result *result)
{
	if (etm_gather(survey, etm_owes_stamps).count)
		result_inconclusive(result, "%s packets on %s are too few to expect a timestamp",
				    show_unsigned(all->sum.packets).text,
				    show_cpus(&all->cpus).text);
	else if (etm_timestamps_asked(survey->info.units))
		result_skip(result, "the trace units have no timestamps (TRCIDR0.TSSIZE is 0)");
	else
		result_skip(
			result,
			"timestamps are off in this trace (%s packets decoded on %s); record with " HOW_TO_RECORD,
			show_unsigned(all->sum.packets).text, show_cpus(&all->cpus).text);
}

/* Settles the result if there are no stamps to judge, and then returns false. */
static bool has_stamps(const struct etm_survey *survey, struct result *result)
{
	struct etm_group all;

	if (survey->trouble) {
		result_error(result, "%s", survey->trouble);
		return false;
	}
	if (!survey->tallies) {
		result_skip(result,
			    "the recording has no CoreSight trace; record with " HOW_TO_RECORD);
		return false;
	}
	all = etm_gather(survey, etm_has_trace);
	result->samples = all.sum.stamps;
	if (all.sum.stamps)
		return true;
	if (etm_source_fails(survey, result))
		return false;
	if (all.count)
		excuse_no_stamps(survey, &all, result);
	else
		excuse_no_trace(survey, result);
	return false;
}

void etm_judge_timestamps(const struct etm_survey *survey, struct result *result)
{
	struct etm_group all = etm_gather(survey, etm_has_trace), sound, undecided;

	if (survey->tallies) {
		result_term(result, "trace_bytes", (int64_t)survey->bytes);
		result_term(result, "packets", (int64_t)all.sum.packets);
		result_term(result, "bad_packets", (int64_t)all.sum.bad_packets);
		result_term(result, "overflows", (int64_t)all.sum.overflows);
	}
	if (!has_stamps(survey, result) || etm_source_fails(survey, result))
		return;
	sound = etm_gather(survey, etm_is_sound);
	undecided = etm_gather(survey, is_undecided);
	if (!sound.count || (undecided.count && survey->knowledge.cpus)) {
		result_inconclusive(result, "too few ETM timestamps on %s to see them advance",
				    show_cpus(&undecided.cpus).text);
		return;
	}
	result_pass(result, "%s ETM timestamps on %s advance, and none is zero or goes backwards",
		    show_unsigned(sound.sum.stamps).text, show_cpus(&sound.cpus).text);
	result_measure(result, "stamps", 0, 0, 0);
	if (undecided.count)
		result_note(result, "the evidence is too little to say so on %s",
			    show_cpus(&undecided.cpus).text);
}

static bool excuse_alignment(const struct etm_survey *survey, struct result *result)
{
	const struct etm_unit *unit = survey->info.units;

	if (etm_gather(survey, owes_alignment).count) {
		if (survey->recording->conv_is_placeholder)
			result_skip(
				result,
				"its TIME_CONV is a placeholder, so there is no conversion and alignment cannot be judged; record with perf");
		else if (!survey->recording->conv.has_zero)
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

/* perf's only part is to copy the mmap page into TIME_CONV, which a live case can check. */
static unsigned int alignment_suspects(const struct etm_survey *survey)
{
	const struct time_conv *page = survey->knowledge.page, *file = &survey->recording->conv;
	uint64_t ticks, apart_ns;

	if (!page)
		return SOURCE_SUSPECTS | SUSPECT_PERF;
	ticks = MAX(page->cycles, file->cycles) + COMPARED_TICKS;
	apart_ns = ticks_to_ns(page, ticks) - ticks_to_ns(file, ticks);
	return TRACE_SUSPECTS | (MIN(apart_ns, -apart_ns) > NS_PER_US ? SUSPECT_PERF : 0);
}

static void note_outer_stamps(const struct etm_survey *survey, struct result *result)
{
	if (result->status == STATUS_PASS && survey->outer_stamps)
		result_note(
			result,
			"%s timestamps of the workload's start and exit are checked only for order and against their AUX records",
			show_unsigned(survey->outer_stamps).text);
}

void etm_judge_alignment(const struct etm_survey *survey, struct result *result)
{
	struct timing_claim claim = { .subject = "ETM time",
				      .conv = &survey->recording->conv,
				      .min_samples = MIN_STAMPS,
				      .suspects = alignment_suspects(survey) };
	struct cpus owed;

	if (!has_stamps(survey, result) || excuse_alignment(survey, result) ||
	    etm_source_fails(survey, result))
		return;
	if (survey->knowledge.cpus && survey->knowledge.virtual_cpus) {
		owed = *survey->knowledge.cpus;
		cpus_intersect(&owed, survey->knowledge.virtual_cpus);
		claim.cpus = &owed;
	}
	timing_judge(survey->timing, &claim, result);
	if (result->status == STATUS_FAIL && result_is(result, DIAGNOSIS_CPU_OFFSET))
		result->suspects &= ~SUSPECT_PERF;
	if (!result->samples)
		result_skip(result, "the AUX records have no times; record with " HOW_TO_RECORD);
	else if (result->status == STATUS_PASS && !etm_gather(survey, owes_alignment).sum.varies)
		result_inconclusive(result, "too few ETM timestamps to see them advance");
	else if (result->status == STATUS_FAIL)
		result_note(
			result,
			"still usable: per-CPU branch statistics; not usable: a timeline that mixes this trace with software events");
	else if (result->inconclusive && !survey->knowledge.cpus)
		result_note(
			result,
			"only the ends of an AUX record have a bracket; a smaller buffer (-m,PAGES) or a workload that often sleeps gives more of them");
	note_outer_stamps(survey, result);
}

static bool judge_crossed(const struct etm_survey *survey, struct result *result)
{
	const struct inversions *crossed = &survey->order->crossed;

	if (!crossed->count)
		return false;
	result_fail(
		result, DIAGNOSIS_CPU_OFFSET, SOURCE_SUSPECTS,
		"ETM timestamps put %s of %s stretches of trace before another CPU's earlier one: CPU %d is at least %s ticks ahead of CPU %d",
		show_unsigned(crossed->count).text, show_unsigned(survey->order->spans).text,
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

static bool is_unresolved(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return !cpus_has(&survey->order->resolved, tally->cpu);
}

/* As in the time judge, an error in all the stamps that are left out must be too few to last. */
static bool enough_is_resolved(const struct etm_survey *survey, const struct etm_group *all,
			       int64_t bound_ns)
{
	int resolved = cpus_count(&survey->order->resolved);

	/* One CPU can be off against another by as much as both are against the clock. */
	if (survey->order->apart_ns > bound_ns)
		return false;
	if (survey->knowledge.cpus)
		return resolved >= cpus_count(survey->knowledge.cpus) &&
		       survey->order->widest_ns <= bound_ns;
	return resolved && etm_gather(survey, is_unresolved).sum.stamps <
				   howmany(all->sum.stamps, LASTING_SHARE);
}

void etm_judge_cpu_order(const struct etm_survey *survey, struct result *result)
{
	const struct order_findings *order = survey->order;
	int traced, resolved;
	struct etm_group all;

	if (!has_stamps(survey, result) || etm_source_fails(survey, result) ||
	    judge_crossed(survey, result))
		return;
	all = etm_gather(survey, etm_has_trace);
	traced = cpus_count(survey->knowledge.cpus ?: &all.cpus);
	resolved = cpus_count(&order->resolved);
	if (!order->spans || !traced) {
		result_skip(result, "the AUX records lack times or CPUs; record with " HOW_TO_RECORD
				    " --sample-cpu");
	} else if (traced < 2) {
		result_skip(result, "all the trace is from one CPU");
	} else if (order->is_unsteady) {
		result_anomaly(
			result,
			"no trace is out of order, but the timestamps fit no one steady clock: it may pause, or the CPUs may differ by less than the gaps in the trace");
	} else if (enough_is_resolved(survey, &all, result->bound_ns)) {
		result_pass(
			result,
			"no ETM trace of %s is out of order; none has a lasting error over %s against one steady clock, nor over %s against another",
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
		note_outer_stamps(survey, result);
	} else if (MAX(order->widest_ns, order->apart_ns) > result->bound_ns) {
		result_inconclusive(
			result,
			"no trace is out of order, but a CPU could have a lasting error of %s, past the bound of %s; a wider --bound would decide",
			show_limit(MAX(order->widest_ns, order->apart_ns)).text,
			show_ns(result->bound_ns).text);
	} else {
		result_inconclusive(result,
				    "the CPUs take too few turns to compare their timestamps");
	}
}

/* Only a case knows when its workload ran. */
static void judge_untraced(const struct etm_survey *survey, struct result *result)
{
	const struct etm_knowledge *knowledge = &survey->knowledge;

	if (!knowledge->untraced_visits ||
	    (result->status != STATUS_PASS && !result->inconclusive) || survey->truncated_windows ||
	    survey->recording->lost_records || survey->recording->is_cut)
		return;
	result_note(result, "as for the rest: %s", result->reason);
	result_anomaly(result,
		       "%s of the workload's visits to %s left no trace, and none is reported lost",
		       show_unsigned(knowledge->untraced_visits).text,
		       show_cpus(knowledge->untraced_cpus).text);
	result_cpus(result, knowledge->untraced_cpus);
}

static bool has_odd_gap(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return etm_owes_stamps(survey, tally) && etm_gaps_one_is_odd(&tally->gaps, tally->stamps);
}

void etm_judge(const struct etm_survey *survey, etm_verdict_fn *verdict, struct result *result)
{
	struct etm_group odd = etm_gather(survey, has_odd_gap);

	verdict(survey, result);
	if (odd.count && (result->status == STATUS_PASS || result->inconclusive)) {
		result_note(result, "as for the rest: %s", result->reason);
		result_anomaly(
			result,
			"ETM timestamps pause for %s packets on %s, though one in %s packets is a timestamp",
			show_unsigned(odd.sum.gaps.longest_packets).text, show_cpus(&odd.cpus).text,
			show_unsigned(odd.sum.packets / odd.sum.stamps).text);
		result_cpus(result, &odd.cpus);
	}
	judge_untraced(survey, result);
	if (survey->tallies && survey->bytes)
		judge_completeness(survey->recording, &survey->coverage, result);
}
