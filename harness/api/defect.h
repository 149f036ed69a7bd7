/* SPDX-License-Identifier: GPL-2.0 */
/* Known defects and errata: the directories of fixtures/defects, whose README.md has the format. */
#pragma once

#include "api/match.h"
#include "base/registry.h"

#define FIX_FILE "fix.patch"

struct defect {
	const char *id;
	struct match *matches;
	size_t match_count;
	bool is_expected;	       /* it is one of the built-in known failures */
	bool is_named_by_judge;	       /* a match is not enough: the judge must see its signature */
	unsigned int suspects;	       /* all that its cause blames */
	struct strlist needs_error_in; /* experiments whose pass rules it out */
	struct strlist needs_pass_in;  /* and those whose failure does */
	char *summary, *cause;
	char *fixed_by; /* or NULL */
	char *fix;	/* the subject of our own fix.patch, or NULL */
	char *design;	/* why it has none, where that is a matter of design; or NULL */

	/* For its mail. These are NULL unless it has a reproducer, or its case writes one. */
	char *subject, *recipients;
	struct strlist commands; /* that run the reproducer */
	char *output, *seen_on;	 /* what it prints, and on which machine */
};

/* Of struct defect. */
const struct registry *defects(void);
/* The text of a file in its directory, or NULL. */
const char *defect_file(const struct defect *defect, const char *name);
/* Its reproducer.c as one file that needs no other, or NULL. The caller frees it. */
char *defect_program(const struct defect *defect);
/* Whether it may explain a failure on the target; with no target, on any. */
bool defect_fits(const struct defect *defect, const json_t *target, const struct result *result);
/* Whether the failure's suspects or experiments contradict its cause. */
bool defect_is_ruled_out(const struct defect *defect, const struct result *result);
/* For a judge that sees the defect's signature, after its verdict. The cause becomes a note. */
void result_defect(struct result *result, const char *id);
