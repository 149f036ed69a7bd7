// SPDX-License-Identifier: GPL-2.0
/* No false alarm with free timing on a busy host. NOISY_RUNS sets how many runs. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "api/case.h"
#include "api/results.h"
#include "base/process.h"
#include "live/models.h"
#include "tests/support/busy_host.h"
#include "tests/support/scratch.h"

TestSuite(noisy, .init = scratch_make, .fini = scratch_remove);

static char *flags_for(uint64_t seed)
{
	static const char *const rates[] = { "62500000", "24000000", "1000000000" };
	struct text flags = { 0 };
	uint64_t state = seed;

	text_add(&flags, "--seed %d --counter-hz %s", (int)seed, rates[seed % ARRAY_SIZE(rates)]);
	for_each_registered(struct injection, injection, injections(INJECT_QUIRK))
		if (!random_between(&state, 0, 5))
			text_add(&flags, " --quirk %s", injection->name);
	return text_take(&flags);
}

struct counts {
	size_t applicable, conclusive, at_first_attempt, passed;
};

static struct counts count_result(const struct result *result)
{
	bool is_conclusive = result->status != STATUS_SKIP && result->status != STATUS_ERROR;

	return (struct counts){
		.applicable = result->status != STATUS_SKIP || result->inconclusive,
		.conclusive = is_conclusive,
		.at_first_attempt = is_conclusive && !result->attempt_count,
		.passed = result->status == STATUS_PASS || result->status == STATUS_XPASS,
	};
}

static void add_counts(struct counts *sum, struct counts more)
{
	sum->applicable += more.applicable;
	sum->conclusive += more.conclusive;
	sum->at_first_attempt += more.at_first_attempt;
	sum->passed += more.passed;
}

Test(noisy, runs_never_fail_and_nearly_all_results_are_conclusive)
{
	const char *asked = getenv("NOISY_RUNS"), *from = getenv("NOISY_SEED");
	long runs = asked ? strtol(asked, NULL, 10) : 50, first = from ? strtol(from, NULL, 10) : 1;
	struct counts all = { 0 }, *by_case = xcalloc(case_registry.count, sizeof(*by_case));

	keep_host_busy();
	for (long seed = first; seed < first + runs; seed++) {
		char *flags = flags_for(seed), *dir = xasprintf("build/noisy/%ld", seed);
		struct results results;
		struct error error;

		cr_expect_eq(
			scratch_shell(
				"build/perfproof run --timing free --bound 50us --force -o %s %s",
				dir, flags),
			0, "%s failed: see %s", flags, dir);
		cr_assert(!results_load(&results, dir, &error), "%s", error.text);
		cr_assert_eq(results.count, case_registry.count);
		for (size_t i = 0; i < case_registry.count; i++)
			add_counts(&by_case[i],
				   count_result(results_find(&results, case_at(i)->name)));
		results_free(&results);
		free(dir);
		free(flags);
	}
	for (size_t i = 0; i < case_registry.count; i++) {
		const struct counts *own = &by_case[i];

		if (own->at_first_attempt < own->applicable)
			progress(
				"%-30s no verdict in %zu of %zu first attempts, and %zu times in the end",
				case_at(i)->name, own->applicable - own->at_first_attempt,
				own->applicable, own->applicable - own->conclusive);
		add_counts(&all, *own);
	}
	cr_assert(all.applicable);
	progress(
		"%ld noisy runs: of %zu applicable results, %zu (%.1f%%) were conclusive at the first attempt, %zu in the end, and %zu passed",
		runs, all.applicable, all.at_first_attempt,
		100.0 * (double)all.at_first_attempt / (double)all.applicable, all.conclusive,
		all.passed);
	cr_expect_geq(all.at_first_attempt * 100, all.applicable * 85);
	cr_expect_geq(all.conclusive * 10, all.applicable * 9);
	free(by_case);
}
