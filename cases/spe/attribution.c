// SPDX-License-Identifier: GPL-2.0
/* The trace and perf script give each SPE sample to the task that ran it, across fork and exec. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cases/spe/modes.h"
#include "cases/spe/script.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/spin.h"
#include "live/workload/tasks.h"

#define SLICE_NS NS_PER_MS
#define MIN_SAMPLES 5 /* of each role */
#define MAX_TASKS 256
/* PROC_PID_INIT_INO: the inode of the first pid namespace, whose ids CONTEXTIDR holds. */
#define FIRST_PID_NAMESPACE 0xeffffffc

struct task_counts {
	uint64_t by_role[ROLE_COUNT], total, wrong;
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
	return status ?: script_print(out, plan, "comm,tid,cpu,ip", error);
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
		result_note(result, "perf decodes the trace late, after it has applied later COMM "
				    "records");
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

static void judge(struct evidence *in, struct result *result)
{
	struct task_check *state = evidence_allocate(in, sizeof(*state));
	struct table *table = table_open(in, &task_table);
	struct task_row row;

	while (state->task_count < MAX_TASKS && table_next(table, &row))
		if (row.role < ROLE_COUNT)
			state->tasks[state->task_count++] = row;
	state->script_file = evidence_open(in, SCRIPT_FILE);
	/* In older evidence the parent may have set its first comm on an unrecorded CPU. */
	state->may_be_unnamed = !fact_or(in, "named_on_recorded_cpu", false);
	spe_judge_stream(evidence_open(in, PERF_DATA),
			 &(struct spe_knowledge){ NULL, count_parent_name, take_sample, state },
			 judge_tasks, result);
	free(state->trace.first_wrong);
	free(state->script.first_wrong);
}

CASE(spe_attribution) = {
	.name = "spe-attribution",
	.claim = "SPE samples are given to the task that ran them, across switches, fork and exec",
	.needs = PHASED_NEEDS | NEED_SYSTEM_WIDE,
	.witnesses = spe_witnesses,
	.reproduce =
		"perf record -a --switch-events -e arm_spe_0/ts_enable=1,period=16384/u -- sh -c 'ls; ls'\n"
		"perf script --itrace=i1i --show-task-events -F comm,tid,cpu,time,ip,dso",
	.record = record,
	.judge = judge,
};
