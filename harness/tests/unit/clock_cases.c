// SPDX-License-Identifier: GPL-2.0
/* The clock and counter judges, on evidence that no guest can make. */
#include <criterion/criterion.h>
#include <string.h>

#include "cases/clock/readings.h"
#include "cases/clock/timestamps.h"
#include "cases/counter/rows.h"
#include "cases/facts.h"
#include "live/outside.h"

static struct evidence *evidence;
static struct result result;
static bool was_anomaly;

static void begin(const char *cpus)
{
	evidence = evidence_in_memory();
	fact_set_text(evidence, "cpus", cpus);
}

static void expect(const char *name, enum status status, const char *diagnosis, const char *note)
{
	struct error error;
	size_t first;

	cr_assert(!evidence_finish(evidence, &error));
	result_init(&result, name, LIVE_BOUND_NS);
	case_judge(case_find(name), evidence, &result);
	cr_expect_eq(result.status, status, "%s", result.reason);
	cr_expect_str_eq(result.diagnosis, diagnosis);
	/* The advice on --bound comes before a case's own notes. */
	first = note && strstr(result.notes.items[0], "enough for a --bound");
	cr_expect(!note || strstr(result.notes.items[first], note), "%s", note);
	was_anomaly = result.anomaly;
	result_free(&result);
	evidence_free(evidence);
}

/* A 24 MHz counter after a year of uptime; every marker of one CPU may be lost. */
static void timestamp_256_cpus(int lost_cpu)
{
	const struct time_conv conv = { .shift = 22,
					.mult = 174762667,
					.zero = (uint64_t)-NS_PER_S };
	uint64_t ticks = UINT64_C(24000000) * 3600 * 24 * 365;
	struct table *table;

	begin("0-255");
	fact_set_conv(evidence, &conv, 1);
	table = table_create(evidence, &timestamp_table);
	for (int i = 0; i < 256 * 32; i++, ticks += 100)
		table_add(table, &(struct timestamp_row){
					 i % 256, ticks,
					 i % 256 == lost_cpu ? 0 : ticks_to_ns(&conv, ticks - 9),
					 ticks_to_ns(&conv, ticks + 9), conv.zero, conv.mult,
					 conv.shift, 0 });
}

Test(clock_cases, every_one_of_256_cpus_needs_evidence)
{
	timestamp_256_cpus(-1);
	expect("clock-time-zero", STATUS_PASS, "", NULL);
	timestamp_256_cpus(200);
	expect("clock-time-zero", STATUS_SKIP, "", NULL);
	cr_expect(was_anomaly);
}

/*
 * At 1 GHz, with 1,000 ns of enabled time between the read()s. Running time gains so much in the
 * first rows, and so much in the rest.
 */
static void expect_running(const char *name, int first_rows, int64_t first_ns, int64_t rest_ns,
			   enum status status, bool is_anomaly)
{
	bool multiplexed = strstr(name, "multiplex");
	uint64_t running_ns = multiplexed ? 500000 : 1000000;
	struct table *table;

	begin("0");
	fact_set(evidence, "multiplexed", multiplexed);
	fact_set_conv(evidence, &(struct time_conv){ .mult = 1, .zero = 1 }, 1);
	table = table_create(evidence, &reading_table);
	for (int i = 0; i < 128; i++) {
		uint64_t enabled_ns = 1000000 + 1000 * i,
			 gain_ns = i < first_rows ? first_ns : rest_ns;

		table_add(table,
			  &(struct reading_row){ 0, enabled_ns + 500, enabled_ns, running_ns,
						 enabled_ns, running_ns, enabled_ns + 1000,
						 running_ns + gain_ns, -enabled_ns, 1, 0, 0 });
		running_ns += gain_ns;
	}
	expect(name, status, "", NULL);
	cr_expect_eq(was_anomaly, is_anomaly, "%s, %d rows", name, first_rows);
}

