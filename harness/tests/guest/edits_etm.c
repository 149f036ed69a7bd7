// SPDX-License-Identifier: GPL-2.0
/* The ETM cases, on the evidence of a healthy run that is edited at any place and share. */
#include <criterion/criterion.h>
#include <inttypes.h>

#include "api/case.h"
#include "tests/support/trace_edits.h"

#define expect(condition, format, ...)                                                        \
	cr_expect(condition, "%s, SEED=%" PRIu64 ", edit %" PRIu64 ", " format ": %s %s: %s", \
		  result.name, edit_seed(), number, __VA_ARGS__, status_name(result.status),  \
		  result.diagnosis, result.reason)
#define for_each_edit(name, count) \
	for (number = 0; number < edit_count(count) && begin(name); number++)
#define ANY_CASE (all_cases[number % ARRAY_SIZE(all_cases)])

static const char *const all_cases[] = { "etm-timestamps", "etm-alignment", "etm-cpu-order" };
static struct edited *edited;
static struct trace_copy *copy;
static struct result result;
static uint64_t number, state;

static bool begin(const char *name)
{
	state = edit_seed() << 32 | number;
	edited = edited_open(healthy_dir(), name);
	copy = trace_copy_new(edited_file(edited, PERF_DATA));
	return true;
}

static enum status judge(void)
{
	trace_copy_store(copy, edited_file(edited, PERF_DATA));
	result_free(&result);
	edited_judge(edited, LIVE_BOUND_NS, &result);
	return result.status;
}

static bool fails_as(const char *diagnosis)
{
	return judge() == STATUS_FAIL && !strcmp(result.diagnosis, diagnosis);
}

static void check_time_edit(const struct time_edit *edit)
{
	const char *promise;

	judge();
	promise = broken_promise(edit, &result);
	expect(!promise, "%" PRId64 " ns%s, of which %" PRId64 " last, breaks \"%s\"",
	       edit->error_ns, edit->grows ? " in the end" : "", edit->lasting_ns, promise);
}

Test(edits_etm, shifted_and_scaled_times_hide_no_more_than_alignment_says)
{
	uint64_t counts[STATUS_COUNT] = { 0 };

	for_each_edit("etm-alignment", 200) {
		int cpu = one_in(&state, 2) ? EVERY_CPU : any_cpu(&state, &copy->cpus);
		struct time_edit edit = edit_times(&state, copy, cpu);

		check_time_edit(&edit);
		counts[result.status]++;
	}
	cr_expect(counts[STATUS_FAIL] * 4 >= number && counts[STATUS_PASS] * 20 >= number,
		  "%" PRIu64 " failures and %" PRIu64 " passes", counts[STATUS_FAIL],
		  counts[STATUS_PASS]);
}

Test(edits_etm, one_cpu_s_shifted_and_scaled_times_hide_no_more_than_cpu_order_says)
{
	uint64_t counts[STATUS_COUNT] = { 0 };

	for_each_edit("etm-cpu-order", 150) {
		struct time_edit edit = edit_times(&state, copy, any_cpu(&state, &copy->cpus));

		check_time_edit(&edit);
		counts[result.status]++;
	}
	cr_expect(counts[STATUS_FAIL] * 4 >= number && counts[STATUS_PASS] * 20 >= number,
		  "%" PRIu64 " failures and %" PRIu64 " passes", counts[STATUS_FAIL],
		  counts[STATUS_PASS]);
}

/* An edit of some of one CPU's timestamps. */
static struct {
	int cpu;
	struct share share;
	uint64_t ticks, previous_ticks;
} chosen;

static bool is_chosen(const struct copied_timestamp *timestamp)
{
	return timestamp->cpu == chosen.cpu && share_has(chosen.share, timestamp->index);
}

static void choose(void)
{
	chosen.cpu = any_cpu(&state, &copy->cpus);
	chosen.share = any_share(&state, copy->timestamps[chosen.cpu]);
	chosen.ticks = chosen.previous_ticks = 0;
}

/* An eighth of them or more, in a row. */
static void choose_lasting(void)
{
	do
		choose();
	while (chosen.share.stride > 1 || chosen.share.count * 8 < copy->timestamps[chosen.cpu]);
}

static void make_zero(void *context, struct copied_timestamp *timestamp)
{
	(void)context;
	if (is_chosen(timestamp))
		timestamp->ticks = 0;
}

/* Up to eight in a row are legal as trace starts, which unit/analyze_etm.c tests. */
Test(edits_etm, zeros_fail_every_case)
{
	for_each_edit(ANY_CASE, 15) {
		do
			choose();
		while (chosen.share.count <= 8);
		trace_copy_edit_timestamps(copy, make_zero, NULL);
		expect(fails_as("zero"), "from %zu", chosen.share.first);
	}
}

static void step_back(void *context, struct copied_timestamp *timestamp)
{
	(void)context;
	if (is_chosen(timestamp))
		timestamp->ticks = chosen.previous_ticks - chosen.ticks;
	else if (timestamp->cpu == chosen.cpu)
		chosen.previous_ticks = timestamp->ticks;
}

