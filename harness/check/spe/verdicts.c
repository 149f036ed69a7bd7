// SPDX-License-Identifier: GPL-2.0
/* The verdicts on SPE trace: decoding, the order and alignment of times, and context ids. */
#include <inttypes.h>

#include "base/units.h"
#include "check/advice.h"
#include "check/completeness.h"
#include "check/spe/spe.h"
#include "check/spe/stats.h"
#include "check/time/timing_state.h"

#define MIN_RECORDS 16
#define TRACE_SUSPECTS (SUSPECT_HARDWARE | SUSPECT_KERNEL)
#define RECORD_HINT "perf record -e arm_spe/ts_enable=1/"
/* More wrong timestamps than these, in a row or as a share of all, are not called spikes. */
#define MOST_SPIKES_IN_A_ROW 4
#define LEAST_TIMESTAMPS_PER_SPIKE 4

/* Names the CPUs in the result, and gives " on CPU 1" for its reason, or "". */
static struct shown blame(struct result *result, const struct cpus *cpus)
{
	result_cpus(result, cpus);
	return on_cpus(cpus);
}

static bool lacks_records(const struct spe_stats *stats, struct result *result)
{
	if (stats->totals.records)
		return false;
	if (stats->recording->trace_kind != TRACE_SPE)
		result_skip(result, "it has no SPE trace; %s", advice(stats->recording, WANT_SPE));
	else if (stats->snapshot_aux_records && !stats->auxtraces)
		result_skip(result, "no snapshot was taken; send perf SIGUSR2, or record with -Se");
	else
		result_inconclusive(result, "its SPE trace is empty; record for longer, or with a "
					    "smaller interval (-c)");
	return true;
}

static bool lacks_timestamps(const struct spe_stats *stats, struct result *result)
{
	struct spe_config config = spe_config(stats->recording);
	const struct spe_order *order = &stats->order;
	/* Only events that differ in ts_enable can give records of both kinds. */
	bool are_owed = config.all & CONFIG_TS_ENABLE ||
			(stats->with_timestamp && !(config.any & CONFIG_TS_ENABLE));

	if (lacks_records(stats, result))
		return true;
	if (order->without_timestamp && are_owed) {
		result_fail(result, DIAGNOSIS_MISSING, TRACE_SUSPECTS,
			    "%s of %s SPE records have no timestamp%s, though %s",
			    show_unsigned(order->without_timestamp).text,
			    show_unsigned(stats->totals.records).text,
			    blame(result, &order->cpus_without_timestamp).text,
			    config.all & CONFIG_TS_ENABLE ? "ts_enable is set" : "the others do");
		result_note(result, "the driver did not set PMSCR_EL1.TS, or the core ignored it");
		result->samples = stats->totals.records;
		return true;
	}
	if (!stats->with_timestamp)
		result_skip(result, "its SPE records have no timestamps; use " RECORD_HINT);
	return !stats->with_timestamp;
}

static void judge_bytes(const struct spe_stats *stats, struct result *result)
{
	if (!stats->bad_bytes && lacks_records(stats, result))
		return;
	result->samples = stats->totals.records;
	result_term(result, "bytes", (int64_t)stats->bytes);
	result_term(result, "bad_bytes", (int64_t)stats->bad_bytes);
	result_term(result, "kernel_records", (int64_t)stats->kernel_records);
	result_term(result, "uncovered_records", (int64_t)stats->uncovered_records);
	result_term(result, "aux_records", (int64_t)stats->aux_records);
	result_term(result, "aux_truncated", (int64_t)stats->truncated);
	result_term(result, "aux_partial", (int64_t)stats->partial);
	result_term(result, "aux_collisions", (int64_t)stats->collisions);
	result_term(result, "snapshot_wraps", (int64_t)stats->snapshot_wraps);
	if (stats->bad_bytes) {
		result_fail(result, DIAGNOSIS_CORRUPT, TRACE_SUSPECTS | SUSPECT_PERF,
			    "%s of %s bytes of SPE trace%s belong to no well-formed record",
			    show_unsigned(stats->bad_bytes).text, show_unsigned(stats->bytes).text,
			    blame(result, &stats->bad_cpus).text);
		result_note(result, "the trace was overwritten or copied from the wrong place, or "
				    "the file was damaged later");
		return;
	}
	result_pass(result, "%s SPE records are well formed",
		    show_unsigned(stats->totals.records).text);
	if (stats->truncated)
		result_note(result,
			    "the buffer filled up %s times and trace was lost; a larger one "
			    "(-m,PAGES) or interval (-c) avoids that",
			    show_unsigned(stats->truncated).text);
}

