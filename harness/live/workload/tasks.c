// SPDX-License-Identifier: GPL-2.0
#include "live/workload/tasks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/workload.h"

#define HANDOVERS 8
/* Speculation past the end of one role's loop must not reach another's. */
#define COPY_STRIDE 16
#define NOBODY 65534

const char *const role_names[ROLE_COUNT] = { "pp-parent", "pp-forked", "pp-execed" };
const struct table_type task_table = { "tasks", "cpu code_addr tid role", sizeof(struct task_row) };

void tasks_command(const struct cpus *cpus, int64_t slice_ns, struct evidence *out,
		   struct strlist *words)
{
	AUTO_FREE char *dir = evidence_path(out, ".");
	AUTO_FREE char *list = cpus_format(cpus);

	strlist_add_all(words, "tasks", dir, list, NULL);
	strlist_addf(words, "%" PRId64, slice_ns);
}

void give_up_privilege(void)
{
	/* It fails where that id is not mapped. If not, the kernel forgets the signal. */
	if (!geteuid() && !setuid(NOBODY))
		prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static struct task_row take_role(enum role role)
{
	prctl(PR_SET_NAME, role_names[role]);
	return (struct task_row){ .code_addr = spin_base() + role * COPY_STRIDE * SPIN_COPY_BYTES,
				  .tid = getpid(),
				  .role = role };
}

/* The code of no role comes before and after, so that no sample of a role is near a switch. */
static void take_slice(enum role role, uint64_t loops)
{
	spin(SPIN_COPIES, loops / 4);
	spin(role * COPY_STRIDE, loops);
	spin(SPIN_COPIES, loops / 4);
}

/* Each handover carries the child's row. */
static int play_child(enum role role, uint64_t loops, struct error *error)
{
	struct task_row own = take_role(role), ignored;

	for (int i = 0; i < HANDOVERS; i++) {
		take_slice(role, loops);
		if (write(STDOUT_FILENO, &own, sizeof(own)) != sizeof(own) ||
		    read(STDIN_FILENO, &ignored, sizeof(ignored)) != sizeof(ignored))
			return fail(error, "the workload's parent has gone");
	}
	return 0;
}

static int play_parent(int from, int to, struct task_row *child, uint64_t loops,
		       struct error *error)
{
	for (int i = 0; i < HANDOVERS; i++) {
		if (read(from, child, sizeof(*child)) != sizeof(*child))
			return fail(error, "the workload's child has gone");
		take_slice(ROLE_PARENT, loops);
		if (write(to, child, sizeof(*child)) != sizeof(*child))
			return fail(error, "the workload's child has gone");
	}
	return 0;
}

static _Noreturn void be_child(int from, int to, uint64_t loops)
{
	char *self = process_self(), *count = xasprintf("%" PRIu64, loops);
	struct error error;

	if (dup2(from, STDIN_FILENO) < 0 || dup2(to, STDOUT_FILENO) < 0)
		error_format(&error, error_errno(), "cannot reach the workload's parent");
	else if (!play_child(ROLE_FORKED, loops, &error) &&
		 execl(self, self, "workload", "--", "tasks-execed", count, NULL))
		error_format(&error, error_errno(), "cannot run %s", self);
	progress("%s", error.text);
	_exit(EXIT_BROKEN);
}

static int run_on_cpu(int cpu, uint64_t loops, struct table *table, struct error *error)
{
	struct task_row rows[ROLE_COUNT] = { 0 };
	int up[2], down[2], status = -1, ignored;
	pid_t child;

	if (pin_to_cpu(cpu, error))
		return -1;
	/* Only now, since perf hears of a new name only on a CPU that it records. */
	rows[ROLE_PARENT] = take_role(ROLE_PARENT);
	/* Pipes, since a small kernel has no sockets. */
	if (pipe2(up, O_CLOEXEC) || pipe2(down, O_CLOEXEC))
		return fail_errno(error, "cannot make a pipe");
	child = process_fork(error);
	if (!child)
		be_child(down[0], up[1], loops);
	close(up[1]);
	if (child > 0 && !play_parent(up[0], down[1], &rows[ROLE_FORKED], loops, error) &&
	    !play_parent(up[0], down[1], &rows[ROLE_EXECED], loops, error))
		status = process_wait(child, 0, &ignored, error);
	else if (child > 0)
		process_stop(child);
	close(up[0]);
	close(down[0]);
	close(down[1]);
	for (size_t i = 0; !status && i < ROLE_COUNT; i++) {
		rows[i].cpu = cpu;
		table_add(table, &rows[i]);
	}
	return status;
}

static int run(const struct strlist *arguments, struct error *error)
{
	struct evidence *out;
	struct table *table;
	struct cpus cpus;
	int64_t slice_ns;
	int cpu, status = 0;

	if (arguments->count != 3)
		return fail(error, "usage: tasks DIR CPUS SLICE_NS");
	if (cpus_parse(arguments->items[1], &cpus, error) ||
	    parse_integer(arguments->items[2], 1, NS_PER_S, &slice_ns, error))
		return -1;
	out = evidence_in_dir(arguments->items[0]);
	table = table_create(out, &task_table);
	for_each_cpu(cpu, &cpus)
		if (!status)
			status = run_on_cpu(cpu, spin_loops_for(slice_ns), table, error);
	if (!status)
		status = evidence_finish(out, error);
	evidence_free(out);
	return status;
}

static int run_execed(const struct strlist *arguments, struct error *error)
{
	int64_t loops;

	if (arguments->count != 1)
		return fail(error, "usage: tasks-execed LOOPS");
	if (parse_integer(arguments->items[0], 0, INT64_MAX, &loops, error))
		return -1;
	give_up_privilege();
	return play_child(ROLE_EXECED, (uint64_t)loops, error);
}

WORKLOAD(tasks) = { "tasks", run };
WORKLOAD(tasks_execed) = { "tasks-execed", run_execed };
