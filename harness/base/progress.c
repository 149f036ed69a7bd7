// SPDX-License-Identifier: GPL-2.0
#include "base/progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"

#define BAR_WIDTH 30
/* Quick work shows no bar at all. */
#define BAR_DELAY_NS (300 * NS_PER_MS)
#define BAR_INTERVAL_NS (100 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

enum verbosity verbosity;

static struct {
	int64_t due_ns;
	bool is_shown;
} bar;

bool progress_has_bar(void)
{
	const char *terminal = getenv("TERM");

	return verbosity == VERBOSITY_NORMAL && isatty(STDERR_FILENO) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

void progress_bar(double share, bool must_show, const char *label)
{
	static const char full[BAR_WIDTH + 1] = "##############################";

	bar.due_ns = bar.due_ns ?: monotonic_ns() + BAR_DELAY_NS;
	if (!progress_has_bar() || (!must_show && monotonic_ns() < bar.due_ns))
		return;
	bar.due_ns = monotonic_ns() + BAR_INTERVAL_NS;
	bar.is_shown = true;
	fprintf(stderr, CLEAR_LINE "[%-*.*s] %.46s", BAR_WIDTH, (int)(MIN(share, 1) * BAR_WIDTH),
		full, label);
}

void progress_step(const char *format, ...)
{
	AUTO_TEXT struct text step = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&step, format, args);
	va_end(args);
	if (progress_has_bar())
		progress_bar(0, true, show_text("%s", text_get(&step)).text);
	else if (verbosity != VERBOSITY_QUIET)
		progress("%s", text_get(&step));
}

void progress_clear(void)
{
	if (bar.is_shown)
		fputs(CLEAR_LINE, stderr);
	bar.is_shown = false;
}

void progress(const char *format, ...)
{
	char line[sizeof(struct error) + 256];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	/* The text may quote a recording or a console, which must not drive the terminal. */
	for (unsigned char *at = (unsigned char *)line; *at; at++) {
		if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
			at[0] = at[1] = '?';
		else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
			*at = *at == '\r' ? ' ' : '?';
	}
	progress_clear();
	fprintf(stderr, "%s\n", line);
}
