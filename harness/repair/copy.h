/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the copy: the original's own bytes, but for what a correction changes. */
#pragma once

#include <stdio.h>

#include "repair/correction.h"

/* Both streams are files, and the second is emptied first. */
int copy_unchanged(FILE *original, FILE *copy, struct error *error);
/* Gives the place of the copy's mark, which says nothing until copy_mark(). */
int copy_corrected(FILE *original, FILE *copy, const struct correction *correction,
		   uint64_t *mark_offset, struct error *error);
int copy_mark(FILE *copy, uint64_t mark_offset, const char *what, int64_t remainder_ns,
	      struct error *error);
