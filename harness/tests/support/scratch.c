// SPDX-License-Identifier: GPL-2.0
#include "tests/support/scratch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/process.h"

static char *dir, *path;
static struct text output;

static void give_up(const struct error *error)
{
	progress("%s", error->text);
	abort();
}

void scratch_make(void)
{
	struct error error;

	dir = dir_temporary(&error);
	if (!dir)
		give_up(&error);
	setenv("T", dir, 1);
}

void scratch_remove(void)
{
	struct error error;

	if (dir_remove(dir, &error))
		give_up(&error);
	free(dir);
	free(path);
	dir = path = NULL;
	text_free(&output);
}

const char *scratch_path(const char *relative)
{
	free(path);
	path = xasprintf("%s/%s", dir, relative);
	return path;
}

const char *scratch_output(void)
{
	return text_get(&output);
}

int scratch_shell(const char *format, ...)
{
	struct strlist argv = { 0 };
	struct error error;
	va_list values;
	char *script;
	int code;

	va_start(values, format);
	code = vasprintf(&script, format, values);
	va_end(values);
	if (code < 0)
		abort();
	strlist_add_all(&argv, "sh", "-euc", script, NULL);
	free(script);
	text_free(&output);
	code = process_capture(&argv, 0, &output, &output, &error);
	strlist_free(&argv);
	if (code < 0)
		give_up(&error);
	return code;
}
