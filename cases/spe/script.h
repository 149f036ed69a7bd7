/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what `perf script --ns -F SCRIPT_FIELDS` printed about the phased workload. */
#pragma once

#include <stdio.h>

#include "api/case.h"

#define SCRIPT_FILE "script.txt"
#define SCRIPT_FIELDS "cpu,time,event,ip"

struct script_line {
	int32_t cpu;
	uint64_t time_ns, pc;
	bool is_trace; /* not a marker */
	char event[32];
};

bool script_parse(const char *text, struct script_line *line);
/* Passes over lines that are not samples. */
bool script_next(FILE *stream, struct script_line *line);
/*
 * Has perf print the recording into SCRIPT_FILE: a sample of every operation if it can, and else of
 * those that miss or touch something.
 */
int script_print(struct evidence *out, const struct plan *plan, const char *fields,
		 struct error *error);
