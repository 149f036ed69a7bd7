/* SPDX-License-Identifier: GPL-2.0 */
/* within=SIZE: how large a known failure may be. fixtures/expectations has the syntax. */
#pragma once

#include "api/result.h"
#include "base/units.h"

enum within_kind {
	WITHIN_ANY,
	WITHIN_TIME,
	WITHIN_SHARE,  /* of a ratio or a rate */
	WITHIN_FACTOR, /* of a ratio, either way */
	WITHIN_COUNT,
};

/* Zeroed, it allows any size. */
struct within {
	enum within_kind kind;
	double size;
	struct shown text; /* as it was written */
};

/* Takes lower-case text. */
int within_parse(struct within *within, const char *text, struct error *error);
/* Whether the whole interval that was measured lies inside. What was not measured does not. */
bool within_holds(const struct within *within, const struct result *result);
/* A round size that holds the result with room for noise, such as "100us"; or "". */
struct shown within_suggest(const struct result *result);
/* Whether both measured the same thing, and the first reaches further from the ideal. */
bool result_is_larger(const struct result *result, const struct result *other);