void spe_judge_decode(const struct spe_stats *stats, struct result *result)
{
	judge_bytes(stats, result);
	/* A stranger's file may have been stripped of them, but not a case's own. */
	if ((stats->markers || stats->knowledge.context) && result->status == STATUS_PASS &&
	    !stats->aux_records && !stats->recording->lost_records)
		result_fail(result, DIAGNOSIS_MISSING, SUSPECT_KERNEL | SUSPECT_PERF,
			    "no AUX record announces any of the %s bytes of SPE trace",
			    show_unsigned(stats->bytes).text);
	else if (stats->recording->trace_kind == TRACE_SPE)
		judge_completeness(stats->recording, &stats->coverage, result);
}

static struct shown show_ticks(const struct time_conv *conv, uint64_t ticks)
{
	return conv->mult ? show_ns(span_ns(conv, ticks)) : show_text("%" PRIu64 " ticks", ticks);
}

static bool has_wild_timestamps(const struct spe_stats *stats)
{
	const struct spe_order *order = &stats->order;

	return order->wild_error.count && order->longest_outside <= MOST_SPIKES_IN_A_ROW &&
	       order->outside * LEAST_TIMESTAMPS_PER_SPIKE <= stats->bracketed;
}

static void fail_wild(const struct spe_stats *stats, struct result *result)
{
	const struct error_span *error = &stats->order.wild_error;

	result_fail(result, DIAGNOSIS_SPIKE, TRACE_SUSPECTS,
		    "%s of %s SPE timestamps%s lie far outside their AUX records, off by %s",
		    show_unsigned(error->count).text, show_unsigned(stats->bracketed).text,
		    blame(result, &stats->order.wild_cpus).text,
		    show_interval_ns(error->low_ns, error->high_ns).text);
	result_time_error(result, error->low_ns, error->high_ns);
}

static void fail_disorder(const struct spe_stats *stats, struct result *result)
{
	const struct time_conv *conv = &stats->recording->conv;
	const struct spe_order *order = &stats->order;
	const struct error_span *error = &order->backwards_error;
	uint64_t from = order->worst_backwards.from_ticks, to = order->worst_backwards.to_ticks;
	struct shown times = show_unsigned(order->backwards);
	struct shown where = blame(result, &order->backwards_cpus);

	result->samples = stats->with_timestamp;
	result_term(result, "steps_back", (int64_t)order->backwards);
	if (conv->mult && error->count && !error->is_open)
		result_time_error(result, error->low_ns, error->high_ns);
	if (has_wild_timestamps(stats))
		fail_wild(stats, result);
	else if (order->spikes == order->backwards)
		result_fail(result, DIAGNOSIS_SPIKE, TRACE_SUSPECTS,
			    "%s single SPE timestamps%s are out of order, the worst by at least %s",
			    times.text, where.text, show_ticks(conv, from - to).text);
	else
		result_fail(result, DIAGNOSIS_BACKWARDS, TRACE_SUSPECTS,
			    "SPE time goes backwards %s times%s, by up to %s", times.text,
			    where.text, show_ticks(conv, from - to).text);
	if (result_is(result, DIAGNOSIS_SPIKE))
		result_note(result, "single reads go wrong, as with a counter erratum");
	else
		result_note(
			result,
			"suspect the timestamp source, or stale or repeated records in the buffer");
	if (conv->mult && order->backwards && order->lone_error.count == order->backwards)
		result_note(
			result, "if the timestamps next to them are right, they are off by %s",
			show_interval_ns(order->lone_error.low_ns, order->lone_error.high_ns).text);
	if (order->backwards)
		result_note(result, "the largest step back is from tick %" PRIu64 " to %" PRIu64,
			    from, to);
	for (size_t i = 0; conv->mult && i < MIN(order->backwards, DETAIL_VIOLATIONS); i++)
		detail_violation(result, &order->first_backwards[i]);
}

