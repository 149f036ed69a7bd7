/* The trace and perf script give each SPE sample to the task that ran it, across fork and exec. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cases/recorded.h"
#include "cases/spe/modes.h"
#include "cases/spe/script.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "workload/spin.h"
#include "workload/tasks.h"

#define TURN_NS NS_PER_MS
#define MIN_SAMPLES 5 /* of each role */
#define MAX_TASKS 256
/* PROC_PID_INIT_INO: the inode of the first pid namespace, whose ids CONTEXTIDR holds. */
#define FIRST_PID_NAMESPACE 0xeffffffc

struct witness {
	uint64_t by_role[ROLE_COUNT], total, wrong;
	char *first_wrong;
};

struct hearing {
	struct task_row tasks[MAX_TASKS];
	size_t task_count;
	struct witness trace, script;
	uint64_t records, zero_contexts, wrong_tids;
	const struct task_row *unnamed; /* the recording cannot have its comm */
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct strlist options = { 0 }, workload = { 0 }, fields = { 0 };
	struct stat namespace;
	struct plan few;
	char *version;
	int status;

	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != FIRST_PID_NAMESPACE)
		return record_skip(error, "context ids are not those of this pid namespace; run "
					  "outside the container");
	/* Without context packets perf needs to know the next task, which only -a tells it. */
	few = trace_whole_cpus(plan, &options);
	spe_add_events(&options, &few, spe_interval(&few, MODE_SPACING_NS), "", "u");
	strlist_add(&options, "--switch-events");
	tasks_command(&few.cpus, TURN_NS, out, &workload);
	fact_set(out, "named_on_recorded_cpu", true);
	status = perf_record(out, &few, PERF_DATA, &options, &workload, error);

	version = perf_version(plan->perf);
	strlist_add_all(&fields, "-F", "comm,tid,cpu,ip", NULL);
	if (version && strverscmp(version, "5.18") >= 0)
		strlist_add(&fields, "--itrace=i1i");
	if (!status)
		status = perf_script(out, plan, PERF_DATA, &fields, SCRIPT_FILE, error);
	free(version);
	strlist_free(&options);
	strlist_free(&workload);
	strlist_free(&fields);
	return status;
}

static const struct task_row *task_at(const struct hearing *hearing, int64_t cpu, uint64_t pc)
{
	for (size_t i = 0; i < hearing->task_count; i++)
		if (hearing->tasks[i].cpu == cpu &&
		    pc - hearing->tasks[i].code_addr < SPIN_COPY_BYTES)
			return &hearing->tasks[i];
	return NULL;
}

/* The trace has no comm, which is then NULL. */
static void hear(struct witness *witness, const struct task_row *task, int64_t tid,
		 const char *comm)
{
	witness->by_role[task->role]++;
	witness->total++;
	if (tid == task->tid && (!comm || !strcmp(comm, role_names[task->role])))
		return;
	if (!witness->wrong++)
		witness->first_wrong = xasprintf(
			"on CPU %" PRId64 ", code that %s %" PRId64 " ran is given to %s %" PRId64,
			task->cpu, role_names[task->role], task->tid, comm ? comm : "task", tid);
}

static void hear_record(void *context, const struct spe_sample *sample)
{
	struct hearing *hearing = context;
	const struct task_row *task = task_at(hearing, sample->cpu, sample->record->pc);

	if (!task || sample->in_doubt)
		return;
	hearing->records++;
	if (sample->record->context)
		hear(&hearing->trace, task, sample->record->context, NULL);
	else
		hearing->zero_contexts += !!(sample->record->has & SPE_HAS_CONTEXT);
}

/* "       pp-forked    93 [001]            4012a0". A comm may hold anything, so start at the end.
 */
static void hear_line(struct hearing *hearing, char *line)
{
	char *bracket = strrchr(line, '['), *rest, *tid_text;
	const struct task_row *task;
	int64_t cpu, tid;

	if (!bracket)
		return;
	*bracket = '\0';
	cpu = strtol(bracket + 1, &rest, 10);
	task = *rest == ']' ? task_at(hearing, cpu, strtoull(rest + 1, NULL, 16)) : NULL;
	line = text_trim(line);
	tid_text = strrchr(line, ' ');
	if (!task || !tid_text)
		return;
	*tid_text = '\0';
	tid = strtol(tid_text + 1, NULL, 10);
	hearing->wrong_tids += tid != task->tid;
	hear(&hearing->script, task, tid, task == hearing->unnamed ? NULL : text_trim(line));
}

