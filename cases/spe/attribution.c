// SPDX-License-Identifier: GPL-2.0
/* The trace and perf script give each SPE sample to the task that ran it, across fork and exec. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "api/defect.h"
#include "base/files.h"
#include "base/units.h"
#include "cases/recorded.h"
#include "cases/spe/modes.h"
#include "cases/spe/script.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/spin.h"
#include "live/workload/tasks.h"

#define SLICE_NS (300 * NS_PER_US)
#define MIN_SAMPLES 5 /* of each role */
#define MAX_TASKS 256
/* PROC_PID_INIT_INO: the inode of the first pid namespace, whose ids CONTEXTIDR holds. */
#define FIRST_PID_NAMESPACE 0xeffffffc

struct task_counts {
	uint64_t by_role[ROLE_COUNT], total, wrong;
	uint64_t later_comms; /* of those, with a name that the task was yet to take */
	char *first_wrong;
};

struct task_check {
	struct task_row tasks[MAX_TASKS];
	size_t task_count;
	struct task_counts trace, script;
	uint64_t records, zero_contexts, wrong_tids;
	FILE *script_file;
	size_t parent_names; /* COMM records */
	bool may_be_unnamed;
	const struct task_row *unnamed; /* the recording cannot have its comm */
};

static void erase_contexts(void *file, const struct record *record)
{
	if (record->type == RECORD_AUXTRACE)
		spe_erase_contexts((uint8_t *)file + record->offset + record->size,
				   record->payload_size);
}

/* The driver gives root no way to turn them off. */
static int erase_all_contexts(struct evidence *out, struct error *error)
{
	AUTO_FREE char *path = evidence_path(out, PERF_DATA);
	AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;
	void *file = fstat(fd, &status) ? MAP_FAILED
					: mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
					       MAP_SHARED, fd, 0);

	if (file == MAP_FAILED)
		return fail_errno(error, "cannot edit %s", path);
	reader_close(read_recorded(out, erase_contexts, file));
	fact_set(out, "contexts_erased", true);
	return munmap(file, status.st_size);
}

/* The variant, if there is one, asks for a trace with no context packets. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct stat namespace;
	struct plan few;
	int status;

	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != FIRST_PID_NAMESPACE)
		return record_skip(error, "context ids are not those of this pid namespace; run "
					  "outside the container");
	/* Without context packets perf needs to know the next task, which only -a tells it. */
	few = trace_whole_cpus(plan, &options);
	spe_add_events(&options, &few, spe_interval(&few, MODE_SPACING_NS), "", "u");
	strlist_add(&options, "--switch-events");
	tasks_command(&few.cpus, SLICE_NS, out, &workload);
	fact_set(out, "named_on_recorded_cpu", true);
	status = perf_record(out, &few, PERF_DATA, &options, &workload, error);
	if (!status && plan->variant)
		status = erase_all_contexts(out, error);
	return status ?: script_print(out, plan, "comm,tid,cpu,ip", error);
}

/* The driver starts afresh at each switch of such an event. The variant asks for a pid namespace.
 */
static int record_tasks(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct plan one = some_spe_cpus(plan, 1);

	spe_add_events(&options, &one, spe_interval(&one, MODE_SPACING_NS), "", "u");
	tasks_command(&one.cpus, SLICE_NS, out, &workload);
	one.in_pid_namespace = plan->variant;
	fact_set(out, "named_on_recorded_cpu", true);
	if (perf_record(out, &one, PERF_DATA, &options, &workload, error))
		return -1;
	return plan->variant ? 0 : script_print(out, plan, "comm,tid,cpu,ip", error);
}

static const struct task_row *task_at(const struct task_check *state, int64_t cpu, uint64_t pc)
{
	for (size_t i = 0; i < state->task_count; i++)
		if (state->tasks[i].cpu == cpu && pc - state->tasks[i].code_addr < SPIN_COPY_BYTES)
			return &state->tasks[i];
	return NULL;
}

/* The trace has no comm, which is then NULL. */
static void count_sample(struct task_counts *counts, const struct task_row *task, int64_t tid,
			 const char *comm)
{
	counts->by_role[task->role]++;
	counts->total++;
	if (tid == task->tid && (!comm || !strcmp(comm, role_names[task->role])))
		return;
	counts->later_comms +=
		comm && task->role == ROLE_FORKED && !strcmp(comm, role_names[ROLE_EXECED]);
	if (!counts->wrong++)
		counts->first_wrong = xasprintf("on CPU %" PRId64 ", a sample of task %" PRId64
						" (%s) is given to task %" PRId64 "%s",
						task->cpu, task->tid, role_names[task->role], tid,
						comm ? show_text(" (%s)", comm).text : "");
}

