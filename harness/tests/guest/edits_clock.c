// SPDX-License-Identifier: GPL-2.0
/* Random edits and legal noise in the evidence of the clock and counter cases that use brackets. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "tests/support/edits.h"

#define EDITS 250
/* An error lasts if it runs through one in this many of a CPU's timestamps. */
#define LASTING_SHARE 8
/* Ticks from before the page's time_cycles convert to a time far ahead, so stay well after it. */
#define LARGEST_NS 5e7

struct subject {
	const char *name, *table;
	const char *field_ns; /* a column that adds to the time under test, or NULL */
	bool by_ticks;	      /* whether the ticks decide that time in every row */
	const char *after, *before;
};

#define TIMESTAMPS(name, field)                                      \
	{                                                            \
		name, "stamps", field, true, "after_ns", "before_ns" \
	}
#define READINGS(name, field, by_ticks)                                                    \
	{                                                                                  \
		name, "readings", field, by_ticks, "first_enabled_ns", "second_enabled_ns" \
	}

static const struct subject subjects[] = {
	TIMESTAMPS("clock-time-zero", "time_zero"),
	TIMESTAMPS("clock-stability", NULL),
	READINGS("clock-time-offset", "time_offset", true),
	READINGS("clock-time-offset-sleep", "time_offset", true),
	READINGS("clock-time-offset-multiplex", "time_offset", true),
	READINGS("clock-time-running-sleep", "time_offset", true),
	READINGS("clock-time-running-multiplex", "page_running_ns", false),
	{ "counter-skew", "handshakes", NULL, true, "after_ticks", "before_ticks" },
};

enum shape {
	SHIFT,
	JUMP,
	RUN,
	EVERY_NTH,
	SCALE,
	STUCK,
	SHAPES
};

struct trial {
	const struct subject *subject;
	struct edited *edited;
	struct edited_table *table;
	uint64_t random;
	double tick_ns;
	char label[96];

	size_t rows;
	int64_t *cpus;
	double *errors_ns; /* the truth, for each row */
	double ppm;	   /* where one rate is wrong from start to end; else 0 */
};

#define CELL(trial, row, column) (*edited_cell((trial)->table, row, column))

static size_t below(struct trial *trial, size_t limit)
{
	return edit_below(&trial->random, limit);
}

static double any_size(struct trial *trial, double least, double most)
{
	return fabs(edit_amount(&trial->random, least, most));
}

static int64_t any_sign(struct trial *trial)
{
	return below(trial, 2) ? 1 : -1;
}

static bool has_readings(const struct trial *trial)
{
	return !strcmp(trial->subject->table, "readings");
}

static int64_t running_ns(const struct trial *trial, size_t row)
{
	return CELL(trial, row, "second_running_ns") - CELL(trial, row, "first_running_ns");
}

/* Running time is not known of an event that was switched between its two read()s. */
static bool is_bracket(const struct trial *trial, size_t row)
{
	int64_t width =
		CELL(trial, row, trial->subject->before) - CELL(trial, row, trial->subject->after);

	return !strstr(trial->subject->name, "running") || !running_ns(trial, row) ||
	       running_ns(trial, row) == width;
}

static void begin(struct trial *trial, const struct subject *subject, uint64_t number)
{
	*trial = (struct trial){ .subject = subject,
				 .edited = edited_open(healthy_dir(), subject->name),
				 .random = edit_seed() << 32 | number };
	trial->table = edited_table(trial->edited, subject->table);
	if (strcmp(subject->name, "counter-skew"))
		trial->tick_ns = ldexp((double)edited_fact(trial->edited, "time_mult"),
				       -(int)edited_fact(trial->edited, "time_shift"));
	else
		trial->tick_ns = 1e9 / (double)edited_fact(trial->edited, "cntfrq_hz");
	for (size_t row = trial->table->rows; row--;)
		if (!is_bracket(trial, row))
			edited_remove_row(trial->table, row);
	snprintf(trial->label, sizeof(trial->label), "%s, SEED=%" PRIu64 ", edit %" PRIu64,
		 subject->name, edit_seed(), number);
}

static void drop_or_repeat_rows(struct trial *trial, bool drops)
{
	size_t first = below(trial, trial->table->rows), every = 1 + below(trial, 3);
	size_t end = first + below(trial, trial->table->rows - first);

	for (size_t row = end; row-- > first;)
		if (row % every == 0)
			(drops ? edited_remove_row : edited_repeat_row)(trial->table, row);
}

