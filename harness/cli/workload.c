// SPDX-License-Identifier: GPL-2.0
/* `perfproof workload`: what the cases give perf to record. */
#include <signal.h>
#include <sys/prctl.h>

#include "cli/command.h"
#include "live/workload/workload.h"

static int run(const struct arguments *arguments, struct error *error)
{
	/* If perf is killed, its workload must not run on. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return workload_run(&arguments->operands, error);
}

INTERNAL_COMMAND(workload) = {
	.name = "workload",
	.operands = "NAME [ARGUMENT...]",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
