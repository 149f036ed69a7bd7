// SPDX-License-Identifier: GPL-2.0
#include "tests/support/trials.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cases/spe/script.h"
#include "check/recordings.h"
#include "tests/support/analysis.h"
#include "tests/support/scratch.h"

/*
 * Plain shell with no markers, on both CPUs in turn. It stays one process, so that events which
 * cannot be inherited see it too. In snapshot mode it asks perf, its parent, for snapshots.
 */
static const char workload[] = "for lap in 1 2 3; do for cpus in 1 2; do\n"
			       "	taskset -p $cpus $$ >/dev/null\n"
			       "	for n in 1 2 3 4 5 6 7 8; do\n"
			       "		i=0; while [ $i -lt 20 ]; do i=$((i + 1)); done\n"
			       "		usleep 500\n"
			       "	done\n"
			       "done; [ $# = 0 ] || kill -USR2 $PPID; done\n";

static void write_trial(FILE *script, const struct trial *trial)
{
	bool is_pipe = strstr(trial->options, "-o -");

	if (trial->parameter)
		fprintf(script, "echo %" PRId64 " >/sys/module/perfproof_%s\n", trial->value,
			trial->parameter);
	fprintf(script, "perf record -B -N --no-bpf-event %s %s %s.data -- sh /tmp/work %s\n",
		trial->options, is_pipe ? ">" : "-o", trial->name,
		strstr(trial->options, "-S") ? "snapshots" : "");
	if (trial->parameter)
		fprintf(script, "echo 0 >/sys/module/perfproof_%s\n", trial->parameter);
	if (trial->compare)
		fprintf(script, "%s %s.data %s --itrace=i1i --ns -F " SCRIPT_FIELDS " >%s.txt\n",
			is_pipe ? "cat" : "perf script -i", trial->name,
			is_pipe ? "| perf script -i -" : "", trial->name);
}

struct timestamps {
	struct script_line *items;
	size_t count;
};

static int by_time(const void *left, const void *right)
{
	const struct script_line *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->cpu != b->cpu ? a->cpu - b->cpu : COMPARE(a->pc, b->pc);
}

struct comparison {
	struct timestamps printed;
	size_t ours, unprinted;
};

static void look_up(void *context, const struct spe_sample *sample)
{
	struct comparison *both = context;
	struct script_line key = { sample->cpu, sample->time_ns, sample->record->pc, true, "" };

	both->ours++;
	both->unprinted +=
		!both->printed.count ||
		!bsearch(&key, both->printed.items, both->printed.count, sizeof(key), by_time);
}

static FILE *open_scratch(const char *name, const char *suffix)
{
	char *file = xasprintf("out/%s.%s", name, suffix);
	FILE *stream = fopen(scratch_path(file), "r");

	free(file);
	return stream;
}

static void compare(const struct trial *trial, struct text *problems)
{
	FILE *data = open_scratch(trial->name, "data"), *text = open_scratch(trial->name, "txt");
	/* perf prints a record again for each snapshot that holds it. */
	bool may_repeat = strstr(trial->options, "-S");
	struct comparison both = { 0 };
	struct script_line line;
	struct error error;

	while (script_next(text, &line))
		*APPEND(both.printed.items, both.printed.count) = line;
	if (both.printed.count)
		qsort(both.printed.items, both.printed.count, sizeof(line), by_time);
	if (spe_walk(data, look_up, &both, NULL, &error) || !both.ours || both.unprinted ||
	    (!may_repeat && both.ours != both.printed.count))
		text_add(problems, "%s: perf script prints %zu samples, and not %zu of our %zu\n",
			 trial->name, both.printed.count, both.unprinted, both.ours);
	free(both.printed.items);
	fclose(data);
	fclose(text);
}

static void check_first(const struct trial *trial, const struct result *result,
			struct text *problems)
{
	char *notes = strlist_join(&result->notes, "\n");

	if (trial->size &&
	    (trial->size < result->measurement.low || trial->size > result->measurement.high))
		text_add(problems, "%s: not %g: %s\n", trial->name, trial->size, result->reason);
	if (trial->note && !strstr(notes, trial->note))
		text_add(problems, "%s: no '%s' in: %s\n", trial->name, trial->note, notes);
	free(notes);
}

static void check_verdicts(const struct trial *trial, const struct results *results,
			   struct text *problems)
{
	char *verdicts = xstrdup(trial->verdicts), *rest = verdicts;

	while (rest) {
		char *name = strsep(&rest, ":"), *verdict = strsep(&rest, " ");
		const struct result *result = results_find(results, name);
		bool failed = result->status == STATUS_FAIL;

		if (strcmp(verdict, failed ? result->diagnosis : status_name(result->status)))
			text_add(problems, "%s: %s is not %s: %s\n", trial->name, name, verdict,
				 result->reason);
		else if (name == verdicts)
			check_first(trial, result, problems);
	}
	for (size_t i = 0; !trial->parameter && i < results->count; i++)
		if (results->items[i].status == STATUS_FAIL)
			text_add(problems, "%s: %s\n", trial->name, results->items[i].reason);
	free(verdicts);
}

static void check(const struct trial *trial, struct text *problems)
{
	const struct analyze_options options = { .bound_ns = trial->bound_ns ?: NS_PER_MS };
	char *file = xasprintf("out/%s.data", trial->name);
	struct results results;
	struct error error;

	results_init(&results, &(struct strlist){ 0 });
	if (analyze_path(scratch_path(file), 0, &options, &results, &error)) {
		text_add(problems, "%s\n", error.text);
	} else {
		check_verdicts(trial, &results, problems);
		if (trial->compare)
			compare(trial, problems);
	}
	results_free(&results);
	free(file);
}

void trials_run(const char *guest_flags, const struct trial *trials, size_t count,
		struct text *problems)
{
	FILE *script = fopen(scratch_path("trials.sh"), "w");

	if (!script) {
		text_add(problems, "cannot write the guest's script\n");
		return;
	}
	fprintf(script, "set -e\ncat >/tmp/work <<'END'\n%sEND\n", workload);
	for (size_t i = 0; i < count; i++)
		write_trial(script, &trials[i]);
	fclose(script);
	if (scratch_shell("build/tools/guest %s -o $T/out $T/trials.sh", guest_flags)) {
		text_add(problems, "%s\n", scratch_output());
		return;
	}
	for (size_t i = 0; i < count; i++)
		check(&trials[i], problems);
}
