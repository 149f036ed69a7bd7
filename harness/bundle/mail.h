/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of a mail are written from. */
#pragma once

#include "api/case.h"
#include "bundle/bundle.h"

struct mail {
	FILE *out;
	const struct bundle *bundle;
	const struct results *results;
	const struct result *result;
	const struct gathered *evidence;
	const struct case_type *type; /* NULL for what analyze found */
	const struct defect *defect;  /* or NULL */
	const char *program;	      /* the text of a reproducer, or NULL */
};

/* How to see the failure with stock tools and with perfproof; and with its reproducer. */
void mail_add_steps(const struct mail *mail);
void mail_add_program_steps(const struct mail *mail);
