/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Edits to a kernel tree. One is a unified diff whose line numbers are ignored: each hunk is
 * anchored by its old text, which must occur exactly once. So it holds on a later tree, or fails
 * and says so.
 */
#pragma once

#include "base/strlist.h"

/* The files that an edit changed, and what they held. */
struct tree_edit {
	struct strlist paths, originals;
};

/* Call tree_edit_undo() even if it fails. */
int tree_edit_apply(struct tree_edit *edit, const char *tree, const char *patch,
		    struct error *error);
int tree_edit_undo(struct tree_edit *edit, struct error *error);
