// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/tree.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "runners/qemu/digest.h"
#include "runners/qemu/fragments.h"
#include "runners/qemu/script.h"

#define IMAGE "arch/arm64/boot/Image"

static bool is_source(const char *dir)
{
	return dir_holds(dir, "arch/arm64/Kconfig") && dir_holds(dir, "Makefile");
}

static bool is_build(const char *dir)
{
	return dir_holds(dir, ".config") && dir_holds(dir, IMAGE);
}

int tree_check(const char *dir, struct error *error)
{
	if (is_build(dir)) {
		if (!is_source(dir) && !dir_holds(dir, "source/arch/arm64/Kconfig"))
			return fail(
				error,
				"--kernel %s: its link 'source' leads to no tree, and the models need the tree's drivers",
				dir);
		return 0;
	}
	if (!is_source(dir) && dir_holds(dir, ".config"))
		return fail(error, "--kernel %s: this build has no " IMAGE, dir);
	if (!is_source(dir))
		return fail(
			error,
			"--kernel %s: not 5.10, 6.1, 6.12 or latest, a Linux source tree or an arm64 build of one",
			dir);
	if (dir_holds(dir, ".config"))
		return fail(
			error,
			"--kernel %s: the tree is configured in place but has no " IMAGE
			", and such a tree cannot be built elsewhere. Finish that build, or name a clean copy (git worktree add)",
			dir);
	return 0;
}

int tree_check_configs(const char *kernel, const struct strlist *configs, struct error *error)
{
	AUTO_STRLIST struct strlist settings = { 0 };

	if (configs->count && (!kernel || series_find(kernel) || is_build(kernel)))
		return fail(error, "--config needs --kernel with a clean source tree to build");
	return fragments_read(configs, &settings, error);
}

/* Each tree has a directory of the cache, which stays locked so that no other run rebuilds it. */
static char *claim_dir(struct kernel *kernel, const struct cache *cache, const char *part,
		       struct error *error)
{
	AUTO_FREE char *name = NULL;
	char *dir = NULL;
	uint64_t digest = 0;

	digest_text(&digest, kernel->headers);
	name = xasprintf("tree-%016" PRIx64, digest);
	if (kernel->lock <= 0)
		kernel->lock = cache_lock(cache, name, "using this tree", error);
	if (kernel->lock > 0)
		dir = xasprintf("%s/%s/%s", cache->dir, name, part);
	if (dir && dir_make(dir, error)) {
		free(dir);
		dir = NULL;
	}
	return dir;
}

/* Each set of fragments and each compiler has a build of its own, so that none undoes another. */
static char *build_name(const struct strlist *configs)
{
	const char *llvm = getenv("LLVM") ?: "";
	uint64_t digest = 0;

	digest_text(&digest, llvm);
	for (size_t i = 0; i < configs->count; i++)
		digest_text(&digest, configs->items[i]);
	return *llvm || configs->count ? xasprintf("kernel-%016" PRIx64, digest)
				       : xstrdup("kernel");
}

static int build_kernel(struct kernel *kernel, const struct cache *cache,
			const struct strlist *configs, struct error *error)
{
	AUTO_STRLIST struct strlist arguments = { 0 };
	AUTO_FREE char *name = build_name(configs), *action = NULL;

	strlist_add(&arguments, kernel->headers);
	if (fragments_read(configs, &arguments, error))
		return -1;
	kernel->build = claim_dir(kernel, cache, name, error);
	if (!kernel->build)
		return -1;
	action = xasprintf("building the kernel in %s", kernel->build);
	return script_run("tree.sh", &arguments, kernel->build, action, error);
}

static void digest_below(uint64_t *digest, const char *dir, const char *relative)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, relative);

	digest_path(digest, path, DIGEST_CONTENT);
}

/* Whatever can change a module, or the choice of the kernel's own. */
static char *identify(const struct kernel *kernel)
{
	uint64_t digest = 0;

	digest_below(&digest, kernel->headers, "include");
	digest_below(&digest, kernel->headers, "arch/arm64/include");
	digest_below(&digest, kernel->build, "include/generated/autoconf.h");
	digest_below(&digest, kernel->build, "include/generated/asm-offsets.h");
	digest_below(&digest, kernel->build, "arch/arm64/include/generated");
	digest_below(&digest, kernel->build, "Module.symvers");
	digest_text(&digest, kernel->release);
	return xasprintf("%" PRIx64, digest);
}

int tree_prepare(struct kernel *kernel, struct cache *cache, const char *dir,
		 const struct strlist *configs, struct error *error)
{
	AUTO_FREE char *source = xasprintf("%s%s", dir, is_source(dir) ? "" : "/source");

	kernel->headers = realpath(source, NULL);
	if (!kernel->headers)
		return fail_errno(error, "--kernel %s", dir);
	if (is_build(dir)) {
		progress("using the finished build in %s as it is", dir);
		kernel->build = realpath(dir, NULL);
		if (!kernel->build)
			return fail_errno(error, "--kernel %s", dir);
	} else if (build_kernel(kernel, cache, configs, error)) {
		return -1;
	}
	kernel->image = xasprintf("%s/" IMAGE, kernel->build);
	kernel->modules = xstrdup(kernel->build);
	kernel->release = file_value("%s/include/config/kernel.release", kernel->build);
	if (!kernel->release)
		return fail(error, "%s has no include/config/kernel.release", kernel->build);
	kernel->identity = identify(kernel);
	return 0;
}

char *perf_libraries(struct cache *cache, struct error *error)
{
	struct recipe recipe = { .name = "libraries",
				 .action = "fetching the arm64 libraries that perf links",
				 .script = "userland.sh" };
	AUTO_FREE char *dir = NULL;

	strlist_add_all(&recipe.arguments, "bookworm", "libopencsd-dev,libzstd-dev", NULL);
	dir = cache_get(cache, &recipe, error);
	return dir ? xasprintf("%s/root", dir) : NULL;
}

char *tree_build_perf(struct kernel *kernel, struct cache *cache, struct error *error)
{
	AUTO_FREE char *libraries = NULL, *dir = NULL;
	char *program = NULL;
	AUTO_STRLIST struct strlist arguments = { 0 };

	if (!dir_holds(kernel->headers, "tools/perf/Makefile.perf")) {
		error_format(error, 0, "--perf tree: %s has no tools/perf", kernel->headers);
		return NULL;
	}
	libraries = perf_libraries(cache, error);
	if (libraries)
		dir = claim_dir(kernel, cache, "perf", error);
	if (dir) {
		strlist_add_all(&arguments, kernel->headers, libraries, NULL);
		if (!script_run("perf.sh", &arguments, dir, "building the tree's perf", error))
			program = xasprintf("%s/perf", dir);
	}
	return program;
}
