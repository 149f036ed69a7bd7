// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/script.h"

#include <stdlib.h>
#include <string.h>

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
