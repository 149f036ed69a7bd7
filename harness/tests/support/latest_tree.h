/* SPDX-License-Identifier: GPL-2.0 */
/* Debian's latest source, unpacked for `make fixes` and `make regressions` to edit and to run. */
#pragma once

#include "api/results.h"

#define LATEST_TREE "build/trees/latest"

/* Unpacks it, unless it is known to be pristine. The caller frees the tarball's path. */
int latest_tree_claim(char **tarball, struct error *error);
/* Once every edit is undone. */
int latest_tree_release(const char *tarball, struct error *error);
/* `perfproof WORDS --kernel TREE -o DIR`. A failed check is no error. */
int latest_tree_run(const struct strlist *words, const char *dir, struct results *results,
		    struct error *error);
