#include "runners/qemu/coverage.h"

#include <string.h>

#include "run/case.h"
#include "runners/qemu/modules.h"

/* Legal behaviour that takes away what a case would judge. */
static const struct {
	const char *quirk, *cases;
} lost_to_quirks[] = {
	{ "etm-timebase", "etm-alignment" },
	/* No workload can watch its own exec and exit, so a stall there is like dropped samples. */
	{ "period-late", "period-sum-perf-record" },
	{ "spe-zero-context", "spe-attribution" },
};

static bool has_two_cpus(const struct options *options)
{
	struct error ignored;
	struct cpus cpus;

	return !options->cpus ||
	       (!cpus_parse(options->cpus, &cpus, &ignored) && cpus_count(&cpus) > 1);
}

unsigned int guest_provides(const struct guest *guest)
{
	unsigned int needs = NEED_ARM64 | NEED_PERF_EVENTS | NEED_KERNEL_EVENTS | NEED_SYSTEM_WIDE |
			     NEED_USER_TIME | NEED_TIME_ZERO | NEED_CYCLES | NEED_PERF_TOOL |
			     NEED_ROOT | NEED_OUTSIDE_CLOCK | NEED_INTRUSIVE;

	if (has_two_cpus(guest->options))
		needs |= NEED_TWO_CPUS;
	if (!guest->options->free_timing)
		needs |= NEED_INSTRUCTIONS;
	for (size_t i = 0; i < guest->modelled_count; i++)
		needs |= need_from_name(guest->modelled[i].need);
	return needs;
}

static void add_out_of_reach(const struct guest *guest, struct strlist *globs)
{
	const struct options *options = guest->options;

	for (size_t i = 0; i < ARRAY_SIZE(lost_to_quirks); i++)
		if (quirk_is_on(options, lost_to_quirks[i].quirk))
			strlist_add(globs, lost_to_quirks[i].cases);
	/* QEMU's PMU has no CNT_CYCLES of its own. */
	if (!quirk_is_on(options, "count-constant-cycles"))
		strlist_add(globs, "period-sum-constant-cycles");
	/* kernel.perf_user_access came with Linux 5.17. */
	if (!kernel_since(&guest->kernel, "5.17"))
		strlist_add(globs, "period-user-read-*");
	/* perf takes SPE snapshots since 5.16. */
	if (options->perf && !strcmp(options->perf, "5.10"))
		strlist_add(globs, "spe-snapshot");
	/* A filter or a long interval may leave any number of records. */
	if (options->spe_terms)
		strlist_add(globs, "spe-*");
}

void guest_decidable_cases(const struct guest *guest, struct strlist *names)
{
	struct strlist out_of_reach = { 0 };

	/* The host's noise, or a bound finer than the default, may honestly cost a verdict. */
	if (guest->options->free_timing || guest->options->bound_ns < LIVE_BOUND_NS ||
	    guest->options->count_bound < DEFAULT_COUNT_BOUND)
		return;
	add_out_of_reach(guest, &out_of_reach);
	for (size_t i = 0; i < case_count(); i++)
		if (!strlist_matches(&out_of_reach, case_at(i)->name))
			strlist_add(names, case_at(i)->name);
	strlist_free(&out_of_reach);
}
