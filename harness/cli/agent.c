// SPDX-License-Identifier: GPL-2.0
/* `perfproof agent`: what a runner starts on its target. See run/stream.h. */
#include <fcntl.h>
#include <unistd.h>

#include "base/process.h"
#include "cli/options.h"
#include "live/outside.h"
#include "run/stream.h"

static int run(const struct arguments *arguments, struct error *error)
{
	/* Whatever else prints to standard output must not land in the stream. */
	int stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	struct options options;
	int status;

	if (stream < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return fail_errno(error, "cannot set up the stream");
	if (flag_given(arguments, "host-clock"))
		outside_use_host("{\"clock\":true}\n", stream, STDIN_FILENO);
	interrupts_catch();
	status = options_parse(&options, arguments, error);
	/* The host names every case, whatever the user did. */
	options.trace_named = flag_given(arguments, "trace-named");
	options.explores = flag_given(arguments, "explore");
	if (!status)
		status = flag_integer(arguments, "slowdown", 1, 1000, &options.slowdown, error);
	if (!status)
		status = stream_send(&options, &options.globs, stream, flag_given(arguments, "ask"),
				     error);
	options_free(&options);
	return status;
}

static const struct flag flags[] = {
	MACHINE_FLAGS,
	CASE_FLAGS,
	{ "host-clock", NULL, "the host tells its time on standard input when asked", 0 },
	{ "ask", NULL, "the host names more cases on standard input when asked", 0 },
	{ "explore", NULL, "the host gives programs on standard input, in place of cases", 0 },
	{ "trace-named", NULL, "the user asked for the CoreSight cases by name", 0 },
	{ "slowdown", "N", "give each case N times as long", 0 },
	{ 0 },
};

INTERNAL_COMMAND(agent) = {
	.name = "agent",
	.operands = "CASE...",
	.max_operands = SIZE_MAX,
	.flags = flags,
	.run = run,
};
