#include "check/etm/source.h"

/* A recording of one value in all may be one short burst, unless it is this large and this long. */
#define FROZEN_STAMPS 32
#define FROZEN_NS (100 * NS_PER_US)
/* Of the affected, and as many of the others. */
#define DRAWN_CPUS 8

struct etm_group etm_gather(const struct etm_survey *survey, etm_tally_test *test)
{
	struct etm_group group = { 0 };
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
		sum->gaps.overdue_packets += tally->gaps.overdue_packets;
		sum->gaps.longest_packets =
			MAX(sum->gaps.longest_packets, tally->gaps.longest_packets);
		sum->gaps.ends_overdue |= tally->gaps.ends_overdue;
		sum->varies |= tally->varies;
	}
	return group;
}

static const struct etm_unit *unit_of(const struct etm_survey *survey,
				      const struct etm_tally *tally)
{
	return tally->cpu < 0 ? survey->info.units : etm_unit_of(&survey->info, tally->cpu);
}

bool etm_has_trace(const struct etm_survey *survey, const struct etm_tally *tally)
{
	(void)survey;
	return tally->packets;
}

static bool has_zeros(const struct etm_survey *survey, const struct etm_tally *tally)
{
	(void)survey;
	return tally->zeros;
}

bool etm_owes_stamps(const struct etm_survey *survey, const struct etm_tally *tally)
{
	const struct etm_unit *unit = unit_of(survey, tally);

	return etm_timestamps_asked(unit) && etm_timestamp_bits(unit);
}

static bool lacks_stamps(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return etm_owes_stamps(survey, tally) && tally->gaps.overdue_packets;
}

bool etm_is_required(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return survey->knowledge.cpus && cpus_has(survey->knowledge.cpus, tally->cpu);
}

