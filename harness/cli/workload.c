/* `perfproof workload`: what the cases give perf to record. */
#include "workload/workload.h"
#include "cli/command.h"

static int run(const struct arguments *arguments, struct error *error)
{
	return workload_run(&arguments->operands, error);
}

COMMAND(workload) = {
	.name = "workload",
	.operands = "NAME [ARGUMENT...]",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