static double reference_ns(const struct trial *trial, size_t row)
{
	return (double)CELL(trial, row, trial->subject->after) *
	       (strstr(trial->subject->after, "ticks") ? trial->tick_ns : 1);
}

static void add_error(struct trial *trial)
{
	const struct subject *subject = trial->subject;
	size_t rows = trial->table->rows, every = 2 + below(trial, 40);
	enum shape shape = below(trial, subject->by_ticks ? SHAPES : STUCK);
	bool in_ticks =
		shape == STUCK || !subject->field_ns || (subject->by_ticks && below(trial, 2));
	const char *column = in_ticks ? "ticks" : subject->field_ns;
	double unit_ns = in_ticks ? trial->tick_ns : 1;
	double size_ns = (double)any_sign(trial) * any_size(trial, 20, LARGEST_NS);
	size_t first = shape == SHIFT || !below(trial, 4) ? 0 : below(trial, rows);
	size_t end = shape == RUN || shape == STUCK ? first + 1 + below(trial, rows - first) : rows;
	int64_t only_cpu = below(trial, 3) ? -1 : CELL(trial, below(trial, rows), "cpu");
	double start_ns = reference_ns(trial, first);
	double slope = (double)any_sign(trial) * any_size(trial, 1e-6, 0.04);
	int64_t stuck = CELL(trial, first, column);

	trial->rows = rows;
	trial->cpus = xcalloc(rows, sizeof(*trial->cpus));
	trial->errors_ns = xcalloc(rows, sizeof(*trial->errors_ns));
	trial->ppm = shape == SCALE && !first ? slope * 1e6 : 0;
	for (size_t row = 0; row < rows; row++) {
		int64_t change = llround(size_ns / unit_ns);

		trial->cpus[row] = CELL(trial, row, "cpu");
		if (row < first || row >= end || (only_cpu >= 0 && trial->cpus[row] != only_cpu) ||
		    (shape == EVERY_NTH && (row - first) % every))
			continue;
		if (shape == SCALE)
			change = llround((reference_ns(trial, row) - start_ns) * slope / unit_ns);
		if (shape == STUCK)
			change = stuck - CELL(trial, row, column);
		CELL(trial, row, column) += change;
		trial->errors_ns[row] = (double)change * unit_ns;
	}
}

/* Whether an error over the limit, and of one sign, lasts on some CPU. */
static bool lasts_beyond(const struct trial *trial, double limit_ns)
{
	struct cpus done = { 0 };

	for (size_t first = 0; first < trial->rows; first++) {
		size_t count = 0, longest = 0, late = 0, early = 0;

		if (cpus_has(&done, trial->cpus[first]))
			continue;
		cpus_add(&done, trial->cpus[first]);
		for (size_t row = first; row < trial->rows; row++) {
			if (trial->cpus[row] != trial->cpus[first])
				continue;
			count++;
			late = trial->errors_ns[row] > limit_ns ? late + 1 : 0;
			early = trial->errors_ns[row] < -limit_ns ? early + 1 : 0;
			longest = MAX(longest, MAX(late, early));
		}
		if (longest * LASTING_SHARE >= count)
			return true;
	}
	return false;
}

static void check_pass(const struct trial *trial, const struct result *result)
{
	double step_ns = (double)result_term_value(result, "hidden_step_ns");
	double spike_ns = (double)result_term_value(result, "hidden_spike_ns");

	cr_assert(step_ns <= (double)result->bound_ns && !lasts_beyond(trial, step_ns), "%s: %s",
		  trial->label, result->reason);
	for (size_t row = 0; row < trial->rows; row++)
		cr_assert(fabs(trial->errors_ns[row]) <= spike_ns, "%s: %.0f ns in row %zu, but %s",
			  trial->label, trial->errors_ns[row], row, result->reason);
}

