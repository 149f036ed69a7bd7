// SPDX-License-Identifier: GPL-2.0
#include "base/embedded.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Each file's path and its text, as strings in a row. An empty path ends them. */
__asm__(".pushsection .rodata\n"
	".global embedded_files\n"
	"embedded_files:\n"
	".irp file, " EMBEDDED_FILES "\n"
	".asciz \"\\file\"\n"
	".incbin \"\\file\"\n"
	".byte 0\n"
	".endr\n"
	".byte 0\n"
	".popsection");
extern const char embedded_files[];

static const char *next_string(const char *string)
{
	return string + strlen(string) + 1;
}

const char *embedded_file(const char *path_format, ...)
{
	AUTO_TEXT struct text wanted = { 0 };
	va_list args;

	va_start(args, path_format);
	text_add_list(&wanted, path_format, args);
	va_end(args);
	for (const char *path = embedded_files; *path; path = next_string(next_string(path)))
		if (!strcmp(path, text_get(&wanted)))
			return next_string(path);
	return NULL;
}

void embedded_dirs(const char *parent, const char *file, struct strlist *names)
{
	AUTO_FREE char *glob = xasprintf("%s/*/%s", parent, file);
	size_t skip = strlen(parent) + 1;

	for (const char *path = embedded_files; *path; path = next_string(next_string(path)))
		if (!fnmatch(glob, path, FNM_PATHNAME))
			strlist_addf(names, "%.*s", (int)strcspn(path + skip, "/"), path + skip);
}

void embedded_parse(const char *parent, const char *dir, const char *file, line_handler handler,
		    void *context)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s", parent, dir, file);
	struct error error;

	if (lines_parse(path, embedded_file("%s", path), handler, context, &error)) {
		progress("perfproof: %s", error.text);
		exit(EXIT_BROKEN);
	}
}
