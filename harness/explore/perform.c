// SPDX-License-Identifier: GPL-2.0
#include "explore/perform.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/units.h"
#include "explore/calls/bpf.h"
#include "explore/calls/cgroups.h"
#include "explore/calls/page.h"
#include "explore/calls/pmu.h"
#include "explore/calls/tasks.h"
#include "live/workload/workload.h"

/* A program takes milliseconds, and its sleeps. */
#define TIMEOUT_S 30

_Static_assert(ARRAY_SIZE(events) == MAX_EVENTS + 1 && ARRAY_SIZE(tasks->turn) == MAX_TASKS &&
		       ARRAY_SIZE(cgroups) == CGROUP_LEVELS,
	       "the calls have room for every program");

static struct running_log *shared_log;
static const struct offer *machine;
static struct op opened_by[MAX_EVENTS + 1];
static int64_t leader_of[MAX_EVENTS + 1];
static bool was_forked[MAX_TASKS];
static int64_t pauses;
static struct task_usage usage_before; /* of task 0, which outlasts its programs */

static struct task_usage usage_of(const struct rusage *usage)
{
	return (struct task_usage){ usage->ru_minflt + usage->ru_majflt,
				    usage->ru_nvcsw + usage->ru_nivcsw };
}

static struct task_usage own_usage(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage_of(&usage);
}

static void close_opened(int event)
{
	if (mapped[event].page)
		unmap_event(event);
	close(events[event].fd);
	events[event].fd = 0;
}

static int call_open(const struct op *op)
{
	struct perf_event_attr attr = offer_attr(machine, op);
	AUTO_FD int cgroup = op->scope == SCOPE_CGROUP ? cgroup_fd((int)op->target) : -1;
	int event = (int)op->event, pid = cgroup, cause;

	if (op->kind == KIND_BREAKPOINT)
		attr.bp_addr = (uintptr_t)watched;
	if (op->scope == SCOPE_TASK)
		pid = op->target ? tasks->tid[op->target] : getpid();
	if (open_event(event, attr, pid, offer_cpu(machine, op->cpu), (int)op->leader,
		       op->scope == SCOPE_CGROUP ? PERF_FLAG_PID_CGROUP : 0))
		return -1;
	opened_by[event] = *op;
	leader_of[event] = op->leader;
	if (!(op->flags & FLAG_MMAP) || !map_event(event, kind_is_trace(op->kind)))
		return 0;
	cause = errno;
	close_opened(event);
	errno = cause;
	return -1;
}

static int read_own_page(int event, struct event_reading *row)
{
	struct page_reading page;
	struct reading first;

	if (read_event(event, event, &first))
		return -1;
	page = read_page(event);
	*row = (struct event_reading){
		.first_count = first.count,
		.first_enabled_ns = first.enabled,
		.first_running_ns = first.running,
		.page_has_counter = page.has_counter,
		.page_count = page.count,
		.page_has_time = page.has_time,
		.page_enabled_ns = page.enabled,
		.page_running_ns = page.running,
	};
	return 0;
}

static int call_read(const struct op *op, struct event_reading *row)
{
	int event = (int)op->event, by = op->flags & FLAG_GROUP ? (int)leader_of[event] : event;
	const struct op *attr = &opened_by[event];
	struct reading seen;

	if (by == event && mapped[event].page && attr->scope == SCOPE_TASK &&
	    attr->target == op->task && read_own_page(event, row))
		return -1;
	if (read_event(event, by, &seen))
		return -1;
	drain_rings();
	row->count = seen.count;
	row->enabled_ns = seen.enabled;
	row->running_ns = seen.running;
	row->samples = mapped[event].samples + seen.lost;
	row->period_sum = mapped[event].period_sum;
	row->last_period = mapped[event].last_period;
	row->last_value = mapped[event].last_value;
	row->aux_bytes = mapped[event].aux_bytes;
	for_each_event(e) {
		row->stopped |= mapped[e].was_stopped ? 1 << e : 0;
		row->untold_losses += machine->has_format_lost ? 0 : mapped[e].times_full;
	}
	/* It differs at every read from the first pause on. */
	if (pauses && !machine->has_format_lost)
		row->untold_losses += pauses++;
	return 0;
}

static int call_ioctl(const struct op *op)
{
	unsigned long group = op->flags & FLAG_GROUP ? PERF_IOC_FLAG_GROUP : 0;
	struct perf_event_attr attr = events[op->event].attr;
	AUTO_FD int bpf = op->type == OP_SET_BPF ? load_bpf() : -1;
	int fd = events[op->event].fd;

	switch (op->type) {
	case OP_ENABLE:
		return ioctl(fd, PERF_EVENT_IOC_ENABLE, group);
	case OP_DISABLE:
		return ioctl(fd, PERF_EVENT_IOC_DISABLE, group);
	case OP_RESET:
		return ioctl(fd, PERF_EVENT_IOC_RESET, group);
	case OP_REFRESH:
		return ioctl(fd, PERF_EVENT_IOC_REFRESH, op->amount);
	case OP_PERIOD:
		return ioctl(fd, PERF_EVENT_IOC_PERIOD, &op->amount);
	case OP_PAUSE_OUTPUT:
		pauses++;
		return ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, op->amount);
	case OP_SET_OUTPUT:
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events[op->leader].fd);
	case OP_SET_FILTER:
		return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, op_filter(op));
	case OP_SET_BPF:
		return ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf);
	case OP_QUERY_BPF:
		return ioctl(fd, PERF_EVENT_IOC_QUERY_BPF, &(struct perf_event_query_bpf){ 0 });
	default:
		attr.bp_addr = (uintptr_t)&watched[op->amount ? 8 : 0];
		attr.disabled = !!(op->flags & FLAG_DISABLED);
		return ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr);
	}
}

