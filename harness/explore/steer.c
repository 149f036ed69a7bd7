// SPDX-License-Identifier: GPL-2.0
#include "explore/steer.h"

struct registry known_defects = { .kind = "known defect" };

/* In the order in which a name gives them. */
enum feature {
	FEATURE_KINDS = 0,
	FEATURE_SCOPES = FEATURE_KINDS + KIND_COUNT,
	FEATURE_SIBLING = FEATURE_SCOPES + SCOPE_COUNT,
	FEATURE_ONE_CPU,
	FEATURE_SAMPLING,
	FEATURE_FLAGS,
	FEATURE_TYPES = FEATURE_FLAGS + FLAG_COUNT,
	FEATURE_COUNT = FEATURE_TYPES + OP_TYPE_COUNT
};
_Static_assert(FEATURE_COUNT <= 64, "the features of a program are one word");

#define BIT(number) (UINT64_C(1) << (number))
/* What shrinking falls back on, and so what says nothing of a cause. */
#define PLAIN_FEATURES                                                              \
	(BIT(FEATURE_KINDS + KIND_PAGE_FAULTS) | BIT(FEATURE_SCOPES + SCOPE_TASK) | \
	 BIT(FEATURE_TYPES + OP_OPEN) | BIT(FEATURE_TYPES + OP_READ) |              \
	 BIT(FEATURE_TYPES + OP_WORK))

uint64_t op_features(const struct op *op)
{
	uint64_t features = BIT(FEATURE_TYPES + op->type) | (uint64_t)op->flags << FEATURE_FLAGS;

	if (op->type != OP_OPEN)
		return features;
	return features | BIT(FEATURE_KINDS + op->kind) | BIT(FEATURE_SCOPES + op->scope) |
	       (op->leader ? BIT(FEATURE_SIBLING) : 0) | (op->amount ? BIT(FEATURE_SAMPLING) : 0) |
	       (op->cpu && op->scope == SCOPE_TASK ? BIT(FEATURE_ONE_CPU) : 0);
}

uint64_t program_features(const struct program *program)
{
	uint64_t features = 0;

	for (size_t i = 0; i < program->count; i++)
		features |= op_features(&program->ops[i]);
	return features & ~PLAIN_FEATURES ?: features & BIT(FEATURE_KINDS + KIND_PAGE_FAULTS);
}

static const char *feature_name(int feature)
{
	static const char *const others[] = { "sibling", "one-cpu", "sampling" };

	if (feature >= FEATURE_TYPES)
		return op_type_name(feature - FEATURE_TYPES);
	if (feature >= FEATURE_FLAGS)
		return flag_name(feature - FEATURE_FLAGS);
	if (feature >= FEATURE_SIBLING)
		return others[feature - FEATURE_SIBLING];
	return feature >= FEATURE_SCOPES ? scope_name(feature - FEATURE_SCOPES)
					 : kind_name(feature);
}

char *features_name(uint64_t features)
{
	struct text name = { 0 };

	for (int feature = 0; feature < FEATURE_COUNT; feature++)
		if (features >> feature & 1)
			text_add(&name, "%s%s", name.length ? "-" : "", feature_name(feature));
	text_add(&name, "%s", name.length ? "" : "work");
	return text_take(&name);
}

static uint64_t op_triggers(const struct program_state *state, const struct op *op, uint64_t among)
{
	uint64_t triggered = 0;

	for (size_t i = 0; i < known_defects.count; i++) {
		const struct known_defect *defect = known_defects.items[i];

		if (among >> i & 1 && defect->is_triggered(state, op))
			triggered |= BIT(i);
	}
	return triggered;
}

uint64_t program_triggers(const struct program *program, int64_t counters)
{
	struct program_state state;
	uint64_t triggered = 0;

	state_init(&state, counters);
	for (size_t i = 0; i < program->count; i++) {
		triggered |= op_triggers(&state, &program->ops[i], UINT64_MAX);
		state_apply(&state, &program->ops[i]);
	}
	return triggered;
}

void steering_add_features(struct steering *steering, uint64_t features)
{
	if (features)
		*APPEND(steering->feature_sets, steering->set_count) = features;
}

bool steering_has_features(const struct steering *steering, uint64_t features)
{
	for (size_t i = 0; i < steering->set_count; i++)
		if (!(steering->feature_sets[i] & ~features))
			return true;
	return false;
}

bool steering_avoids_op(const struct steering *steering, const struct program_state *state,
			uint64_t features, const struct op *op)
{
	return steering_has_features(steering, features | op_features(op)) ||
	       op_triggers(state, op, steering->known);
}
