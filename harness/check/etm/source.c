// SPDX-License-Identifier: GPL-2.0
#include "check/etm/source.h"

/* A recording of one value in all may be one short burst, unless it is this large and this long. */
#define FROZEN_TIMESTAMPS 32
#define FROZEN_NS (100 * NS_PER_US)
/* Of the affected, and as many of the others. */
#define DRAWN_CPUS 8

struct etm_group etm_gather(const struct etm_stats *stats, etm_cpu_test *test)
{
	struct etm_group group = { 0 };
	struct etm_cpu_stats *sum = &group.sum;

	for (size_t i = 0; i < stats->per_cpu_count; i++) {
		const struct etm_cpu_stats *cpu_stats = &stats->per_cpu[i];

		if (!test(stats, cpu_stats))
			continue;
		group.count++;
		cpus_add(&group.cpus, cpu_stats->cpu);
		sum->packets += cpu_stats->packets;
		sum->branches += cpu_stats->branches;
		sum->bad_packets += cpu_stats->bad_packets;
		sum->overflows += cpu_stats->overflows;
		sum->timestamps += cpu_stats->timestamps;
		sum->zeros += cpu_stats->zeros;
		sum->aux_records += cpu_stats->aux_records;
		sum->zero_aux_records += cpu_stats->zero_aux_records;
		sum->backwards += cpu_stats->backwards;
		sum->worst_backwards_ticks =
			MAX(sum->worst_backwards_ticks, cpu_stats->worst_backwards_ticks);
		sum->stuck += cpu_stats->stuck;
		sum->gaps.overdue_packets += cpu_stats->gaps.overdue_packets;
		sum->gaps.longest_packets =
			MAX(sum->gaps.longest_packets, cpu_stats->gaps.longest_packets);
		sum->gaps.ends_overdue |= cpu_stats->gaps.ends_overdue;
		sum->varies |= cpu_stats->varies;
	}
	return group;
}

static const struct etm_unit *unit_of(const struct etm_stats *stats,
				      const struct etm_cpu_stats *cpu_stats)
{
	return cpu_stats->cpu < 0 ? stats->info.units : etm_unit_of(&stats->info, cpu_stats->cpu);
}

bool etm_has_trace(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	(void)stats;
	return cpu_stats->packets;
}

static bool has_zeros(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	(void)stats;
	return cpu_stats->zeros;
}

bool etm_owes_timestamps(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	const struct etm_unit *unit = unit_of(stats, cpu_stats);

	return etm_timestamps_asked(unit) && etm_timestamp_bits(unit);
}

static bool lacks_timestamps(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return etm_owes_timestamps(stats, cpu_stats) && cpu_stats->gaps.overdue_packets;
}

bool etm_is_required(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return stats->knowledge.cpus && cpus_has(stats->knowledge.cpus, cpu_stats->cpu);
}

static bool is_silent(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return etm_is_required(stats, cpu_stats) && !cpu_stats->packets;
}

static bool is_stuck(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return cpu_stats->stuck || cpus_has(&stats->order->stuck, cpu_stats->cpu) ||
	       (cpu_stats->cpu < 0 && stats->order->stuck_spans &&
		!cpus_count(&stats->order->stuck));
}

static bool is_frozen(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	(void)stats;
	return !cpu_stats->varies && cpu_stats->timestamps >= FROZEN_TIMESTAMPS &&
	       (cpu_stats->aux_records >= FROZEN_TIMESTAMPS ||
		cpu_stats->last_ns >= cpu_stats->first_ns + FROZEN_NS);
}

static bool falls(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return cpu_stats->backwards || cpus_has(&stats->order->backwards.cpus, cpu_stats->cpu);
}

bool etm_is_sound(const struct etm_stats *stats, const struct etm_cpu_stats *cpu_stats)
{
	return cpu_stats->varies && cpu_stats->followed >= MIN_TIMESTAMPS && !cpu_stats->zeros &&
	       !lacks_timestamps(stats, cpu_stats) && !is_stuck(stats, cpu_stats) &&
	       !falls(stats, cpu_stats);
}

static void draw_cpus(const struct etm_stats *stats, const struct cpus *bad, bool wants_bad,
		      uint64_t origin_ns, json_t *plot)
{
	size_t drawn = 0;

	for (size_t i = 0; i < stats->per_cpu_count && drawn < DRAWN_CPUS; i++) {
		const struct etm_cpu_stats *cpu_stats = &stats->per_cpu[i];

		if (!cpu_stats->curve.count || cpus_has(bad, cpu_stats->cpu) != wants_bad)
			continue;
		etm_curve_draw(&cpu_stats->curve, origin_ns,
			       cpu_stats->cpu < 0 ? plot_series(plot, "any CPU")
						  : plot_series(plot, "CPU %d", cpu_stats->cpu));
		drawn++;
	}
}

static void draw_timestamps(const struct etm_stats *stats, const struct cpus *bad,
			    struct result *result)
{
	const struct time_conv *conv = &stats->recording->conv;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	json_t *plot, *counter;

