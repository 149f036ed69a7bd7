// SPDX-License-Identifier: GPL-2.0
/* `perfproof run`. */
#include <string.h>

#include "base/process.h"
#include "cli/boards.h"
#include "cli/options.h"
#include "reports/format.h"
#include "run/runner.h"

/* For `git bisect run`: skip this commit, and stop the bisection. */
#define BISECT_UNTESTABLE 125
#define BISECT_ABORT 130

static int run_session(struct session *session, const struct runner *runner,
		       const struct format *format, struct error *error)
{
	AUTO_STRLIST struct strlist pending = { 0 };
	struct error trouble;
	bool troubled, saved;
	int code;

	session->announce = format_announce;
	session->announce_context = format;
	session_pending(session, &pending);
	troubled = pending.count && runner->run(session, &trouble);
	saved = !session_finish(session, troubled ? trouble.text : NULL, error);
	if (!saved)
		progress("perfproof: %s", error->text);
	if (format_print(format, &session->results, error))
		return -1;
	/* The table ends with this line itself. */
	if (saved && strcmp(format->name, "table"))
		progress("results and evidence: %s", session->results.dir);
	if (troubled)
		progress("perfproof: %s", trouble.text);
	code = results_exit_code(&session->results);
	return code != EXIT_FAILED && (troubled || !saved) ? EXIT_BROKEN : code;
}

static int run_one_target(const struct arguments *arguments, struct error *error)
{
	const struct runner *runner;
	const struct format *format;
	AUTO(options_free) struct options options = { 0 };
	struct session session;
	int code = -1;

	if (options_parse(&options, arguments, error))
		return -1;
	format = format_find(flag_value(arguments, "format"), error);
	runner = format ? runner_find(options.target, error) : NULL;
	if (!runner || (runner->check && runner->check(&options, error)))
		return -1;
	interrupts_catch();
	if (!session_open(&session, &options, &arguments->line, error))
		code = run_session(&session, runner, format, error);
	session_close(&session);
	return code;
}

static int run(const struct arguments *arguments, struct error *error)
{
	AUTO_STRLIST struct strlist targets = { 0 };
	int code;

	flag_values(arguments, "target", &targets);
	if (targets.count > 1 || flag_given(arguments, "boards"))
		code = run_boards(arguments, error);
	else
		code = run_one_target(arguments, error);
	if (!flag_given(arguments, "bisect"))
		return code;
	if (code < 0)
		progress("perfproof: %s", error->text);
	if (interrupted())
		return BISECT_ABORT;
	return code == EXIT_PASSED || code == EXIT_FAILED ? code : BISECT_UNTESTABLE;
}

static const struct flag flags[] = {
	{ "target", "TARGET",
	  "local (the default on arm64), qemu (elsewhere) or ssh:HOST; may be repeated", 0 },
	{ "boards", "FILE", "a list of targets, each with its own expectations", 0 },
	GUEST_FLAGS,
	{ "jobs", "N", "in QEMU: share the cases among N guests (one for each core)", 'j' },
	MACHINE_FLAGS,
	CASE_FLAGS,
	{ "expect", "FILE", "known failures, in place of the built-in set (\"default\")", 0 },
	{ "require", "GLOB", "a skip of these cases is a failure", 0 },
	{ "bisect", NULL, "exit as `git bisect run` wants: 125 if nothing could be judged", 0 },
	{ "label", "NAME", "the board's name in reports", 0 },
	{ "resume", NULL, "go on with the run in the -o directory", 0 },
	{ "output", "DIR", "the directory for results and evidence (out/DATE)", 'o' },
	{ "force", NULL, "replace an earlier run in that directory", 0 },
	FORMAT_FLAGS,
	{ 0 },
};

COMMAND(run) = {
	.name = "run",
	.operands = "[GLOB...]",
	.max_operands = SIZE_MAX,
	.summary = "record and judge the cases, here, in QEMU or on a board",
	.flags = flags,
	.examples = "perfproof run\n"
		    "perfproof run 'spe-*' --fault spe-skew=50000\n"
		    "perfproof run --machine server --kernel latest --perf latest\n"
		    "perfproof run --kernel ~/linux --perf tree --config lockdep\n"
		    "perfproof run --target ssh:board1 --require 'spe-*' -o nightly",
	.run = run,
};
