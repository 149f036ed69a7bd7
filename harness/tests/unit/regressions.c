// SPDX-License-Identifier: GPL-2.0
/* The scoreboard's entries, and what counts as a catch. */
#include <criterion/criterion.h>

#include "tests/support/regression.h"

Test(regressions, every_entry_has_an_outcome_and_an_edit)
{
	AUTO_STRLIST struct strlist ids = { 0 };
	struct error error;
	size_t entries = 0;

	cr_assert(!regressions_list(&ids, &error), "%s", error.text);
	for (size_t i = 0; i < ids.count; i++) {
		struct regression entry;

		cr_assert(!regression_load(&entry, ids.items[i], &error), "%s", error.text);
		cr_expect(entry.first_sight != SIGHT_NOT_YET, "%s", entry.id);
		cr_expect(!entry.case_name != !entry.why_missed, "%s", entry.id);
		cr_expect(starts_with(entry.patch, "--- a/"), "%s", entry.id);
		cr_expect_eq(regression_culprit(&entry) == SUSPECT_PERF,
			     starts_with(entry.id, "tool-"), "%s", entry.id);
		regression_free(&entry);
		entries++;
	}
	cr_expect_geq(entries, 45);
}

Test(regressions, a_catch_is_a_new_failure_that_suspects_the_edited_part)
{
	const struct regression entry = { .patch = (char[]){ "+++ b/tools/perf/util/stat.c\n" } };
	struct result before = { .name = (char[]){ "stat-perf-stat" }, .status = STATUS_PASS };
	struct result after = { before.name, STATUS_FAIL,
				.suspects = SUSPECT_PERF | SUSPECT_KERNEL };
	const struct results stock = { .items = &before, .count = 1 };

	cr_expect(regression_is_caught_by(&entry, &after, &stock));
	after.status = STATUS_XFAIL;
	cr_expect(!regression_is_caught_by(&entry, &after, &stock));
	after.status = before.status = STATUS_FAIL;
	cr_expect(!regression_is_caught_by(&entry, &after, &stock));
	before.status = STATUS_PASS;
	after.suspects = SUSPECT_KERNEL;
	cr_expect(!regression_is_caught_by(&entry, &after, &stock));
}
