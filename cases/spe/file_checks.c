#include "cases/spe/file_checks.h"

#include "live/perf_tool.h"

/* The first failure, or else the first anomaly. Context ids are spe-attribution's claim. */
static struct result *worst_finding(const struct analysis *analysis, enum file_checks checks)
{
	static const char *const names[] = { "spe-decode", "spe-order", "spe-alignment" };
	size_t count = ARRAY_SIZE(names) - (checks == CHECK_TRACE);
	struct result *anomaly = NULL;

	for (size_t i = 0; i < count; i++) {
		struct result *found = analysis_find(analysis, names[i]);

		if (found->status == STATUS_FAIL)
			return found;
		if (found->anomaly && !anomaly)
			anomaly = found;
	}
	return anomaly;
}

/* A few wrong timestamps can fit a constant error, but no constant error puts them out of order. */
static bool says_more(const struct result *found, const struct result *own)
{
	if (own->status == STATUS_FAIL)
		return !strcmp(found->diagnosis, "spike") && own->suspects & SUSPECT_HARDWARE &&
		       (!strcmp(own->diagnosis, "offset") || !strcmp(own->diagnosis, "cpu-offset"));
	return own->status == STATUS_PASS || own->inconclusive;
}

void judge_with_file_checks(struct evidence *in, spe_judge_fn *judge, enum file_checks checks,
			    struct result *result)
{
	const struct analyze_options options = { .bound_ns = result->bound_ns,
						 .count_bound = result->count_bound,
						 .checks = "spe" };
	struct analysis analysis;
	struct result *found;
	struct error error;

	if (analyze_stream(evidence_open(in, PERF_DATA), &options, &analysis, &error)) {
		evidence_complain(in, PERF_DATA ": %s", error.text);
	} else {
		judge(in, &analysis, result);
		found = worst_finding(&analysis, checks);
		if (found && says_more(found, result))
			result_adopt(result, found);
	}
	analysis_free(&analysis);
}
