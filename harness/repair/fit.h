/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the simplest correction that passes through every bracket, and sizes what it leaves. */
#pragma once

#include "repair/brackets.h"

/* The most by which the corrected timestamps can be off, if the error had the shape that fitted. */
struct remainder {
	int64_t worst_ns;  /* of any; the others are parts of this */
	int64_t sure_ns;   /* of those that lie on a known side of any step */
	int64_t shared_ns; /* if one line does for all CPUs, and they do have one error; else 0 */
	uint64_t unsure;   /* timestamps that may lie on either side of a step */
};

/* Returns 1 with the correction settled, 0 if no shape fits, or -1. */
int fit_correction(FILE *original, struct correction *correction, const struct brackets *brackets,
		   struct error *error);
int fit_remainder(struct correction *correction, const struct brackets *brackets,
		  struct remainder *remainder, struct error *error);
