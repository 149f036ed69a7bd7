// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/initramfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

/* Links into /usr, so that packages from before and after Debian merged them can be mixed. */
static const char *const merged[] = { "bin", "sbin", "lib" };

static void give_up(struct initramfs *archive, const char *what)
{
	if (!archive->failed)
		error_format(archive->error, errno, "cannot put %s in the guest", what);
	archive->failed = true;
}

static void put(struct initramfs *archive, const void *data, size_t size)
{
	if (!archive->failed && write_all(archive->fd, data, size))
		give_up(archive, "its files");
}

static void align(struct initramfs *archive)
{
	put(archive, "\0\0\0", -lseek(archive->fd, 0, SEEK_CUR) & 3);
}

/* The kernel's Documentation/driver-api/early-userspace/buffer-format.rst gives the fields. */
static void put_header(struct initramfs *archive, const char *name, mode_t mode, uint32_t size)
{
	AUTO_FREE char *header =
		xasprintf("070701%08x%08x%016x%08x%08x%08x%032x%08zx%08x%s", ++archive->entries,
			  mode, 0, 1, 0, size, 0, strlen(name) + 1, 0, name);

	align(archive);
	put(archive, header, strlen(header) + 1);
	align(archive);
}

static void add_entry(struct initramfs *archive, const char *name, mode_t mode, const char *data)
{
	put_header(archive, name, mode, (uint32_t)strlen(data));
	put(archive, data, strlen(data));
}

static void add_file(struct initramfs *archive, const char *name, mode_t mode, const char *path)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = { 0 };

	errno = fd < 0 ? errno : EFBIG;
	if (fd < 0 || fstat(fd, &status) || status.st_size > UINT32_MAX)
		give_up(archive, path);
	put_header(archive, name, mode, (uint32_t)status.st_size);
	for (off_t done = 0; !archive->failed && done < status.st_size;)
		if (sendfile(archive->fd, fd, &done, status.st_size - done) <= 0)
			give_up(archive, path);
}

void initramfs_begin(struct initramfs *archive, struct error *error)
{
	static const char *const dirs[] = {
		"dev", "etc", "proc",	 "root",     "run",	"sys",	     "perfproof",
		"var", "usr", "usr/bin", "usr/sbin", "usr/lib", "usr/local", "usr/local/bin",
	};

	*archive =
		(struct initramfs){ .fd = memfd_create("initramfs", MFD_CLOEXEC), .error = error };
	if (archive->fd < 0)
		give_up(archive, "its files");
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		add_entry(archive, dirs[i], S_IFDIR | 0755, "");
	add_entry(archive, "tmp", S_IFDIR | 01777, "");
	add_entry(archive, "out", S_IFDIR | 01777, "");
	for (size_t i = 0; i < ARRAY_SIZE(merged); i++) {
		AUTO_FREE char *target = xasprintf("usr/%s", merged[i]);

		add_entry(archive, merged[i], S_IFLNK | 0777, target);
	}
}

void initramfs_add_text(struct initramfs *archive, const char *name, const char *text)
{
	add_entry(archive, name, S_IFREG | 0644, text);
}

void initramfs_add_program(struct initramfs *archive, const char *name, const char *path)
{
	add_file(archive, name, S_IFREG | 0755, path);
}

static bool is_merged(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(merged); i++)
		if (!strcmp(name, merged[i]))
			return true;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the directories, with no link followed */
static void add_dir(struct initramfs *archive, const char *prefix, const char *dir)
{
	AUTO_STRLIST struct strlist names = { 0 };

	if (!archive->failed && dir_list(dir, &names, archive->error))
		archive->failed = true;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		AUTO_FREE char *name =
			xasprintf("%s%s%s", prefix, *prefix ? "/" : "", names.items[i]);
		char target[PATH_MAX] = "";
		struct stat status;

		if (lstat(path, &status)) {
			give_up(archive, path);
		} else if (S_ISREG(status.st_mode)) {
			add_file(archive, name, status.st_mode, path);
		} else if (S_ISDIR(status.st_mode)) {
			if (!is_merged(name))
				add_entry(archive, name, status.st_mode, "");
			add_dir(archive, name, path);
		} else if (readlink(path, target, sizeof(target) - 1) > 0 && !is_merged(name)) {
			add_entry(archive, name, status.st_mode, target);
		}
	}
}

void initramfs_add_tree(struct initramfs *archive, const char *dir)
{
	add_dir(archive, "", dir);
}

int initramfs_end(struct initramfs *archive)
{
	add_entry(archive, "TRAILER!!!", 0, "");
	if (!archive->failed)
		return archive->fd;
	fd_close(&archive->fd);
	return -1;
}
