// SPDX-License-Identifier: GPL-2.0
#include "base/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VALUE_LIMIT (1 << 20)

void fd_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void stream_close(FILE **stream)
{
	if (*stream)
		fclose(*stream);
	*stream = NULL;
}

void dir_discard(char **path)
{
	if (*path)
		dir_remove(*path, &(struct error){ "" });
	free(*path);
	*path = NULL;
}

int stream_flush(FILE *stream, const char *path, struct error *error)
{
	return fflush(stream) || ferror(stream) ? fail_errno(error, "cannot write %s", path) : 0;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *error)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, capacity = 0;
	char *data = NULL;
	ssize_t got;

	if (fd < 0) {
		error_format(error, errno, "cannot read %s", path);
		return NULL;
	}
	do {
		if (used == capacity) {
			capacity = capacity ? 4 * capacity : 4096;
			data = xreallocarray(data, capacity + 1, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, data + used, capacity - used));
		used += MAX(got, 0);
	} while (got > 0 && used <= limit);
	if (got < 0)
		error_format(error, errno, "cannot read %s", path);
	else if (got > 0)
		error_format(error, 0, "%s is larger than the limit of %zu bytes", path, limit);
	if (got) {
		free(data);
		return NULL;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

static char *read_value(const char *path_format, va_list args) PRINTF(1, 0);
static char *read_value(const char *path_format, va_list args)
{
	struct error ignored;
	char path[PATH_MAX];
	char *value;

	vsnprintf(path, sizeof(path), path_format, args);
	value = file_read(path, VALUE_LIMIT, NULL, &ignored);
	return value ? text_trim(value) : NULL;
}

char *file_value(const char *path_format, ...)
{
	va_list args;
	char *value;

	va_start(args, path_format);
	value = read_value(path_format, args);
	va_end(args);
	return value;
}

int64_t file_number(int64_t fallback, const char *path_format, ...)
{
	char *value, *end;
	int64_t number;
	va_list args;

	va_start(args, path_format);
	value = read_value(path_format, args);
	va_end(args);
	if (!value)
		return fallback;
	number = (int64_t)strtoull(value, &end, starts_with(value, "0x") ? 16 : 10);
	if (end == value)
		number = fallback;
	free(value);
	return number;
}

int write_all(int fd, const void *data, size_t size)
{
	const char *at = data;

	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (written < 0)
			return -1;
		at += written;
		size -= written;
	}
	return 0;
}

int file_set(const char *path, const char *value, struct error *error)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if (fd < 0 || write_all(fd, value, strlen(value)))
		return fail_errno(error, "cannot write %s to %s", value, path);
	return 0;
}

int dir_sync(const char *path, struct error *error)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Some file systems cannot sync a directory, and say EINVAL. */
	if (fd < 0 || (fsync(fd) && errno != EINVAL))
		return fail_errno(error, "cannot sync %s", path);
	return 0;
}

int file_replace(const char *path, const void *data, size_t size, struct error *error)
{
	AUTO_FREE char *part = xasprintf("%s.%d.part", path, getpid());
	AUTO_FD int fd = open(part, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);

	if (fd >= 0 && !write_all(fd, data, size) && !fsync(fd) && !rename(part, path))
		return dir_sync(dirname(part), error);
	error_format(error, errno, "cannot write %s", path);
	unlink(part);
	return -1;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

int dir_make(const char *path, struct error *error)
{
	AUTO_FREE char *partial = xasprintf("%s/", path);
	int status = 0;

	for (char *slash = partial; !status && (slash = strchr(slash + 1, '/'));) {
		int cause;

		*slash = '\0';
		cause = mkdir(partial, 0777) ? errno : 0;
		if (cause && cause != EEXIST && !file_exists(partial)) {
			error_format(error, cause, "cannot create the directory %s", partial);
			status = -1;
		}
		*slash = '/';
	}
	if (!status && !is_dir(path))
		return fail(error, "'%s' is not a directory", path);
	return status;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *where)
{
	(void)about, (void)kind, (void)where;
	return remove(path);
}

int dir_remove(const char *path, struct error *error)
{
	if (nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		return fail_errno(error, "cannot remove %s", path);
	return 0;
}

int dir_list(const char *path, struct strlist *names, struct error *error)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;

	if (!dir)
		return fail_errno(error, "cannot list %s", path);
	while ((entry = readdir(dir)))
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			strlist_add(names, entry->d_name);
	closedir(dir);
	strlist_sort(names);
	return 0;
}

char *dir_temporary(struct error *error)
{
	const char *parent = getenv("TMPDIR");
	char *path = xasprintf("%s/perfproof-XXXXXX", parent && *parent ? parent : "/tmp");

	if (mkdtemp(path))
		return path;
	error_format(error, errno, "cannot create %s (TMPDIR names another place)", path);
	free(path);
	return NULL;
}

bool name_is_plain(const char *name)
{
	if (!*name || *name == '.' || strlen(name) > NAME_MAX)
		return false;
	for (; *name; name++)
		if (!isalnum((unsigned char)*name) && !strchr("._-", *name))
			return false;
	return true;
}

bool dir_holds(const char *dir, const char *relative)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, relative);

	return file_exists(path);
}

bool path_lies_in(const char *path, const char *dir)
{
	size_t length = strcmp(dir, "/") ? strlen(dir) : 0;

	return !strncmp(path, dir, length) && (path[length] == '/' || !path[length]);
}

bool is_dir(const char *path)
{
	struct stat about;

	return !stat(path, &about) && S_ISDIR(about.st_mode);
}
