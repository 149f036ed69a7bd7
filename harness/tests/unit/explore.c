// SPDX-License-Identifier: GPL-2.0
/* The generator, the shrinker, the reproducers and the search, with no kernel behind them. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/case.h"
#include "api/defect.h"
#include "explore/generate.h"
#include "explore/reproducer.h"
#include "explore/search.h"
#include "explore/shrink.h"
#include "explore/valid.h"
#include "run/expect.h"
#include "tests/support/assert_text.h"
#include "tests/support/patch.h"
#include "tests/support/scratch_jobs.h"

#define COUNTERS 6

static const struct offer everything = {
	.cpus = { 0, 1 },
	.limits = { COUNTERS, 2000, 62500000, 17 },
	.types = (1 << OP_TYPE_COUNT) - 1,
	.kinds = (1 << KIND_COUNT) - 1,
	.scopes = (1 << SCOPE_COUNT) - 1,
	.flags = (1 << FLAG_COUNT) - 1,
	.has_format_lost = true,
};

static void generate(uint64_t known, uint64_t seed, struct program *program)
{
	generate_program(
		&(struct generator){ &everything, &(struct steering){ .known = known }, true },
		seed, program);
}

static bool is_valid(const struct program *program)
{
	struct program valid = *program;

	program_make_valid(&valid);
	return valid.count == program->count;
}

Test(explore, programs_are_valid_repeatable_and_use_the_whole_interface)
{
	struct offer used = { 0 };

	for (uint64_t seed = 0; seed < 3000; seed++) {
		struct program program, again;

		generate(0, seed, &program);
		generate(0, seed, &again);
		cr_assert(is_valid(&program) && program.count == again.count &&
			  !memcmp(program.ops, again.ops, program.count * sizeof(struct op)));
		for (const struct op *op = program.ops; op < program.ops + program.count; op++) {
			used.types |= 1 << op->type;
			used.kinds |= 1 << op->kind;
			used.scopes |= 1 << op->scope;
			used.flags |= op->flags;
		}
	}
	cr_expect_eq(used.types, everything.types);
	cr_expect_eq(used.kinds, everything.kinds);
	cr_expect_eq(used.scopes, everything.scopes);
	cr_expect_eq(used.flags, everything.flags);
}

Test(explore, the_generator_comes_upon_every_known_defect_unless_it_is_steered)
{
	uint64_t all = (UINT64_C(1) << known_defects.count) - 1, free_ones = 0, steered = 0;

	cr_assert_lt(known_defects.count, 64);
	for (uint64_t seed = 0; seed < 50000 && free_ones != all; seed++) {
		struct program program;

		generate(0, seed, &program);
		free_ones |= program_triggers(&program, COUNTERS);
		if (seed % 8)
			continue;
		generate(UINT64_MAX, seed, &program);
		steered |= program_triggers(&program, COUNTERS);
	}
	cr_expect_eq(free_ones, all, "%#lx", free_ones);
	cr_expect_eq(steered, 0);
}

Test(explore, a_known_defect_has_a_short_program_that_triggers_it_alone)
{
	for (size_t i = 0; i < known_defects.count; i++) {
		const struct known_defect *known = known_defects.items[i];
		const struct defect *defect = registry_find(defects(), known->id, NULL);
		AUTO_FREE char *name = xasprintf("explore-%s", known->id);
		bool is_expected = false;

		cr_assert(defect && is_valid(&known->program) && known->program.count <= 8, "%s",
			  known->id);
		cr_expect_eq(program_triggers(&known->program, COUNTERS), UINT64_C(1) << i, "%s",
			     known->id);
		for (size_t m = 0; m < defect->match_count; m++)
			is_expected |= defect->is_expected &&
				       match_applies(&defect->matches[m], NULL, name);
		cr_expect(is_expected, "%s", known->id);
	}
}

Test(explore, shrinking_ends_and_gives_only_valid_programs)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		uint64_t random = seed;
		struct program program, simpler;
		size_t taken = 0;

		generate(0, seed, &program);
		for (size_t edit = 0; shrink_next(&program, &edit, &simpler) && taken < 1000;
		     edit++) {
			cr_assert(is_valid(&simpler));
			if (random_between(&random, 0, 3))
				continue;
			program = simpler;
			edit = 0;
			taken++;
		}
		cr_assert_lt(taken, 1000);
		program_renumber(&program);
		cr_assert(is_valid(&program));
	}
}

Test(explore, every_reproducer_compiles_alone_without_a_warning, .init = scratch_make,
     .fini = scratch_remove)
{
	static struct trial trial;
	int64_t types = 0;
	size_t written = 0;

	for (uint64_t seed = 0; written <= QUANTITIES || types != everything.types; seed++) {
		struct breach breach = { .quantity = written % (QUANTITIES + 1),
					 .limit = { 1, 1, -1, true, .elapsed = { 0, 1 },
						    .unbroken = { 0, 1, 1 } } };
		AUTO_TEXT struct text source = { 0 };
		int64_t before = types, own = 0;
		struct program program;
		FILE *out;

		generate(0, seed, &program);
		trial = (struct trial){ .limits = everything.limits, .count = program.count };
		for (size_t i = 0; i < program.count; i++) {
			trial.steps[i].op = program.ops[i];
			own |= 1 << program.ops[i].type;
		}
		breach.step = program.count - 1;
		breach.since = -1;
		if (program.ops[breach.step].type != OP_READ ||
		    !(program.ops[0].flags & FLAG_MMAP) ||
		    (written > QUANTITIES && (before | own) == before))
			continue;
		types |= own;
		out = text_open(&source);
		reproducer_write(out, &everything, &trial,
				 breach.quantity == QUANTITIES ? NULL : &breach, 5);
		fclose(out);
		assert_lacks(text_get(&source), "#include \"");
		scratch_write(show_text("%zu.c", written++).text, text_get(&source));
	}
	assert_exit(0, "cd $T; aarch64-linux-gnu-gcc -Wall -Werror -fsyntax-only *.c");
}

/* A kernel of single page-faults events on one task, with these faults. */
struct toy {
	bool ignores_reset, is_wrong_once;
	struct strlist names, programs;
};

