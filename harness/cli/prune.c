// SPDX-License-Identifier: GPL-2.0
/* `perfproof prune`. */
#include "run/prune.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/command.h"
#include "reports/history.h"

/* A report follows a link to wherever it leads. This stays below the directory that was named. */
static int find_runs(const char *top, json_t *seen, struct strlist *runs, struct error *error)
{
	AUTO_FREE char *real_top = realpath(top, NULL);
	AUTO_STRLIST struct strlist found = { 0 };

	if (!real_top)
		return fail_errno(error, "cannot read %s", top);
	if (!is_dir(top))
		return fail(error, "%s is not a directory", top);
	if (history_find(top, &found, error))
		return -1;
	for (size_t i = 0; i < found.count; i++) {
		AUTO_FREE char *real = realpath(found.items[i], NULL);

		if (!real || !path_lies_in(real, real_top) || json_object_get(seen, real))
			continue;
		json_object_set_new_nocheck(seen, real, json_true());
		strlist_add(runs, found.items[i]);
	}
	return 0;
}

static int parse_rules(struct prune_rules *rules, const struct arguments *arguments,
		       struct error *error)
{
	const char *age = flag_value(arguments, "older-than");
	const char *size = flag_value(arguments, "max-size");

	*rules = (struct prune_rules){ .with_xfails = flag_given(arguments, "xfail"),
				       .is_dry_run = flag_given(arguments, "dry-run") };
	if (!age && !size)
		return fail(error, "prune needs --older-than AGE, --max-size SIZE, or both");
	if (age && parse_age(age, &rules->age_ns, error))
		return fail(error, "--older-than: %s", error->text);
	if (size && parse_bytes(size, &rules->max_bytes, error))
		return fail(error, "--max-size: %s", error->text);
	return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
	AUTO_STRLIST struct strlist runs = { 0 };
	AUTO_JSON json_t *seen = json_object();
	struct prune_totals totals;
	struct prune_rules rules;

	if (parse_rules(&rules, arguments, error))
		return -1;
	for (size_t i = 0; i < arguments->operands.count; i++)
		if (find_runs(arguments->operands.items[i], seen, &runs, error))
			return -1;
	prune(&runs, &rules, &totals);
	if (verbosity != VERBOSITY_QUIET)
		printf("%s %s in %s of %s runs\n", rules.is_dry_run ? "would free" : "freed",
		       show_bytes(totals.freed_bytes).text, show_unsigned(totals.pruned_runs).text,
		       show_unsigned(totals.runs).text);
	if (rules.max_bytes && totals.kept_bytes > rules.max_bytes)
		return fail(
			error,
			"the runs still take %s, which is over --max-size; that is results, unfinished runs and the evidence of failures, which are never removed%s",
			show_bytes(totals.kept_bytes).text,
			rules.with_xfails ? "" : " (--xfail gives up that of known failures)");
	return totals.left_runs ? EXIT_BROKEN : EXIT_PASSED;
}

static const struct flag flags[] = {
	{ "older-than", "AGE", "prune the runs that began longer ago, such as 30d", 0 },
	{ "max-size", "SIZE", "prune the oldest until all take no more, such as 50G", 0 },
	{ "xfail", NULL, "remove the evidence of known failures too", 0 },
	{ "dry-run", NULL, "remove nothing, and say how much would go", 'n' },
	{ "verbose", NULL, "name each run", 'v' },
	{ "quiet", NULL, "print only trouble", 'q' },
	{ 0 },
};

COMMAND(prune) = {
	.name = "prune",
	.operands = "DIR...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary = "remove the evidence of old passes; keep all results, and failures' evidence",
	.flags = flags,
	.examples = "perfproof prune out --older-than 30d\n"
		    "perfproof prune out --max-size 50G --dry-run -v",
	.run = run,
};
