// SPDX-License-Identifier: GPL-2.0
#include "reports/format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/files.h"
#include "base/progress.h"
#include "reports/history.h"
#include "reports/printk.h"

struct registry formats = { .kind = "format" };
/* How many results standard output has had already. */
static size_t announced;

const struct format *format_find(const char *name, struct error *error)
{
	if (!name)
		name = isatty(STDOUT_FILENO) ? "table" : "ktap";
	for_each_registered(struct format, format, &formats)
		if (!strcasecmp(format->name, name))
			return format->check && format->check(error) ? NULL : format;
	return registry_find(&formats, name, error);
}

static void begin_output(const struct format *format, struct printk_hold *hold)
{
	progress_clear();
	*hold = (struct printk_hold){ .log = -1 };
	if (format->for_console)
		printk_hold(hold, stdout);
}

static int end_output(struct printk_hold *hold, struct error *error)
{
	printk_release(hold, stdout);
	if (fflush(stdout) || ferror(stdout))
		return fail_errno(error, "cannot write to standard output");
	return 0;
}

static int print_unannounced(const struct format *format, const struct results *results,
			     struct error *error)
{
	struct results rest = *results;
	struct printk_hold hold;

	if (announced && announced == results->count && !results->warnings.count)
		return 0;
	if (announced) {
		rest.items += announced;
		rest.count -= announced;
	}
	begin_output(format, &hold);
	format->write(&rest, stdout);
	return end_output(&hold, error);
}

void format_announce(const void *format, const struct results *results)
{
	if (((const struct format *)format)->piecewise &&
	    !print_unannounced(format, results, &(struct error){ "" }))
		announced = results->count;
}

static void load_what_it_shows(const struct format *format, struct results *results)
{
	if (format->needs_detail || verbosity == VERBOSITY_FULL)
		details_load(results);
}

int format_print(const struct format *format, struct results *results, struct error *error)
{
	load_what_it_shows(format, results);
	return print_unannounced(format, results, error);
}

int format_save(const struct format *format, struct results *results, const char *path,
		struct error *error)
{
	AUTO_TEXT struct text text = { 0 };
	FILE *out = text_open(&text);

	load_what_it_shows(format, results);
	format->write(results, out);
	fclose(out);
	return file_replace(path, text_get(&text), text.length, error);
}

int format_save_history(const struct format *format, const struct history *history,
			const char *path, struct error *error)
{
	AUTO_TEXT struct text text = { 0 };
	FILE *out = text_open(&text);

	format->write_history(history, out);
	fclose(out);
	return file_replace(path, text_get(&text), text.length, error);
}

int format_print_history(const struct format *format, const struct history *history,
			 struct error *error)
{
	struct printk_hold hold;

	begin_output(format, &hold);
	format->write_history(history, stdout);
	return end_output(&hold, error);
}

int format_print_comparison(const struct format *format, const struct comparison *comparison,
			    struct error *error)
{
	struct printk_hold hold;

	if (!format->write_comparison)
		return fail(error, "the %s format cannot show a comparison", format->name);
	begin_output(format, &hold);
	format->write_comparison(comparison, stdout);
	return end_output(&hold, error);
}

void format_put_json(json_t *document, FILE *out)
{
	AUTO_FREE char *text = json_encode(document, JSON_INDENT(1));

	if (!text) {
		progress("perfproof: the report holds a value that JSON cannot express");
		exit(EXIT_BROKEN);
	}
	fputs(text, out);
	json_decref(document);
}