	for (size_t i = 0; i < stats->per_cpu_count; i++) {
		const struct etm_curve *curve = &stats->per_cpu[i].curve;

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
	if (conv->has_zero && conv->mult && !stats->has_other_clock && etm_is_virtual(stats, -1)) {
		counter = plot_series(plot, "the counter");
		series_point(counter, 0, (double)(first_ns - conv->zero) / ns_per_tick(conv));
		series_point(counter, (double)(last_ns - first_ns),
			     (double)(last_ns - conv->zero) / ns_per_tick(conv));
	}
	draw_cpus(stats, bad, true, first_ns, plot);
	draw_cpus(stats, bad, false, first_ns, plot);
	for (size_t i = 0; i < stats->first_zero_count; i++)
		detail_violation(result, &stats->first_zeros[i]);
}

static void note_what_survives(const struct etm_stats *stats, const struct etm_group *bad,
			       struct result *result)
{
	struct etm_group sound = etm_gather(stats, etm_is_sound);

	result_cpus(result, &bad->cpus);
	draw_timestamps(stats, &bad->cpus, result);
	result_note(
		result,
		"still usable: each CPU's own branch order, so per-CPU branch statistics such as AutoFDO profiles (perf script --itrace=Zb decodes without timestamps)");
	result_note(
		result,
		"not usable: a timeline, the order across CPUs, and the times that perf prints for this trace");
	if (sound.count)
		result_note(result, "timestamps do advance on %s", show_cpus(&sound.cpus).text);
}

static bool judge_zero(const struct etm_stats *stats, struct result *result)
{
	struct etm_group bad = etm_gather(stats, has_zeros);

	if (!bad.count)
		return false;
	result_fail(result, DIAGNOSIS_ZERO, SOURCE_SUSPECTS,
		    "ETM timestamps are zero on %s: %s of %s, in %s of %s AUX records",
		    show_cpus(&bad.cpus).text, show_unsigned(bad.sum.zeros).text,
		    show_unsigned(bad.sum.timestamps).text,
		    show_unsigned(bad.sum.zero_aux_records).text,
		    show_unsigned(bad.sum.aux_records).text);
	result_measure(result, "stamps", (double)bad.sum.zeros, (double)bad.sum.zeros, 0);
	result_note(
		result,
		"the timestamp source is off or not selected: look at the CoreSight timestamp generator, which firmware starts, and at TRFCR_ELx.TS, which the kernel sets");
	note_what_survives(stats, &bad, result);
	return true;
}

static bool judge_missing(const struct etm_stats *stats, struct result *result)
{
	struct etm_group bad = etm_gather(stats, lacks_timestamps);

	if (!bad.count)
		return false;
	if (!bad.sum.timestamps) {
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
	note_what_survives(stats, &bad, result);
	return true;
}

/* A sink that overflowed may have lost all of one CPU's trace, which is no defect. */
static bool judge_silent(const struct etm_stats *stats, struct result *result)
{
	struct etm_group bad = etm_gather(stats, is_silent);

	if (!bad.count || stats->truncated_aux_records || stats->recording->lost_records ||
	    stats->recording->is_cut)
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

static bool judge_stuck(const struct etm_stats *stats, struct result *result)
{
	struct etm_group bad = etm_gather(stats, is_stuck);

	if (!bad.count && !etm_gather(stats, etm_has_trace).sum.varies)
		bad = etm_gather(stats, is_frozen);
	if (!bad.count)
		return false;
	if (!bad.sum.varies)
		result_fail(result, DIAGNOSIS_STUCK, SOURCE_SUSPECTS,
			    "ETM timestamps stand still on %s: all %s repeat the CPU's first",
			    show_cpus(&bad.cpus).text, show_unsigned(bad.sum.timestamps).text);
	else
		result_fail(
			result, DIAGNOSIS_STUCK, SOURCE_SUSPECTS,
			"ETM timestamps stand still on %s at times: at least %s of %s are stale",
			show_cpus(&bad.cpus).text,
			show_unsigned(MAX(bad.sum.stuck, stats->order->stuck_spans)).text,
			show_unsigned(bad.sum.timestamps).text);
	result_note(result, "the timestamp source is halted, or its clock is gated");
	note_what_survives(stats, &bad, result);
	return true;
}

static bool judge_backwards(const struct etm_stats *stats, struct result *result)
{
	const struct inversions *between = &stats->order->backwards;
	struct etm_group bad = etm_gather(stats, falls);
	uint64_t count = bad.sum.backwards + between->count;
	uint64_t ticks = MAX(bad.sum.worst_backwards_ticks, between->worst.ticks);

	if (!count)
		return false;
	result_fail(result, DIAGNOSIS_BACKWARDS, SOURCE_SUSPECTS,
		    "ETM timestamps go backwards on %s: %s times in %s, by up to %s ticks",
		    show_cpus(&bad.cpus).text, show_unsigned(count).text,
		    show_unsigned(bad.sum.timestamps ?: result->samples).text,
		    show_unsigned(ticks).text);
	result_measure(result, "ticks", -(double)ticks, -(double)ticks, 0);
	result_note(result, "the timestamp source was reset, or single reads of it go wrong");
	note_what_survives(stats, &bad, result);
	return true;
}

bool etm_source_fails(const struct etm_stats *stats, struct result *result)
{
	return judge_zero(stats, result) || judge_missing(stats, result) ||
	       judge_silent(stats, result) || judge_stuck(stats, result) ||
	       judge_backwards(stats, result);
}