static void check_failure(const struct trial *trial, const struct result *result)
{
	double least_ns = INFINITY, most_ns = -INFINITY;

	cr_assert(result->has_error_ns, "%s: %s", trial->label, result->reason);
	for (size_t row = 0; row < trial->rows; row++) {
		if (trial->errors_ns[row] == 0)
			continue;
		least_ns = fmin(least_ns, trial->errors_ns[row]);
		most_ns = fmax(most_ns, trial->errors_ns[row]);
	}
	/* An error that grows takes every value between these two. Any other has just one. */
	cr_assert(least_ns <= (double)result->error_ns[1] && most_ns >= (double)result->error_ns[0],
		  "%s: [%" PRId64 ", %" PRId64 "] holds no true error: %s", trial->label,
		  result->error_ns[0], result->error_ns[1], result->reason);
	if (trial->ppm != 0 && !strcmp(result->diagnosis, "drift"))
		cr_assert(result->measurement.low <= trial->ppm &&
				  trial->ppm <= result->measurement.high,
			  "%s: the rate is %.2f ppm off, but %s", trial->label, trial->ppm,
			  result->reason);
}

Test(edits_clock, no_error_passes_unstated_and_each_failure_holds_the_true_one)
{
	for (const struct subject *subject = subjects; subject < subjects + ARRAY_SIZE(subjects);
	     subject++) {
		size_t tally[STATUS_COUNT] = { 0 };

		for (uint64_t number = 0; number < edit_count(EDITS); number++) {
			struct result result;
			struct trial trial;

			begin(&trial, subject, number);
			if (!below(&trial, 3))
				drop_or_repeat_rows(&trial, below(&trial, 2));
			add_error(&trial);
			edited_judge(trial.edited, LIVE_BOUND_NS, &result);
			cr_assert_neq(result.status, STATUS_ERROR, "%s: %s", trial.label,
				      result.reason);
			if (result.status == STATUS_PASS)
				check_pass(&trial, &result);
			if (result.status == STATUS_FAIL)
				check_failure(&trial, &result);
			tally[result.status]++;
			result_free(&result);
			free(trial.errors_ns);
			free(trial.cpus);
		}
		cr_expect(tally[STATUS_FAIL] * 2 > edit_count(EDITS) &&
				  tally[STATUS_SKIP] * 10 < edit_count(EDITS),
			  "%s: %zu failed and %zu were inconclusive", subject->name,
			  tally[STATUS_FAIL], tally[STATUS_SKIP]);
	}
}

/* As an interrupt or preemption does, on either side of the read. */
static void widen(struct trial *trial, size_t row)
{
	const struct subject *subject = trial->subject;
	int64_t earlier =
		MIN((int64_t)any_size(trial, 1, 1e7), CELL(trial, row, subject->after) / 2);
	int64_t later = (int64_t)any_size(trial, 1, 1e7);

	if (has_readings(trial) && running_ns(trial, row)) {
		earlier = MIN(earlier, CELL(trial, row, "first_running_ns"));
		CELL(trial, row, "first_running_ns") -= earlier;
		CELL(trial, row, "second_running_ns") += later;
	}
	CELL(trial, row, subject->after) -= earlier;
	CELL(trial, row, subject->before) += later;
}

static void add_noise(struct trial *trial)
{
	int64_t step = below(trial, 2) ? 1 : 1 + (int64_t)below(trial, 156);
	size_t one_in = 1 + below(trial, 20);

	if (below(trial, 2))
		drop_or_repeat_rows(trial, below(trial, 2));
	edited_set_fact(trial->edited, "step_ticks",
			MAX(step, edited_fact(trial->edited, "step_ticks")));
	for (size_t row = 0; row < trial->table->rows; row++) {
		CELL(trial, row, "ticks") -= CELL(trial, row, "ticks") % step;
		if (!below(trial, one_in))
			widen(trial, row);
		/* A marker is lost. */
		if (!strcmp(trial->subject->table, "stamps") && !below(trial, 100))
			CELL(trial, row, below(trial, 2) ? "after_ns" : "before_ns") = 0;
	}
}

Test(edits_clock, legal_noise_never_fails_and_mostly_passes)
{
	for (const struct subject *subject = subjects; subject < subjects + ARRAY_SIZE(subjects);
	     subject++) {
		uint64_t passes = 0;

		for (uint64_t number = 0; number < edit_count(EDITS); number++) {
			struct result result;
			struct trial trial;

			begin(&trial, subject, number);
			add_noise(&trial);
			edited_judge(trial.edited, LIVE_BOUND_NS, &result);
			cr_assert(result.status == STATUS_PASS ||
					  (result.inconclusive && !result.anomaly),
				  "%s: %s", trial.label, result.reason);
			passes += result.status == STATUS_PASS;
			result_free(&result);
		}
		cr_expect_gt(passes * 4, edit_count(EDITS) * 3, "%s: %" PRIu64 " passed",
			     subject->name, passes);
	}
}
