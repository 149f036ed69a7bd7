// SPDX-License-Identifier: GPL-2.0
#include "cli/outputs.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "reports/history.h"

static char *parent_of(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	return xstrdup(dirname(copy));
}

/* Its directories are made when it is written, since the run may be about to make them. */
static int check_destination(const char *path, struct error *error)
{
	AUTO_FREE char *dir = parent_of(path);
	struct stat about;

	if (!strcmp(path, "-"))
		return fail(error, "--format chooses what goes to standard output");
	if (path[strlen(path) - 1] == '/' || (!stat(path, &about) && !S_ISREG(about.st_mode)))
		return fail(error, "%s is not a plain file", path);
	while (stat(dir, &about) && errno == ENOENT && strcmp(dir, ".")) {
		char *above = parent_of(dir);

		free(dir);
		dir = above;
	}
	if (access(dir, W_OK))
		return fail_errno(error, "cannot write %s", path);
	return is_dir(dir) ? 0 : fail(error, "'%s' is not a directory", dir);
}

static int add_file(struct outputs *outputs, const char *value, struct error *error)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(value, "="), value);
	const char *path = strchr(value, '=');
	const struct format *format;

	if (!path || !*++path)
		return fail(error, "'%s' is not FORMAT=FILE, such as junit=results.xml", value);
	format = format_find(name, error);
	if (!format || check_destination(path, error))
		return -1;
	for (size_t i = 0; i < outputs->count; i++)
		if (!strcmp(outputs->files[i].path, path))
			return fail(error, "%s is named twice", path);
	if (!strcmp(strrchr(value, '/') ? strrchr(value, '/') + 1 : path, RESULTS_FILE) &&
	    strcmp(format->name, "json"))
		return fail(error, "a file called " RESULTS_FILE " must have the format json");
	*APPEND(outputs->files, outputs->count) = (struct report_file){ format, xstrdup(path) };
	return 0;
}

int outputs_parse(struct outputs *outputs, const struct arguments *arguments, struct error *error)
{
	AUTO_STRLIST struct strlist values = { 0 };

	*outputs = (struct outputs){ .format = format_find(flag_value(arguments, "format"), error),
				     .only_news = flag_given(arguments, "if-changed") };
	flag_values(arguments, "report", &values);
	for (size_t i = 0; outputs->format && i < values.count; i++)
		if (add_file(outputs, values.items[i], error))
			return fail(error, "--report: %s", error->text);
	return outputs->format ? 0 : -1;
}

void outputs_free(struct outputs *outputs)
{
	for (size_t i = 0; i < outputs->count; i++)
		free(outputs->files[i].path);
	free(outputs->files);
	*outputs = (struct outputs){ 0 };
}

/* A link stays, and its target is replaced. */
static int save_file(const struct report_file *file, struct results *results,
		     const struct history *history, struct error *error)
{
	AUTO_FREE char *path = realpath(file->path, NULL) ?: xstrdup(file->path);
	AUTO_FREE char *dir = parent_of(path);
	struct history placed;

	if (dir_make(dir, error))
		return -1;
	if (results)
		return format_save(file->format, results, path, error);
	placed = *history;
	placed.page_dir = dir;
	return format_save_history(file->format, &placed, path, error);
}

static int save_files(const struct outputs *outputs, struct results *results,
		      const struct history *history, int code)
{
	for (size_t i = 0; i < outputs->count; i++) {
		struct error error;

		if (!save_file(&outputs->files[i], results, history, &error))
			continue;
		progress("perfproof: %s", error.text);
		code = code == EXIT_FAILED ? code : EXIT_BROKEN;
	}
	return code;
}

int outputs_write(const struct outputs *outputs, struct results *results, int code,
		  struct error *error)
{
	code = save_files(outputs, results, NULL, code);
	return format_print(outputs->format, results, error) ?: code;
}

/* The directory of the file that standard output goes to, or NULL. */
static char *stdout_dir(void)
{
	AUTO_FREE char *path = realpath("/dev/stdout", NULL);
	struct stat about;

	return path && !stat(path, &about) && S_ISREG(about.st_mode) ? parent_of(path) : NULL;
}

int outputs_write_history(const struct outputs *outputs, const struct history *history,
			  struct error *error)
{
	int code = save_files(outputs, NULL, history, history_exit_code(history));
	AUTO_FREE char *dir = stdout_dir();
	struct history placed = *history;

	if (outputs->only_news && !history_has_news(history))
		return code;
	placed.page_dir = dir;
	return format_print_history(outputs->format, &placed, error) ?: code;
}
