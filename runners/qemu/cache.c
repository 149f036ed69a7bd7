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
#include "runners/qemu/script.h"

#define LOCK_POLL_NS (100 * NS_PER_MS)
#define UNUSED_LIMIT_S (30 * 24 * 3600)

static const char *const seal_names[] = {
	[DIGEST_SIZES] = ".sizes", [DIGEST_CONTENT] = ".content"
};

static char *seal_of(const char *folder, enum digest_depth depth)
{
	uint64_t digest = 0;

	digest_path(&digest, folder, depth);
	return xasprintf("%016" PRIx64, digest);
}

static bool seal_holds(const char *folder, enum digest_depth depth)
{
	AUTO_FREE char *stored = file_value("%s/%s", folder, seal_names[depth]);
	AUTO_FREE char *actual = stored ? seal_of(folder, depth) : NULL;

	return stored && !strcmp(stored, actual);
}

static int seal(const char *folder, enum digest_depth depth, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, seal_names[depth]);
	AUTO_FREE char *value = seal_of(folder, depth);

	return file_replace(path, value, strlen(value), error);
}

int cache_lock(const struct cache *cache, const char *name, const char *action, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s.lock", cache->folder, name);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		error_format(error, errno, "cannot write to the cache %s", cache->folder);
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

/* Only sealed folders are touched, as the cache may be a folder that holds other things too. */
static void remove_unused(const struct cache *cache)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;

	folder_list(cache->folder, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *folder = xasprintf("%s/%s", cache->folder, names.items[i]);
		struct stat status;

		if (!lstat(folder, &status) && S_ISDIR(status.st_mode) &&
		    time(NULL) - status.st_mtime > UNUSED_LIMIT_S &&
		    seal_holds(folder, DIGEST_SIZES))
			folder_remove(folder, &ignored);
	}
}

static int make_part(const struct recipe *recipe, const char *folder, struct error *error)
{
	AUTO_FREE char *draft = xasprintf("%s.part", folder);
	struct error ignored;
	int status = -1;

	if (file_exists(folder))
		progress("%s is damaged, and is made again", folder);
	if (folder_remove(folder, error) || folder_remove(draft, error) ||
	    folder_make(draft, error) ||
	    script_run(recipe->script, &recipe->arguments, draft, recipe->action, error) ||
	    seal(draft, DIGEST_SIZES, error) || seal(draft, DIGEST_CONTENT, error))
		folder_remove(draft, &ignored);
	else if (rename(draft, folder))
		error_format(error, errno, "cannot create %s", folder);
	else
		status = 0;
	return status;
}

char *cache_get(struct cache *cache, struct recipe *recipe, struct error *error)
{
	AUTO_FREE char *name = part_name(recipe);
	char *folder = xasprintf("%s/%s", cache->folder, name);

	if (!seal_holds(folder, DIGEST_SIZES)) {
		int lock = cache_lock(cache, name, recipe->action, error);

		if (lock < 0 ||
		    (!seal_holds(folder, DIGEST_SIZES) && make_part(recipe, folder, error))) {
			free(folder);
			folder = NULL;
		}
		if (lock >= 0)
			close(lock);
	}
	/* Its time says when it was last of use. */
	if (folder) {
		utimensat(AT_FDCWD, folder, NULL, 0);
		strlist_add(&cache->used, folder);
	}
	strlist_free(&recipe->arguments);
	return folder;
}

bool cache_find_damage(const struct cache *cache)
{
	bool found = false;

	for (size_t i = 0; i < cache->used.count && !interrupted(); i++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", cache->used.items[i], seal_names[DIGEST_SIZES]);

		if (!seal_holds(cache->used.items[i], DIGEST_CONTENT) && !unlink(path))
			found = true;
	}
	return found;
}

void cache_close(struct cache *cache)
{
	if (cache->folder)
		remove_unused(cache);
	free(cache->folder);
	cache->folder = NULL;
	strlist_free(&cache->used);
}