static bool is_silent(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return etm_is_required(survey, tally) && !tally->packets;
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

bool etm_is_sound(const struct etm_survey *survey, const struct etm_tally *tally)
{
	return tally->varies && tally->followed >= MIN_STAMPS && !tally->zeros &&
	       !lacks_stamps(survey, tally) && !is_stuck(survey, tally) && !falls(survey, tally);
}

static void draw_cpus(const struct etm_survey *survey, const struct cpus *bad, bool wants_bad,
		      uint64_t origin_ns, json_t *plot)
{
	size_t drawn = 0;

	for (size_t i = 0; i < survey->tally_count && drawn < DRAWN_CPUS; i++) {
		const struct etm_tally *tally = &survey->tallies[i];

		if (!tally->curve.count || cpus_has(bad, tally->cpu) != wants_bad)
			continue;
		etm_curve_draw(&tally->curve, origin_ns,
			       tally->cpu < 0 ? plot_series(plot, "any CPU")
					      : plot_series(plot, "CPU %d", tally->cpu));
		drawn++;
	}
}

static void draw_stamps(const struct etm_survey *survey, const struct cpus *bad,
			struct result *result)
{
	const struct time_conv *conv = &survey->recording->conv;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	json_t *plot, *counter;

	for (size_t i = 0; i < survey->tally_count; i++) {
		const struct etm_curve *curve = &survey->tallies[i].curve;

		for (size_t j = 0; j < curve->count; j++) {
			first_ns = MIN(first_ns, curve->points[j].time_ns);
			last_ns = MAX(last_ns, curve->points[j].time_ns);
		}
	}
	if (!last_ns)
		return;
	plot = detail_plot(result, "lines", "Timestamps against time",
			   (struct axes){ "time of the AUX record", "ns", "timestamp", "ticks" },
			   0);
	if (conv->has_zero && conv->mult && !survey->has_other_clock &&
	    etm_is_virtual(survey, -1)) {
		counter = plot_series(plot, "the counter");
		series_point(counter, 0, (double)(first_ns - conv->zero) / ns_per_tick(conv));
		series_point(counter, (double)(last_ns - first_ns),
			     (double)(last_ns - conv->zero) / ns_per_tick(conv));
	}
	draw_cpus(survey, bad, true, first_ns, plot);
	draw_cpus(survey, bad, false, first_ns, plot);
	for (size_t i = 0; i < survey->first_zero_count; i++)
		detail_violation(result, &survey->first_zeros[i]);
}

static void note_what_survives(const struct etm_survey *survey, const struct etm_group *bad,
			       struct result *result)
{
	struct etm_group sound = etm_gather(survey, etm_is_sound);

	result_cpus(result, &bad->cpus);
	draw_stamps(survey, &bad->cpus, result);
	result_note(
		result,
		"still usable: each CPU's own branch order, so per-CPU branch statistics such as AutoFDO profiles (perf script --itrace=Z decodes without timestamps)");
	result_note(
		result,
		"not usable: a timeline, the order across CPUs, and the times that perf prints for this trace");
	if (sound.count)
		result_note(result, "timestamps do advance on %s", show_cpus(&sound.cpus).text);
}

static bool judge_zero(const struct etm_survey *survey, struct result *result)
{
	struct etm_group bad = etm_gather(survey, has_zeros);

	if (!bad.count)
		return false;
	result_fail(result, DIAGNOSIS_ZERO, SOURCE_SUSPECTS,
		    "ETM timestamps are zero on %s: %s of %s, in %s of %s AUX records",
		    show_cpus(&bad.cpus).text, show_unsigned(bad.sum.zeros).text,
		    show_unsigned(bad.sum.stamps).text, show_unsigned(bad.sum.zero_windows).text,
		    show_unsigned(bad.sum.windows).text);
	result_measure(result, "stamps", (double)bad.sum.zeros, (double)bad.sum.zeros, 0);
	result_note(
		result,
		"the timestamp source is off or not selected: look at the CoreSight timestamp generator, which firmware starts, and at TRFCR_ELx.TS, which the kernel sets");
	note_what_survives(survey, &bad, result);
	return true;
}

static bool judge_missing(const struct etm_survey *survey, struct result *result)
{
	struct etm_group bad = etm_gather(survey, lacks_stamps);

	if (!bad.count)
		return false;
	if (!bad.sum.stamps) {
		result_fail(result, DIAGNOSIS_MISSING, TRACE_SUSPECTS,
			    "ETM timestamps were asked for, but none of %s packets on %s is one",
			    show_unsigned(bad.sum.packets).text, show_cpus(&bad.cpus).text);
		result_note(result, "TRCCONFIGR.TS was not set, or the trace unit ignores it");
	} else {
		result_fail(
			result, DIAGNOSIS_MISSING, TRACE_SUSPECTS,
			"ETM timestamps %s on %s: %s of %s packets lie where timestamps were due and none came",
			bad.sum.gaps.ends_overdue ? "cease" : "are missing at times",
			show_cpus(&bad.cpus).text, show_unsigned(bad.sum.gaps.overdue_packets).text,
			show_unsigned(bad.sum.packets).text);
		result_note(
			result,
			"TRCCONFIGR.TS was not kept, as across a power-down, or the trace unit stopped obeying it");
	}
	result_term(result, "packets_without_timestamp", (int64_t)bad.sum.gaps.overdue_packets);
	note_what_survives(survey, &bad, result);
	return true;
}

/* A sink that overflowed may have lost all of one CPU's trace, which is no defect. */
static bool judge_silent(const struct etm_survey *survey, struct result *result)
{
	struct etm_group bad = etm_gather(survey, is_silent);

	if (!bad.count || survey->truncated_windows || survey->recording->lost_records ||
	    survey->recording->is_cut)
		return false;
	result_fail(result, DIAGNOSIS_MISSING, SOURCE_SUSPECTS | SUSPECT_PERF,
		    "the workload ran on %s, but the recording has no trace from there",
		    show_cpus(&bad.cpus).text);
	result_cpus(result, &bad.cpus);
	result_note(
		result,
		"firmware may prohibit trace (see mgmt/trcauthstatus of the trace unit), or a funnel on the way to the sink drops it");
	return true;
}

static bool judge_stuck(const struct etm_survey *survey, struct result *result)
{
	struct etm_group bad = etm_gather(survey, is_stuck);

	if (!bad.count && !etm_gather(survey, etm_has_trace).sum.varies)
		bad = etm_gather(survey, is_frozen);
	if (!bad.count)
		return false;
	if (!bad.sum.varies)
		result_fail(result, DIAGNOSIS_STUCK, SOURCE_SUSPECTS,
			    "ETM timestamps stand still on %s: all %s repeat the CPU's first",
			    show_cpus(&bad.cpus).text, show_unsigned(bad.sum.stamps).text);
	else
		result_fail(
			result, DIAGNOSIS_STUCK, SOURCE_SUSPECTS,
			"ETM timestamps stand still on %s at times: at least %s of %s are stale",
			show_cpus(&bad.cpus).text,
			show_unsigned(MAX(bad.sum.stuck, survey->order->stuck_spans)).text,
			show_unsigned(bad.sum.stamps).text);
	result_note(result, "the timestamp source is halted, or its clock is gated");
	note_what_survives(survey, &bad, result);
	return true;
}

static bool judge_backwards(const struct etm_survey *survey, struct result *result)
{
	const struct inversions *between = &survey->order->backwards;
	struct etm_group bad = etm_gather(survey, falls);
	uint64_t count = bad.sum.backwards + between->count;
	uint64_t ticks = MAX(bad.sum.worst_backwards_ticks, between->worst.ticks);

	if (!count)
		return false;
	result_fail(result, DIAGNOSIS_BACKWARDS, SOURCE_SUSPECTS,
		    "ETM timestamps go backwards on %s: %s times in %s, by up to %s ticks",
		    show_cpus(&bad.cpus).text, show_unsigned(count).text,
		    show_unsigned(bad.sum.stamps ?: result->samples).text,
		    show_unsigned(ticks).text);
	result_measure(result, "ticks", -(double)ticks, -(double)ticks, 0);
	result_note(result, "the timestamp source was reset, or single reads of it go wrong");
	note_what_survives(survey, &bad, result);
	return true;
}

bool etm_source_fails(const struct etm_survey *survey, struct result *result)
{
	return judge_zero(survey, result) || judge_missing(survey, result) ||
	       judge_silent(survey, result) || judge_stuck(survey, result) ||
	       judge_backwards(survey, result);
}
