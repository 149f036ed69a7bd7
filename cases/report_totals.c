// SPDX-License-Identifier: GPL-2.0
#include "cases/report_totals.h"

#include <stdlib.h>
#include <string.h>

#include "live/perf_tool.h"

#define EVENT_HEADING "# Samples: "
#define COUNT_HEADING "# Event count (approx.): "

int report_print(struct evidence *out, const struct plan *plan, const char *recording,
		 const char *output, struct error *error)
{
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_words(&words,
			  "report --stdio --no-group --sort pid --fields sample,period,pid");
	return perf_print(out, plan, recording, &words, output, error);
}

/* "   SAMPLES   PERIOD   TID:COMM" */
static void take_row(const char *line, int32_t tid, struct report_totals *totals)
{
	char *at;
	double samples = strtod(line, &at), periods = strtod(at, &at);
	long own_tid = strtol(at, &at, 10);

	if (*at != ':' || (tid >= 0 && own_tid != tid))
		return;
	totals->samples += samples;
	totals->periods += periods;
}

struct report_totals report_read(FILE *report, const char *event, int32_t tid)
{
	struct report_totals totals = { 0 };
	bool is_wanted = false;
	char line[1024];

	while (report && fgets(line, sizeof(line), report)) {
		const char *quote = strchr(line, '\'');

		if (starts_with(line, EVENT_HEADING))
			is_wanted = quote && starts_with(quote + 1, event);
		else if (is_wanted && starts_with(line, COUNT_HEADING))
			totals.event_count += strtod(line + strlen(COUNT_HEADING), NULL);
		else if (is_wanted)
			take_row(line, tid, &totals);
	}
	return totals;
}
