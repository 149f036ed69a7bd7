#include "runners/qemu/tree.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "runners/qemu/digest.h"
#include "runners/qemu/script.h"

#define IMAGE "arch/arm64/boot/Image"

static bool is_source(const char *folder)
{
	return folder_holds(folder, "arch/arm64/Kconfig") && folder_holds(folder, "Makefile");
}

static bool is_build(const char *folder)
{
	return folder_holds(folder, ".config") && folder_holds(folder, IMAGE);
}

int tree_check(const char *folder, struct error *error)
{
	if (is_build(folder)) {
		if (!is_source(folder) && !folder_holds(folder, "source/arch/arm64/Kconfig"))
			return fail(
				error,
				"--kernel %s: its link 'source' leads to no tree, and the models need the tree's drivers",
				folder);
		return 0;
	}
	if (!is_source(folder) && folder_holds(folder, ".config"))
		return fail(error, "--kernel %s: this build has no " IMAGE, folder);
	if (!is_source(folder))
		return fail(
			error,
			"--kernel %s: not 5.10, 6.1 or 6.12, a Linux source tree or an arm64 build of one",
			folder);
	if (folder_holds(folder, ".config"))
		return fail(
			error,
			"--kernel %s: the tree is configured in place but has no " IMAGE
			", and such a tree cannot be built elsewhere. Finish that build, or name a clean copy (git worktree add)",
			folder);
	return 0;
}

/* Each tree has a folder of the cache, which stays locked so that no other run rebuilds it. */
static char *claim_folder(struct kernel *kernel, const struct cache *cache, const char *part,
			  struct error *error)
{
	AUTO_FREE char *name = NULL;
	char *folder = NULL;
	uint64_t digest = 0;

	digest_text(&digest, kernel->headers);
	name = xasprintf("tree-%016" PRIx64, digest);
	if (kernel->lock <= 0)
		kernel->lock = cache_lock(cache, name, "using this tree", error);
	if (kernel->lock > 0)
		folder = xasprintf("%s/%s/%s", cache->folder, name, part);
	if (folder && folder_make(folder, error)) {
		free(folder);
		folder = NULL;
	}
	return folder;
}

static int build_kernel(struct kernel *kernel, const struct cache *cache, struct error *error)
{
	AUTO_STRLIST struct strlist arguments = { 0 };
	AUTO_FREE char *action = NULL;

	kernel->build = claim_folder(kernel, cache, "kernel", error);
	if (!kernel->build)
		return -1;
	action = xasprintf("building the kernel in %s", kernel->build);
	strlist_add(&arguments, kernel->headers);
	return script_run("tree.sh", &arguments, kernel->build, action, error);
}

static void digest_below(uint64_t *digest, const char *folder, const char *relative)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, relative);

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

int tree_prepare(struct kernel *kernel, struct cache *cache, const char *folder,
		 struct error *error)
{
	AUTO_FREE char *source = xasprintf("%s%s", folder, is_source(folder) ? "" : "/source");

	kernel->headers = realpath(source, NULL);
	if (!kernel->headers)
		return fail_errno(error, "--kernel %s", folder);
	if (is_build(folder)) {
		progress("using the finished build in %s as it is", folder);
		kernel->build = realpath(folder, NULL);
		if (!kernel->build)
			return fail_errno(error, "--kernel %s", folder);
	} else if (build_kernel(kernel, cache, error)) {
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

char *tree_build_perf(struct kernel *kernel, struct cache *cache, struct error *error)
{
	struct recipe recipe = { .name = "libraries",
				 .action = "fetching the arm64 libraries that perf links",
				 .script = "userland.sh" };
	AUTO_FREE char *libraries = NULL, *folder = NULL;
	char *program = NULL;
	AUTO_STRLIST struct strlist arguments = { 0 };

	if (!folder_holds(kernel->headers, "tools/perf/Makefile.perf")) {
		error_format(error, 0, "--perf tree: %s has no tools/perf", kernel->headers);
		return NULL;
	}
	strlist_add_all(&recipe.arguments, "bookworm", "libopencsd-dev,libzstd-dev", NULL);
	libraries = cache_get(cache, &recipe, error);
	if (libraries)
		folder = claim_folder(kernel, cache, "perf", error);
	if (folder) {
		strlist_add(&arguments, kernel->headers);
		strlist_addf(&arguments, "%s/root", libraries);
		if (!script_run("perf.sh", &arguments, folder, "building the tree's perf", error))
			program = xasprintf("%s/perf", folder);
	}
	return program;
}
