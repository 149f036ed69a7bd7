#include "reports/console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "reports/words.h"

void console_line(FILE *out, const char *format, ...)
{
	static const struct {
		const char *from, *to;
	} spellings[] = { { "µ", "u" }, { "±", "+/-" }, { "×", "x" }, { "<LAVA_", "\\x3cLAVA_" } };
	va_list args;
	char *line;

	va_start(args, format);
	if (vasprintf(&line, format, args) < 0)
		line = xstrdup("");
	va_end(args);
	for (const char *at = line; *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(spellings) && !starts_with(at, spellings[i].from))
			i++;
		if (i < ARRAY_SIZE(spellings)) {
			fputs(spellings[i].to, out);
			at += strlen(spellings[i].from);
		} else if (*at >= ' ' && *at <= '~') {
			fputc(*at++, out);
		} else {
			fprintf(out, "\\x%02x", (unsigned char)*at++);
		}
	}
	fputc('\n', out);
	free(line);
}

void console_preamble(FILE *out, const struct results *results)
{
	char *target = target_in_words(results), *modelled = modelled_in_words(results);
	char *injected = injected_in_words(results);

	console_line(out, "# target: %s", target);
	if (*injected)
		console_line(out, "# injected: %s", injected);
	if (*modelled)
		console_line(out, "# modelled: %s", modelled);
	for (size_t i = 0; i < results->warnings.count; i++)
		console_line(out, "# warning: %s", results->warnings.items[i]);
	free(injected);
	free(modelled);
	free(target);
}

void console_explain(FILE *out, const struct results *results, const struct result *result)
{
	struct strlist lines = { 0 };

	result_explain(results, result, &lines);
	for (size_t i = 0; i < lines.count; i++)
		console_line(out, "# %s", lines.items[i]);
	strlist_free(&lines);
}
