/* SPDX-License-Identifier: GPL-2.0 */
/* Telling defects apart, and keeping programs away from those that have been found. */
#pragma once

#include "base/registry.h"
#include "check/stat/state.h"

/* A defect whose cause is understood. They register here, from cases/stat. */
struct known_defect {
	const char *id; /* its directory in fixtures/defects */
	struct program program;
	/* Whether this operation, in this state, would take the kernel through the faulty code. */
	bool (*is_triggered)(const struct program_state *state, const struct op *op);
};

extern struct registry known_defects;
#define KNOWN_DEFECT(id) REGISTERED(struct known_defect, known_defects, id)

/* Zeroed, it avoids nothing. */
struct steering {
	uint64_t known; /* a bit for each of known_defects */
	/* Of a new finding we know only which features its shrunk program could not do without. */
	uint64_t *feature_sets;
	size_t set_count;
};

/* A bit for each type of operation, kind of event, flag and so on that it uses. */
uint64_t op_features(const struct op *op);
uint64_t program_features(const struct program *program);
/* "inherit-fork-exit-reset". The caller frees it. */
char *features_name(uint64_t features);
/* A bit for each of known_defects that the program triggers. */
uint64_t program_triggers(const struct program *program, int64_t counters);

void steering_add_features(struct steering *steering, uint64_t features);
/* The features are those of the program so far. */
bool steering_avoids_op(const struct steering *steering, const struct program_state *state,
			uint64_t features, const struct op *op);
/* Whether they include those of a new finding. */
bool steering_has_features(const struct steering *steering, uint64_t features);
