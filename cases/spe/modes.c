// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/modes.h"

#include <unistd.h>

#include "base/units.h"
#include "live/spe_setup.h"

struct plan some_spe_cpus(const struct plan *plan, int most)
{
	struct plan few = *plan;

	spe_cpus(plan, &few.cpus);
	cpus_thin(&few.cpus, most, plan->seed);
	return few;
}

struct plan trace_whole_cpus(const struct plan *plan, struct strlist *options)
{
	struct plan few = some_spe_cpus(plan, FEW_CPUS);
	AUTO_FREE char *list = cpus_format(&few.cpus);

	strlist_add_all(options, "-a", "-C", list, NULL);
	return few;
}

size_t add_aux_buffer(struct strlist *options, size_t bytes)
{
	size_t page = (size_t)getpagesize(), pages = MAX(bytes / page, 2);

	strlist_add(options, "-m");
	strlist_addf(options, ",%zu", pages);
	return pages * page;
}

void judge_mode(const struct spe_stats *stats, uint64_t count, const char *term, const char *what,
		struct result *result)
{
	spe_judge_alignment(stats, result);
	if (result->status != STATUS_PASS && !result->inconclusive)
		return;
	if (!count && result->status == STATUS_PASS)
		result_inconclusive(
			result, "no error shows in SPE time, but the recording has no %s", what);
	else if (count)
		result_note(result, "the recording has %s %s", show_unsigned(count).text, what);
	result_term(result, term, (int64_t)count);
}
