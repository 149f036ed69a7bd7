/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guest modules of fixtures/model, with their faults and quirks, as each model.conf declares
 * them. A fault is a defect that some case must catch; a quirk is legal, and none may flag it.
 */
#pragma once

#include "base/registry.h"

struct model {
	const char *name;
	struct strlist sources;	 /* globs in the kernel's tree, copied beside its own files */
	struct strlist stock;	 /* the kernel's own modules, loaded first */
	struct strlist load;	 /* its modules in order; by default perfproof_NAME */
	struct strlist options;	 /* as for kernel_has_options() */
	struct strlist provides; /* the hardware that it models; with none it holds only faults */
	struct strlist since;	 /* the first kernel version that it works on */
};

/* A fault or a quirk. */
struct injection {
	const char *name, *help;
	const struct model *model;
	const char *parameter;		 /* of its module: a long, where 0 is off */
	const char *value_name;		 /* "NS"; NULL for a switch, which takes 0 or 1 */
	int64_t default_value, min, max; /* the default is for the bare name */
	bool on_by_default; /* a quirk that is common on silicon; NAME=0 turns it off */
	/* Globs of the cases that can give no verdict when it is on, and when it is off. */
	struct strlist skips, needed_by;
};

enum injection_kind {
	INJECT_FAULT,
	INJECT_QUIRK
};

/* Of struct model, and of struct injection. */
const struct registry *models(void);
const struct registry *injections(enum injection_kind kind);
/* Reads NAME[=VALUE]. */
const struct injection *injection_parse(enum injection_kind kind, const char *text, int64_t *value,
					struct error *error);
