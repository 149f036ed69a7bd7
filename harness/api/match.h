/* SPDX-License-Identifier: GPL-2.0 */
/* Which failures an expectation or a defect is about. fixtures/expectations has the syntax. */
#pragma once

#include "api/within.h"

/* The kernel's MIDR_CPU_MODEL_MASK: all of MIDR_EL1 but the variant and the revision. */
#define MIDR_MODEL_MASK UINT32_C(0xff0ffff0)

/* A condition with two values, where it is given. */
enum choice {
	EITHER,
	FIRST,
	SECOND
};

/* Both ends are included. Zeroed, it is any version. */
struct versions {
	uint64_t from, to;
};

struct match {
	char *words; /* as they were written */
	char *glob, *machine, *defect;
	/* The glob begins with head_length bytes of plain text, and ends with this. */
	const char *tail;
	size_t head_length, tail_length;
	struct strlist diagnoses;
	struct versions kernel, perf;
	struct within within;
	int64_t midr, midr_mask, counter_hz;
	enum choice on;	    /* emulated, real */
	enum choice timing; /* exact, free */
	enum choice cause;  /* unproven, proven */
	enum choice occurs; /* sometimes, always */
};

/* Takes a glob and its conditions. Free the match even if it fails. */
int match_parse(struct match *match, const struct strlist *words, struct error *error);
void match_free(struct match *match);
/* Whether it is about the case of that name on the target; with no target, on any. */
bool match_applies(const struct match *match, const json_t *target, const char *name);
/* The same, and the result has one of its diagnoses, and its defect if it names one. */
bool match_signature(const struct match *match, const json_t *target, const struct result *result);
/* The same, and the failure is no larger than it allows. */
bool match_failure(const struct match *match, const json_t *target, const struct result *result);
/* The words of a match for this failure, and none much larger. The caller frees them. */
char *match_suggest(const struct result *result);