static void run_toy(struct toy *toy, const struct program *program, struct trial *trial)
{
	struct event_reading events[MAX_EVENTS + 1] = { 0 };
	bool is_on[MAX_EVENTS + 1] = { 0 };
	int64_t faults = 0, now_ns = 0;

	*trial = (struct trial){ .count = program->count };
	for (size_t i = 0; i < program->count; i++) {
		const struct op *op = &program->ops[i];
		int64_t ns = op->type == OP_WORK ? op->amount : 0;

		if (op->type == OP_OPEN || op->type == OP_ENABLE || op->type == OP_DISABLE)
			is_on[op->event] = op->type != OP_DISABLE;
		if (op->type == OP_RESET && !toy->ignores_reset)
			events[op->event].count = 0;
		if (op->type == OP_READ && toy->is_wrong_once) {
			events[op->event].count += 1000;
			toy->is_wrong_once = false;
		}
		for_each_event(e) {
			events[e].count += is_on[e] ? op->hits : 0;
			events[e].running_ns = events[e].enabled_ns += is_on[e] ? ns : 0;
		}
		trial->steps[i] = (struct step){ .op = *op,
						 .end_ns = now_ns += ns + 1000,
						 .unbroken_ns = ns,
						 .usage.faults = faults += op->hits,
						 .reading = events[op->event] };
	}
}

static int note_finding(void *context, const struct finding_logs *finding, struct error *error)
{
	struct toy *toy = context;
	struct program program;
	AUTO_FREE char *listing = NULL;

	(void)error;
	trial_program(finding->trials, &program);
	listing = program_describe(&program);
	strlist_add(&toy->names, finding->name);
	strlist_add(&toy->programs, listing);
	return 0;
}

/* The toy knows no groups and no CPUs, so a program that has them is handed back as refused. */
static bool toy_can_run(const struct program *program)
{
	for (size_t i = 0; i < program->count; i++)
		if (program->ops[i].leader || program->ops[i].cpu)
			return false;
	return true;
}

static struct search_totals search_toy(struct toy *toy, int64_t lost_run)
{
	static const struct offer offer = {
		.cpus = { 0, -1 },
		.types = 1 << OP_OPEN | 1 << OP_READ | 1 << OP_WORK | 1 << OP_ENABLE |
			 1 << OP_DISABLE | 1 << OP_RESET,
		.kinds = 1 << KIND_PAGE_FAULTS,
		.scopes = 1 << SCOPE_TASK,
	};
	static struct trial trial;
	struct search *search = search_new(&(struct search_options){
		.programs = 200, .context = toy, .report = note_finding });
	struct search_totals totals;
	struct error error;
	char workers[2];
	int64_t runs = 0;