Test(edits_etm, a_timestamp_below_the_one_before_fails_every_case)
{
	for_each_edit(ANY_CASE, 45) {
		choose();
		chosen.share.first = MAX(chosen.share.first, 1);
		chosen.share.count = 1;
		chosen.ticks = any_magnitude(&state, 1, 20);
		trace_copy_edit_timestamps(copy, step_back, NULL);
		expect(fails_as("backwards"), "%" PRIu64 " ticks at %zu", chosen.ticks,
		       chosen.share.first);
	}
}

static void freeze(void *context, struct copied_timestamp *timestamp)
{
	(void)context;
	if (is_chosen(timestamp))
		timestamp->ticks = chosen.ticks = chosen.ticks ?: timestamp->ticks;
}

Test(edits_etm, a_timestamp_that_is_repeated_for_long_fails_every_case)
{
	for_each_edit(ANY_CASE, 15) {
		choose_lasting();
		trace_copy_edit_timestamps(copy, freeze, NULL);
		expect(fails_as("stuck"), "%zu from %zu", chosen.share.count, chosen.share.first);
	}
}

static void leave_out(void *context, struct copied_timestamp *timestamp)
{
	(void)context;
	timestamp->copies = !is_chosen(timestamp);
}

Test(edits_etm, timestamps_that_cease_for_long_never_pass)
{
	for_each_edit(ANY_CASE, 30) {
		choose_lasting();
		trace_copy_edit_timestamps(copy, leave_out, NULL);
		expect(fails_as("missing") || result.anomaly, "%zu from %zu", chosen.share.count,
		       chosen.share.first);
	}
}

Test(edits_etm, dropped_or_repeated_trace_or_aux_records_never_pass)
{
	for_each_edit(ANY_CASE, 60) {
		enum trace_damage damage = number % TRACE_DAMAGES;
		uint64_t bytes = damage_trace(&state, copy, damage);

		/* The end of a recording may race with perf, which leaves a doubt. */
		expect(damage == DROP_TRACE || damage == DROP_AUX
			       ? fails_as("missing") || result.anomaly
			       : fails_as("repeated"),
		       "damage %d to %" PRIu64 " bytes", damage, bytes);
	}
}

/* The file agrees with itself, and only the workload's markers show that trace is gone. */
Test(edits_etm, trace_that_is_gone_with_its_aux_records_never_passes)
{
	for_each_edit(ANY_CASE, 15) {
		size_t total = 0, index = 0;

		choose();
		for (size_t i = 0; i < copy->count; i++)
			total += copy->records[i].cpu == chosen.cpu && copy->records[i].trace.size;
		chosen.share = (struct share){ 0, total >> random_between(&state, 0, 2), 1 };
		chosen.share.first = random_between(&state, 0, total - chosen.share.count);
		for (struct copied_record *aux = copy->records; aux < copy->records + copy->count;
		     aux++)
			if (aux->cpu == chosen.cpu && aux->trace.size &&
			    share_has(chosen.share, index++))
				aux->copies = aux->trace.size = 0;
		expect(fails_as("missing") || result.anomaly, "%zu of %zu from %zu",
		       chosen.share.count, total, chosen.share.first);
	}
}

/* A counter may be updated only once a microsecond, and a unit may repeat or skip a timestamp. */
static void add_noise(void *context, struct copied_timestamp *timestamp)
{
	timestamp->ticks -= timestamp->ticks % *(const uint64_t *)context;
	if (one_in(&state, 8))
		timestamp->copies = random_between(&state, 0, 8);
}

static void change_clock(void *context, struct copied_timestamp *timestamp)
{
	timestamp->ticks =
		(uint64_t)((double)timestamp->ticks * *(const double *)context) + chosen.ticks;
}

Test(edits_etm, legal_noise_fails_nothing_and_costs_a_pass_only_with_lost_records)
{
	for_each_edit(ANY_CASE, 120) {
		uint64_t step_ticks = random_between(
			&state, 1, (uint64_t)(NS_PER_US / ns_per_tick(&copy->recording->conv)));
		bool loses = one_in(&state, 2);

		trace_copy_edit_timestamps(copy, add_noise, &step_ticks);
		copy->writes_trace_first = one_in(&state, 4);
		if (loses)
			lose_records(&state, copy);
		expect(judge() == STATUS_PASS || (loses && result.inconclusive && !result.anomaly),
		       "steps of %" PRIu64 " ticks", step_ticks);
	}
}

Test(edits_etm, a_clock_of_any_rate_and_epoch_keeps_its_order)
{
	for_each_edit(number % 2 ? "etm-timestamps" : "etm-cpu-order", 20) {
		double rate = (double)any_magnitude(&state, 250, 5) / 1000;

		chosen.ticks = any_magnitude(&state, 1, 50);
		trace_copy_edit_timestamps(copy, change_clock, &rate);
		expect(judge() == STATUS_PASS, "%.3f times the rate", rate);
	}
}
