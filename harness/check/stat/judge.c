// SPDX-License-Identifier: GPL-2.0
#include "check/stat/judge.h"

#include <inttypes.h>
#include <signal.h>

#include "base/units.h"

/* The runs of one program, and the last of them that broke a limit. */
struct program_runs {
	uint64_t runs, breaches;
	struct trial trial;
	struct breach breach;
};

static enum diagnosis diagnose(const struct program_runs *worst)
{
	if (worst->breach.quantity == QUANTITY_SIGNAL)
		return worst->trial.signal == SIGILL ? DIAGNOSIS_SIGILL : DIAGNOSIS_KILLED;
	if (worst->breach.quantity == QUANTITY_END_OF_FILE)
		return DIAGNOSIS_MISSING;
	return worst->breach.is_high ? DIAGNOSIS_TOO_HIGH : DIAGNOSIS_TOO_LOW;
}

/* Times and software events never leave the kernel, and no perf tool takes part. */
static unsigned int suspects_of(const struct program_runs *worst)
{
	int64_t event = worst->trial.steps[worst->breach.step].op.event;
	enum quantity quantity = worst->breach.quantity;

	if (quantity == QUANTITY_ENABLED || quantity == QUANTITY_RUNNING ||
	    quantity == QUANTITY_IDLE || quantity == QUANTITY_PERIOD)
		return SUSPECT_KERNEL;
	for (size_t i = 0; i < worst->breach.step; i++) {
		const struct op *op = &worst->trial.steps[i].op;

		if (op->type == OP_OPEN && op->event == event &&
		    (kind_is_hardware(op->kind) || kind_is_trace(op->kind) ||
		     op->kind == KIND_BREAKPOINT))
			return SUSPECT_KERNEL | SUSPECT_HARDWARE |
			       (quantity == QUANTITY_SAMPLES || quantity == QUANTITY_AUX
					? SUSPECT_FIRMWARE
					: 0);
	}
	return SUSPECT_KERNEL;
}

static const char *unit_of(enum quantity quantity)
{
	static const char *const units[QUANTITIES] = {
		[QUANTITY_ENABLED] = "ns",	[QUANTITY_RUNNING] = "ns",
		[QUANTITY_IDLE] = "ns",		[QUANTITY_PAGE_ENABLED] = "ns",
		[QUANTITY_PAGE_RUNNING] = "ns", [QUANTITY_SAMPLES] = "samples",
		[QUANTITY_AUX] = "bytes",
	};

	return units[quantity] ?: "events";
}

static void report(struct program_runs *worst, struct result *result)
{
	AUTO_FREE char *what = breach_describe(&worst->breach, &worst->trial), *listing = NULL;
	double error = worst->breach.seen - worst->breach.expected;
	struct program program;

	if (worst->breaches >= CONFIRMING_RUNS)
		result_fail(result, diagnose(worst), suspects_of(worst), "%s", what);
	else
		result_anomaly(result, "once, and not when the program ran again, %s", what);
	if (worst->breach.quantity < QUANTITY_END_OF_FILE)
		result_measure(result, unit_of(worst->breach.quantity), error, error, 0);
	else
		result->measurement = (struct measurement){ 0 };
	worst->trial.count = worst->breach.step + 1;
	trial_program(&worst->trial, &program);
	listing = program_describe(&program);
	result_note(result, "the program: %s", listing);
	result_term(result, "operations", (int64_t)program.count);
	result_term(result, "runs_of_program", (int64_t)worst->runs);
	result_term(result, "wrong_runs", (int64_t)worst->breaches);
}

void judge_coverage(uint64_t programs, const struct model_coverage *coverage, struct result *result)
{
	result->samples = coverage->readings;
	result_measure(result, "readings", 0, 0, 0);
	if (coverage->demanding)
		result_pass(result, "%s readings by %s program%s lie within the model's limits",
			    show_unsigned(coverage->readings).text, show_unsigned(programs).text,
			    programs == 1 ? "" : "s");
	else
		result_inconclusive(result, "no reading had limits that a wrong one would miss");
}

void judge_programs(struct evidence *in, struct result *result)
{
	struct program_runs *current = evidence_allocate(in, sizeof(*current));
	struct program_runs *worst = evidence_allocate(in, sizeof(*worst));
	struct trial *trial = evidence_allocate(in, sizeof(*trial));
	struct table *table = trials_open(in);
	struct model_coverage coverage = { 0 };
	AUTO_STRLIST struct strlist firsts = { 0 };
	uint64_t programs = 0;
	int64_t number = 0;

	while (trials_next(in, table, trial)) {
		struct breach breach;

		if (!programs || trial->program != number) {
			current->runs = current->breaches = 0;
			number = trial->program;
			programs++;
		}
		current->runs++;
		if (model_check(trial, &breach, &coverage)) {
			AUTO_FREE char *what = breach_describe(&breach, trial);

			if (!current->breaches++)
				strlist_addf(&firsts, "program %" PRId64 ": %s", number, what);
			current->trial = *trial;
			current->breach = breach;
		}
		if (current->breaches && current->breaches >= worst->breaches)
			*worst = *current;
	}
	judge_coverage(programs, &coverage, result);
	if (worst->breaches)
		report(worst, result);
	if (result->anomaly && firsts.count > 1)
		strlist_extend(&result->notes, &firsts, 0);
	if (result->status == STATUS_FAIL && evidence_has(in, REPRODUCER_FILE))
		result->reproducer = xasprintf("%s/" REPRODUCER_FILE, result->name);
}
