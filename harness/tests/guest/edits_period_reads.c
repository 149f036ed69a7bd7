// SPDX-License-Identifier: GPL-2.0
/* Random edits and legal noise in the evidence of the period cases that keep no samples. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "tests/support/edits.h"
#include "tests/support/trace_edits.h"

#define EDITS 300
#define LASTING_READS 12
#define CELL(row, column) (*edited_cell(table, row, column))
#define expect(condition)                                                               \
	cr_assert(condition, "%s, SEED=%" PRIu64 ", edit %" PRIu64 ": %s [%g, %g]: %s", \
		  #condition, edit_seed(), number, status_name(result.status),          \
		  result.measurement.low, result.measurement.high, result.reason)
#define for_each_edit(name, table_name) \
	for (number = 0; number < edit_count(EDITS) && begin(name, table_name); number++)

static const char *const user_reads[] = { "period-user-read-32", "period-user-read-64",
					  "period-user-read-reset" };
static struct edited *edited;
static struct edited_table *table;
static struct result result;
static uint64_t number, state;

static bool begin(const char *name, const char *table_name)
{
	state = edit_seed() << 32 | number;
	edited = edited_open(healthy_dir(), name);
	table = edited_table(edited, table_name);
	/* After a reset a stock kernel gives 2^32 too little. */
	for (size_t row = 0; !strcmp(name, "period-user-read-reset") && row < table->rows; row++)
		CELL(row, "user") = (uint32_t)CELL(row, "user");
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

static double hidden(void)
{
	return fmax(-result.measurement.low, result.measurement.high);
}

static bool measures_events(void)
{
	return !strcmp(result.measurement.unit, "events");
}

Test(edits_period_reads, an_inherited_count_that_is_scaled_or_jumps_and_samples_that_are_wrong)
{
	uint64_t failures = 0;

	for_each_edit("period-inherit", "families") {
		struct share share = any_share(&state, table->rows);
		double more = edit_amount(&state, 1e-4, 0.99), error = 0, count = 0;
		int64_t jump = number % 3 ? 0 : llround(fabs(edit_amount(&state, 1, 1e10)));

		for (size_t row = 0; row < table->rows; row++) {
			int64_t *cell = &CELL(row, number % 3 == 2 ? "samples" : "count");
			int64_t change = jump ? jump : llround((double)*cell * more);

			count += (double)CELL(row, "count");
			if (!share_has(share, row))
				continue;
			*cell += change;
			error += (double)(number % 3 == 2 ? -change * CELL(row, "period") : change);
		}
		failures += judge() == STATUS_FAIL;
		expect(result.status != STATUS_ERROR);
		if (result.status == STATUS_PASS)
			expect(measured(error) && hidden() <= result.measurement.bound);
		if (result.status == STATUS_FAIL && measures_events())
			expect(measured(error));
		else if (result.status == STATUS_FAIL)
			expect(measured(number % 3 == 2 ? count / (count - error)
							: (count + error) / count));
	}
	cr_expect_gt(failures * 3, edit_count(EDITS));
}

Test(edits_period_reads, lost_samples_and_other_unfinished_periods_never_fail)
{
	for_each_edit("period-inherit", "families") {
		for (size_t row = 0; row < table->rows; row++) {
			int64_t period = CELL(row, "period");
			int64_t lost = (int64_t)edit_below(&state, CELL(row, "samples") / 2);

			CELL(row, "count") = CELL(row, "samples") * period;
			for (int64_t member = 0; member < CELL(row, "members"); member++)
				CELL(row, "count") += (int64_t)edit_below(&state, period);
			CELL(row, "samples") -= lost;
			CELL(row, "lost") += lost;
		}
		expect(judge() == STATUS_PASS);
	}
}

/* A read() that is held up widens its bracket. */
static void widen_brackets(void)
{
	uint64_t one_of = 2 + edit_below(&state, 20);

	for (size_t row = 0; row < table->rows; row++) {
		if (one_in(&state, one_of))
			CELL(row, "before") -= llround(fabs(edit_amount(&state, 1, 1e6)));
		if (one_in(&state, one_of))
			CELL(row, "after") += llround(fabs(edit_amount(&state, 1, 1e6)));
	}
}

/* Gives the most reads in a row, on one CPU, that were shifted. */
static size_t shift_reads(int64_t events)
{
	struct share share = any_share(&state, table->rows);
	size_t in_a_row = 0, most = 0;

	for (size_t row = 0; row < table->rows; row++) {
		if (!share_has(share, row) || (row && CELL(row, "cpu") != CELL(row - 1, "cpu")))
			in_a_row = 0;
		if (!share_has(share, row))
			continue;
		CELL(row, "user") += events;
		in_a_row++;
		most = MAX(most, in_a_row);
	}
	return most;
}

Test(edits_period_reads, shifted_reads_in_user_space_hide_no_more_than_a_pass_says)
{
	for (size_t i = 0; i < ARRAY_SIZE(user_reads); i++) {
		uint64_t failures = 0;

		for_each_edit(user_reads[i], "brackets") {
			int64_t events = llround(edit_amount(&state, 1, 1e10));
			bool lasts = shift_reads(events) >= LASTING_READS;

			if (one_in(&state, 2))
				widen_brackets();
			if (one_in(&state, 4))
				edited_repeat_row(table, edit_below(&state, table->rows));
			failures += judge() == STATUS_FAIL;
			expect(result.status != STATUS_ERROR);
			if (result.status == STATUS_FAIL)
				expect(measures_events() && measured((double)events));
			if (result.status != STATUS_PASS)
				continue;
			expect(llabs(events) <= result_term_value(&result, "hidden_read_events"));
			expect(hidden() <= result.measurement.bound);
			expect(!lasts || measured((double)events));
		}
		cr_expect_gt(failures * 3, edit_count(EDITS));
	}
}

Test(edits_period_reads, a_scaled_read_is_measured)
{
	for (size_t i = 0; i < 2; i++) {
		for_each_edit(user_reads[i], "brackets") {
			double ratio = 1 + edit_amount(&state, 0.02, 0.9);

			for (size_t row = 0; row < table->rows; row++) {
				CELL(row, "before") = llround((double)CELL(row, "before") * ratio);
				CELL(row, "after") = llround((double)CELL(row, "after") * ratio);
			}
			expect(judge() == STATUS_FAIL && !measures_events() && measured(ratio));
		}
	}
}

Test(edits_period_reads, wide_brackets_never_fail_a_read_in_user_space)
{
	for (size_t i = 0; i < ARRAY_SIZE(user_reads); i++) {
		uint64_t passes = 0;

		for_each_edit(user_reads[i], "brackets") {
			widen_brackets();
			passes += judge() == STATUS_PASS;
			expect(result.status == STATUS_PASS || result.inconclusive);
		}
		cr_expect_gt(passes * 10, edit_count(EDITS) * 9);
	}
}
