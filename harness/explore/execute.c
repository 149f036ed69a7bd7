// SPDX-License-Identifier: GPL-2.0
#include "explore/execute.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "explore/perform.h"
#include "explore/valid.h"

static struct running_log *shared_log;

/* Each task that is left is ended too, which tells what getrusage() has charged to it. */
static void begin_log(const struct program *program, struct trial *trial)
{
	struct program valid = *program;
	bool is_alive[MAX_TASKS] = { 0 };

	program_make_valid(&valid);
	trial->signal = 0;
	trial->count = 0;
	for (const struct op *op = valid.ops; op < valid.ops + valid.count; op++) {
		trial->steps[trial->count++] = (struct step){ .op = *op };
		if (op_starts_task(op) || op_ends_task(op))
			is_alive[op->target] = op_starts_task(op);
	}
	for_each_task(t)
		if (is_alive[t])
			trial->steps[trial->count++] =
				(struct step){ .op = { OP_EXIT, .target = t } };
}

static _Noreturn void be_executor(const struct offer *offer, int begun, int ended)
{
	int cause = 0;
	char byte;

	while (read(begun, &byte, 1) == 1 &&
	       !(cause = perform_program(offer, shared_log, MAX(begun, ended))) &&
	       write(ended, &byte, 1) == 1)
		;
	_exit(cause);
}

static void executor_close(struct executor *executor)
{
	fd_close(&executor->begin);
	fd_close(&executor->end);
	executor->pid = 0;
}

static int executor_start(struct executor *executor, struct error *error)
{
	int begin[2] = { -1, -1 }, end[2] = { -1, -1 };
	pid_t pid = pipe2(begin, O_CLOEXEC) || pipe2(end, O_CLOEXEC)
			    ? fail_errno(error, "cannot start a program")
			    : process_fork(error);

	*executor = (struct executor){ executor->offer, pid, begin[1], end[0] };
	if (pid <= 0)
		executor_close(executor);
	if (!pid)
		be_executor(executor->offer, begin[0], end[1]);
	fd_close(&begin[0]);
	fd_close(&end[1]);
	return MIN(pid, 0);
}

void executor_stop(struct executor *executor)
{
	pid_t pid = executor->pid;

	if (!pid)
		return;
	executor_close(executor);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		;
}

static int take_death(struct executor *executor, struct error *error)
{
	int status = 0, waited = process_wait(executor->pid, 0, &status, error);

	executor_close(executor);
	if (waited)
		return -1;
	errno = WEXITSTATUS(status);
	if (WIFEXITED(status) && errno)
		return fail_errno(error, "cannot give a program its CPU or its cgroups");
	shared_log->trial.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	shared_log->trial.count = MIN(shared_log->trial.count, shared_log->running + 1);
	return 0;
}

int execute_program(struct executor *executor, const struct program *program, struct trial *trial,
		    struct error *error)
{
	char byte = 0;

	if (!shared_log)
		shared_log = mmap(NULL, sizeof(*shared_log), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared_log == MAP_FAILED)
		return fail_errno(error, "cannot map the log of a program");
	if (program->needs_new_process)
		executor_stop(executor);
	shared_log->running = 0;
	shared_log->trial.limits = executor->offer->limits;
	begin_log(program, &shared_log->trial);
	if (!executor->pid && executor_start(executor, error))
		return -1;
	if ((write(executor->begin, &byte, 1) != 1 ||
	     TEMP_FAILURE_RETRY(read(executor->end, &byte, 1)) != 1) &&
	    take_death(executor, error))
		return -1;
	memcpy(trial, &shared_log->trial, trial_size(&shared_log->trial));
	return 0;
}
