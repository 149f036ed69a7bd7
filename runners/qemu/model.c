// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/model.h"

#include <glob.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "base/places.h"
#include "runners/qemu/digest.h"

bool model_suits(const struct model *model, const struct kernel *kernel)
{
	return !model->since.count || kernel_since(kernel, model->since.items[0]);
}

/* Reading Debian's tarball is slow, so it is read once for all the models. */
static char *driver_sources(const struct kernel *kernel, struct cache *cache, struct error *error)
{
	struct recipe recipe = { .name = "drivers",
				 .action = "unpacking the kernel's driver sources",
				 .script = "sources.sh" };
	AUTO_STRLIST struct strlist inputs = { 0 };

	if (!kernel->tarball)
		return xstrdup(kernel->headers);
	strlist_add(&recipe.arguments, kernel->tarball);
	strlist_add(&inputs, kernel->identity);
	for_each_registered(struct model, model, models()) {
		strlist_extend(&recipe.arguments, &model->sources, 0);
		strlist_extend(&inputs, &model->sources, 0);
	}
	recipe.inputs = &inputs;
	return cache_get(cache, &recipe, error);
}

static void digest_matches(uint64_t *digest, const char *dir, const char *pattern)
{
	AUTO_TEXT struct text escaped = { 0 };
	glob_t found;

	for (; *dir; dir++)
		text_add(&escaped, "%s%c", strchr("*?[\\", *dir) ? "\\" : "", *dir);
	text_add(&escaped, "/%s", pattern);
	if (!glob(escaped.data, 0, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			digest_path(digest, found.gl_pathv[i], DIGEST_CONTENT);
	globfree(&found);
}

char *model_build(const struct model *model, const struct kernel *kernel, struct cache *cache,
		  struct error *error)
{
	AUTO_FREE char *all = place_data("fixtures/model");
	AUTO_FREE char *own = xasprintf("%s/%s", all, model->name);
	AUTO_FREE char *name = xasprintf("model-%s", model->name), *source = NULL;
	AUTO_FREE char *action =
		xasprintf("building the %s model for Linux %s", model->name, kernel->release);
	AUTO_STRLIST struct strlist inputs = { 0 };
	struct recipe recipe = { name, action, "module.sh", .inputs = &inputs };
	uint64_t digest = 0;

	if (kernel_has_options(kernel, &model->options, error))
		return NULL;
	source = model->sources.count ? driver_sources(kernel, cache, error) : xstrdup("/");
	if (!source)
		return NULL;
	digest_path(&digest, own, DIGEST_CONTENT);
	digest_matches(&digest, all, "*.h");
	strlist_add_all(&recipe.arguments, own, kernel->headers, kernel->build, source, NULL);
	for (size_t i = 0; i < model->sources.count; i++) {
		digest_matches(&digest, source, model->sources.items[i]);
		strlist_add(&recipe.arguments, model->sources.items[i]);
	}
	strlist_addf(&inputs, "%s %" PRIx64, kernel->identity, digest);
	return cache_get(cache, &recipe, error);
}
