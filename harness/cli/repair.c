// SPDX-License-Identifier: GPL-2.0
/* perfproof repair. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "cli/command.h"
#include "repair/repair.h"
#include "reports/layout.h"

static int check_paths(const char *from, const char *to, bool force, struct error *error)
{
	struct stat original, copy;

	if (!to)
		return fail(error, "repair needs -o FILE, the copy to write");
	if (!strcmp(from, "-") || !strcmp(to, "-"))
		return fail(error,
			    "repair reads both files more than once, so neither can be a pipe");
	if (stat(from, &original))
		return fail_errno(error, "%s: cannot open it", from);
	if (!S_ISREG(original.st_mode))
		return fail(
			error, "%s is not a file%s", from,
			S_ISDIR(original.st_mode)
				? ", and a directory of perf record --threads holds no SPE trace"
				: "; save the recording first");
	if (stat(to, &copy))
		return 0;
	if (copy.st_dev == original.st_dev && copy.st_ino == original.st_ino)
		return fail(error, "%s is the original, which repair never changes", to);
	if (!S_ISREG(copy.st_mode))
		return fail(error, "%s is not a file", to);
	return force ? 0 : fail(error, "%s exists; --force replaces it", to);
}

/* The copy has its name only once it is whole. Like perf's own, it is for its owner alone. */
static int write_copy(const char *from, const char *to, struct repair_report *report,
		      struct error *error)
{
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", to);
	AUTO_STREAM FILE *original = fopen(from, "re"), *copy = NULL;
	int fd = original ? mkostemp(temporary, O_CLOEXEC) : -1, status = 0;

	if (fd < 0)
		return original ? fail_errno(error, "cannot write %s", to)
				: fail_errno(error, "%s: cannot open it", from);
	copy = allocated(fdopen(fd, "w+"));
	if (repair(original, from, copy, report, error))
		status = fail(error, "%s: %s", from, error->text);
	else if (interrupted())
		status = fail(error, "interrupted");
	else if (rename(temporary, to))
		status = fail_errno(error, "cannot write %s", to);
	if (status)
		unlink(temporary);
	return status;
}

static int run_repair(const struct arguments *arguments, struct error *error)
{
	const char *from = arguments->operands.items[0], *to = flag_value(arguments, "output");
	AUTO(repair_report_free) struct repair_report report = { 0 };
	struct grid grid = { .alignment = "ll" };

	if (check_paths(from, to, flag_given(arguments, "force"), error))
		return -1;
	interrupts_catch();
	if (write_copy(from, to, &report, error))
		return -1;
	for (size_t i = 0; i < report.labels.count; i++) {
		bool repeats = i && !strcmp(report.labels.items[i], report.labels.items[i - 1]);

		grid_headings(&grid, repeats ? "" : report.labels.items[i], NULL);
		grid_add(&grid, COLOUR_PLAIN, "%s", report.texts.items[i]);
	}
	grid_headings(&grid, "wrote", NULL);
	grid_add(&grid, COLOUR_PLAIN, "%s, %s", to,
		 report.is_changed ? "which is marked as repaired" : "an exact copy");
	grid_write(&grid, stdout, 0);
	return stream_flush(stdout, "standard output", error);
}

COMMAND(repair) = {
	.name = "repair",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "copy a perf.data so that perf shows its SPE samples at their true times",
	.flags =
		(const struct flag[]){
			{ "output", "FILE", "the copy to write", 'o' },
			{ "force", NULL, "replace that file if it exists", 0 },
			{ 0 },
		},
	.examples = "perfproof repair perf.data -o repaired.data",
	.run = run_repair,
};
