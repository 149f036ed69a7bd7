// SPDX-License-Identifier: GPL-2.0
#include "run/storage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "api/results.h"
#include "base/files.h"

/* What is kept of the evidence of a case that did not fail, and the room that takes. */
#define KEPT_BYTES (2 << 20)
#define ROOMY_BYTES (64 << 20)

int64_t free_bytes(const char *dir)
{
	struct statvfs about;

	/* ramfs and rootfs report no size at all. */
	if (statvfs(dir, &about) || !about.f_blocks)
		return INT64_MAX;
	return (int64_t)((geteuid() ? about.f_bavail : about.f_bfree) * about.f_frsize);
}

/* Nightly passes must not fill a disk, so only as many files stay as fit the allowance. */
static void trim_evidence(const char *dir, struct result *result)
{
	int64_t room = free_bytes(dir) < ROOMY_BYTES ? 0 : KEPT_BYTES;
	AUTO_STRLIST struct strlist names = { 0 }, dropped = { 0 };
	struct error ignored;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		struct stat about;

		if (!stat(path, &about) && about.st_size <= room)
			room -= about.st_size;
		else if (!dir_remove(path, &ignored))
			strlist_add(&dropped, names.items[i]);
	}
	if (dropped.count) {
		AUTO_FREE char *list = strlist_join(&dropped, ", ");

		result->evidence_trimmed = true;
		result_note(result, "to save space, these files were not kept: %s", list);
	}
}

void settle_evidence(const char *parent, const char *dir, struct result *result)
{
	struct error error;

	if (result->status == STATUS_SKIP && !result->inconclusive) {
		dir_remove(dir, &error);
		return;
	}
	if (result->status == STATUS_PASS || (result->status == STATUS_SKIP && !result->anomaly))
		trim_evidence(dir, result);
	if (detail_save(parent, result, &error))
		result_note(result, "%s", error.text);
	if (file_exists(dir))
		result->evidence = xstrdup(result->name);
}

void sync_evidence(const char *parent, const char *name)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", parent, name);
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;

	dir_list(dir, &names, &ignored);
	strlist_add_all(&names, ".", "..", NULL);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			fsync(fd);
	}
}
