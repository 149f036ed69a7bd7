/* No false alarm with free timing on a busy host. NOISY_RUNS sets how many runs. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process.h"
#include "run/results.h"
#include "runners/qemu/injection.h"
#include "tests/support/scratch.h"

TestSuite(noisy, .init = scratch_make, .fini = scratch_remove);

/* They end with this process. NOISY_SPINNERS=0 suits a host that is busy already. */
static void keep_host_busy(void)
{
	const char *asked = getenv("NOISY_SPINNERS");
	struct strlist argv = { 0 };
	struct error error;

	strlist_add_all(&argv, "sh", "-c", "while :; do :; done", NULL);
	for (long i = asked ? strtol(asked, NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN); i > 0; i--)
		cr_assert(process_start(&argv, (struct child_io){ 0 }, &error) > 0, "%s",
			  error.text);
	strlist_free(&argv);
}

static char *flags_for(uint64_t seed)
{
	static const char *const rates[] = { "62500000", "24000000", "1000000000" };
	struct text flags = { 0 };
	uint64_t state = seed;

	text_add(&flags, "--seed %d --counter-hz %s", (int)seed, rates[seed % ARRAY_SIZE(rates)]);
	for (size_t i = 0; i < injection_count(INJECT_QUIRK); i++)
		if (!random_between(&state, 0, 5))
			text_add(&flags, " --quirk %s", injection_at(INJECT_QUIRK, i)->name);
	return text_take(&flags);
}

Test(noisy, runs_never_fail_and_nine_results_in_ten_are_conclusive)
{
	const char *asked = getenv("NOISY_RUNS"), *from = getenv("NOISY_SEED");
	long runs = asked ? strtol(asked, NULL, 10) : 50, first = from ? strtol(from, NULL, 10) : 1;
	size_t passed = 0, conclusive = 0, applicable = 0;

	keep_host_busy();
	for (long seed = first; seed < first + runs; seed++) {
		char *flags = flags_for(seed), *folder = xasprintf("build/noisy/%ld", seed);
		struct results results;
		struct error error;

		cr_expect_eq(
			scratch_shell(
				"build/perfproof run --timing free --bound 50us --force -o %s %s",
				folder, flags),
			0, "%s failed: see %s", flags, folder);
		cr_assert(!results_load(&results, folder, &error), "%s", error.text);
		for (size_t i = 0; i < results.count; i++) {
			const struct result *result = &results.items[i];

			passed += result->status == STATUS_PASS || result->status == STATUS_XPASS;
			conclusive += result->status != STATUS_SKIP;
			applicable += result->status != STATUS_SKIP || result->inconclusive;
		}
		results_free(&results);
		free(folder);
		free(flags);
	}
	progress("%ld noisy runs: %zu of %zu applicable results were conclusive, %zu passes", runs,
		 conclusive, applicable, passed);
	cr_expect(applicable && conclusive * 10 >= applicable * 9);
}
