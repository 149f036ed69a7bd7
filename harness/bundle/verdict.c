// SPDX-License-Identifier: GPL-2.0
#include "bundle/verdict.h"

#include <math.h>
#include <string.h>

#include "api/case.h"
#include "api/results.h"
#include "check/analyze.h"
#include "reports/numbers.h"

static void judge_case(const char *dir, struct result *again)
{
	const struct case_type *type = case_find(again->name);
	struct evidence *evidence;

	if (!type) {
		result_error(again, "perfproof " PERFPROOF_VERSION " has no such case");
		return;
	}
	evidence = evidence_in_dir(dir);
	case_judge(type, evidence, again);
	evidence_free(evidence);
}

static void judge_recording(const char *path, struct result *again)
{
	const struct analyze_options options = { .bound_ns = again->bound_ns,
						 .count_bound = again->count_bound };
	AUTO_FREE char *name = xstrdup(again->name);
	struct analysis analysis = { 0 };
	struct error error;
	AUTO_READER struct reader *reader = reader_open(path, &error);
	struct result *found;

	if (recording_number(name))
		*strrchr(name, '-') = '\0';
	if (!reader || analyze(reader, &options, &analysis, &error)) {
		result_error(again, "%s: %s", path, error.text);
	} else if (!(found = analysis_find(&analysis, name))) {
		result_error(again, "perfproof " PERFPROOF_VERSION " makes no such check of it");
	} else {
		result_adopt(again, found);
	}
	analysis_free(&analysis);
}

void verdict_again(const struct result *stored, enum judged_by judge, const char *evidence,
		   struct result *again)
{
	result_init_like(again, stored);
	if (again->bound_ns <= 0)
		again->bound_ns = judge == JUDGED_BY_CASE ? LIVE_BOUND_NS : FILE_BOUND_NS;
	if (judge == JUDGED_BY_CASE)
		judge_case(evidence, again);
	else
		judge_recording(evidence, again);
	if (judge == JUDGED_BY_ANALYZE && stored->required && again->status == STATUS_SKIP)
		result_require(again, REQUIRED_BY_FLAG);
}

bool verdict_stands(const struct result *stored, const struct result *again)
{
	const struct measurement *was = &stored->measurement, *is = &again->measurement;
	/* Less evidence can only widen these; a count or a worst case would shrink with it. */
	bool is_estimate =
		stored->has_error_ns || !strcmp(was->unit, "ppm") || !strcmp(was->unit, "ratio");
	/* results.json keeps 15 digits. */
	double slack = 1e-14 * MAX(fabs(was->low), fabs(was->high));

	if (!status_is_failure(again->status) || strcmp(stored->diagnosis, again->diagnosis) ||
	    !same_text(stored->cpus, again->cpus))
		return false;
	return !is_estimate || (!strcmp(was->unit, is->unit) && is->low <= was->high + slack &&
				was->low <= is->high + slack);
}

static const char *standing(const struct result *stored, const struct result *again)
{
	if (verdict_stands(stored, again))
		return "stands";
	if (status_is_failure(stored->status) && status_is_failure(again->status))
		return "stands, with another diagnosis or other figures";
	return "does NOT stand";
}

void verdict_note_standing(struct result *again, const struct result *stored, const char *source)
{
	const char *said = stored->inconclusive ? "inconclusive" : status_name(stored->status);
	struct strlist notes = again->notes;

	again->notes = (struct strlist){ 0 };
	result_note(again, "the verdict %s: the %s says %s%s%s", standing(stored, again), source,
		    *stored->diagnosis ? stored->diagnosis : said,
		    *stored->measurement.unit ? ", " : "",
		    show_measurement(&stored->measurement).text);
	strlist_extend(&again->notes, &notes, 0);
	strlist_free(&notes);
}
