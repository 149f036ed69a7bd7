// SPDX-License-Identifier: GPL-2.0
/*
 * build/tools/fixes [ID...]: proves the fixes of fixtures/defects on Debian's latest source. Each
 * alone must turn its case to a pass and leave every other case as good as it was. Then all
 * together must do the same, and `perfproof explore` must find nothing in the code that they opened
 * up.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/defect.h"
#include "api/results.h"
#include "base/process.h"
#include "tests/support/latest_tree.h"
#include "tests/support/patch.h"

#define RESULTS "build/fixes"
#define EXPLORED_PROGRAMS "5000"

static int run(const char *command, const char *name, struct results *results, struct error *error)
{
	AUTO_FREE char *dir = xasprintf(RESULTS "/%s", name);
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_words(&words, "%s", command);
	return latest_tree_run(&words, dir, results, error);
}

static bool passes(const struct result *result)
{
	return result && (result->status == STATUS_PASS || result->status == STATUS_XPASS);
}

/* A known failure that had been one before is no worse. */
static void add_worse(const struct results *stock, const struct results *fixed,
		      struct strlist *worse)
{
	for (const struct result *now = fixed->items; now < fixed->items + fixed->count; now++) {
		const struct result *before = results_find(stock, now->name);

		if (!passes(now) &&
		    (before ? before->status != now->status : now->status != STATUS_XFAIL))
			strlist_addf(worse, "%s is now %s", now->name, status_name(now->status));
	}
}

static void add_unfixed(const struct defect *defect, const struct results *stock,
			const struct results *fixed, struct strlist *fixes, struct strlist *worse)
{
	size_t failures = 0;

	for (const struct result *at = stock->items; at < stock->items + stock->count; at++) {
		if (!status_is_failure(at->status) || !defect_fits(defect, stock->target, at))
			continue;
		failures++;
		if (passes(results_find(fixed, at->name)))
			strlist_add(fixes, at->name);
		else
			strlist_addf(worse, "%s still does not pass", at->name);
	}
	if (!failures)
		strlist_addf(worse, "no case shows %s on the stock tree", defect->id);
}

/* Gives 1 if they are not proven. */
static int prove(const char *name, const struct registry *fixes, const struct results *stock,
		 struct error *error)
{
	AUTO_STRLIST struct strlist passing = { 0 }, worse = { 0 };
	AUTO_RESULTS struct results fixed = { 0 }, explored = { 0 };
	struct tree_edit edit = { 0 };
	AUTO_FREE char *list = NULL;
	int status = 0;

	for_each_registered(struct defect, defect, fixes)
		status = status
				 ?: tree_edit_apply(&edit, LATEST_TREE,
						    defect_file(defect, FIX_FILE), error);
	status = status ?: run("run", name, &fixed, error);
	if (!status && fixes->count > 1)
		status = run("explore --programs " EXPLORED_PROGRAMS, "explored", &explored, error);
	if (status)
		strlist_add(&worse, error->text);
	if (tree_edit_undo(&edit, error) || interrupted())
		return interrupted() ? fail(error, "interrupted") : -1;
	for_each_registered(struct defect, defect, fixes)
		if (!status)
			add_unfixed(defect, stock, &fixed, &passing, &worse);
	add_worse(stock, &fixed, &worse);
	add_worse(stock, &explored, &worse);
	list = strlist_join(worse.count ? &worse : &passing, ", ");
	if (worse.count)
		printf("%-26s NOT PROVEN: %s\n", name, list);
	else if (fixes->count > 1)
		printf("%-26s proven: %zu cases pass, and " EXPLORED_PROGRAMS
		       " programs find nothing new\n",
		       name, passing.count);
	else
		printf("%-26s proven: %s passes\n", name, list);
	fflush(stdout);
	return worse.count > 0;
}

static int choose_fixes(int argc, char **argv, struct registry *fixes, struct error *error)
{
	for (int i = 1; i < argc; i++) {
		const struct defect *defect = registry_find(defects(), argv[i], error);

		if (!defect)
			return -1;
		if (!defect->fix)
			return fail(error, "%s has no fix", defect->id);
		registry_add(fixes, defect);
	}
	for_each_registered(struct defect, defect, defects()) {
		if (argc == 1 && defect->fix)
			registry_add(fixes, defect);
		if (argc == 1 && defect->design)
			printf("%-26s no fix: %s\n", defect->id, defect->design);
	}
	return 0;
}

static int prove_all(int argc, char **argv, struct error *error)
{
	static struct registry fixes = { .kind = "fix" };
	AUTO_RESULTS struct results stock = { 0 };
	AUTO_FREE char *tarball = NULL;
	int unproven = 0;

	if (choose_fixes(argc, argv, &fixes, error))
		return -1;
	progress("building the stock kernel in " LATEST_TREE ", and running the suite on it");
	if (latest_tree_claim(&tarball, error) || run("run", "stock", &stock, error))
		return -1;
	for (size_t i = 0; unproven >= 0 && i < fixes.count; i++)
		unproven |= prove(((const struct defect *)fixes.items[i])->id,
				  &(struct registry){ .items = &fixes.items[i], .count = 1 },
				  &stock, error);
	if (unproven >= 0 && fixes.count > 1)
		unproven |= prove("all", &fixes, &stock, error);
	if (unproven < 0 || latest_tree_release(tarball, error))
		return -1;
	printf("Linux %s, in QEMU; results in " RESULTS "\n",
	       json_get_text(stock.target, "kernel", ""));
	return unproven;
}

int main(int argc, char **argv)
{
	struct error error;
	int code;

	interrupts_catch();
	code = prove_all(argc, argv, &error);
	if (code < 0)
		progress("fixes: %s", error.text);
	return code < 0 ? EXIT_BROKEN : code;
}