/* Returns whether it has given a verdict. */
static bool judge_copies(const struct spe_stats *stats, struct result *result)
{
	const struct spe_order *order = &stats->order;
	int64_t by_chance = order->copies ? spe_order_chance_copies(order) : 0;
	AUTO_FREE char *finding = NULL;

	if ((int64_t)order->copies <= by_chance)
		return false;
	finding = xasprintf(
		"%s of %s SPE records%s repeat the record before them, timestamp and all",
		show_unsigned(order->copies).text, show_unsigned(stats->with_timestamp).text,
		blame(result, &order->copy_cpus).text);
	if (by_chance < 0 || (int64_t)order->copies >= 2 * by_chance + MIN_RECORDS) {
		result_fail(result, DIAGNOSIS_REPEATED, TRACE_SUSPECTS | SUSPECT_PERF, "%s",
			    finding);
		result_note(result, "records were written or copied twice, and would count twice");
	} else {
		result_anomaly(result, "%s; so few may be chance, on a coarse counter", finding);
	}
	result_term(result, "repeated_records", (int64_t)order->copies);
	return true;
}

void spe_judge_order(const struct spe_stats *stats, struct result *result)
{
	const struct spe_order *order = &stats->order;

	if (lacks_timestamps(stats, result))
		return;
	result->samples = stats->with_timestamp;
	if (stats->zeros) {
		result_fail(result, DIAGNOSIS_ZERO, SUSPECT_HARDWARE | SUSPECT_FIRMWARE,
			    "%s of %s SPE timestamps are 0%s", show_unsigned(stats->zeros).text,
			    show_unsigned(stats->with_timestamp).text,
			    blame(result, &order->zero_cpus).text);
		result_note(result, "the counter's value does not reach the profiling unit");
	} else if (order->longest_repeat) {
		result_fail(result, DIAGNOSIS_STUCK, SUSPECT_HARDWARE | SUSPECT_FIRMWARE,
			    "SPE repeats one timestamp for %s records%s",
			    show_unsigned(order->longest_repeat).text,
			    blame(result, &order->stuck_cpus).text);
		result_note(result, "the counter that feeds the profiling unit has stopped");
	} else if (order->backwards) {
		fail_disorder(stats, result);
		/* Markers limit the error more closely than AUX records do. */
		if (stats->markers && stats->recording->time_conv_bytes)
			spe_markers_size_disorder(stats->markers, result);
	} else if (judge_copies(stats, result)) {
		return;
	} else if (order->advances < MIN_RECORDS) {
		result_inconclusive(result, "SPE time advances only %s times; record for longer",
				    show_unsigned(order->advances).text);
	} else {
		result_pass(result, "%s SPE timestamps advance in order on each CPU",
			    show_unsigned(stats->with_timestamp).text);
	}
}

static bool lacks_brackets(const struct spe_stats *stats, struct result *result)
{
	const struct recording *recording = stats->recording;

	if (stats->bracketed)
		return false;
	if (stats->has_other_clock)
		result_skip(result,
			    "its records are on another clock than SPE's; record without -k");
	else if (recording->conv_is_placeholder)
		result_skip(result, "its TIME_CONV is a placeholder, so there is no conversion and "
				    "alignment cannot be judged; record with perf");
	else if (!recording->time_conv_bytes || !recording->conv.has_zero)
		result_skip(result, "no TIME_CONV record comes before its trace; record with Linux "
				    "5.9 or later, and without --tail-synthesize, or let "
				    "`perfproof repair` work one out");
	else
		result_skip(result, "no AUX record with a time covers its trace; record with -T");
	return true;
}

