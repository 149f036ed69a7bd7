#include "cases/spe/modes.h"

#include <stdlib.h>
#include <unistd.h>

#include "analyze/analyze.h"
#include "base/units.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"

#define FEW_CPUS 8

struct plan few_spe_cpus(const struct plan *plan)
{
	struct plan few = *plan;
	uint64_t stride, index = 0;
	struct cpus all;
	int cpu;

	spe_cpus(plan, &all);
	stride = howmany(cpus_count(&all), FEW_CPUS);
	few.cpus = (struct cpus){ 0 };
	for_each_cpu(cpu, &all)
		if (index++ % stride == plan->seed % stride)
			cpus_add(&few.cpus, cpu);
	return few;
}

struct plan trace_whole_cpus(const struct plan *plan, struct strlist *options)
{
	struct plan few = few_spe_cpus(plan);
	char *list = cpus_format(&few.cpus);

	strlist_add_all(options, "-a", "-C", list, NULL);
	free(list);
	return few;
}

size_t add_aux_buffer(struct strlist *options, size_t bytes)
{
	size_t page = (size_t)getpagesize(), pages = MAX(bytes / page, 2);

	strlist_add(options, "-m");
	strlist_addf(options, ",%zu", pages);
	return pages * page;
}

static int64_t term_of(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->term_count; i++)
		if (!strcmp(result->terms[i].name, name))
			return result->terms[i].value;
	return 0;
}

/* Context ids are spe-attribution's claim. */
static struct result *first_failure(const struct analysis *analysis)
{
	static const char *const names[] = { "spe-decode", "spe-order", "spe-alignment" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (analysis_find(analysis, names[i])->status == STATUS_FAIL)
			return analysis_find(analysis, names[i]);
	return NULL;
}

void judge_mode(struct evidence *in, const char *term, const char *what, struct result *result)
{
	const struct analyze_options options = { .bound_ns = result->bound_ns, .checks = "spe" };
	struct analysis analysis;
	struct error error;
	int64_t count;

	case_find("spe-alignment")->judge(in, result);
	if (result->status != STATUS_PASS && !result->inconclusive)
		return;
	if (analyze_stream(evidence_open(in, PERF_DATA), &options, &analysis, &error)) {
		evidence_complain(in, PERF_DATA ": %s", error.text);
		goto free;
	}
	count = term_of(analysis_find(&analysis, "spe-decode"), term);
	if (first_failure(&analysis))
		result_adopt(result, first_failure(&analysis));
	else if (!count && result->status == STATUS_PASS)
		result_inconclusive(result, "SPE time is right, but the recording has no %s", what);
	else if (count)
		result_note(result, "the recording has %s %s", show_count(count).text, what);
	result_term(result, term, count);
free:
	analysis_free(&analysis);
}