Test(clock_cases, running_time_that_is_often_out_of_step_is_an_anomaly)
{
	expect_running("clock-time-running-multiplex", 64, 1000, 0, STATUS_PASS, false);
	expect_running("clock-time-running-multiplex", 15, 900, 1000, STATUS_PASS, false);
	expect_running("clock-time-running-multiplex", 16, 900, 1000, STATUS_SKIP, true);
	expect_running("clock-time-running-multiplex", 64, 1100, 0, STATUS_SKIP, true);
	expect_running("clock-time-running-multiplex", 0, 0, 0, STATUS_SKIP, false);
	expect_running("clock-time-running-sleep", 0, 0, 1000, STATUS_PASS, false);
	expect_running("clock-time-running-sleep", 64, 1000, 0, STATUS_SKIP, true);
	expect_running("clock-time-running-sleep", 128, -1000, 0, STATUS_SKIP, true);
}

/* One row in four is of an event on a counter, between read()s that are so far apart. */
static void expect_on_a_counter(uint64_t width_ns, enum status status)
{
	uint64_t running_ns = 500000;
	struct table *table;

	begin("0");
	fact_set(evidence, "multiplexed", 1);
	fact_set_conv(evidence, &(struct time_conv){ .mult = 1, .zero = 1 }, 1);
	table = table_create(evidence, &reading_table);
	for (int i = 0; i < 128; i++) {
		uint64_t enabled_ns = 1000000 + width_ns * i, gain_ns = i % 4 ? 0 : width_ns;

		table_add(table, &(struct reading_row){ 0, enabled_ns + width_ns / 2, enabled_ns,
							running_ns, enabled_ns, running_ns,
							enabled_ns + width_ns, running_ns + gain_ns,
							-enabled_ns, 1, 0, 0 });
		running_ns += gain_ns;
	}
	expect("clock-time-running-multiplex", status, "", "96 readings of events that waited");
}

Test(clock_cases, events_that_wait_do_not_vouch_for_those_on_a_counter)
{
	expect_on_a_counter(1000, STATUS_PASS);
	expect_on_a_counter(1000000, STATUS_SKIP);
}

Test(clock_cases, a_cntfrq_of_0_is_an_anomaly_where_it_leaves_nothing_to_judge)
{
	static const char *const names[] = { "counter-skew", "counter-rate" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		begin("1");
		fact_set(evidence, "cntfrq_hz", 0);
		fact_set(evidence, "step_ticks", 1);
		fact_set(evidence, "reference_cpu", 0);
		table_create(evidence, i ? &outside_table : &handshake_table);
		expect(names[i], STATUS_SKIP, "", NULL);
		cr_expect(was_anomaly, "%s", names[i]);
	}
}

static void expect_fall(struct fall_row fall, const char *diagnosis, const char *note)
{
	begin("0");
	table_add(table_create(evidence, &fall_table), &fall);
	table_add(table_create(evidence, &reads_table),
		  &(struct reads_row){ 0, 20000, 1, 0, 1, 2 });
	expect("counter-monotonic", STATUS_FAIL, diagnosis, note);
}

Test(clock_cases, spikes_are_matched_to_errata)
{
	expect_fall((struct fall_row){ 0, 0x12345ff, 0x12347ff, 0x1234601, 0x1234602 }, "spike",
		    "Allwinner");
	expect_fall((struct fall_row){ 0, 0x12347fe, 0x12347ff, 0x1234000, 0x1234801 }, "spike",
		    "Allwinner");
	expect_fall((struct fall_row){ 0, 0x1fffffffe, 0x2ffffffff, 0x200000001, 0x200000002 },
		    "spike", "858921");
	expect_fall((struct fall_row){ 0, 0x1fffffffe, 0x1ffffffff, 0x100000000, 0x200000001 },
		    "spike", "858921");
	expect_fall((struct fall_row){ 0, 1000, 1033, 1002, 1003 }, "spike", "161010101");
	expect_fall((struct fall_row){ 0, 1000, 77777, 1002, 1003 }, "spike", "A-008585");
	expect_fall((struct fall_row){ 0, 1000, 1001, 500, 501 }, "backwards", NULL);
}

static void expect_rate(uint64_t real_hz, uint64_t blur_ticks, enum status status,
			const char *diagnosis)
{
	struct table *table;

	begin("0");
	fact_set(evidence, "cntfrq_hz", 24000000);
	table = table_create(evidence, &outside_table);
	for (uint64_t second = 5; second < 7; second++)
		table_add(table, &(struct outside_reading){ second * real_hz - blur_ticks,
							    second * real_hz,
							    (int64_t)second * NS_PER_S, 0 });
	expect("counter-rate", status, diagnosis, NULL);
}

