// SPDX-License-Identifier: GPL-2.0
/* analyze's period checks, on synthetic recordings. */
#include <criterion/criterion.h>

#include "check/period/period.h"
#include "tests/support/analysis.h"
#include "tests/support/sim_pmu.h"
#include "tests/support/synth.h"

#define PERIOD 500000
#define ID 100
#define FIELDS (SYNTH_ID_FIELDS | PERF_SAMPLE_PERIOD)

static struct result result;
static struct synth *synth;
static uint64_t fields;
static uint64_t idle_ns; /* by which enabled time is ahead of running time */
static const char *event_name = "event";
static int pid;	       /* or 0 if each tid is a process */
static bool is_sorted; /* by time, as perf inject does: LOST follows the sample that it explains */
static bool is_split;  /* it is a later file of --switch-output */
static struct stalls stalls;

static void release(void)
{
	result_free(&result);
}

TestSuite(period_analyze, .fini = release);

static void begin(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.sample_type = fields = FIELDS | (attr.inherit_stat ? 0 : PERF_SAMPLE_READ);
	attr.read_format =
		PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.sample_period = attr.sample_period ? attr.sample_period : PERIOD;
	synth = synth_new(is_split ? FORM_PIPE : FORM_FILE);
	synth_event(synth, event_name, &attr, ID, 2);
	if (is_split)
		synth_text_feature(synth, FEATURE_CMDLINE, "--switch-output=1s");
}

static void add_lost(const struct origin *origin, int64_t records)
{
	synth_record(synth, PERF_RECORD_LOST, 0, (uint64_t[]){ origin->id, records }, 16, origin);
}

static void add(int cpu, int tid, struct count_sample counted)
{
	struct read_value value = { .value = counted.count, .id = ID + cpu };
	struct sample sample = { .fields = fields,
				 .pid = pid ? pid : tid,
				 .tid = tid,
				 .cpu = cpu,
				 .time_ns = counted.time_ns,
				 .id = value.id,
				 .period = counted.period,
				 .read = { counted.count + idle_ns, counted.count, 1, &value } };
	struct origin origin = { value.id, cpu, tid, counted.time_ns };

	if (counted.sched_outs)
		synth_record(synth, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, "", 0,
			     &origin);
	if (counted.lost && !is_sorted)
		add_lost(&origin, counted.lost);
	if (counted.causes)
		synth_record(synth, PERF_RECORD_UNTHROTTLE, 0,
			     (uint64_t[]){ counted.time_ns, value.id, value.id }, 24, &origin);
	synth_sample(synth, &sample);
	if (counted.lost && is_sorted)
		add_lost(&origin, counted.lost);
}

static void add_fork(int32_t process, int32_t tid, uint64_t time_ns)
{
	synth_record(synth, PERF_RECORD_FORK, 0,
		     (uint32_t[]){ process, 1, tid, 1, (uint32_t)time_ns, 0 }, 24,
		     &(struct origin){ ID, 0, 1, time_ns });
}

static void judge(const char *check)
{
	result_free(&result);
	result_init(&result, check, NS_PER_MS);
	if (stalls.items)
		period_judge_stream(synth_finish(synth), stalls, &result);
	else
		analyze_into(synth_finish(synth), check, &result);
	synth_free(synth);
}

static void expect(const char *check, enum status status, const char *diagnosis)
{
	judge(check);
	cr_assert_eq(result.status, status, "%s", result.reason);
	cr_assert_str_eq(result.diagnosis, diagnosis, "%s", result.reason);
}

static void add_two(struct sim_pmu first, struct sim_pmu second, bool same_cpu)
{
	first.period = second.period = PERIOD;
	first.skid = second.skid = 900;
	second.random = 7;
	for (int i = 0; i < 100; i++) {
		add(0, 10, sim_pmu_sample(&first));
		add(!same_cpu, 11, sim_pmu_sample(&second));
	}
}