	cr_assert(!search_join(search, &workers[0], &offer, &error) &&
		  !search_join(search, &workers[1], &offer, &error));
	for (size_t turn = 0, idle = 0; idle < ARRAY_SIZE(workers); turn++) {
		const void *worker = &workers[turn % ARRAY_SIZE(workers)];
		const struct program *program = search_next(search, worker);

		idle = program ? 0 : idle + 1;
		if (!program)
			continue;
		if (++runs == lost_run) {
			cr_assert(!search_lose(search, worker,
					       "WARNING: at core.c:1 __event_sched_in+0x1c/0x90",
					       true, "", &error) &&
				  !search_join(search, worker, &offer, &error));
			continue;
		}
		run_toy(toy, toy_can_run(program) ? program : &(struct program){ 0 }, &trial);
		cr_assert(!search_take(search, worker, &trial, NULL, NULL, &error), "%s",
			  error.text);
		cr_assert(search_take(search, worker, &trial, NULL, NULL, &error),
			  "a log out of turn was taken");
	}
	cr_assert(!search_finish(search, &error));
	totals = *search_totals(search);
	search_free(search);
	return totals;
}

static void toy_free(struct toy *toy)
{
	strlist_free(&toy->names);
	strlist_free(&toy->programs);
}

Test(explore, a_sound_kernel_gives_no_finding)
{
	AUTO(toy_free) struct toy toy = { 0 };
	struct search_totals totals = search_toy(&toy, 0);

	cr_expect(!toy.names.count && totals.sound_programs == 200 &&
		  totals.coverage.demanding > 100);
}

Test(explore, a_defect_is_shrunk_named_once_and_then_avoided)
{
	AUTO(toy_free) struct toy toy = { .ignores_reset = true };
	struct search_totals totals = search_toy(&toy, 0);

	cr_assert_eq(toy.names.count, 1);
	cr_expect_str_eq(toy.names.items[0], "explore-reset");
	cr_expect_str_eq(toy.programs.items[0],
			 "open e1 page-faults; work loops=400000 hits=24; reset e1; read e1");
	cr_expect_geq(totals.sound_programs, 195);
}

Test(explore, what_does_not_recur_is_kept_but_is_no_finding)
{
	AUTO(toy_free) struct toy toy = { .is_wrong_once = true };
	struct search_totals totals = search_toy(&toy, 0);

	cr_assert(toy.names.count == 1 && !totals.findings && totals.unconfirmed == 1);
	cr_expect_str_eq(toy.names.items[0], UNCONFIRMED_NAME);
}

Test(explore, a_lost_target_costs_one_program)
{
	AUTO(toy_free) struct toy toy = { 0 };
	struct search_totals totals = search_toy(&toy, 9);

	cr_assert(toy.names.count == 1 && totals.sound_programs == 199);
	cr_expect_str_eq(toy.names.items[0], "explore-kernel-warning-event-sched-in");
}

Test(explore, a_finding_has_a_judge_and_can_be_expected_but_not_run)
{
	struct expectations *set;
	struct error error;

	cr_expect_eq(case_find("explore-reset"), case_find(SEARCH_CASE));
	cr_expect_null(case_find("stat-reset"));
	cr_expect(case_glob_check("explore-reset", &error));
	set = expectations_parse("file", "explore-reset diagnosis=too-high -- known\n", &error);
	cr_expect(set, "%s", error.text);
	expectations_free(set);
}

Test(explore, outside_a_guest_it_takes_leave, .init = scratch_make, .fini = scratch_remove)
{
	assert_exit(EXIT_BROKEN, "build/perfproof explore --target local -o $T/out");
	assert_has(scratch_output(), "add --intrusive");
	assert_exit(125, "build/perfproof explore --bisect --programs 0 -o $T/out");
	assert_has(scratch_output(), "--programs");
	assert_exit(0, "! [ -e $T/out ]");
}

Test(explore, an_edit_holds_where_its_lines_occur_once, .init = scratch_make,
     .fini = scratch_remove)
{
	static const char patch[] = "--- a/f.c\n+++ b/f.c\n@@ -90,2 +90,2 @@\n one\n-two\n+2\n";
	AUTO_FREE char *tree = xstrdup(scratch_path(""));
	struct tree_edit edit = { 0 };
	struct error error;

	scratch_write("f.c", "zero\nnone\ntwo\none\ntwo\n");
	cr_assert(!tree_edit_apply(&edit, tree, patch, &error), "%s", error.text);
	assert_exit(0, "cat $T/f.c");
	cr_expect_str_eq(scratch_output(), "zero\nnone\ntwo\none\n2\n");
	cr_expect(tree_edit_apply(&edit, tree, patch, &error) && strstr(error.text, "nowhere"));
	cr_assert(!tree_edit_undo(&edit, &error));
	assert_exit(0, "grep -c two $T/f.c; cat $T/f.c $T/f.c >$T/g.c; mv $T/g.c $T/f.c");
	cr_expect_str_eq(scratch_output(), "2\n");
	cr_expect(tree_edit_apply(&edit, tree, patch, &error) &&
		  strstr(error.text, "more than once"));
	tree_edit_undo(&edit, &error);
}
