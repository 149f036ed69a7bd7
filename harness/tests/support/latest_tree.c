// SPDX-License-Identifier: GPL-2.0
#include "tests/support/latest_tree.h"

#include <string.h>

#include "base/files.h"
#include "base/places.h"
#include "base/process.h"
#include "runners/qemu/kernel.h"

/* It is there only while the tree is known to be Debian's, and holds the tarball's path. */
#define PRISTINE LATEST_TREE ".pristine"

static int run_command(const struct strlist *argv, int worst_code, struct error *error)
{
	AUTO_TEXT struct text output = { 0 };
	int code = process_capture(argv, 0, &output, &output, error);

	if (code > worst_code)
		return fail(error, "%s", text_get(&output));
	return MIN(code, 0);
}

/* tar -m dates the files now, so that the build takes none for older than its object. */
static int unpack(const char *tarball, struct error *error)
{
	AUTO_STRLIST struct strlist argv = { 0 };

	strlist_add_all(&argv, "tar", "-xmf", tarball, "-C", LATEST_TREE, "--strip-components=1",
			NULL);
	return dir_remove(LATEST_TREE, error) ?: dir_make(LATEST_TREE, error) ?: run_command(&argv, 0, error);
}

int latest_tree_claim(char **tarball, struct error *error)
{
	AUTO_FREE char *unpacked = file_value(PRISTINE);
	struct cache cache = { .dir = place_cache(error) };
	struct kernel kernel = { 0 };
	int status = cache.dir ? kernel_prepare(&kernel, &cache, "latest", NULL, error) : -1;

	*tarball = status ? NULL : xstrdup(kernel.tarball);
	if (!status && strcmp(unpacked ?: "", *tarball))
		status = unpack(*tarball, error);
	kernel_free(&kernel);
	cache_close(&cache);
	return status ?: dir_remove(PRISTINE, error);
}

int latest_tree_release(const char *tarball, struct error *error)
{
	return file_replace(PRISTINE, tarball, strlen(tarball), error);
}

int latest_tree_run(const struct strlist *words, const char *dir, struct results *results,
		    struct error *error)
{
	AUTO_STRLIST struct strlist argv = { 0 };

	strlist_add(&argv, "build/perfproof");
	strlist_extend(&argv, words, 0);
	strlist_add_all(&argv, "--kernel", LATEST_TREE, "--force", "-q", "-o", dir, NULL);
	return run_command(&argv, EXIT_FAILED, error) ?: results_load(results, dir, error);
}
