// SPDX-License-Identifier: GPL-2.0
/* perfproof bundle, and perfproof replay. */
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/process.h"
#include "bundle/bundle.h"
#include "bundle/replay_run.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/report.h"

static int bundle(const struct arguments *arguments, struct error *error)
{
	struct bundle_options options = { .force = flag_given(arguments, "force") };
	const char *file = flag_value(arguments, "output");
	int status;

	if (!file)
		return fail(error, "bundle needs -o FILE, the archive to write");
	flag_values(arguments, "case", &options.cases);
	flag_values(arguments, "redact", &options.redact);
	interrupts_catch();
	status = bundle_make(arguments->operands.items[0], file, &options, stdout, error);
	strlist_free(&options.cases);
	strlist_free(&options.redact);
	return status;
}

COMMAND(bundle) = {
	.name = "bundle",
	.operands = "DIR",
	.min_operands = 1,
	.max_operands = 1,
	.summary =
		"pack the failures in a result directory, with a mail for each, into a tar archive",
	.flags =
		(const struct flag[]){
			{ "output", "FILE", "the archive to write", 'o' },
			{ "case", "GLOB", "only these failures, expected ones too; may be repeated",
			  0 },
			{ "redact", "LIST", "leave out hosts, commands, addresses, or all", 0 },
			{ "force", NULL, "replace FILE if it exists", 0 },
			{ 0 },
		},
	.examples = "perfproof bundle out/tonight -o spe-late.tar\n"
		    "perfproof bundle out/tonight --case spe-alignment --redact all -o vendor.tar",
	.run = bundle,
};

static bool names_a_run(const char *path)
{
	return file_exists(path) && (is_dir(path) || !strcmp(basename(path), RESULTS_FILE)) &&
	       !bundle_is_unpacked(path);
}

static int replay(const struct arguments *arguments, struct error *error)
{
	AUTO_OUTPUTS struct outputs outputs = { 0 };
	AUTO_RESULTS struct results results = { 0 };

	/* That leaves nothing behind, so an interrupt may simply end it. */
	if (names_a_run(arguments->operands.items[0]))
		return report_dirs(arguments, &(struct history_source){ .load = replay_run },
				   error);
	interrupts_catch();
	if (outputs_parse(&outputs, arguments, error) ||
	    bundle_replay(arguments->operands.items[0], &arguments->line, &results, error))
		return -1;
	return outputs_write(&outputs, &results, results_exit_code(&results), error);
}

COMMAND(replay) = {
	.name = "replay",
	.operands = "DIR|FILE",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "judge the evidence in a result directory or a bundle again",
	.flags =
		(const struct flag[]){
			FORMAT_FLAGS,
			{ 0 },
		},
	.examples = "perfproof replay out/tonight --format json\n"
		    "perfproof replay spe-late.tar",
	.run = replay,
};
