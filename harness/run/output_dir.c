// SPDX-License-Identifier: GPL-2.0
#include "run/output_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "api/results.h"
#include "base/files.h"

/* Marks a directory as ours to clear, even if its run died before it had a result. */
#define MARK_FILE ".perfproof"

static char *make_dated(struct error *error)
{
	time_t now = time(NULL);
	char date[32];

	if (dir_make("out", error))
		return NULL;
	strftime(date, sizeof(date), "%FT%H%M%S", gmtime(&now));
	for (int try = 1;; try++) {
		char *path =
			try == 1 ? xasprintf("out/%s", date) : xasprintf("out/%s-%d", date, try);

		if (!mkdir(path, 0777))
			return path;
		error_format(error, errno, "cannot create %s (-o names another directory)", path);
		free(path);
		if (errno != EEXIST)
			return NULL;
	}
}

/* The descriptor stays open, and so the lock held, until the process ends. */
static int lock(const char *path, struct error *error)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, "cannot open %s", path);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close(fd);
		return fail(error, "another perfproof is writing to %s", path);
	}
	return 0;
}

static int clear(const char *path, const struct strlist *names, struct error *error)
{
	int status = 0;

	for (size_t i = 0; !status && i < names->count; i++) {
		AUTO_FREE char *entry = xasprintf("%s/%s", path, names->items[i]);

		status = dir_remove(entry, error);
	}
	return status;
}

bool output_dir_is_ours(const char *path)
{
	return dir_holds(path, MARK_FILE) || dir_holds(path, JOURNAL_FILE);
}

static int make_room(const char *path, bool force, bool keep, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };
	int status = dir_list(path, &names, error);

	if (status || names.count == strlist_has(&names, MARK_FILE))
		return status;
	if (!output_dir_is_ours(path))
		status = fail(
			error,
			"%s holds files that are not a perfproof run; name a new or an empty directory",
			path);
	else if (force)
		status = clear(path, &names, error);
	else if (!keep)
		status = fail(error, "%s holds an earlier run; --force replaces it", path);
	return status;
}

char *output_dir_claim(const char *wanted, bool force, bool keep, struct error *error)
{
	char *path = wanted ? xstrdup(wanted) : make_dated(error);
	AUTO_FREE char *mark = NULL;

	if (!path)
		return NULL;
	mark = xasprintf("%s/" MARK_FILE, path);
	if (dir_make(path, error) || lock(path, error) || make_room(path, force, keep, error) ||
	    file_replace(mark, "", 0, error)) {
		free(path);
		path = NULL;
	}
	return path;
}
