// SPDX-License-Identifier: GPL-2.0
/* analyze on made-up SPE and ETM recordings that are edited at any place and share. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>

#include "check/analyze.h"
#include "tests/support/analysis.h"
#include "tests/support/synth_run.h"
#include "tests/support/trace_edits.h"

#define BOUND_NS (50 * NS_PER_US)
#define expect(condition, result, format, ...)                                                     \
	cr_expect(condition, "%s, SEED=%" PRIu64 ", edit %" PRIu64 ", " format ": %s %s: %s",      \
		  (result)->name, edit_seed(), number, __VA_ARGS__, status_name((result)->status), \
		  (result)->diagnosis, (result)->reason)
#define for_each_edit(is_spe, count) \
	for (number = 0; number < edit_count(count) && begin(is_spe); number++)

static struct analysis analysis;
static struct edited_file file;
static struct trace_copy *copy;
static uint64_t number, state;

static struct synth *any_spe_recording(void)
{
	struct synth *synth = synth_new(FORM_FILE);

	synth_run(synth, (struct synth_run){ .seed = random_next(&state),
					     .cpus = random_between(&state, 1, 3),
					     .records = any_magnitude(&state, 300, 1),
					     .layout = random_between(&state, 0, SYNTH_SHUFFLED),
					     .spacing_ns = (int64_t)any_magnitude(&state, 2000, 2),
					     .auxtrace_bytes = 2000,
					     .system_wide = one_in(&state, 2),
					     .no_switches = one_in(&state, 4) });
	return synth;
}

static void take_copy(struct synth *synth)
{
	const uint8_t *bytes;

	synth_finish(synth);
	bytes = synth_bytes(synth, &file.size);
	file.data = memcpy(xcalloc(file.size, 1), bytes, file.size);
	synth_free(synth);
	copy = trace_copy_new(&file);
}

static bool begin(bool is_spe)
{
	state = edit_seed() << 32 | number;
	take_copy(is_spe ? any_spe_recording() : synth_etm(&(struct etm_scene){ .raw = true }));
	return true;
}

static void judge(void)
{
	const struct analyze_options options = { .bound_ns = BOUND_NS };
	struct error error;
	FILE *stream;

	trace_copy_store(copy, &file);
	stream = fmemopen(file.data, file.size, "r");
	analysis_free(&analysis);
	cr_assert_eq(analyze_stream(stream, &options, &analysis, &error), 0, "%s", error.text);
	fclose(stream);
	free(file.data);
}

static const struct result *result_of(const char *name)
{
	return analysis_find(&analysis, name);
}

static void check_time_edits(bool is_spe, uint64_t count)
{
	uint64_t counts[STATUS_COUNT] = { 0 };

	for_each_edit(is_spe, count) {
		int cpu = one_in(&state, 2) ? EVERY_CPU : any_cpu(&state, &copy->cpus);
		struct time_edit edit = edit_times(&state, copy, cpu);
		const struct result *result;

		judge();
		result = result_of(is_spe ? "spe-alignment" : "etm-alignment");
		expect(!broken_promise(&edit, result), result,
		       "%" PRId64 " ns%s, of which %" PRId64 " last, breaks \"%s\"", edit.error_ns,
		       edit.grows ? " in the end" : "", edit.lasting_ns,
		       broken_promise(&edit, result));
		counts[result->status]++;
	}
	cr_expect(counts[STATUS_FAIL] * 4 >= number && counts[STATUS_PASS] * 20 >= number,
		  "%" PRIu64 " failures and %" PRIu64 " passes", counts[STATUS_FAIL],
		  counts[STATUS_PASS]);
}

Test(analyze_edits, shifted_and_scaled_spe_times_hide_no_more_than_a_pass_says)
{
	check_time_edits(true, 300);
}

static void spoil_high_byte(void *context, struct copied_timestamp *timestamp)
{
	if (timestamp->index % 9 == *(size_t *)context && timestamp->index < 27)
		timestamp->ticks += UINT64_C(1) << 40;
}

Test(analyze_edits, three_wild_spe_timestamps_of_29_are_spikes_wherever_they_fall)
{
	const int64_t error_ns = span_ns(&synth_conv, UINT64_C(1) << 40);

	for (number = 0; number < 9; number++) {
		struct synth *synth = synth_new(FORM_FILE);
		const struct result *result;
		size_t first = number;

		synth_run(synth,
			  (struct synth_run){ .cpus = 1, .records = 29, .turn_records = 100 });
		take_copy(synth);
		trace_copy_edit_timestamps(copy, spoil_high_byte, &first);
		judge();
		result = result_of("spe-alignment");
		expect(!strcmp(result->diagnosis, "spike") && result->error_ns[0] <= error_ns &&
			       error_ns <= result->error_ns[1],
		       result, "%" PRId64 " ns", error_ns);
	}
}

Test(analyze_edits, shifted_and_scaled_etm_times_hide_no_more_than_a_pass_says)
{
	check_time_edits(false, 100);
}

static bool warns_of(const char *words)
{
	for (size_t i = 0; i < analysis.warnings.count; i++)
		if (strstr(analysis.warnings.items[i], words))
			return true;
	return false;
}

Test(analyze_edits, dropped_and_repeated_trace_never_passes_and_is_sized)
{
	static const char *const terms[] = { "missing_bytes", "bytes_without_aux_record" };

	for_each_edit(number % 3, 120) {
		enum trace_damage damage = number % TRACE_DAMAGES;
		int64_t bytes = (int64_t)damage_trace(&state, copy, damage);
		bool drops = damage == DROP_TRACE || damage == DROP_AUX;
		const struct result *result;

		judge();
		result = result_of(number % 3 ? "spe-decode" : "etm-timestamps");
		/* The end of a recording may race with perf, which leaves a doubt. */
		expect(!strcmp(result->diagnosis, drops ? "missing" : "repeated") ||
			       (drops && result->anomaly),
		       result, "damage %d", damage);
		/* Zeros at the start of unannounced trace cannot be told from padding. */
		expect(!drops ||
			       llabs(result_term_value(result, terms[damage]) - bytes) <= bytes / 8,
		       result, "%" PRId64 " bytes", bytes);
		expect(warns_of(drops ? "missing" : "repeated"), result, "damage %d", damage);
	}
}