Test(period_analyze, each_cpu_has_its_own_account)
{
	begin((struct perf_event_attr){ 0 });
	add_two((struct sim_pmu){ 0 }, (struct sim_pmu){ 0 }, false);
	expect("period-samples", STATUS_PASS, "");
	cr_assert_eq(result.samples, 200);

	begin((struct perf_event_attr){ 0 });
	add_two((struct sim_pmu){ 0 }, (struct sim_pmu){ .scale = 4 }, false);
	expect("period-samples", STATUS_FAIL, "scaled");
}

Test(period_analyze, each_inherited_thread_has_its_own_account)
{
	begin((struct perf_event_attr){ .inherit = 1 });
	add_two((struct sim_pmu){ 0 }, (struct sim_pmu){ 0 }, true);
	/* New tasks get the same tids. */
	add_fork(10, 10, 1);
	add_fork(11, 11, 1);
	add_two((struct sim_pmu){ 0 }, (struct sim_pmu){ 0 }, true);
	expect("period-samples", STATUS_PASS, "");
}

static void add_late(bool has_read_polls)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 900, .stall_one_in = 9 };
	static struct stall items[200];

	begin((struct perf_event_attr){ .context_switch = 1 });
	stalls = (struct stalls){ items, 0 };
	for (size_t i = 0; i < ARRAY_SIZE(items); i++) {
		struct count_sample sample = sim_pmu_sample(&pmu);

		if (has_read_polls && sample.delay_ns)
			items[stalls.count++] =
				(struct stall){ sample.time_ns - sample.delay_ns - 900,
						sample.time_ns };
		add(0, 10, sample);
	}
}

Test(period_analyze, only_the_workload_can_show_that_no_sample_is_missing_before_a_late_one)
{
	add_late(false);
	expect("period-samples", STATUS_SKIP, "");
	add_late(true);
	expect("period-samples", STATUS_PASS, "");
}

Test(period_analyze, samples_that_are_gone_never_pass_wherever_they_were)
{
	static const struct {
		int from, to, every;
	} gone[] = { { 0, 160, 1 }, { 20, 180, 1 }, { 0, 200, 3 }, { 0, 200, 40 } };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(gone); i++) {
		struct sim_pmu pmu = { .period = PERIOD, .skid = 900 };

		begin((struct perf_event_attr){ .context_switch = i % 2 });
		for (int at = 0; at < 200; at++) {
			struct count_sample sample = sim_pmu_sample(&pmu);

			if (at < gone[i / 2].from || at >= gone[i / 2].to || at % gone[i / 2].every)
				add(0, 10, sample);
		}
		judge("period-samples");
		cr_assert(result.anomaly || !strcmp(result.diagnosis, "dropped"), "%zu: %s", i,
			  result.reason);
	}
}

/* perf sets inherit on these too, but all tasks share the CPU's event. */
Test(period_analyze, a_cpu_wide_event_has_one_account_for_each_cpu)
{
	const uint64_t places[] = { 2, ID, 0, 0, UINT64_MAX, ID + 1, 1, 1, UINT64_MAX };
	struct sim_pmu pmu = { .period = PERIOD, .skid = 900 };
	struct count_sample last;

	begin((struct perf_event_attr){ .inherit = 1 });
	synth_record(synth, RECORD_ID_INDEX, 0, places, sizeof(places), NULL);
	for (int i = 0; i < 200; i++)
		add(0, 10 + i / 3 % 5, last = sim_pmu_sample(&pmu));
	expect("period-samples", STATUS_PASS, "");
	cr_assert_eq(result_term_value(&result, "count"), last.count);
}

Test(period_analyze, a_tracepoint_that_counts_for_the_task_that_it_wakes_does_not_fail)
{
	static const char *const names[] = { "sched:sched_waking", "syscalls:sys_enter_read" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		event_name = names[i];
		begin((struct perf_event_attr){ PERF_TYPE_TRACEPOINT, .sample_period = 1,
						.inherit = 1 });
		for (int at = 1; at <= 100; at++)
			add(0, 10, (struct count_sample){ at, 1, .count = at + at / 10 });
		expect("period-samples", i ? STATUS_FAIL : STATUS_SKIP, i ? "dropped" : "");
	}
}