static void take_sample(void *context, const struct spe_sample *sample)
{
	struct task_check *state = context;
	const struct task_row *task = task_at(state, sample->cpu, sample->record->pc);

	if (!task || sample->in_doubt)
		return;
	state->records++;
	if (sample->record->context)
		count_sample(&state->trace, task, sample->record->context, NULL);
	else
		state->zero_contexts += !!(sample->record->has & SPE_HAS_CONTEXT);
}

/* "       pp-forked    93 [001]            4012a0". A comm can be any text: start at the end. */
static void take_line(struct task_check *state, char *line)
{
	char *bracket = strrchr(line, '['), *rest, *tid_text;
	const struct task_row *task;
	int64_t cpu, tid;

	if (!bracket)
		return;
	*bracket = '\0';
	cpu = strtol(bracket + 1, &rest, 10);
	task = *rest == ']' ? task_at(state, cpu, strtoull(rest + 1, NULL, 16)) : NULL;
	line = text_trim(line);
	tid_text = strrchr(line, ' ');
	if (!task || !tid_text)
		return;
	*tid_text = '\0';
	tid = strtol(tid_text + 1, NULL, 10);
	state->wrong_tids += tid != task->tid;
	count_sample(&state->script, task, tid, task == state->unnamed ? NULL : text_trim(line));
}

static void fail_wrong(const struct task_counts *counts, const char *who, enum diagnosis diagnosis,
		       unsigned int suspects, struct result *result)
{
	result_fail(result, diagnosis, suspects, "%s in %s of %s samples", who,
		    show_count((int64_t)counts->wrong).text,
		    show_count((int64_t)counts->total).text);
	result_measure(result, "samples", (double)counts->wrong, (double)counts->wrong, 0);
	result_note(result, "%s", counts->first_wrong);
}

static void judge_script(const struct task_check *state, bool times_are_wrong,
			 struct result *result)
{
	const uint64_t *by_role = state->script.by_role;
	uint64_t least = MIN(by_role[ROLE_PARENT], MIN(by_role[ROLE_FORKED], by_role[ROLE_EXECED]));

	if (state->script.wrong && state->zero_contexts) {
		result_skip(result, "the context packets hold 0, and perf takes that for the task");
	} else if (state->script.wrong && times_are_wrong) {
		result_anomaly(result, "perf script cannot name the tasks by wrong times; see "
				       "spe-alignment");
	} else if (state->wrong_tids) {
		fail_wrong(&state->script, "perf script names the wrong task", DIAGNOSIS_WRONG_TASK,
			   SUSPECT_PERF, result);
	} else if (state->script.wrong) {
		fail_wrong(&state->script, "perf script has the right task but the wrong comm",
			   DIAGNOSIS_WRONG_COMM, SUSPECT_PERF, result);
		result_note(
			result,
			state->script.later_comms
				? "perf decodes the trace too late, after it has applied later COMM records"
				: "perf decodes the trace too early, before it has applied the COMM records that came first");
	} else if (least < MIN_SAMPLES) {
		result_inconclusive(result,
				    "perf script printed only %s samples of one of the tasks",
				    show_count((int64_t)least).text);
	} else {
		result_pass(result,
			    "%s samples have the right tid and comm, through switches, fork "
			    "and exec, by %s",
			    show_count((int64_t)state->script.total).text,
			    state->trace.total ? "context packets" : "switch records");
		result_measure(result, "samples", 0, 0, 0);
	}
}

static void count_parent_name(void *context, const struct record *record)
{
	struct task_check *state = context;

	state->parent_names += record->type == PERF_RECORD_COMM &&
			       !strcmp(record->task.comm, role_names[ROLE_PARENT]);
}

static void judge_tasks(const struct spe_stats *stats, struct result *result)
{
	struct task_check *state = stats->knowledge.context;
	char line[256];

	if (state->may_be_unnamed && state->parent_names < state->task_count / ROLE_COUNT)
		state->unnamed = &state->tasks[ROLE_PARENT];
	while (state->script_file && fgets(line, sizeof(line), state->script_file))
		take_line(state, line);
	result->samples = state->records;
	if (state->trace.wrong)
		fail_wrong(&state->trace, "the context packet names the wrong task",
			   DIAGNOSIS_WRONG_TASK, SUSPECT_HARDWARE | SUSPECT_KERNEL, result);
	else if (stats->with_context && stats->without_context)
		spe_judge_context(stats, result);
	else
		judge_script(state,
			     spe_status(stats, spe_judge_order, result->bound_ns) != STATUS_PASS ||
				     spe_status(stats, spe_judge_alignment, result->bound_ns) ==
					     STATUS_FAIL,
			     result);
}

