// SPDX-License-Identifier: GPL-2.0
/* The SPE cases that read perf script's output, on that of a healthy run edited at any place. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>

#include "api/case.h"
#include "base/units.h"
#include "cases/spe/script.h"
#include "tests/support/trace_edits.h"

#define for_each_edit(name, count) \
	for (number = 0; number < edit_count(count) && begin(name); number++)
#define expect(condition)                                                                          \
	cr_expect(condition, "SEED=%" PRIu64 ", edit %" PRIu64 ": %s %s: %s", edit_seed(), number, \
		  status_name(result.status), result.diagnosis, result.reason)

enum line_edit {
	LINE_DROP,
	LINE_KEEP_ONLY,
	LINE_REPEAT,
	LINE_SHIFT,
	LINE_EDITS,
};

static struct edited *edited;
static struct strlist lines;
static struct text output; /* replaces the lines */
static struct result result;
static uint64_t number, state;

static bool begin(const char *name)
{
	char *rest, *line;

	state = edit_seed() << 32 | number;
	edited = edited_open(healthy_dir(), name);
	rest = (char *)edited_file(edited, SCRIPT_FILE)->data;
	while ((line = strsep(&rest, "\n")) && *line)
		strlist_add(&lines, line);
	return true;
}

static void judge(void)
{
	struct edited_file *script = edited_file(edited, SCRIPT_FILE);

	free(script->data);
	script->size = output.length;
	script->data = (uint8_t *)xstrdup(text_get(&output));
	text_free(&output);
	strlist_free(&lines);
	result_free(&result);
	edited_judge(edited, LIVE_BOUND_NS, &result);
}

static int any_printed_cpu(void)
{
	struct script_line line;

	while (!script_parse(lines.items[random_next(&state) % lines.count], &line))
		;
	return line.cpu;
}

static bool is_line_of(const char *text, bool is_trace, int cpu, struct script_line *line)
{
	return script_parse(text, line) && line->is_trace == is_trace &&
	       (cpu == EVERY_CPU || line->cpu == cpu);
}

static void edit_lines(enum line_edit edit, bool is_trace, int cpu, int64_t shift_ns)
{
	size_t total = 0, index = 0;
	struct script_line line;
	struct share share;

	for (size_t i = 0; i < lines.count; i++)
		total += is_line_of(lines.items[i], is_trace, cpu, &line);
	share = edit == LINE_KEEP_ONLY ? (struct share){ 0, total, any_magnitude(&state, 2, 5) }
				       : any_share(&state, total);
	for (size_t i = 0; i < lines.count; i++) {
		if (!is_line_of(lines.items[i], is_trace, cpu, &line) ||
		    share_has(share, index++) == (edit == LINE_KEEP_ONLY))
			text_add(&output, "%s\n", lines.items[i]);
		else if (edit == LINE_REPEAT)
			text_add(&output, "%s\n%s\n", lines.items[i], lines.items[i]);
		else if (edit == LINE_SHIFT)
			text_add(&output, "[%03d] %s: %s: %" PRIx64 "\n", line.cpu,
				 show_timestamp(line.time_ns + shift_ns).text, line.event, line.pc);
	}
}

Test(edits_spe_script, each_sample_must_be_printed_once_with_its_time)
{
	for_each_edit("spe-perf-script", 96) {
		enum line_edit edit = number / 2 % LINE_EDITS;
		int cpu = one_in(&state, 2) ? EVERY_CPU : any_printed_cpu();
		/* An odd shift lands on no other sample's time, since a tick is an even number. */
		int64_t shift_ns = (int64_t)(any_magnitude(&state, 1, 28) | 1);

		shift_ns *= one_in(&state, 2) ? 1 : -1;
		edit_lines(edit, number % 2, cpu, shift_ns);
		judge();
		expect(result.status == STATUS_FAIL && result.suspects == SUSPECT_PERF);
		if (edit == LINE_SHIFT)
			expect(result.error_ns[0] <= shift_ns && shift_ns <= result.error_ns[1]);
		else
			expect(!strcmp(result.diagnosis,
				       edit == LINE_REPEAT ? "repeated" : "missing"));
	}
}

/* perf owes no order between CPUs, and may print warnings. */
Test(edits_spe_script, legal_noise_still_passes)
{
	for_each_edit("spe-perf-script", 8) {
		int first = any_printed_cpu();
		struct script_line line;

		for (int pass = 0; pass < 2; pass++)
			for (size_t i = 0; i < lines.count; i++)
				if (script_parse(lines.items[i], &line) &&
				    (line.cpu == first) == !pass)
					text_add(&output, "%s%s\n",
						 one_in(&state, 500) ? "Warning:\n" : "",
						 lines.items[i]);
		judge();
		expect(result.status == STATUS_PASS);
	}
}

Test(edits_spe_script, a_sample_given_to_another_task_fails_attribution)
{
	for_each_edit("spe-attribution", 10) {
		struct edited_table *tasks = edited_table(edited, "tasks");
		size_t row = random_next(&state) % tasks->rows;
		bool is_tid = number % 2;

		*edited_cell(tasks, row, is_tid ? "tid" : "role") += is_tid || row % 3 < 2 ? 1 : -1;
		for (size_t i = 0; i < lines.count; i++)
			text_add(&output, "%s\n", lines.items[i]);
		judge();
		expect(!strcmp(result.diagnosis, is_tid ? "wrong-task" : "wrong-comm"));
	}
}
