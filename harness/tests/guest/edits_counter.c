// SPDX-License-Identifier: GPL-2.0
/* Random edits and legal noise in the evidence of the clock and counter cases without brackets. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "api/case.h"
#include "tests/support/edits.h"

#define EDITS 500
#define RATE_BOUND_PPM 10000
#define CELL(row, column) (*edited_cell(table, row, column))
#define expect(condition)                                                                  \
	cr_assert(condition, "%s, SEED=%" PRIu64 ", edit %" PRIu64 ": %s: %s", #condition, \
		  edit_seed(), number, status_name(result.status), result.reason)
#define for_each_edit(name, table_name) \
	for (number = 0; number < edit_count(EDITS) && begin(name, table_name); number++)

static struct edited *edited;
static struct edited_table *table;
static struct result result;
static uint64_t number, state;

static bool begin(const char *name, const char *table_name)
{
	state = edit_seed() << 32 | number;
	edited = edited_open(healthy_dir(), name);
	table = table_name ? edited_table(edited, table_name) : NULL;
	return true;
}

static enum status judge(void)
{
	result_free(&result);
	edited_judge(edited, LIVE_BOUND_NS, &result);
	return result.status;
}

static bool measured(double value)
{
	return result.measurement.low <= value && value <= result.measurement.high;
}

static void maybe_repeat_a_row(void)
{
	if (edit_below(&state, 2))
		edited_repeat_row(table, edit_below(&state, table->rows));
}

Test(edits_counter, a_cpu_that_is_dropped_costs_the_pass_and_one_that_is_repeated_does_not)
{
	static const char *const cases[][2] = { { "clock-parameters", "pages" },
						{ "counter-frequency", "frequencies" },
						{ "counter-monotonic", "reads" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for_each_edit(cases[i][0], cases[i][1]) {
			bool drops = edit_below(&state, 2);

			if (drops)
				edited_remove_row(table, edit_below(&state, table->rows));
			if (table->rows)
				maybe_repeat_a_row();
			expect(judge() == (drops ? STATUS_SKIP : STATUS_PASS));
		}
	}
}

Test(edits_counter, time_conv_with_another_zero_or_rate)
{
	for_each_edit("clock-time-conv", NULL) {
		int64_t mult = edited_fact(edited, "time_mult");
		int64_t shift_ns =
			edit_below(&state, 2) ? llround(edit_amount(&state, 1, 1e12)) : 0;
		int64_t more = shift_ns ? 0 : llround(edit_amount(&state, 1, (double)mult / 2));
		/* The page is the reference, so perf's error is the opposite of the edit. */
		double tick_error_ns =
			ldexp((double)-more, -(int)edited_fact(edited, "time_shift"));
		double first_error_ns = tick_error_ns * (double)edited_fact(edited, "ticks");

		edited_set_fact(edited, "time_zero", edited_fact(edited, "time_zero") + shift_ns);
		edited_set_fact(edited, "time_mult", mult + more);
		if (judge() == STATUS_PASS) {
			expect(!more &&
			       llabs(shift_ns) <= result_term_value(&result, "hidden_step_ns"));
			continue;
		}
		/* A nanosecond is what the kernel drops at a new epoch. */
		expect(result.status == STATUS_FAIL && llabs(shift_ns) != 1);
		expect(result.error_ns[0] <= llround(first_error_ns) - shift_ns &&
		       llround(first_error_ns) - shift_ns <= result.error_ns[1]);
		expect(!more || measured((double)-more / (double)(mult + more) * 1e6));
	}
}

Test(edits_counter, parameters_with_another_rate)
{
	for_each_edit("clock-parameters", "pages") {
		const char *column = edit_below(&state, 2) ? "time_mult" : "cntfrq_hz";
		size_t row = edit_below(&state, table->rows);
		long double ppm;

		CELL(row, column) += llround(edit_amount(&state, 1, (double)CELL(row, column) / 2));
		CELL(row, "time_shift") -= !edit_below(&state, 10);
		ppm = (ldexpl((long double)CELL(row, "time_mult") * CELL(row, "cntfrq_hz"),
			      -(int)CELL(row, "time_shift")) -
		       1e9L) /
		      1e3L;
		maybe_repeat_a_row();
		judge();
		/* Within the rounding of time_mult it is legal noise. */
		expect(result.status == (fabsl(ppm) > result.measurement.bound * 1.000001
						 ? STATUS_FAIL
						 : result.status));
		expect(result.status == (fabsl(ppm) < result.measurement.bound * 0.999999
						 ? STATUS_PASS
						 : result.status));
		expect(result.measurement.bound < 1 && result.measurement.low - 1e-6 <= ppm &&
		       ppm <= result.measurement.high + 1e-6);
	}
}