static void count_parent_name(void *context, const struct record *record)
{
	*(size_t *)context += record->type == PERF_RECORD_COMM &&
			      !strcmp(record->task.comm, role_names[ROLE_PARENT]);
}

/* In older evidence the parent took its first name wherever it started, perhaps unrecorded. */
static void find_unnamed(struct evidence *in, struct hearing *hearing)
{
	struct reader *reader;
	size_t names = 0;

	if (fact_or(in, "named_on_recorded_cpu", false))
		return;
	reader = read_recorded(in, count_parent_name, &names);
	if (reader)
		reader_close(reader);
	if (names < hearing->task_count / ROLE_COUNT)
		hearing->unnamed = &hearing->tasks[ROLE_PARENT];
}

static void hear_all(struct evidence *in, struct hearing *hearing)
{
	struct table *table = table_open(in, &task_table);
	FILE *script = evidence_open(in, SCRIPT_FILE);
	struct task_row row;
	char line[256];

	while (hearing->task_count < MAX_TASKS && table_next(table, &row))
		if (row.role < ROLE_COUNT)
			hearing->tasks[hearing->task_count++] = row;
	find_unnamed(in, hearing);
	phased_walk(in, hear_record, hearing);
	while (script && fgets(line, sizeof(line), script))
		hear_line(hearing, line);
}

static void convict(const struct witness *witness, const char *who, const char *diagnosis,
		    unsigned int suspects, struct result *result)
{
	result_fail(result, diagnosis, suspects, "%s in %s of %s samples", who,
		    show_count((int64_t)witness->wrong).text,
		    show_count((int64_t)witness->total).text);
	result_measure(result, "samples", (double)witness->wrong, (double)witness->wrong, 0);
	result_note(result, "%s", witness->first_wrong);
}

static void judge_script(const struct hearing *hearing, bool times_are_wrong, struct result *result)
{
	const uint64_t *by_role = hearing->script.by_role;
	uint64_t least = MIN(by_role[ROLE_PARENT], MIN(by_role[ROLE_FORKED], by_role[ROLE_EXECED]));

	if (hearing->script.wrong && hearing->zero_contexts) {
		result_skip(result, "the context packets hold 0, and perf takes that for the task");
	} else if (hearing->script.wrong && times_are_wrong) {
		result_anomaly(result, "perf script cannot name the tasks by wrong times; see "
				       "spe-alignment");
	} else if (hearing->wrong_tids) {
		convict(&hearing->script, "perf script names the wrong task", "wrong-task",
			SUSPECT_PERF, result);
	} else if (hearing->script.wrong) {
		convict(&hearing->script, "perf script has the right task but the wrong comm",
			"wrong-comm", SUSPECT_PERF, result);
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
			    show_count((int64_t)hearing->script.total).text,
			    hearing->trace.total ? "context packets" : "switch records");
		result_measure(result, "samples", 0, 0, 0);
	}
}

static void judge_tasks(struct evidence *in, const struct analysis *analysis, struct result *result)
{
	struct hearing *hearing = evidence_allocate(in, sizeof(*hearing));

	hear_all(in, hearing);
	result->samples = hearing->records;
	if (hearing->trace.wrong)
		convict(&hearing->trace, "the context packet names the wrong task", "wrong-task",
			SUSPECT_HARDWARE | SUSPECT_KERNEL, result);
	else if (!strcmp(analysis_find(analysis, "spe-context")->diagnosis, "missing"))
		result_adopt(result, analysis_find(analysis, "spe-context"));
	else
		judge_script(hearing,
			     analysis_find(analysis, "spe-order")->status != STATUS_PASS ||
				     analysis_find(analysis, "spe-alignment")->status ==
					     STATUS_FAIL,
			     result);
	free(hearing->trace.first_wrong);
	free(hearing->script.first_wrong);
}

static void judge(struct evidence *in, struct result *result)
{
	judge_with_file_checks(in, judge_tasks, CHECK_TRACE, result);
}

CASE(spe_attribution) = {
	.name = "spe-attribution",
	.claim = "SPE samples are given to the task that ran them, across switches, fork and exec",
	.needs = PHASED_NEEDS | NEED_SYSTEM_WIDE,
	.reproduce =
		"perf record -a --switch-events -e arm_spe_0/ts_enable=1,period=16384/u -- sh -c 'ls; ls'\n"
		"perf script --itrace=i1i --show-task-events -F comm,tid,cpu,time,ip,dso",
	.record = record,
	.judge = judge,
};
