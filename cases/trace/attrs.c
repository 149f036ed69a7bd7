// SPDX-License-Identifier: GPL-2.0
/* perf record keeps a trace event's own terms, also those that undo one of its defaults. */
#include <inttypes.h>

#include "base/files.h"
#include "cases/attrs.h"
#include "cases/etm/traced.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"

#define SMALL_BUFFERS "-m 128K,128K"

struct term_value {
	const char *term;
	uint64_t value;
};

static void demand_terms(struct attr_recorder *recorder, const char *pmu,
			 const struct term_value *terms)
{
	for (; terms->term; terms++)
		attrs_demand_term(recorder, pmu, terms->term, terms->value);
}

static int record_spe_terms(struct attr_recorder *recorder, const struct pmu *pmu,
			    const char *flags, const struct term_value *terms, uint64_t period,
			    struct error *error)
{
	AUTO_FREE char *options = xasprintf(SMALL_BUFFERS " -e %s/%s", pmu->name, flags);

	if (attrs_record(recorder, options, error))
		return -1;
	demand_terms(recorder, pmu->name, terms);
	attrs_demand(recorder,
		     &(struct attr_demand){ .type = pmu->type, ATTR_IS(sample_period, period) });
	attrs_demand(recorder, &(struct attr_demand){ .type = pmu->type, ATTR_FLAG(freq, 0) });
	attrs_demand(recorder,
		     &(struct attr_demand){ .type = pmu->type, ATTR_FLAG(exclude_kernel, 1) });
	return 0;
}

static int record_spe(struct evidence *out, const struct plan *plan, struct error *error)
{
	static const struct term_value defaults[] = { { "ts_enable", 1 },
						      { "load_filter", 0 },
						      { 0 } },
				       own[] = { { "ts_enable", 0 },
						 { "jitter", 1 },
						 { "store_filter", 0 },
						 { 0 } };
	struct attr_recorder recorder = { out, .plan = plan };
	AUTO_FREE struct pmu *pmus = NULL;

	if (!perf_since(plan->perf, "5.14"))
		return record_skip(error, "before 5.14 perf has other defaults for SPE");
	if (!spe_pmus(plan, &pmus))
		return record_skip(error, "no usable CPU has SPE");
	return record_spe_terms(&recorder, pmus, "/u", defaults,
				file_number(0, PMU_DIR "/%s/caps/min_interval", pmus->name), error)
		       ?: record_spe_terms(&recorder, pmus, "/u -c 65792", defaults, 65792, error)
		       ?: record_spe_terms(&recorder, pmus, "ts_enable=0,jitter=1,period=33024/u -c 65792",
					   own, 33024, error);
}

static int record_with_etm(struct evidence *out, const struct plan *plan, struct error *error)
{
	static const struct term_value own[] = { { "timestamp", 0 }, { "contextid", 0 }, { 0 } },
				       asked[] = { { "timestamp", 1 }, { "contextid", 1 }, { 0 } };
	/* Before 6.4 perf forces both on for each CPU, and leaves only a thread's alone. */
	bool may_undo = perf_since(plan->perf, "6.4");
	struct attr_recorder recorder = { out, .plan = plan };
	AUTO_STRLIST struct strlist words = { 0 };
	AUTO_FREE char *options = NULL;
	struct etm_setup setup;
	int status = choose_traced_cpus(plan, 1, &setup, error);

	if (status)
		return status;
	add_etm_event(&words, &setup,
		      may_undo ? "timestamp=0,contextid=0" : "timestamp=1,contextid=1", "u");
	strlist_add_words(&words, SMALL_BUFFERS "%s", may_undo ? "" : " --per-thread");
	options = strlist_join(&words, " ");
	recorder.plan = &(struct plan){ .cpus = setup.cpus, .perf = plan->perf };
	if (attrs_record(&recorder, options, error))
		return -1;
	demand_terms(&recorder, "cs_etm", may_undo ? own : asked);
	return 0;
}

CASE(spe_record_attrs) = {
	.name = "spe-record-attrs",
	.claim =
		"perf record opens SPE with the terms and the interval that were asked for, or its defaults",
	.needs = NEED_SPE | NEED_PERF_TOOL,
	.since_perf = "5.14",
	.reproduce =
		"perf record -e arm_spe/ts_enable=0,period=33024/u -c 65792 -- true\nperf evlist -v",
	.wrong_output =
		"Where it is wrong, sample_period is not 33024, or bit 0 of config (ts_enable) is set.",
	.record = record_spe,
	.judge = judge_attrs,
};

CASE(etm_record_attrs) = {
	.name = "etm-record-attrs",
	.claim = "perf record opens ETM with the terms that were asked for",
	.needs = TRACED_NEEDS,
	.reproduce = "perf record -e cs_etm/timestamp=0,contextid=0/u -- true\nperf evlist -v",
	.wrong_output =
		"Where it is wrong, config has the bits of format/timestamp or format/contextid set, though both terms are 0. Before 6.4 perf sets them on purpose, unless --per-thread is given.",
	.record = record_with_etm,
	.judge = judge_attrs,
};
