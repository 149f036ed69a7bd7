// SPDX-License-Identifier: GPL-2.0
/*
 * build/tools/regressions [ID...]: puts each bug of fixtures/regressions back into Debian's latest
 * source, and runs the case that should catch it. An entry that names none gets the whole suite.
 */
#include <stdio.h>
#include <string.h>

#include "api/case.h"
#include "base/process.h"
#include "tests/support/latest_tree.h"
#include "tests/support/patch.h"
#include "tests/support/regression.h"

#define RESULTS "build/regressions"
#define LEAST_PERCENT 90

struct board {
	struct regression *entries;
	size_t count;
	size_t caught, lost; /* the second: by the case that an entry names */
	size_t blind, caught_blind;
};

/* An edit to perf cannot reach a case that runs none. */
static void add_cases(const struct regression *entry, struct strlist *names)
{
	for_each_case(type)
		if ((entry->case_name ? !strcmp(entry->case_name, type->name)
				      : regression_culprit(entry) != SUSPECT_PERF ||
						type->needs & NEED_PERF_TOOL) &&
		    !strlist_has(names, type->name))
			strlist_add(names, type->name);
}

static int run(const char *name, const char *machine, const struct strlist *cases,
	       struct results *results, struct error *error)
{
	AUTO_FREE char *dir = xasprintf(RESULTS "/%s", name);
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_all(&words, "run", "--perf", "tree", "--machine", machine, NULL);
	strlist_extend(&words, cases, 0);
	return latest_tree_run(&words, dir, results, error);
}

static const char *machine_of(const struct regression *entry)
{
	return entry->machine ?: "default";
}

static void print_outcome(struct board *board, const struct regression *entry,
			  const struct results *edited, const struct results *stock)
{
	AUTO_STRLIST struct strlist catches = { 0 };
	AUTO_FREE char *list = NULL;

	for (const struct result *at = edited->items; at < edited->items + edited->count; at++) {
		AUTO_FREE char *suspects = suspects_text(at->suspects);

		if (regression_is_caught_by(entry, at, stock))
			strlist_addf(&catches, "%s (%s: %s)", at->name, at->diagnosis, suspects);
	}
	list = strlist_join(&catches, ", ");
	printf("%-7s%-32s %s\n", catches.count ? "caught" : "MISSED", entry->id,
	       catches.count ? list : entry->why_missed ?: entry->symptom);
	fflush(stdout);
	board->caught += catches.count > 0;
	board->lost += !catches.count && entry->case_name;
	board->blind += entry->first_sight != SIGHT_KNOWN;
	board->caught_blind += entry->first_sight == SIGHT_CAUGHT ||
			       (entry->first_sight == SIGHT_NOT_YET && catches.count);
}

static int score(struct board *board, const struct regression *entry, const struct results *stock,
		 struct error *error)
{
	AUTO_STRLIST struct strlist cases = { 0 };
	AUTO_RESULTS struct results edited = { 0 };
	struct tree_edit edit = { 0 };

	add_cases(entry, &cases);
	if (tree_edit_apply(&edit, LATEST_TREE, entry->patch, error) ||
	    run(entry->id, machine_of(entry), &cases, &edited, error))
		progress("%s: %s", entry->id, error->text);
	if (tree_edit_undo(&edit, error) || interrupted())
		return interrupted() ? fail(error, "interrupted") : -1;
	print_outcome(board, entry, &edited, stock);
	return 0;
}

static int score_machine(struct board *board, const char *machine, struct error *error)
{
	AUTO_FREE char *name = xasprintf("stock-%s", machine);
	AUTO_STRLIST struct strlist cases = { 0 };
	AUTO_RESULTS struct results stock = { 0 };
	int status;

	for (size_t i = 0; i < board->count; i++)
		if (!strcmp(machine_of(&board->entries[i]), machine))
			add_cases(&board->entries[i], &cases);
	progress("running the stock tree on --machine %s", machine);
	status = run(name, machine, &cases, &stock, error);
	for (size_t i = 0; !status && i < board->count; i++)
		if (!strcmp(machine_of(&board->entries[i]), machine))
			status = score(board, &board->entries[i], &stock, error);
	return status;
}

static int load(struct board *board, int argc, char **argv, struct error *error)
{
	AUTO_STRLIST struct strlist ids = { 0 };
	int status = argc > 1 ? 0 : regressions_list(&ids, error);

	for (int i = 1; i < argc; i++)
		strlist_add(&ids, argv[i]);
	for (size_t i = 0; !status && i < ids.count; i++)
		status = regression_load(APPEND(board->entries, board->count), ids.items[i], error);
	return status;
}

static int score_all(struct board *board, struct error *error)
{
	AUTO_STRLIST struct strlist machines = { 0 };
	AUTO_FREE char *tarball = NULL;
	int status = latest_tree_claim(&tarball, error);

	for (size_t i = 0; !status && i < board->count; i++) {
		const char *machine = machine_of(&board->entries[i]);

		if (!strlist_has(&machines, machine))
			status = score_machine(board, machine, error);
		strlist_add(&machines, machine);
	}
	return status ?: latest_tree_release(tarball, error);
}

int main(int argc, char **argv)
{
	static struct board board;
	struct error error;

	interrupts_catch();
	if (load(&board, argc, argv, &error) || score_all(&board, &error)) {
		progress("regressions: %s", error.text);
		return EXIT_BROKEN;
	}
	printf("%zu of %zu caught; at first sight, %zu of the %zu that were chosen blind\n",
	       board.caught, board.count, board.caught_blind, board.blind);
	printf("in QEMU, with SPE and ETM modelled; results in " RESULTS "\n");
	return board.lost || board.caught * 100 < board.count * LEAST_PERCENT ? EXIT_FAILED
									      : EXIT_PASSED;
}
