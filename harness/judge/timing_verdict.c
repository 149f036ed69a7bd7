/* The time judge's verdict, and what could hide where no bracket is violated. */
#include "judge/timing_verdict.h"

#include <stdlib.h>

#include "base/units.h"

char *place_in_words(const struct cpus *set, bool all)
{
	char *cpus, *words;

	if (!cpus_count(set))
		return xstrdup("");
	if (all && cpus_count(set) > 1)
		return xstrdup(" on every CPU");
	cpus = cpus_in_words(set);
	words = xasprintf(" on %s", cpus);
	free(cpus);
	return words;
}

/* What the CPUs that hold zero allow, split by whether they are narrow enough to pass. */
struct resolution {
	struct range resolved_error, all_error;
	struct cpus resolved, wide, sparse;
	uint64_t resolved_samples;
	int64_t step_ns, wide_step_ns; /* what could last on the resolved CPUs, and the wide ones */
	int64_t spike_ns;	       /* what could hide in any one timestamp */
};

static void resolve(const struct verdict *verdict, struct resolution *found)
{
	const struct timing_claim *claim = verdict->claim;
	int cpu;

	for_each_track(track, verdict, any) {
		/* A constant error lasts too, so this is no less than its reach. */
		int64_t step_ns = hidden_step_ns(track);

		found->all_error = range_join(found->all_error, track->error);
		found->spike_ns = MAX(found->spike_ns, range_reach(track->hull));
		if (track->samples < claim->min_samples) {
			cpus_add(&found->sparse, track->cpu);
		} else if (step_ns > verdict->result->bound_ns) {
			cpus_add(&found->wide, track->cpu);
			found->wide_step_ns = MAX(found->wide_step_ns, step_ns);
		} else {
			cpus_add(&found->resolved, track->cpu);
			found->resolved_samples += track->samples;
			found->resolved_error = range_join(found->resolved_error, track->error);
			found->step_ns = MAX(found->step_ns, step_ns);
		}
	}
	if (claim->cpus)
		for_each_cpu(cpu, claim->cpus)
			if (!verdict->timing->by_cpu[cpu + 1])
				cpus_add(&found->sparse, cpu);
}

static void give_pass(struct verdict *verdict, const struct resolution *found)
{
	struct range error = found->resolved_error;
	struct result *result = verdict->result;
	bool is_limited = found->spike_ns < UNLIMITED_NS;

	measure(verdict, error);
	result_pass(
		result,
		"%s has no constant error outside %s and no lasting one over %s%s; a single timestamp could be off by %s",
		verdict->claim->subject, show_interval_ns(error.low, error.high).text,
		show_limit(found->step_ns).text, verdict->where,
		is_limited ? show_limit(found->spike_ns).text : "any amount");
	result_term(result, "hidden_step_ns", found->step_ns);
	if (is_limited)
		result_term(result, "hidden_spike_ns", found->spike_ns);
}

static void give_too_wide(struct verdict *verdict, const struct resolution *found, const char *wide)
{
	const char *subject = verdict->claim->subject;
	struct result *result = verdict->result;
	struct range error = found->all_error;

	if (range_reach(error) >= UNLIMITED_NS) {
		result_inconclusive(result, "%s is bracketed on one side only%s", subject, wide);
		return;
	}
	measure(verdict, error);
	if (range_reach(error) > result->bound_ns)
		result_inconclusive(
			result,
			"%s is only known to within %s%s, past the bound of %s; a longer run or a wider --bound would decide",
			subject, show_interval_ns(error.low, error.high).text, wide,
			show_ns(result->bound_ns).text);
	else
		result_inconclusive(
			result,
			"%s has no constant error outside %s, but a lasting error of %s could hide%s, past the bound of %s",
			subject, show_interval_ns(error.low, error.high).text,
			found->wide_step_ns < UNLIMITED_NS ? show_limit(found->wide_step_ns).text
							   : "any size",
			wide, show_ns(result->bound_ns).text);
	if (found->wide_step_ns < UNLIMITED_NS)
		result_term(result, "hidden_step_ns", found->wide_step_ns);
}

static void judge_resolution(struct verdict *verdict)
{
	const struct timing_claim *claim = verdict->claim;
	struct result *result = verdict->result;
	struct resolution found = { .spike_ns = verdict->timing->unjudged_ns };
	bool whole, nearly_whole;
	char *wide, *sparse;

	resolve(verdict, &found);
	whole = found.resolved_samples == result->samples && !cpus_count(&found.sparse);
	/* An error in all the stamps that are left out must be too short to count as lasting. */
	nearly_whole =
		result->samples - found.resolved_samples < howmany(result->samples, LASTING_SHARE);
	wide = place_in_words(&found.wide, false);
	sparse = place_in_words(&found.sparse, false);
	verdict->where = place_in_words(&found.resolved, whole);
	if (found.resolved_samples && (claim->cpus ? whole : nearly_whole)) {
		give_pass(verdict, &found);
		if (*wide || *sparse)
			result_note(result, "the evidence is too little to say so%s%s%s", wide,
				    *wide && *sparse ? " and" : "", sparse);
	} else if (!found.wide_step_ns || (claim->cpus && *sparse)) {
		result_inconclusive(result, "%s has fewer than %s samples%s", claim->subject,
				    show_count((int64_t)MAX(claim->min_samples, 1)).text, sparse);
	} else {
		give_too_wide(verdict, &found, wide);
	}
	free(wide);
	free(sparse);
}

void timing_judge(const struct timing *timing, const struct timing_claim *claim,
		  struct result *result)
{
	struct verdict verdict = { timing, claim, result, NULL };

	result->samples = 0;
	for_each_track(track, &verdict, any)
		result->samples += track->samples;
	if (!judge_wrong_times(&verdict))
		judge_resolution(&verdict);
	timing_detail(timing, claim, result);
	free(verdict.where);
}
