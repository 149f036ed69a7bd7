/* SPDX-License-Identifier: GPL-2.0 */
/* Where results go: to standard output as --format says, and to the files of --report. */
#pragma once

#include "cli/command.h"
#include "reports/format.h"

struct report_file {
	const struct format *format;
	char *path;
};

struct outputs {
	const struct format *format;
	struct report_file *files;
	size_t count;
	bool only_news; /* print a history only if its latest night changed something */
};

/* Refuses a file that could not be written, before any work is done. Free them even so. */
int outputs_parse(struct outputs *outputs, const struct arguments *arguments, struct error *error);
void outputs_free(struct outputs *outputs);
#define AUTO_OUTPUTS AUTO(outputs_free)

/*
 * Each gives the exit code back, or -1 if standard output failed. A file that cannot be written is
 * named, costs no other, and makes any code but that of a failure EXIT_BROKEN.
 */
int outputs_write(const struct outputs *outputs, struct results *results, int code,
		  struct error *error);
int outputs_write_history(const struct outputs *outputs, const struct history *history,
			  struct error *error);
