/* The sections of a mail that state its evidence. mail.c puts them in order. */
#pragma once

#include "reports/bundle/bundle.h"
#include "reports/bundle/known.h"
#include "run/case.h"

struct letter {
	struct text *out;
	const struct bundle *bundle;
	const struct results *results;
	const struct result *result;
	const struct gathered *evidence;
	const struct case_type *type; /* NULL for what analyze found */
	const struct defect *defect;  /* or NULL */
};

void letter_numbers(const struct letter *letter);
void letter_terms(const struct letter *letter);
void letter_samples(const struct letter *letter);
void letter_ruled_out(const struct letter *letter);
void letter_known(const struct letter *letter);
/* The ranks are those of reports/target.h. */
void letter_machine(const struct letter *letter, unsigned int ranks);
