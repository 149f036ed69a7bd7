/* SPDX-License-Identifier: GPL-2.0 */
/* --kernel DIR and --perf tree: a developer's source tree, or a finished arm64 build of one. */
#pragma once

#include "runners/qemu/kernel.h"

/* Says why a directory is neither, at no cost. */
int tree_check(const char *dir, struct error *error);
/* Refuses a --config that cannot be read, or that this --kernel cannot take. */
int tree_check_configs(const char *kernel, const struct strlist *configs, struct error *error);
/* Builds a source tree, incrementally and outside it. Leaves the kernel's config to the caller. */
int tree_prepare(struct kernel *kernel, struct cache *cache, const char *dir,
		 const struct strlist *configs, struct error *error);
/* The root that has the arm64 libraries which a static perf links. The caller frees it. */
char *perf_libraries(struct cache *cache, struct error *error);
/* Builds the tools/perf of the kernel's tree, and gives the program's path, to be freed. */
char *tree_build_perf(struct kernel *kernel, struct cache *cache, struct error *error);
