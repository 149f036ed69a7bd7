// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/static_perf.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/places.h"
#include "runners/qemu/tree.h"

int arm64_program_check(const char *path, bool *is_static, struct error *error)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (fd < 0)
		return fail_errno(error, "cannot be read");
	if (read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_machine != EM_AARCH64)
		return fail(error, "is not an arm64 program");
	*is_static = true;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) == sizeof(segment))
			*is_static &= segment.p_type != PT_INTERP;
	return 0;
}

int static_perf_check(const char *wanted, struct error *error)
{
	bool is_static = true;

	/* Its libtraceevent plugins are shared objects, which no flag leaves out. */
	if (!strcmp(wanted, "5.10"))
		return fail(error, "5.10 cannot be built static; name 6.1, 6.12, latest or a file");
	if (!series_find(wanted) && arm64_program_check(wanted, &is_static, error))
		return fail(error, "%s is not 6.1, 6.12 or latest, and %s", wanted, error->text);
	return is_static ? 0 : fail(error, "%s needs shared libraries, and must be static", wanted);
}

char *static_perf_get(const char *wanted, struct error *error)
{
	struct recipe recipe = { .name = "static-perf",
				 .action = "building a static perf, which takes a few minutes once",
				 .script = "static-perf.sh" };
	AUTO(cache_close) struct cache cache = { 0 };
	AUTO(kernel_free) struct kernel kernel = { 0 };
	AUTO_FREE char *libraries = NULL, *dir = NULL;

	if (!series_find(wanted))
		return xstrdup(wanted);
	if (!(cache.dir = place_cache(error)) ||
	    kernel_prepare(&kernel, &cache, wanted, &(struct strlist){ 0 }, error) ||
	    !(libraries = perf_libraries(&cache, error)))
		return NULL;
	strlist_add_all(&recipe.arguments, kernel.tarball, libraries, NULL);
	dir = cache_get(&cache, &recipe, error);
	return dir ? xasprintf("%s/perf", dir) : NULL;
}
