// SPDX-License-Identifier: GPL-2.0
/* `perfproof run` and `perfproof explore`. */
#include <string.h>

#include "base/process.h"
#include "cli/boards.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "run/exploration.h"
#include "run/runner.h"

/* For `git bisect run`: skip this commit, and stop the bisection. */
#define BISECT_UNTESTABLE 125
#define BISECT_ABORT 130

#define USUAL_EXPLORE_NS (60 * NS_PER_S)
#define MAX_PROGRAMS 1000000000

/* A lab's page links to it. It can be made again, so a run does not fail for want of it. */
static void save_page(struct results *results)
{
	AUTO_FREE char *path = xasprintf("%s/" PAGE_FILE, results->dir);
	struct error error;

	if (format_save(format_find("html", &error), results, path, &error))
		progress("warning: %s", error.text);
}

static int run_session(struct session *session, const struct runner *runner,
		       const struct outputs *outputs, struct error *error)
{
	const struct format *format = outputs->format;
	AUTO_STRLIST struct strlist pending = { 0 };
	struct error trouble;
	bool troubled, saved;
	int code;

	session->announce = format_announce;
	session->announce_context = format;
	session_pending(session, &pending);
	if (session->options->explores)
		exploration_begin(session);
	troubled = pending.count && runner->run(session, &trouble);
	if (session->search && exploration_end(session, troubled ? error : &trouble))
		troubled = true;
	saved = !session_finish(session, troubled ? trouble.text : NULL, error);
	if (saved)
		save_page(&session->results);
	else
		progress("perfproof: %s", error->text);
	code = outputs_write(outputs, &session->results, results_exit_code(&session->results),
			     error);
	if (code < 0)
		return -1;
	/* The table ends with this line itself. */
	if (saved && strcmp(format->name, "table"))
		progress("results and evidence: %s", session->results.dir);
	if (troubled)
		progress("perfproof: %s", trouble.text);
	return code != EXIT_FAILED && (troubled || !saved) ? EXIT_BROKEN : code;
}

static int parse_exploration(struct options *options, const struct arguments *arguments,
			     struct error *error)
{
	options->explores = true;
	strlist_add(&options->globs, SEARCH_CASE);
	if (flag_integer(arguments, "programs", 1, MAX_PROGRAMS, &options->programs, error))
		return -1;
	if (!options->programs && !options->duration_ns)
		options->duration_ns = USUAL_EXPLORE_NS;
	if (strcmp(options->target, "qemu") && !options->intrusive)
		return fail(
			error,
			"random programs take CPUs offline, and could hang the machine; add --intrusive to allow that, or use --target qemu");
	return 0;
}

static int run_one_target(const struct arguments *arguments, bool explores, struct error *error)
{
	const struct runner *runner;
	AUTO_OUTPUTS struct outputs outputs = { 0 };
	AUTO(options_free) struct options options = { 0 };
	struct session session;
	int code = -1;

	if (options_parse(&options, arguments, error) ||
	    (explores && parse_exploration(&options, arguments, error)))
		return -1;
	runner = outputs_parse(&outputs, arguments, error) ? NULL
							   : runner_find(options.target, error);
	if (!runner || (runner->check && runner->check(&options, error)))
		return -1;
	interrupts_catch();
	if (!session_open(&session, &options, &arguments->line, error))
		code = run_session(&session, runner, &outputs, error);
	session_close(&session);
	return code;
}

static int exit_code(const struct arguments *arguments, int code, const struct error *error)
{
	if (!flag_given(arguments, "bisect"))
		return code;
	if (code < 0)
		progress("perfproof: %s", error->text);
	if (interrupted())
		return BISECT_ABORT;
	return code == EXIT_PASSED || code == EXIT_FAILED ? code : BISECT_UNTESTABLE;
}

static int run(const struct arguments *arguments, struct error *error)
{
	int code;

	if (several_boards_given(arguments))
		code = run_boards(arguments, error);
	else
		code = run_one_target(arguments, false, error);
	return exit_code(arguments, code, error);
}

static int explore(const struct arguments *arguments, struct error *error)
{
	AUTO_STRLIST struct strlist targets = { 0 };

	flag_values(arguments, "target", &targets);
	return exit_code(arguments,
			 targets.count > 1 ? fail(error, "explore takes one --target")
					   : run_one_target(arguments, true, error),
			 error);
}

#define RESULT_FLAGS                                                                           \
	{ "expect", "FILE", "known failures, in place of the built-in set (\"default\")", 0 }, \
		{ "bisect", NULL,                                                              \
		  "exit as `git bisect run` wants: 125 if nothing could be judged", 0 },       \
		{ "label", "NAME", "the board's name in reports", 0 },                         \
		{ "output", "DIR", "the directory for results and evidence (out/DATE)", 'o' }, \
	{                                                                                      \
		"force", NULL, "replace an earlier run in that directory", 0                   \
	}

static const struct flag flags[] = {
	{ "target", "TARGET",
	  "local (the default on arm64), qemu (elsewhere) or ssh:HOST; may be repeated", 0 },
	{ "boards", "FILE", "a list of targets, each with its own expectations", 0 },
	GUEST_FLAGS,
	{ "jobs", "N", "in QEMU: share the cases among N guests (one for each core)", 'j' },
	MACHINE_FLAGS,
	SEND_PERF_FLAG,
	CASE_FLAGS,
	{ "require", "GLOB", "a skip of these cases is a failure", 0 },
	{ "resume", NULL, "go on with the run in the -o directory", 0 },
	RESULT_FLAGS,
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

static const struct flag explore_flags[] = {
	{ "programs", "N", "stop after this many programs", 0 },
	{ "duration", "TIME", "stop after this long (1m, unless --programs is given)", 0 },
	{ "seed", "N", "the seed of the programs (1)", 0 },
	{ "target", "TARGET", "local (the default on arm64), qemu (elsewhere) or ssh:HOST", 0 },
	GUEST_FLAGS,
	{ "jobs", "N", "in QEMU: run N guests (one for each core)", 'j' },
	MACHINE_FLAGS,
	RESULT_FLAGS,
	FORMAT_FLAGS,
	{ 0 },
};

COMMAND(explore) = {
	.name = "explore",
	.summary = "check the counts, times and samples of random programs, and shrink what fails",
	.flags = explore_flags,
	.examples = "perfproof explore --kernel ~/linux --duration 10m\n"
		    "perfproof explore --kernel 6.12 --expect /dev/null --duration 3m\n"
		    "perfproof explore --target ssh:board1 --intrusive --seed 7",
	.run = explore,
};
