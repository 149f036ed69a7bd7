// SPDX-License-Identifier: GPL-2.0
/*
 * What perf stat prints lies between the workload's known work and our own count of perf and the
 * workload together, in each way of adding counts up.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/defect.h"
#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/range.h"
#include "live/machine.h"
#include "live/perf_tool.h"

/* Each is more than perf's own share, so that a count cannot double unseen. */
#define FAULTS 3000
#define LOOPS 8000000
#define CPU_NS (30 * NS_PER_MS)
/* The scheduler's clock takes in a little of each switch that a task's events do not. */
#define CPU_TIME_SHARE 0.95
/* perf prints a clock in hundredths of a millisecond. */
#define CLOCK_ROUNDING_NS 10000
#define MOST_LINES 1000

/* The values of both are stored in evidence. */
enum mode {
	MODE_PLAIN,
	MODE_REPEATED,
	MODE_INTERVALS,
	MODE_DELAYED,
	MODE_CPU_WIDE,
	MODE_COUNT
};

static const struct sampled *const subjects[] = { &sampled_page_faults, &sampled_task_clock,
						  &sampled_cpu_clock, &sampled_cycles };

static const struct {
	const char *flags, *events;
	int runs;
	size_t count_field;
} modes[MODE_COUNT] = {
	[MODE_PLAIN] = { "", "page-faults:u,task-clock:u,cpu-clock:u", 1, 0 },
	[MODE_REPEATED] = { "--repeat 2", "{page-faults,task-clock,cpu-clock}:u", 2, 0 },
	[MODE_INTERVALS] = { "--interval-print 10", "page-faults:u,task-clock:u,cpu-clock:u", 1,
			     1 },
	[MODE_DELAYED] = { "--delay 1", "page-faults:u,task-clock:u,cpu-clock:u", 1, 0 },
	[MODE_CPU_WIDE] = { "--no-aggr --cpu", "page-faults:u,cpu-clock:u", 1, 1 },
};

struct count_row {
	int64_t mode, subject, least, ours;
};

static const struct table_type count_table = { "counts", "mode subject least ours",
					       sizeof(struct count_row) };

static struct shown file_of(int64_t mode)
{
	return show_text("stat-%" PRId64 ".csv", mode);
}

static int record_mode(struct evidence *out, const struct plan *plan, struct table *table,
		       enum mode mode, struct error *error)
{
	const struct known_work work = { cpus_next(&plan->cpus, -1), FAULTS, LOOPS, CPU_NS,
					 mode == MODE_DELAYED ? 20 * NS_PER_MS : 0 };
	/* No core runs four iterations in a cycle. */
	const int64_t least[] = { FAULTS, (int64_t)(CPU_NS * CPU_TIME_SHARE),
				  (int64_t)(CPU_NS * CPU_TIME_SHARE), LOOPS / 4 };
	size_t count = ARRAY_SIZE(subjects) - (free_counters((int)work.cpu) < 2);
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct event ours[ARRAY_SIZE(subjects)] = { 0 };
	bool is_cpu_wide = mode == MODE_CPU_WIDE;
	int status = 0;

	strlist_add_words(&options, "-x ; -e %s%s %s %s", modes[mode].events,
			  count == ARRAY_SIZE(subjects) ? ",cpu-cycles:uH" : "", modes[mode].flags,
			  is_cpu_wide ? show_text("%" PRId64, work.cpu).text : "");
	known_work_command(&work, &workload);
	for (size_t i = 0; !status && i < count; i++) {
		struct perf_event_attr attr = sampled_attr(subjects[i]);

		attr.inherit = attr.disabled = attr.enable_on_exec = !is_cpu_wide;
		status = event_open_on(&ours[i], &attr, is_cpu_wide ? -1 : 0, (int)work.cpu, NULL,
				       error);
	}
	status = status ?: perf_stat(out, plan, file_of(mode).text, &options, &workload, error);
	for (size_t i = 0; i < count; i++) {
		struct count_row row = { mode, (int64_t)i, least[i], 0 };

		status = status ?: event_read(&ours[i], &row.ours, sizeof(row.ours), error);
		if (!is_cpu_wide || subjects[i] != &sampled_task_clock)
			table_add(table, &row);
		event_close(&ours[i]);
	}
	return status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &count_table);
	const enum mode *range = plan->variant;
	int status = pin_to_cpu(cpus_next(&plan->cpus, -1), error);

	for (enum mode mode = range[0]; !status && mode <= range[1]; mode++)
		status = record_mode(out, plan, table, mode, error);
	return status;
}

