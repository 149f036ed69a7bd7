/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files and directories. */
#pragma once

#include "base/strlist.h"

/* Each ends what the variable holds, unless that is -1 or NULL, and leaves it so. */
void fd_close(int *fd);
void stream_close(FILE **stream);
void dir_discard(char **path);
#define AUTO_FD AUTO(fd_close)
#define AUTO_STREAM AUTO(stream_close)
#define AUTO_TEMPORARY AUTO(dir_discard)

/* The file with a NUL after it, for the caller to free; NULL if it is larger than the limit. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *error);
/* A sysfs or procfs value without the white space around it, or NULL. The caller frees it. */
char *file_value(const char *path_format, ...) PRINTF(1, 2);
/* Such a value as a number (decimal or 0x), or the fallback. */
int64_t file_number(int64_t fallback, const char *path_format, ...) PRINTF(2, 3);
/* Writes to a file that exists, as sysfs needs. */
int file_set(const char *path, const char *value, struct error *error);
/* Durable and atomic: after a crash the file is either the old one or the new one. */
int file_replace(const char *path, const void *data, size_t size, struct error *error);
/* Fails if anything that was written to the stream did not reach the file. */
int stream_flush(FILE *stream, const char *path, struct error *error);
bool file_exists(const char *path);
bool is_dir(const char *path);
bool dir_holds(const char *dir, const char *relative);
/* Whether it is that directory, or below it. Both must be as realpath() gives them. */
bool path_lies_in(const char *path, const char *dir);
/* Returns -1 with errno set. */
int write_all(int fd, const void *data, size_t size);

/* With its parents. */
int dir_make(const char *path, struct error *error);
/* Follows no link. A path that does not exist is no error. */
int dir_remove(const char *path, struct error *error);
/* Adds the names in it, sorted. */
int dir_list(const char *path, struct strlist *names, struct error *error);
int dir_sync(const char *path, struct error *error);
/* A new private directory under $TMPDIR, for dir_discard() to remove. */
char *dir_temporary(struct error *error);
/* Whether a name from outside is one plain path component: [A-Za-z0-9._-], with no leading dot. */
bool name_is_plain(const char *name);
