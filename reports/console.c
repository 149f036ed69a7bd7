// SPDX-License-Identifier: GPL-2.0
#include "reports/console.h"

#include <stdarg.h>

#include "reports/explain.h"
#include "reports/summary.h"
#include "reports/target.h"

void console_line(FILE *out, const char *format, ...)
{
	AUTO_TEXT struct text raw = { 0 };
	AUTO_FREE char *line = NULL;
	va_list args;

	va_start(args, format);
	text_add_list(&raw, format, args);
	va_end(args);
	line = text_ascii(text_get(&raw));
	for (const char *at = line; *at; at++) {
		if ((unsigned char)*at > '~' || starts_with(at, "<LAVA_"))
			fprintf(out, "\\x%02x", (unsigned char)*at);
		else
			fputc(*at, out);
	}
	fputc('\n', out);
}

void console_preamble(FILE *out, const struct results *results)
{
	AUTO_FREE char *target = target_text(results);
	AUTO_FREE char *modelled = modelled_text(results);
	AUTO_FREE char *injected = injected_text(results);
	AUTO_STRLIST struct strlist summary = { 0 };

	console_line(out, "# target: %s", target);
	if (*injected)
		console_line(out, "# injected: %s", injected);
	if (*modelled)
		console_line(out, "# modelled: %s", modelled);
	summary_lines(results, &summary);
	for (size_t i = 0; i < summary.count; i++)
		console_line(out, "# %s", summary.items[i]);
	for (size_t i = 0; i < results->warnings.count; i++)
		console_line(out, "# warning: %s", results->warnings.items[i]);
}

void console_explain(FILE *out, const struct results *results, const struct result *result)
{
	AUTO_STRLIST struct strlist lines = { 0 };

	result_explain(results, result, true, &lines);
	for (size_t i = 0; i < lines.count; i++)
		console_line(out, "# %s", lines.items[i]);
}
