/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's kernel: one of Debian's, a developer's source tree, or a finished build. */
#pragma once

#include "runners/qemu/cache.h"

#define DEFAULT_SERIES "6.1"

/* What --kernel and --perf call a version. */
struct series {
	const char *name;
	const char *kernel_suite;
	const char *perf_suite, *perf_package, *perf_program;
};

struct kernel {
	char *image;
	char *release;	/* "6.1.0-50-arm64" */
	char *config;	/* the text of its .config */
	char *headers;	/* has the top Makefile */
	char *build;	/* has .config and Module.symvers */
	char *modules;	/* its own modules are somewhere below */
	char *tarball;	/* Debian's source, or NULL if "headers" is a whole tree */
	char *identity; /* changes when modules must be built again */
	int lock;	/* on the directory that a tree was built in, or 0 */
};

const struct series *series_find(const char *name);
/* Says what is wrong with a --kernel, at no cost. */
int kernel_check(const char *wanted, struct error *error);
/* For a suite that changes from day to day, adds the version of its kernel. It asks once a day. */
int suite_add_version(const char *suite, struct cache *cache, struct strlist *inputs,
		      struct error *error);
/* Fetches or builds it. NULL is the default. The fragments apply to a source tree only. */
int kernel_prepare(struct kernel *kernel, struct cache *cache, const char *wanted,
		   const struct strlist *configs, struct error *error);
/* Whether that option, without CONFIG_, is y. */
bool kernel_has(const struct kernel *kernel, const char *option);
/* Whether it checks itself as it runs, which makes it several times slower. */
bool kernel_is_debug(const struct kernel *kernel);
/* Whether it is of that version ("6.1") or a later one. */
bool kernel_since(const struct kernel *kernel, const char *version);
/*
 * Names every option of the list that the kernel lacks. "X" must be y or m, "X=y" must be y, and
 * "X!=y" must not be.
 */
int kernel_has_options(const struct kernel *kernel, const struct strlist *options,
		       struct error *error);
void kernel_free(struct kernel *kernel);