/* A record need not name its task, but must not give an id from outside the namespace. */
static void judge_namespace(const struct spe_stats *stats, struct result *result)
{
	const struct task_check *state = stats->knowledge.context;

	result->samples = state->records;
	if (state->trace.wrong) {
		fail_wrong(&state->trace,
			   "in a pid namespace, the context packet names the wrong task",
			   DIAGNOSIS_WRONG_TASK, SUSPECT_KERNEL, result);
		if (state->trace.wrong == state->trace.total)
			result_defect(result, "spe-outer-pid");
	} else if (state->records < MIN_SAMPLES) {
		result_inconclusive(result, "the trace has too few records of the workload");
	} else {
		result_pass(result, "none of %s records names another task than its own",
			    show_unsigned(state->records).text);
		result_measure(result, "samples", 0, 0, 0);
	}
}

/* Of a task's own switches perf cannot tell the next task, so it owes none without contexts. */
static void judge_steady(const struct spe_stats *stats, struct result *result)
{
	if (stats->with_context || stats->without_context < MIN_SAMPLES) {
		judge_tasks(stats, result);
		return;
	}
	result->samples = stats->without_context;
	result_pass(result, "none of %s records has a context packet",
		    show_unsigned(result->samples).text);
	result_measure(result, "samples", 0, 0, 0);
}

static void judge_with(struct evidence *in, spe_verdict_fn *verdict, struct result *result)
{
	struct task_check *state = evidence_allocate(in, sizeof(*state));
	struct table *table = table_open(in, &task_table);
	struct task_row row;

	while (state->task_count < MAX_TASKS && table_next(table, &row))
		if (row.role < ROLE_COUNT)
			state->tasks[state->task_count++] = row;
	state->script_file = verdict != judge_namespace ? evidence_open(in, SCRIPT_FILE) : NULL;
	/* In older evidence the parent may have set its first comm on an unrecorded CPU. */
	state->may_be_unnamed = !fact_or(in, "named_on_recorded_cpu", false);
	spe_judge_stream(evidence_open(in, PERF_DATA),
			 &(struct spe_knowledge){ NULL, count_parent_name, take_sample, state },
			 verdict, result);
	free(state->trace.first_wrong);
	free(state->script.first_wrong);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with(in, judge_tasks, result);
}

static void judge_in_namespace(struct evidence *in, struct result *result)
{
	judge_with(in, judge_namespace, result);
}

static void judge_for_tasks(struct evidence *in, struct result *result)
{
	judge_with(in, judge_steady, result);
}

CASE(spe_attribution_tasks) = {
	.name = "spe-attribution-tasks",
	.claim =
		"in a recording of tasks, context packets stay steady and right when one gives up privilege",
	.needs = PHASED_NEEDS | NEED_ROOT,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record -e arm_spe/period=16384/u -- sh -c 'ls; setpriv --reuid 65534 ls'\n"
		"perf report -D | grep -c CONTEXT",
	.wrong_output =
		"Where it is wrong, a sample has tid -1, or the comm or tid of another task than the one that was last switched in on its CPU.",
	.record = record_tasks,
	.judge = judge_for_tasks,
};

CASE(spe_attribution_switches) = {
	.name = "spe-attribution-switches",
	.claim = "without context packets, perf gives SPE samples to tasks by its switch records",
	.needs = PHASED_NEEDS | NEED_SYSTEM_WIDE,
	.witnesses = spe_witnesses,
	.variant = &(const bool){ true },
	.record = record,
	.judge = judge,
};

CASE(spe_pid_namespace) = {
	.name = "spe-pid-namespace",
	.claim = "in a pid namespace, no SPE context packet names the wrong task",
	.needs = PHASED_NEEDS | NEED_PID_NAMESPACES,
	.reproduce =
		"unshare --pid --fork --mount-proc perf record -e arm_spe_0/period=16384/u -- ls\n"
		"perf script --itrace=i1i --show-task-events -F comm,tid,ip",
	.wrong_output =
		"Where it is wrong, the samples have a tid that no COMM line names, and :TID in place of ls.",
	.variant = &(const bool){ true },
	.record = record_tasks,
	.judge = judge_in_namespace,
};

CASE(spe_attribution) = {
	.name = "spe-attribution",
	.claim = "SPE samples are given to the task that ran them, across switches, fork and exec",
	.needs = PHASED_NEEDS | NEED_SYSTEM_WIDE,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record -a --switch-events -e arm_spe_0/ts_enable=1,period=16384/u -- sh -c 'ls; ls'\n"
		"perf script --itrace=i1i --show-task-events -F comm,tid,cpu,time,ip,dso",
	.wrong_output =
		"Where it is wrong, the count is below that of the records in the dump: some have no CONTEXT packet.",
	.record = record,
	.judge = judge,
};