Test(period_analyze, a_thread_that_calls_exec_takes_its_count_to_the_leaders_tid)
{
	begin((struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
					.inherit = 1 });
	pid = 10;
	for (int at = 1; at <= 100; at++) {
		if (at == 61)
			synth_record(synth, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
				     (uint32_t[]){ 10, 10, 'x', 0 }, 16,
				     &(struct origin){ ID, 0, 10, at });
		add(0, at > 20 && at <= 60 ? 11 : 10,
		    (struct count_sample){ at, 1, .count = at > 20 ? at - 20 : at });
	}
	expect("period-samples", STATUS_PASS, "");
}

Test(period_analyze, switch_records_tell_vanished_from_dropped)
{
	begin((struct perf_event_attr){ .context_switch = 1 });
	add_two((struct sim_pmu){ .switch_one_in = 6 }, (struct sim_pmu){ 0 }, false);
	expect("period-samples", STATUS_SKIP, "");
	cr_assert_gt(result_term_value(&result, "vanished_overflows"), 0);

	begin((struct perf_event_attr){ .context_switch = 1 });
	add_two((struct sim_pmu){ .drop_one_in = 6 }, (struct sim_pmu){ 0 }, false);
	expect("period-samples", STATUS_FAIL, "dropped");
}

Test(period_analyze, time_on_another_cpu_excuses_no_dropped_sample)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 900, .drop_one_in = 10 };

	begin((struct perf_event_attr){ .context_switch = 1 });
	for (int i = 0; i < 200; i++) {
		struct count_sample sample = sim_pmu_sample(&pmu);

		sample.sched_outs = i == 100;
		idle_ns += i % 100 ? 0 : NS_PER_MS;
		add(0, 10, sample);
	}
	expect("period-samples", STATUS_FAIL, "dropped");
}

/* The event loses its counter in every eighth interval, and a whole period in some. */
static void add_rotated(int gap_every, int gap_at)
{
	struct count_sample sample = { .period = PERIOD };

	begin((struct perf_event_attr){ .context_switch = 1 });
	for (int i = 0; i < 400; i++) {
		idle_ns += i % 8 == 1 ? 4 * NS_PER_MS : 0;
		sample.count += i % gap_every == gap_at ? 2 * PERIOD : PERIOD;
		sample.time_ns = sample.count + (int64_t)idle_ns;
		add(0, 10, sample);
	}
}

Test(period_analyze, gaps_under_multiplexing_do_not_fail_but_count_against_the_bound)
{
	add_rotated(8, 1);
	expect("period-samples", STATUS_SKIP, "");
	add_rotated(200, 5);
	expect("period-samples", STATUS_PASS, "");
	add_rotated(8, 5);
	expect("period-samples", STATUS_SKIP, "");
	cr_assert(result.inconclusive);
}

static void add_faults(int64_t lost)
{
	begin((struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS });
	for (int i = 1; i <= 30; i++)
		add(0, 10,
		    (struct count_sample){ i, 1, .count = i + (i >= 20 ? 5 : 0),
					   .lost = i == 20 ? lost : 0 });
}

Test(period_analyze, lost_samples_are_a_term)
{
	add_faults(5);
	expect("period-samples", STATUS_PASS, "");
	add_faults(0);
	expect("period-samples", STATUS_FAIL, "dropped");
	is_sorted = true;
	add_faults(5);
	expect("period-samples", STATUS_PASS, "");
	add_faults(4);
	expect("period-samples", STATUS_FAIL, "dropped");
	add_faults(0);
	synth_record(synth, PERF_RECORD_LOST_SAMPLES, 1 << 15, (uint64_t[]){ 5 }, 8,
		     &(struct origin){ ID, 0, 10, 31 });
	expect("period-samples", STATUS_SKIP, "");
}

static void add_throttled_clock(int64_t gap_counted_ns)
{
	struct count_sample sample = { .period = PERIOD };

	begin((struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK });
	for (int i = 1; i <= 100; i++) {
		sample.causes = i % 4 ? 0 : CAUSE_UNTHROTTLE;
		sample.time_ns += PERIOD + (sample.causes ? 2 * NS_PER_MS : 0);
		sample.count += PERIOD + (sample.causes ? gap_counted_ns : 0);
		add(0, 10, sample);
	}
}

