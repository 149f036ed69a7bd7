/*
 * Faults and quirks: what --fault and --quirk switch on in the guest. Each is a parameter of a
 * module in fixtures/model. A fault is a defect that some case must catch; a quirk is legal
 * behaviour that none may flag. They register here.
 */
#pragma once

#include "base/base.h"

struct injection {
	const char *name;
	const char *help;		 /* one line */
	const char *module;		 /* its folder under fixtures/model */
	const char *parameter;		 /* a long, where 0 is off */
	const char *value_name;		 /* "NS"; NULL for a switch, which takes 0 or 1 */
	int64_t default_value, min, max; /* the default is for the bare name; a switch's is 1 */
	bool on_by_default; /* a quirk that is common on silicon; NAME=0 turns it off */
};

enum injection_kind {
	INJECT_FAULT,
	INJECT_QUIRK
};

void fault_register(const struct injection *fault);
void quirk_register(const struct injection *quirk);
#define FAULT(id) REGISTERED(struct injection, fault_register, id)
#define QUIRK(id) REGISTERED(struct injection, quirk_register, id)

/* Sorted by name. */
size_t injection_count(enum injection_kind kind);
const struct injection *injection_at(enum injection_kind kind, size_t index);
/* Reads NAME[=VALUE]. */
const struct injection *injection_parse(enum injection_kind kind, const char *text, int64_t *value,
					struct error *error);