struct printed {
	double total, rounding;
	double deviation; /* of repeated runs */
};

/* "[time or CPU;]count;unit;event;...". An event may have a line for each interval and PMU. */
static struct printed printed_total(FILE *file, size_t count_field, const char *name)
{
	struct printed printed = { 0 };
	char line[1024];

	for (int lines = 0; file && lines < MOST_LINES && fgets(line, sizeof(line), file);
	     lines++) {
		char *rest = line, *fields[4] = { 0 };
		bool is_msec;
		double count;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&rest, ";");
		if (!fields[count_field + 2] || !strstr(fields[count_field + 2], name))
			continue;
		is_msec = !strcmp(fields[count_field + 1], "msec");
		count = strtod(fields[count_field], NULL) * (is_msec ? NS_PER_MS : 1);
		printed.total += count;
		printed.rounding += is_msec ? CLOCK_ROUNDING_NS : 1;
		if (fields[3] && strchr(fields[3], '%'))
			printed.deviation += count * strtod(fields[3], NULL) / 100;
	}
	return printed;
}

/* Two runs lie one deviation to either side of their mean. */
static bool may_be_last_run(const struct printed *printed, double most)
{
	return printed->total > most && printed->total - printed->deviation <= most;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &count_table);
	struct count_row row;
	bool is_unexplained = false;

	while (table_next(table, &row)) {
		struct printed printed;
		double ours;
		const char *name;

		if ((uint64_t)row.mode >= MODE_COUNT ||
		    (uint64_t)row.subject >= ARRAY_SIZE(subjects)) {
			evidence_complain(in, "counts.tsv has a count that cannot be");
			return;
		}
		name = subjects[row.subject]->name;
		ours = (double)row.ours / modes[row.mode].runs;
		printed = printed_total(evidence_open(in, file_of(row.mode).text),
					modes[row.mode].count_field, name);
		/* perf's events are not ours, so the kernel may have wronged them alone. */
		if (!expect_within(
			    result, ours,
			    (struct allowed){ (double)row.least, INFINITY, "events",
					      SUSPECT_KERNEL |
						      (subjects[row.subject] == &sampled_cycles
							       ? SUSPECT_HARDWARE
							       : 0) },
			    "our own count of %s around perf stat", name))
			is_unexplained = true;
		else if (!expect_within(result, printed.total,
					(struct allowed){ (double)row.least - printed.rounding,
							  ours + printed.rounding, "events",
							  SUSPECT_KERNEL | SUSPECT_PERF },
					"the total of %s by perf stat%s%s", name,
					*modes[row.mode].flags ? " " : "", modes[row.mode].flags))
			is_unexplained |= !may_be_last_run(&printed, ours);
	}
	if (result->status == STATUS_FAIL && !is_unexplained)
		result_defect(result, "perf-stat-last-run");
	conclude_within(result,
			"%" PRIu64
			" totals of perf stat lie between the known work and our own count",
			result->samples / 2);
}

CASE(stat_perf_stat) = {
	.name = "stat-perf-stat",
	.claim =
		"perf stat's totals for a command are right, also in a group, repeated, by intervals and delayed",
	.needs = NEED_PERF_TOOL,
	.reproduce =
		"perf stat -e task-clock,cpu-clock,page-faults -- sh -c 'time ls -R /usr >/dev/null'",
	.wrong_output =
		"Where it is wrong, task-clock and cpu-clock differ from each other, or from the user and system time that `time` prints.",
	.variant = (const enum mode[]){ MODE_PLAIN, MODE_DELAYED },
	.record = record,
	.judge = judge,
};

CASE(stat_perf_stat_cpu_wide) = {
	.name = "stat-perf-stat-cpu-wide",
	.claim = "perf stat's totals for a CPU are right",
	.needs = NEED_PERF_TOOL | NEED_SYSTEM_WIDE,
	.reproduce = "perf stat -A -C 0 -e cpu-clock -- sleep 1",
	.wrong_output = "Where it is wrong, cpu-clock is far from the 1,000 ms that elapsed.",
	.variant = (const enum mode[]){ MODE_CPU_WIDE, MODE_CPU_WIDE },
	.record = record,
	.judge = judge,
};