struct copying {
	int cpu;
	struct share share;
	uint64_t copies;
};

static void set_copies(void *context, struct copied_timestamp *timestamp)
{
	const struct copying *copying = context;

	if (timestamp->cpu == copying->cpu && share_has(copying->share, timestamp->index))
		timestamp->copies = copying->copies;
}

Test(analyze_edits, spe_records_that_are_repeated_or_lack_a_timestamp_never_pass)
{
	for_each_edit(true, 60) {
		struct copying copying = { any_cpu(&state, &copy->cpus), .copies = number % 2 * 2 };
		const struct result *result;

		copying.share = any_share(&state, copy->timestamps[copying.cpu]);
		trace_copy_edit_timestamps(copy, set_copies, &copying);
		judge();
		result = result_of("spe-order");
		expect(!strcmp(result->diagnosis, copying.copies ? "repeated" : "missing") ||
			       (copying.copies && result->anomaly),
		       result, "%zu records", copying.share.count);
	}
}

Test(analyze_edits, etm_timestamps_that_cease_are_missing)
{
	for_each_edit(false, 12) {
		struct copying copying = { .cpu = any_cpu(&state, &copy->cpus) };
		size_t timestamps = copy->timestamps[copying.cpu];

		copying.share = (struct share){ random_between(&state, 1, timestamps * 3 / 4),
						timestamps, 1 };
		trace_copy_edit_timestamps(copy, set_copies, &copying);
		judge();
		for (size_t i = 0; i < analysis.result_count; i++) {
			const struct result *result = analysis.results[i];

			expect(!starts_with(result->name, "etm-") ||
				       !strcmp(result->name, "etm-decode") ||
				       (!strcmp(result->diagnosis, "missing") &&
					strstr(result->reason, "cease")),
			       result, "after %zu", copying.share.first);
		}
	}
}

/* A counter may be updated only once a microsecond. */
static void coarsen(void *context, struct copied_timestamp *timestamp)
{
	timestamp->ticks -= timestamp->ticks % *(const uint64_t *)context;
}

Test(analyze_edits, a_coarse_counter_lost_records_and_perf_inject_fail_nothing)
{
	uint64_t passes = 0;

	for_each_edit(number % 3, 150) {
		uint64_t step_ticks = random_between(
			&state, 1, (uint64_t)(NS_PER_US / ns_per_tick(&copy->recording->conv)));

		trace_copy_edit_timestamps(copy, coarsen, &step_ticks);
		copy->writes_trace_first = one_in(&state, 4);
		if (one_in(&state, 2))
			lose_records(&state, copy);
		judge();
		for (size_t i = 0; i < analysis.result_count; i++) {
			const struct result *result = analysis.results[i];

			expect(result->status == STATUS_PASS ||
				       (result->status == STATUS_SKIP && !result->anomaly),
			       result, "steps of %" PRIu64 " ticks", step_ticks);
		}
		passes += result_of(number % 3 ? "spe-alignment" : "etm-alignment")->status ==
			  STATUS_PASS;
	}
	cr_expect_gt(passes * 2, number);
}
