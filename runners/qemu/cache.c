// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "runners/qemu/digest.h"
#include "runners/qemu/host.h"
#include "runners/qemu/script.h"

#define LOCK_POLL_NS (100 * NS_PER_MS)
#define UNUSED_LIMIT_S (30 * 24 * 3600)

static const char *const checksum_names[] = {
	[DIGEST_SIZES] = ".sizes", [DIGEST_CONTENT] = ".content"
};

static char *checksum_of(const char *dir, enum digest_depth depth)
{
	uint64_t digest = 0;

	digest_path(&digest, dir, depth);
	return xasprintf("%016" PRIx64, digest);
}

static bool checksum_holds(const char *dir, enum digest_depth depth)
{
	AUTO_FREE char *stored = file_value("%s/%s", dir, checksum_names[depth]);
	AUTO_FREE char *actual = stored ? checksum_of(dir, depth) : NULL;

	return stored && !strcmp(stored, actual);
}

static int checksum(const char *dir, enum digest_depth depth, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, checksum_names[depth]);
	AUTO_FREE char *value = checksum_of(dir, depth);

	return file_replace(path, value, strlen(value), error);
}

int cache_lock(const struct cache *cache, const char *name, const char *action, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s.lock", cache->dir, name);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		error_format(error, errno, "cannot write to the cache %s", cache->dir);
	for (bool told = false; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB); told = true) {
		if (errno != EWOULDBLOCK || interrupted()) {
			close(fd);
			fd = interrupted() ? fail(error, "interrupted")
					   : fail_errno(error, "cannot lock %s", path);
			break;
		}
		if (!told)
			progress("waiting for another run, which is %s", action);
		sleep_ns(LOCK_POLL_NS);
	}
	return fd;
}

static char *part_name(const struct recipe *recipe)
{
	const struct strlist *inputs = recipe->inputs ? recipe->inputs : &recipe->arguments;
	AUTO_FREE char *script = script_path(recipe->script);
	uint64_t digest = 0;

	digest_path(&digest, script, DIGEST_CONTENT);
	for (size_t i = 0; i < inputs->count; i++)
		digest_text(&digest, inputs->items[i]);
	return xasprintf("%s-%016" PRIx64, recipe->name, digest);
}

/* Only directories with a checksum are touched, as the cache may be a directory that holds other
 * things too.
 */
static void remove_unused(const struct cache *cache)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;

	dir_list(cache->dir, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", cache->dir, names.items[i]);
		struct stat status;

		if (!lstat(dir, &status) && S_ISDIR(status.st_mode) &&
		    time(NULL) - status.st_mtime > UNUSED_LIMIT_S &&
		    checksum_holds(dir, DIGEST_SIZES))
			dir_remove(dir, &ignored);
	}
}

static int make_part(const struct recipe *recipe, const char *dir, struct error *error)
{
	AUTO_FREE char *draft = xasprintf("%s.part", dir);
	struct error ignored;
	int status = -1;

	if (host_check(HOST_PREPARES, error))
		return -1;
	if (file_exists(dir))
		progress("%s is damaged, and is made again", dir);
	if (dir_remove(dir, error) || dir_remove(draft, error) || dir_make(draft, error) ||
	    script_run(recipe->script, &recipe->arguments, draft, recipe->action, error) ||
	    checksum(draft, DIGEST_SIZES, error) || checksum(draft, DIGEST_CONTENT, error))
		dir_remove(draft, &ignored);
	else if (rename(draft, dir))
		error_format(error, errno, "cannot create %s", dir);
	else
		status = 0;
	return status;
}

char *cache_get(struct cache *cache, struct recipe *recipe, struct error *error)
{
	AUTO_FREE char *name = part_name(recipe);
	char *dir = xasprintf("%s/%s", cache->dir, name);

	if (!checksum_holds(dir, DIGEST_SIZES)) {
		AUTO_FD int lock = cache_lock(cache, name, recipe->action, error);

		if (lock < 0 ||
		    (!checksum_holds(dir, DIGEST_SIZES) && make_part(recipe, dir, error))) {
			free(dir);
			dir = NULL;
		}
	}
	/* Its time says when it was last of use. */
	if (dir) {
		utimensat(AT_FDCWD, dir, NULL, 0);
		strlist_add(&cache->used, dir);
	}
	strlist_free(&recipe->arguments);
	return dir;
}

bool cache_find_damage(const struct cache *cache)
{
	bool found = false;

	for (size_t i = 0; i < cache->used.count && !interrupted(); i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", cache->used.items[i], checksum_names[DIGEST_SIZES]);

		if (!checksum_holds(cache->used.items[i], DIGEST_CONTENT) && !unlink(path))
			found = true;
	}
	return found;
}

void cache_close(struct cache *cache)
{
	if (cache->dir)
		remove_unused(cache);
	free(cache->dir);
	cache->dir = NULL;
	strlist_free(&cache->used);
}