Test(edits_counter, a_frequency_that_differs)
{
	for_each_edit("counter-frequency", "frequencies") {
		int64_t more_hz = llround(edit_amount(&state, 1, 1e6));
		size_t only = edit_below(&state, table->rows + 1);
		bool is_everywhere = only == table->rows;

		for (size_t row = 0; row < table->rows; row++)
			CELL(row, "cntfrq_hz") += is_everywhere || row == only ? more_hz : 0;
		maybe_repeat_a_row();
		expect(judge() == (is_everywhere ? STATUS_PASS : STATUS_FAIL));
		expect(is_everywhere || measured((double)llabs(more_hz)));
	}
}

Test(edits_counter, a_counter_that_falls_or_stands_still_and_one_that_only_leaps_ahead)
{
	for_each_edit("counter-monotonic", "reads") {
		size_t row = edit_below(&state, table->rows);
		int64_t falls =
			edit_below(&state, 3) ? 0 : llround(fabs(edit_amount(&state, 1, 1e4)));
		int64_t advance = edit_below(&state, 8) ? llround(edit_amount(&state, 1, 1e6)) : 0;

		CELL(row, "falls") = falls;
		CELL(row, "last_ticks") = CELL(row, "first_ticks") + advance;
		expect(judge() == (falls || advance <= 0 ? STATUS_FAIL : STATUS_PASS));
		expect(measured((double)MAX(falls, advance < 0)));
	}
}

static void scale_ticks(size_t first, double ppm)
{
	int64_t start = CELL(first, "before_ticks");

	for (size_t row = first; row < table->rows; row++) {
		CELL(row, "before_ticks") +=
			llround((double)(CELL(row, "before_ticks") - start) * ppm / 1e6);
		CELL(row, "after_ticks") +=
			llround((double)(CELL(row, "after_ticks") - start) * ppm / 1e6);
	}
}

/* By any amount, at any reading; half of the time it also starts its second afresh. */
static void set_the_clock(void)
{
	int64_t step_ns =
		llround(edit_amount(&state, 1, 1e8)) * NS_PER_S * (int64_t)edit_below(&state, 2);
	int64_t phase_ticks =
		llround(edit_amount(&state, 1e-4, 0.9) * (double)edited_fact(edited, "cntfrq_hz")) *
		(int64_t)edit_below(&state, 2);

	for (size_t row = 1 + edit_below(&state, table->rows - 1); row < table->rows; row++) {
		CELL(row, "outside_ns") += step_ns;
		CELL(row, "before_ticks") += phase_ticks;
		CELL(row, "after_ticks") += phase_ticks;
	}
}

Test(edits_counter, a_wrong_rate_never_passes_and_fails_if_it_is_there_throughout)
{
	for_each_edit("counter-rate", "outside") {
		size_t first = edit_below(&state, 2) ? 0 : edit_below(&state, table->rows - 1),
		       meddling = edit_below(&state, 6);
		double ppm = edit_below(&state, 8) ? edit_amount(&state, 10, 9e5)
						   : fabs(edit_amount(&state, 1e6, 4e7));

		/* Where it begins in the last interval, a setting could undo it. */
		if (meddling == 0 && !first)
			set_the_clock();
		scale_ticks(first, ppm);
		if (meddling == 1)
			edited_remove_row(table, edit_below(&state, table->rows - 1));
		if (meddling == 2)
			edited_repeat_row(table, edit_below(&state, table->rows));
		judge();
		expect(result.status != STATUS_ERROR);
		expect(result.status != STATUS_PASS || fabs(ppm) <= RATE_BOUND_PPM);
		expect(result.status != STATUS_FAIL || measured(ppm));
		if (!first && meddling) {
			expect(result.status != STATUS_PASS || measured(ppm));
			expect(result.status == STATUS_FAIL || fabs(ppm) <= RATE_BOUND_PPM);
		}
	}
}

Test(edits_counter, a_clock_that_is_set_or_slow_to_answer_never_fails_the_rate)
{
	uint64_t passes = 0;

	for_each_edit("counter-rate", "outside") {
		/* Two crystals. */
		scale_ticks(0, edit_amount(&state, 1, 200));
		for (size_t times = edit_below(&state, 3); times--;)
			set_the_clock();
		for (size_t row = 0; row < table->rows; row++) {
			if (!edit_below(&state, 4))
				CELL(row, "before_ticks") -=
					llround(fabs(edit_amount(&state, 1, 1e7)));
			if (!edit_below(&state, 4))
				CELL(row, "after_ticks") +=
					llround(fabs(edit_amount(&state, 1, 1e7)));
		}
		judge();
		expect(result.status == STATUS_PASS || result.inconclusive);
		passes += result.status == STATUS_PASS;
	}
	cr_expect_gt(passes * 2, edit_count(EDITS));
}