static void judge_timing(const struct spe_stats *stats, const struct timing *timing,
			 struct result *result)
{
	const struct timing_claim claim = {
		.subject = "SPE time",
		.conv = &stats->recording->conv,
		.min_samples = MIN_RECORDS,
		/* perf copies TIME_CONV from the mmap page, and a file cannot show that it did. */
		.suspects = TRACE_SUSPECTS | SUSPECT_FIRMWARE | SUSPECT_PERF,
	};

	timing_judge(timing, &claim, result);
	result->samples = stats->bracketed;
	if (result->status != STATUS_FAIL)
		return;
	/* One conversion serves every CPU and every record, so it can only affect them all. */
	if (result_is(result, DIAGNOSIS_RAW_TICKS))
		result->suspects = SUSPECT_KERNEL | SUSPECT_PERF;
	else if (!result_is(result, DIAGNOSIS_OFFSET) && !result_is(result, DIAGNOSIS_DRIFT))
		result->suspects &= ~SUSPECT_PERF;
}

/* Context ids that name the wrong tasks would make right times look wrong. */
static bool schedule_misleads(const struct spe_stats *stats, int64_t bound_ns)
{
	AUTO_RESULT struct result alone = { 0 };
	bool misleads;

	if (!stats->by_slices.attribution.foreign)
		return false;
	result_init(&alone, "", bound_ns);
	judge_timing(stats, stats->by_aux, &alone);
	misleads = alone.status != STATUS_FAIL ||
		   stats->by_slices.attribution.foreign > stats->by_slices.attribution.right;
	return misleads;
}

/* The ends of an AUX record do not show how time ran in between, nor how few timestamps are off. */
static bool order_says_more(const struct spe_stats *stats, const struct result *result)
{
	const struct spe_order *order = &stats->order;

	if (has_wild_timestamps(stats))
		return !stats->zeros;
	return order->backwards &&
	       (result->status != STATUS_FAIL || result_is(result, DIAGNOSIS_JITTER) ||
		order->backwards > order->advances);
}

static void judge_within_aux(const struct spe_stats *stats, struct result *result)
{
	if (lacks_timestamps(stats, result) || lacks_brackets(stats, result))
		return;
	judge_timing(stats,
		     schedule_misleads(stats, result->bound_ns) ? stats->by_aux
								: stats->by_slices.timing,
		     result);
	if (order_says_more(stats, result)) {
		AUTO_RESULT struct result disorder = { 0 };

		result_init_like(&disorder, result);
		fail_disorder(stats, &disorder);
		result_adopt(result, &disorder);
	} else if (stats->order.longest_repeat && result->status != STATUS_FAIL) {
		result_anomaly(result, "SPE time stands still for %s records",
			       show_unsigned(stats->order.longest_repeat).text);
		return;
	}
	if (result->status == STATUS_PASS && stats->bracketed < stats->with_timestamp)
		result_note(result, "%s more timestamps have no AUX record to be held against",
			    show_unsigned(stats->with_timestamp - stats->bracketed).text);
	if (stats->past_user_records)
		result_note(result,
			    "%s records were not held against time slices, since their AUX record "
			    "has more than %s of user space",
			    show_unsigned(stats->past_user_records).text,
			    show_count(MAX_USER_RECORDS).text);
	if (result->inconclusive)
		result_note(result,
			    "a smaller interval (-c), kernel samples, --switch-events and "
			    "a workload that often sleeps all make the result more precise");
	if (result->status == STATUS_FAIL && spe_config(stats->recording).any & CONFIG_PCT_ENABLE)
		result_note(result,
			    "pct_enable takes time from the physical counter, while TIME_CONV "
			    "describes the virtual one; record without it");
}

void spe_judge_alignment(const struct spe_stats *stats, struct result *result)
{
	if (stats->markers)
		spe_markers_judge(stats->markers, result);
	else
		judge_within_aux(stats, result);
}

