/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cuts evidence down to what lies at its anchors: the observations whose brackets bind. No
 * timestamp and no reference time is ever changed, so a cut can only know less than the whole.
 */
#pragma once

#include "api/detail.h"
#include "bundle/redact.h"

/* Zeroed but for the redaction, it keeps everything. */
struct cut {
	struct violation *anchors;
	size_t count;
	size_t neighbours; /* records or rows to keep on either side of each */
	/*
	 * Not 0: in place of the anchors, keep all that happened in one run of time of about
	 * this size, around the first anchor or else from the start. For judges that name no
	 * brackets.
	 */
	uint64_t interval_bytes;
	const struct redaction *redaction;
};

static inline bool cut_keeps_all(const struct cut *cut)
{
	return !cut->count && !cut->interval_bytes;
}

/*
 * Takes the violations in a result's detail, and about this many of its binding observations:
 * those that bind most tightly in each run of each CPU. The caller frees cut->anchors.
 */
void cut_choose(struct cut *cut, const struct result *result, size_t limit);

#define CUT_WITHHELD 1

/*
 * Writes a perf.data, without mappings, call chains, registers or stacks. If kernel addresses are
 * to be left out and it holds a branch trace of the kernel, it writes nothing and gives
 * CUT_WITHHELD.
 */
int cut_recording(const struct cut *cut, const char *from, const char *to, struct error *error);
/* Writes a table of evidence (judge/evidence.h). */
void cut_table(const struct cut *cut, FILE *in, FILE *out);

/* A set of times or ticks. Sort it between adding and asking. */
struct marks {
	uint64_t *values;
	size_t count;
};

void marks_add(struct marks *marks, uint64_t value);
void marks_sort(struct marks *marks);
bool marks_has(const struct marks *marks, uint64_t value);
