/* The target of a run, told to someone who has never seen it. */
#pragma once

#include "run/results.h"

/* The implementer and part number of a MIDR_EL1, without its variant and revision. */
#define MIDR_MODEL_MASK UINT32_C(0xff00fff0)
#define MIDR_MODEL(implementer, part) ((uint32_t)(implementer) << 24 | (uint32_t)(part) << 4)

enum fact_rank {
	FACTS_MAIN = 1 << 0,  /* what any reader needs */
	FACTS_OTHER = 1 << 1, /* settings, and members that this release does not know */
};

/* Labels and their one-line texts, in reading order, as an object. The caller releases it. */
json_t *target_facts(const struct results *results, unsigned int ranks);
/* The faults that were injected on purpose, or "". The caller frees it. */
char *target_faults(const struct results *results);
bool target_has_core(const struct results *results, uint32_t model);