Test(clock_cases, a_wrong_crystal_fails_and_a_tolerable_one_passes)
{
	expect_rate(24002400, 10, STATUS_PASS, "");
	expect_rate(24576000, 12000, STATUS_FAIL, "drift");
	expect_rate(24000000, 1200000, STATUS_SKIP, "");
}

/* Pairs of the true time in ms and the outside clock's in ms, which ends at a 0. */
static void expect_readings(const char *clock, bool is_old, uint64_t real_hz, const int64_t *ms,
			    enum status status)
{
	struct table *table;

	begin("0");
	fact_set(evidence, "cntfrq_hz", 24000000);
	fact_set_text(evidence, "outside_clock", clock);
	if (!is_old)
		fact_set(evidence, "least_readings", 5);
	table = table_create(evidence, &outside_table);
	for (; *ms; ms += 2)
		table_add(table, &(struct outside_reading){ ms[0] * real_hz / 1000 - 6000,
							    ms[0] * real_hz / 1000 + 6000,
							    ms[1] * NS_PER_MS, 0 });
	expect("counter-rate", status, status == STATUS_FAIL ? "drift" : "", NULL);
}

Test(clock_cases, setting_the_rtc_is_no_failure_and_hides_no_wrong_crystal)
{
	static const int64_t settings[][16] = {
		/* An hour on, and an hour back. */
		{ 1000, 1000, 2000, 3602000, 3000, 3603000, 4000, 3604000, 5000, 3605000 },
		{ 1000, 3601000, 2000, 2000, 3000, 3000, 4000, 4000, 5000, 5000 },
		/* One second on, which looks like a turn; and to the right time, 30 ms off its
		   phase. */
		{ 1000, 1000, 1300, 2000, 2000, 3000, 3000, 4000, 4000, 5000, 5000, 6000 },
		{ 1000, 1000, 2030, 2000, 3030, 3000, 4030, 4000, 5030, 5000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		expect_readings(OUTSIDE_RTC, false, 24000000, settings[i], STATUS_PASS);
		expect_readings(OUTSIDE_RTC, false, 24576000, settings[i], STATUS_FAIL);
	}
}

Test(clock_cases, a_jump_against_a_clock_that_nothing_sets_is_an_anomaly)
{
	const int64_t ms[] = { 1000, 1000, 2030, 2000, 3030, 3000, 4030, 4000, 5030, 5000, 0 };

	expect_readings(OUTSIDE_HOST, false, 24000000, ms, STATUS_SKIP);
	cr_expect(was_anomaly);
	expect_readings(OUTSIDE_HOST, false, 24576000, ms, STATUS_FAIL);
}

Test(clock_cases, a_rate_that_too_few_intervals_show_is_neither_passed_nor_failed)
{
	const int64_t last_two[] = {
		1000, 1000, 2000, 2000, 3000, 3000, 4100, 4000, 5200, 5000, 0
	};
	const int64_t set_often[] = { 1000, 1000, 1300, 2000, 2000, 3000, 2300, 4000,
				      3000, 5000, 3300, 6000, 4000, 7000, 0 };

	expect_readings(OUTSIDE_RTC, false, 24000000, last_two, STATUS_SKIP);
	expect_readings(OUTSIDE_RTC, false, 24000000, set_often, STATUS_SKIP);
	expect_readings(OUTSIDE_RTC, false, 24576000, (int64_t[]){ 1000, 1000, 2000, 2000, 0 },
			STATUS_SKIP);
}

Test(clock_cases, older_evidence_of_a_set_rtc_or_a_slewing_host_is_no_failure)
{
	expect_readings("rtc", true, 24000000, (int64_t[]){ 1000, 1000, 2000, 5000, 0 },
			STATUS_SKIP);
	expect_readings("host", true, 24000000, (int64_t[]){ 1000, 1000, 2000, 1900, 0 },
			STATUS_SKIP);
	expect_readings("host", true, 24000000, (int64_t[]){ 1000, 1000, 2000, 2100, 0 },
			STATUS_SKIP);
	expect_readings("host", true, 19200000, (int64_t[]){ 1000, 1000, 2000, 2000, 0 },
			STATUS_FAIL);
}
