// SPDX-License-Identifier: GPL-2.0
#include "tests/matrix/mutate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "base/units.h"
#include "cases/facts.h"
#include "cases/spe/script.h"

struct mutation {
	const char *name;
	/* What perf would print for an SPE sample at this time. */
	uint64_t (*print)(const struct time_conv *conv, uint64_t time_ns);
	bool held_back; /* until every software event is out */
};

static uint64_t unchanged(const struct time_conv *conv, uint64_t time_ns)
{
	(void)conv;
	return time_ns;
}

static uint64_t without_epoch(const struct time_conv *conv, uint64_t time_ns)
{
	return time_ns - conv->zero;
}

static uint64_t as_ticks(const struct time_conv *conv, uint64_t time_ns)
{
	unsigned __int128 scaled = (unsigned __int128)(time_ns - conv->zero) << conv->shift;

	return (uint64_t)((scaled + conv->mult - 1) / conv->mult);
}

/* An old TIME_CONV read as a new one takes time_cycles and time_mask from the next record. */
static uint64_t with_stray_mask(const struct time_conv *conv, uint64_t time_ns)
{
	struct time_conv misread = *conv;

	misread.cycles = UINT64_C(0x38000000000045);
	misread.mask = 2;
	return ticks_to_ns(&misread, as_ticks(conv, time_ns));
}

static const struct mutation mutations[] = {
	{ "perf-ignores-time-zero", without_epoch, false },
	{ "perf-prints-ticks", as_ticks, false },
	{ "perf-overreads-time-conv", with_stray_mask, false },
	{ "perf-decodes-at-exit", unchanged, true },
};

static void rewrite_script(struct evidence *evidence, const struct mutation *mutation)
{
	FILE *stream = evidence_open(evidence, SCRIPT_FILE);
	struct time_conv conv = fact_conv(evidence);
	struct text parts[2] = { 0 };
	struct script_line line;

	while (stream && script_next(stream, &line))
		text_add(&parts[line.is_trace && mutation->held_back],
			 "[%03d] %s: %s: %" PRIx64 "\n", line.cpu,
			 show_timestamp(line.is_trace ? mutation->print(&conv, line.time_ns)
						      : line.time_ns)
				 .text,
			 line.is_trace ? "instructions" : "page-faults", line.pc);
	stream = evidence_create(evidence, SCRIPT_FILE);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (stream)
			fputs(text_get(&parts[i]), stream);
		text_free(&parts[i]);
	}
}

static int mutate_one(const struct mutation *mutation, const char *parent, struct result *result,
		      struct error *error)
{
	const struct case_type *type = case_find(result->name);
	char *dir = xasprintf("%s/%s", parent, result->name);
	struct evidence *evidence = evidence_in_dir(dir);
	int status = 0;

	if (evidence_has(evidence, SCRIPT_FILE) && result->status == STATUS_PASS) {
		rewrite_script(evidence, mutation);
		status = evidence_finish(evidence, error);
		result_free(result);
		result_init(result, type->name, LIVE_BOUND_NS);
		case_judge(type, evidence, result);
	} else {
		status = fail(error, "%s has no healthy script to change", result->name);
	}
	evidence_free(evidence);
	free(dir);
	return status;
}

int mutate_and_judge(const char *mutation, struct results *results, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(mutations); i++) {
		if (strcmp(mutations[i].name, mutation))
			continue;
		for (size_t j = 0; j < results->count; j++)
			if (mutate_one(&mutations[i], results->dir, &results->items[j], error))
				return -1;
		return 0;
	}
	return fail(error, "there is no mutation %s", mutation);
}