static int call_on_event(struct step *step)
{
	const struct op *op = &step->op;
	int64_t needed =
		op->flags & FLAG_GROUP && op->type == OP_READ ? leader_of[op->event] : op->leader;

	/* The kernel refused to open what it needs. */
	errno = ECANCELED;
	if ((op->type != OP_OPEN && !events[op->event].fd) || (needed && !events[needed].fd))
		return -1;
	if (op->type == OP_OPEN)
		return call_open(op);
	if (op->type == OP_READ)
		return call_read(op, &step->reading);
	if (op->type != OP_CLOSE)
		return call_ioctl(op);
	close_opened((int)op->event);
	return 0;
}

static int call_end(struct step *step)
{
	bool is_process = was_forked[step->op.target];
	struct rusage usage = { 0 };

	if (end_task((int)step->op.target, is_process, &usage))
		return -1;
	if (is_process)
		step->ended_usage = usage_of(&usage);
	return 0;
}

static int take_turns(int task);

static int call(struct step *step)
{
	const struct op *op = &step->op;

	switch (op->type) {
	case OP_WORK:
		step->unbroken_ns = work(op->amount, op->hits);
		return 0;
	case OP_SLEEP:
		return usleep((useconds_t)(op->amount / NS_PER_US));
	case OP_MIGRATE:
		return migrate(offer_cpu(machine, op->cpu));
	case OP_PRCTL_ENABLE:
		return prctl(PR_TASK_PERF_EVENTS_ENABLE);
	case OP_PRCTL_DISABLE:
		return prctl(PR_TASK_PERF_EVENTS_DISABLE);
	case OP_FORK:
	case OP_THREAD:
		was_forked[op->target] = op->type == OP_FORK;
		if (start_task((int)op->target, take_turns, op->type == OP_FORK,
			       !!(op->flags & FLAG_SPIN))) {
			/* The rest of the program would wait for it. */
			step->error = errno;
			_exit(0);
		}
		return 0;
	case OP_EXIT:
	case OP_EXEC:
		return call_end(step);
	case OP_FILL_PMU:
		return fill_pmu((int)machine->limits.counters, op->cpu ? -1 : 0,
				offer_cpu(machine, op->cpu), !!(op->flags & FLAG_PINNED))
			       ? free_pmu() - 1
			       : 0;
	case OP_FREE_PMU:
		return free_pmu();
	case OP_ENTER_CGROUP:
		return enter_cgroup((int)op->target);
	case OP_HOTPLUG:
		return hotplug(offer_cpu(machine, SECOND_CPU));
	default:
		return call_on_event(step);
	}
}

static int be_ended(struct step *step)
{
	if (step->op.type == OP_EXEC)
		return execl("/proc/self/exe", "perfproof", "workload", "known-work",
			     show_text("%" PRId64, step->op.amount).text,
			     show_text("%" PRId64, step->op.hits).text, NULL);
	step->ended_usage = own_usage();
	return 0;
}

/* Every task runs this. Whoever ends a step wakes the task of the next. */
static int take_turns(int task)
{
	struct trial *trial = &shared_log->trial;

	if (task)
		await_turn(task);
	while (shared_log->running < trial->count) {
		struct step *step = &trial->steps[shared_log->running];

		if (step->op.task != task)
			return be_ended(step);
		if (call(step))
			step->error = errno;
		step->usage = own_usage();
		if (!task) {
			step->usage.faults -= usage_before.faults;
			step->usage.switches -= usage_before.switches;
		}
		step->end_ns = now_ns() - shared_log->start_ns;
		if (++shared_log->running < trial->count && step[1].op.task != task) {
			pass_turn((int)step[1].op.task);
			await_turn(task);
		}
	}
	return 0;
}

static void forget_program(void)
{
	for_each_event(e)
		if (events[e].fd)
			close_opened((int)e);
	free_pmu();
	memset(events, 0, sizeof(events));
	memset(mapped, 0, sizeof(mapped));
	pauses = 0;
	if (tasks)
		tasks->spins = 0;
}

int perform_program(const struct offer *offer, struct running_log *log, int own_fd)
{
	int64_t sleep_ns = 0;
	bool has_cgroups = false;

	machine = offer;
	shared_log = log;
	highest_fd = MAX(highest_fd, own_fd);
	for (size_t i = 0; i < shared_log->trial.count; i++) {
		const struct op *op = &shared_log->trial.steps[i].op;

		sleep_ns += op->type == OP_SLEEP ? op->amount : 0;
		has_cgroups |= op->scope == SCOPE_CGROUP || op->type == OP_ENTER_CGROUP;
	}
	alarm((unsigned int)(TIMEOUT_S + sleep_ns / NS_PER_S));
	if ((has_cgroups && make_cgroups()) || migrate(offer_cpu(machine, FIRST_CPU)))
		return errno;
	shared_log->start_ns = now_ns();
	usage_before = own_usage();
	take_turns(0);
	forget_program();
	if (has_cgroups && enter_cgroup(0))
		return errno;
	alarm(0);
	return 0;
}

static int known_work(const struct strlist *arguments, struct error *error)
{
	int64_t loops, hits;

	if (arguments->count != 2)
		return fail(error, "usage: known-work LOOPS HITS");
	if (parse_integer(arguments->items[0], 1, INT64_MAX, &loops, error) ||
	    parse_integer(arguments->items[1], 1, INT32_MAX, &hits, error))
		return -1;
	work(loops, hits);
	return 0;
}

WORKLOAD(known_work) = { "known-work", known_work };
