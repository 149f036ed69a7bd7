// SPDX-License-Identifier: GPL-2.0
#include "tests/support/patch.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

#define SOURCE_LIMIT (16 << 20)
#define NEW_FILE "+++ b/"

static const char *next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	return end + (*end == '\n');
}

static int replace_once(struct tree_edit *edit, const char *path, const char *old, const char *new,
			struct error *error)
{
	AUTO_FREE char *source = file_read(path, SOURCE_LIMIT, &(size_t){ 0 }, error),
		       *edited = NULL;
	const char *at = source ? strstr(source, old) : NULL;

	if (!source)
		return -1;
	if (!at || strstr(at + 1, old))
		return fail(error, "%s has these lines %s:%s", path,
			    at ? "more than once" : "nowhere", old);
	if (!strlist_has(&edit->paths, path)) {
		strlist_add(&edit->paths, path);
		strlist_add(&edit->originals, source);
	}
	edited = xasprintf("%.*s%s%s", (int)(at - source), source, new, at + strlen(old));
	return file_replace(path, edited, strlen(edited), error);
}

static int apply_hunk(struct tree_edit *edit, const char *path, const char *line,
		      struct error *error)
{
	AUTO_TEXT struct text old = { 0 }, new = { 0 };

	/* So that a match begins at the start of a line. */
	text_add(&old, "\n");
	text_add(&new, "\n");
	for (; *line && strchr(" +-", *line) && !starts_with(line, "--- a/");
	     line = next_line(line)) {
		int length = (int)(next_line(line) - line) - 1;

		if (*line != '+')
			text_add(&old, "%.*s", length, line + 1);
		if (*line != '-')
			text_add(&new, "%.*s", length, line + 1);
	}
	return replace_once(edit, path, text_get(&old), text_get(&new), error);
}

int tree_edit_apply(struct tree_edit *edit, const char *tree, const char *patch,
		    struct error *error)
{
	const char *file = NULL;

	for (const char *line = patch; *line; line = next_line(line)) {
		AUTO_FREE char *path = NULL;

		if (starts_with(line, NEW_FILE))
			file = line + strlen(NEW_FILE);
		if (!file || !starts_with(line, "@@"))
			continue;
		path = xasprintf("%s/%.*s", tree, (int)strcspn(file, "\n"), file);
		if (apply_hunk(edit, path, next_line(line), error))
			return -1;
	}
	return file ? 0 : fail(error, "the patch names no file");
}

int tree_edit_undo(struct tree_edit *edit, struct error *error)
{
	int status = 0;

	for (size_t i = 0; i < edit->paths.count; i++)
		status |= file_replace(edit->paths.items[i], edit->originals.items[i],
				       strlen(edit->originals.items[i]), error);
	strlist_free(&edit->paths);
	strlist_free(&edit->originals);
	return status;
}