static void fail_wrong_task(const struct attribution *attribution, struct result *result)
{
	AUTO_TEXT struct text first = { 0 };

	result_fail(result, DIAGNOSIS_WRONG_TASK, TRACE_SUSPECTS,
		    "%s of %s EL0 records%s name a task that was not running",
		    show_unsigned(attribution->wrong).text,
		    show_unsigned(attribution->wrong + attribution->right).text,
		    blame(result, &attribution->wrong_cpus).text);
	text_add(&first, "the first names task %d", attribution->first_wrong.named_tid);
	if (attribution->first_wrong.time_ns)
		text_add(&first, " at %s", show_timestamp(attribution->first_wrong.time_ns).text);
	if (attribution->first_wrong.running_tid != ANY_TASK)
		text_add(&first, ", when task %d ran", attribution->first_wrong.running_tid);
	result_note(result, "%s; CONTEXTIDR does not follow the scheduler", text_get(&first));
}

void spe_judge_context(const struct spe_stats *stats, struct result *result)
{
	const struct attribution *attribution = &stats->by_slices.attribution;

	if (lacks_records(stats, result))
		return;
	result->samples = attribution->right + attribution->wrong;
	if (stats->with_context && stats->without_context) {
		result_fail(
			result, DIAGNOSIS_MISSING, TRACE_SUSPECTS,
			"context packets come and go: %s EL0 records have one, and %s have none",
			show_unsigned(stats->with_context).text,
			show_unsigned(stats->without_context).text);
		result_note(result, "older drivers decide on PMSCR_EL1.CX at each start, by the "
				    "privilege of whichever task is running");
	} else if (!stats->with_context) {
		result_skip(result,
			    "no EL0 record has a context packet; record user space as root, "
			    "on a kernel with CONFIG_PID_IN_CONTEXTIDR");
	} else if (spe_status(stats, spe_judge_order, result->bound_ns) == STATUS_FAIL ||
		   spe_status(stats, judge_within_aux, result->bound_ns) == STATUS_FAIL) {
		result_skip(result, "not checked, since this needs SPE times that are right");
	} else if (!result->samples) {
		result_skip(
			result,
			"no SPE record's context id can be compared with context switches; use " RECORD_HINT
			" --switch-events, without -k");
	} else if (attribution->wrong && (attribution->right || stats->sees_kernel_threads)) {
		fail_wrong_task(attribution, result);
	} else if (attribution->wrong) {
		result_inconclusive(result, "no context id names the running task, as is normal in "
					    "a pid namespace; record outside it, with -a");
	} else if (attribution->right < MIN_RECORDS) {
		result_inconclusive(result,
				    "only %s context ids could be checked; record for longer",
				    show_unsigned(attribution->right).text);
	} else {
		result_pass(result, "%s EL0 records name the task that was running",
			    show_unsigned(attribution->right).text);
	}
}

enum status spe_status(const struct spe_stats *stats, spe_verdict_fn *verdict, int64_t bound_ns)
{
	AUTO_RESULT struct result result = { 0 };

	result_init(&result, "", bound_ns);
	verdict(stats, &result);
	return result.status;
}

/* A few wrong timestamps can fit a constant error, but no constant error puts them out of order. */
static bool says_more(const struct result *found, const struct result *own)
{
	if (own->status == STATUS_FAIL)
		return result_is(found, DIAGNOSIS_SPIKE) && own->suspects & SUSPECT_HARDWARE &&
		       result_is_offset(own);
	return own->status == STATUS_PASS || own->inconclusive;
}

/* The first failure counts, or else the first anomaly. */
void spe_judge(const struct spe_stats *stats, spe_verdict_fn *verdict, struct result *result)
{
	spe_verdict_fn *const checks[] = { spe_judge_decode, spe_judge_order, judge_within_aux };
	/* Times that are wrong but in order count only for a claim about time. */
	size_t count = ARRAY_SIZE(checks) - !stats->markers;
	AUTO_RESULT struct result worst = { 0 };

	verdict(stats, result);
	result_init_like(&worst, result);
	for (size_t i = 0; i < count && worst.status != STATUS_FAIL; i++) {
		AUTO_RESULT struct result found = { 0 };

		result_init_like(&found, result);
		checks[i](stats, &found);
		if (found.status == STATUS_FAIL || (found.anomaly && !worst.anomaly))
			result_adopt(&worst, &found);
	}
	if ((worst.status == STATUS_FAIL || worst.anomaly) && says_more(&worst, result))
		result_adopt(result, &worst);
}