Test(period_analyze, a_throttled_clock_may_lose_the_gap_but_not_outrun_time)
{
	add_throttled_clock(0);
	expect("period-samples", STATUS_PASS, "");
	add_throttled_clock(2 * NS_PER_MS);
	expect("period-samples", STATUS_PASS, "");
	add_throttled_clock(9 * NS_PER_MS);
	expect("period-samples", STATUS_FAIL, "diverged");
}

static void add_thread(struct sim_pmu pmu)
{
	struct read_value value = { .id = ID };
	struct count_sample last;

	begin((struct perf_event_attr){ .inherit = 1, .inherit_stat = 1 });
	if (!is_split)
		add_fork(11, 11, 1);
	pmu.period = PERIOD;
	pmu.skid = 900;
	for (int i = 0; i < 200; i++)
		add(0, 11, last = sim_pmu_sample(&pmu));
	value.value = last.count + PERIOD / 2;
	synth_read(synth, (struct origin){ ID, 0, 11, last.time_ns },
		   &(struct read_values){ last.time_ns, last.time_ns, 1, &value });
}

Test(period_analyze, totals_fail_only_with_a_second_witness)
{
	add_thread((struct sim_pmu){ 0 });
	expect("period-totals", STATUS_PASS, "");
	add_thread((struct sim_pmu){ .scale = 4 });
	expect("period-totals", STATUS_FAIL, "scaled");
	cr_assert(result.measurement.low <= 4 && result.measurement.high >= 4);
	for (uint64_t one_in = 1; one_in < 60; one_in++) {
		add_thread((struct sim_pmu){ .random = one_in, .stall_one_in = one_in });
		expect("period-totals", STATUS_SKIP, "");
		cr_assert(result.inconclusive);
	}
}

Test(period_analyze, totals_allow_for_interrupts_that_wait_for_each_tick)
{
	for (int first_late = 0; first_late <= 400; first_late += 200) {
		struct count_sample sample = { .period = PERIOD };
		struct read_value value = { .id = ID };

		begin((struct perf_event_attr){ .inherit = 1, .inherit_stat = 1 });
		add_fork(11, 11, 1);
		for (int i = 0; i < 420; i++) {
			sample.count +=
				i >= first_late && i < first_late + 20 ? 8 * PERIOD : PERIOD;
			sample.time_ns = sample.count;
			add(0, 11, sample);
		}
		value.value = sample.count;
		synth_read(synth, (struct origin){ ID, 0, 11, sample.time_ns },
			   &(struct read_values){ sample.time_ns, sample.time_ns, 1, &value });
		expect("period-totals", STATUS_SKIP, "");
	}
}

Test(period_analyze, a_later_file_begins_where_the_last_one_ended)
{
	struct sim_pmu pmu = { .period = PERIOD, .skid = 900, .count = INT64_C(900) * PERIOD };

	is_split = true;
	add_thread(pmu);
	expect("period-totals", STATUS_SKIP, "");
	begin((struct perf_event_attr){ 0 });
	for (int i = 0; i < 200; i++)
		add(0, 10, sim_pmu_sample(&pmu));
	expect("period-samples", STATUS_PASS, "");
}

Test(period_analyze, a_skip_gives_the_options)
{
	add_thread((struct sim_pmu){ 0 });
	expect("period-samples", STATUS_SKIP, "");
	cr_assert(strstr(result.reason, "-e cycles:S"));
	add_faults(5);
	expect("period-totals", STATUS_SKIP, "");
	cr_assert(strstr(result.reason, "record -s"));
}

Test(period_analyze, the_real_lagged_recording)
{
	FILE *file = fopen("../shared/corpus/x86-simpleperf-group-read.data", "re");

	if (!file)
		cr_skip_test("no corpus");
	result_init(&result, "period-samples", NS_PER_MS);
	analyze_into(file, "period-samples", &result);
	fclose(file);
	cr_assert_str_eq(result.diagnosis, "lagged");
}
