// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "live/perf_tool.h"

#define PROBE_FILE "probe.txt"
#define MAX_PROBE_SIZE (256 << 20)

static int print_samples(struct evidence *out, const struct plan *plan, const char *fields,
			 bool as_instructions, const char *file, struct error *error)
{
	AUTO_STRLIST struct strlist options = { 0 };

	strlist_add_all(&options, "script", "--ns", "-F", fields,
			as_instructions ? "--itrace=i1i" : NULL, NULL);
	return perf_print(out, plan, PERF_DATA, &options, file, error);
}

/* perf 5.18 must have them. One that calls itself older may have them as a backport. */
static bool has_instruction_samples(struct evidence *out, const struct plan *plan)
{
	AUTO_FREE char *path = evidence_path(out, PROBE_FILE), *printed = NULL;
	struct error ignored;

	if (perf_since(plan->perf, "5.18"))
		return true;
	if (!print_samples(out, plan, "event", true, PROBE_FILE, &ignored))
		printed = file_read(path, MAX_PROBE_SIZE, &(size_t){ 0 }, &ignored);
	unlink(path);
	return printed && strstr(printed, "instructions");
}

int script_print(struct evidence *out, const struct plan *plan, const char *fields,
		 struct error *error)
{
	return print_samples(out, plan, fields, has_instruction_samples(out, plan), SCRIPT_FILE,
			     error);
}

/* "[001]     4.123456789:  instructions:      4012a0" */
bool script_parse(const char *text, struct script_line *line)
{
	const char *event_end = strrchr(text, ':');
	char *at;

	text += strspn(text, " ");
	if (*text != '[' || !event_end)
		return false;
	line->cpu = (int32_t)strtol(text + 1, &at, 10);
	if (*at != ']')
		return false;
	line->time_ns = strtoull(at + 1, &at, 10) * NS_PER_S;
	if (*at != '.')
		return false;
	line->time_ns += strtoull(at + 1, &at, 10);
	if (*at != ':' || at >= event_end)
		return false;
	at += 1 + strspn(at + 1, " ");
	snprintf(line->event, sizeof(line->event), "%.*s", (int)(event_end - at), at);
	line->is_trace = !strstr(at, "-faults");
	line->pc = strtoull(event_end + 1, NULL, 16);
	return true;
}

bool script_next(FILE *stream, struct script_line *line)
{
	char text[1024];

	while (fgets(text, sizeof(text), stream))
		if (script_parse(text, line))
			return true;
	return false;
}
