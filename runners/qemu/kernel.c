// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "runners/qemu/tree.h"

#define MAX_CONFIG_SIZE (16 << 20)
#define LATEST_SUITE "unstable"
#define DAY_S (24 * 3600)

static const struct series all_series[] = {
	{ "5.10", "bullseye", "bullseye", "linux-perf-5.10", "usr/bin/perf_5.10" },
	{ "6.1", "bookworm", "bookworm", "linux-perf", "usr/bin/perf" },
	/* Trixie's kernel headers need a newer compiler than bookworm's. */
	{ "6.12", "bookworm", "trixie", "linux-perf", "usr/bin/perf" },
	{ "latest", LATEST_SUITE, LATEST_SUITE, "linux-perf", "usr/bin/perf" },
};

/* Without these the guest does not start, or no case can run. Models name their own. */
static const char *const essential[] = {
	"ARM64=y",
	"BINFMT_ELF=y",
	"BINFMT_SCRIPT=y",
	"BLK_DEV_INITRD=y",
	"DEVTMPFS=y",
	"FUTEX=y",
	"HW_PERF_EVENTS=y",
	"MODULES=y",
	"PERF_EVENTS=y",
	"POSIX_TIMERS=y",
	"PRINTK=y",
	"PROC_SYSCTL=y",
	"RTC_DRV_PL031",
	"SERIAL_AMBA_PL011_CONSOLE=y",
	"SYSFS=y",
	"TMPFS=y",
	"VIRTIO_CONSOLE",
	"VIRTIO_MMIO",
	"MODULE_SIG_FORCE!=y",
};

const struct series *series_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_series); i++)
		if (!strcmp(all_series[i].name, name))
			return &all_series[i];
	return NULL;
}

int kernel_check(const char *wanted, struct error *error)
{
	if (!wanted || series_find(wanted))
		return 0;
	return tree_check(wanted, error);
}

int suite_add_version(const char *suite, struct cache *cache, struct strlist *inputs,
		      struct error *error)
{
	AUTO_STRLIST struct strlist day = { 0 };
	struct recipe recipe = { "latest", "asking Debian for its newest kernel", "latest.sh",
				 .inputs = &day };
	AUTO_FREE char *dir = NULL, *version = NULL;

	if (strcmp(suite, LATEST_SUITE))
		return 0;
	strlist_addf(&day, "%lld", (long long)time(NULL) / DAY_S);
	strlist_add(&recipe.arguments, suite);
	dir = cache_get(cache, &recipe, error);
	version = dir ? file_value("%s/version", dir) : NULL;
	if (!version)
		return dir ? fail(error, "%s is damaged; remove it", dir) : -1;
	strlist_add(inputs, version);
	return 0;
}

static int from_debian(struct kernel *kernel, struct cache *cache, const struct series *series,
		       struct error *error)
{
	AUTO_FREE char *name = xasprintf("kernel-%s", series->name);
	AUTO_FREE char *action =
		xasprintf("fetching Debian's Linux %s for arm64 (220 MB)", series->name);
	struct recipe recipe = { .name = name, .action = action, .script = "kernel.sh" };
	AUTO_STRLIST struct strlist version = { 0 };
	AUTO_FREE char *dir = NULL;

	if (suite_add_version(series->kernel_suite, cache, &version, error))
		return -1;
	strlist_add_all(&recipe.arguments, series->kernel_suite,
			version.count ? version.items[0] : series->name, NULL);
	dir = cache_get(cache, &recipe, error);
	if (!dir)
		return -1;
	kernel->image = xasprintf("%s/Image", dir);
	kernel->release = file_value("%s/release", dir);
	kernel->headers = xasprintf("%s/bulk/headers", dir);
	kernel->build = xasprintf("%s/bulk/build", dir);
	kernel->modules = xasprintf("%s/bulk/modules", dir);
	kernel->tarball = xasprintf("%s/bulk/source.tar.xz", dir);
	kernel->identity = file_value("%s/.content", dir);
	if (!kernel->release || !kernel->identity)
		error_format(error, 0, "%s is damaged; remove it", dir);
	return kernel->release && kernel->identity ? 0 : -1;
}

static int read_config(struct kernel *kernel, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/.config", kernel->build);
	AUTO_STRLIST struct strlist options = { 0 };
	int status = -1;

	kernel->config = file_read(path, MAX_CONFIG_SIZE, &(size_t){ 0 }, error);
	for (size_t i = 0; i < ARRAY_SIZE(essential); i++)
		strlist_add(&options, essential[i]);
	if (kernel->config)
		status = kernel_has_options(kernel, &options, error);
	if (!status && !dir_holds(kernel->build, "Module.symvers"))
		status = fail(error, "%s has no Module.symvers; `make modules` writes it",
			      kernel->build);
	return status;
}

int kernel_prepare(struct kernel *kernel, struct cache *cache, const char *wanted,
		   const struct strlist *configs, struct error *error)
{
	const struct series *series = series_find(wanted ? wanted : DEFAULT_SERIES);

	*kernel = (struct kernel){ 0 };
	if (series ? from_debian(kernel, cache, series, error)
		   : tree_prepare(kernel, cache, wanted, configs, error))
		return -1;
	return read_config(kernel, error);
}

bool kernel_since(const struct kernel *kernel, const char *version)
{
	return strverscmp(kernel->release, version) >= 0;
}

static bool option_is(const struct kernel *kernel, const char *option, char value)
{
	AUTO_FREE char *line =
		xasprintf("\nCONFIG_%.*s=%c\n", (int)strcspn(option, "!="), option, value);

	return strstr(kernel->config, line);
}

bool kernel_has(const struct kernel *kernel, const char *option)
{
	return option_is(kernel, option, 'y');
}

bool kernel_is_debug(const struct kernel *kernel)
{
	static const char *const checkers[] = { "KASAN", "KCSAN", "LOCKDEP", "DEBUG_OBJECTS",
						"DEBUG_KMEMLEAK" };

	for (size_t i = 0; i < ARRAY_SIZE(checkers); i++)
		if (kernel_has(kernel, checkers[i]))
			return true;
	return false;
}

int kernel_has_options(const struct kernel *kernel, const struct strlist *options,
		       struct error *error)
{
	AUTO_TEXT struct text lacking = { 0 };

	for (size_t i = 0; i < options->count; i++) {
		const char *option = options->items[i], *comma = lacking.length ? ", " : "";
		const char *test = option + strcspn(option, "!=");
		bool built_in = option_is(kernel, option, 'y');

		if (*test == '!' && built_in)
			text_add(&lacking, "%sCONFIG_%.*s as m or unset", comma,
				 (int)(test - option), option);
		else if (*test != '!' && !built_in && (*test || !option_is(kernel, option, 'm')))
			text_add(&lacking, "%sCONFIG_%s", comma, option);
	}
	return lacking.length
		       ? fail(error, "the kernel in %s needs %s", kernel->build, lacking.data)
		       : 0;
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->image);
	free(kernel->release);
	free(kernel->config);
	free(kernel->headers);
	free(kernel->build);
	free(kernel->modules);
	free(kernel->tarball);
	free(kernel->identity);
	if (kernel->lock > 0)
		close(kernel->lock);
	*kernel = (struct kernel){ 0 };
}
