/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a copy of a recording in which SPE samples have their true times. README.md has the method.
 */
#pragma once

#include <stdio.h>

#include "base/strlist.h"

/* Zeroed is empty. Its lines are for the user, and each has a label. */
struct repair_report {
	bool is_changed;
	int64_t remainder_ns;
	struct strlist labels, texts;
};

/*
 * Both streams are files, and the copy is open for reading too. What cannot be repaired is an error
 * that gives the reason and the way on, in which the original has that path.
 */
int repair(FILE *original, const char *path, FILE *copy, struct repair_report *report,
	   struct error *error);
void repair_report_free(struct repair_report *report);
