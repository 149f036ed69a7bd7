#include "runners/qemu/model.h"

#include <glob.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "runners/qemu/digest.h"
#include "runners/qemu/places.h"

#define MAX_CONF_SIZE (64 << 10)

static const struct key {
	const char *name;
	size_t offset;
} keys[] = {
	{ "sources", offsetof(struct model, sources) },
	{ "stock", offsetof(struct model, stock) },
	{ "load", offsetof(struct model, load) },
	{ "options", offsetof(struct model, options) },
	{ "provides", offsetof(struct model, provides) },
	{ "since", offsetof(struct model, since) },
};

static struct strlist *list_of(struct model *model, const struct key *key)
{
	return (struct strlist *)((char *)model + key->offset);
}

/* A line is a key and its words. A key may come again, and # begins a comment. */
static int read_line(struct model *model, char *line, const char *path, struct error *error)
{
	const struct key *key = keys;
	char *rest, *word;

	*strchrnul(line, '#') = '\0';
	word = strtok_r(line, " \t", &rest);
	if (!word)
		return 0;
	while (strcmp(key->name, word))
		if (++key == keys + ARRAY_SIZE(keys))
			return fail(error, "%s: unknown key '%s'", path, word);
	while ((word = strtok_r(NULL, " \t", &rest)))
		strlist_add(list_of(model, key), word);
	return 0;
}

static int read_model(struct model *model, const char *folder, struct error *error)
{
	char *path = xasprintf("%s/%s/model.conf", folder, model->name);
	char *text = file_exists(path) ? file_read(path, MAX_CONF_SIZE, &(size_t){ 0 }, error)
				       : xstrdup("");
	int status = text ? 0 : -1;

	for (char *rest = text; !status && rest;)
		status = read_line(model, strsep(&rest, "\n"), path, error);
	if (!model->load.count)
		strlist_addf(&model->load, "perfproof_%s", model->name);
	free(text);
	free(path);
	return status;
}

int models_read(struct models *models, struct error *error)
{
	char *folder = place_data("fixtures/model");
	struct strlist names = { 0 };
	int status = folder_list(folder, &names, error);

	*models = (struct models){ 0 };
	for (size_t i = 0; !status && i < names.count; i++) {
		char *kbuild = xasprintf("%s/%s/Kbuild", folder, names.items[i]);

		if (file_exists(kbuild)) {
			struct model *model = APPEND(models->items, models->count);

			model->name = xstrdup(names.items[i]);
			status = read_model(model, folder, error);
		}
		free(kbuild);
	}
	strlist_free(&names);
	free(folder);
	return status;
}

void models_free(struct models *models)
{
	for (size_t i = 0; i < models->count; i++) {
		free(models->items[i].name);
		for (size_t k = 0; k < ARRAY_SIZE(keys); k++)
			strlist_free(list_of(&models->items[i], &keys[k]));
	}
	free(models->items);
	*models = (struct models){ 0 };
}

bool model_suits(const struct model *model, const struct kernel *kernel)
{
	return !model->since.count || kernel_since(kernel, model->since.items[0]);
}

/* Reading Debian's tarball is slow, so it is read once for all the models. */
static char *driver_sources(const struct models *models, const struct kernel *kernel,
			    struct cache *cache, struct error *error)
{
	struct recipe recipe = { .name = "drivers",
				 .action = "unpacking the kernel's driver sources",
				 .script = "sources.sh" };
	struct strlist inputs = { 0 };
	char *folder;

	if (!kernel->tarball)
		return xstrdup(kernel->headers);
	strlist_add(&recipe.arguments, kernel->tarball);
	strlist_add(&inputs, kernel->identity);
	for (size_t i = 0; i < models->count; i++)
		for (size_t k = 0; k < models->items[i].sources.count; k++) {
			strlist_add(&recipe.arguments, models->items[i].sources.items[k]);
			strlist_add(&inputs, models->items[i].sources.items[k]);
		}
	recipe.inputs = &inputs;
	folder = cache_get(cache, &recipe, error);
	strlist_free(&inputs);
	return folder;
}

static void digest_matches(uint64_t *digest, const char *folder, const char *pattern)
{
	struct text escaped = { 0 };
	glob_t found;

	for (; *folder; folder++)
		text_add(&escaped, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
	text_add(&escaped, "/%s", pattern);
	if (!glob(escaped.data, 0, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			digest_path(digest, found.gl_pathv[i], DIGEST_CONTENT);
	globfree(&found);
	text_free(&escaped);
}

char *model_build(const struct models *models, const struct model *model,
		  const struct kernel *kernel, struct cache *cache, struct error *error)
{
	char *all = place_data("fixtures/model"), *own = xasprintf("%s/%s", all, model->name);
	char *name = xasprintf("model-%s", model->name), *source = NULL, *built = NULL;
	char *action =
		xasprintf("building the %s model for Linux %s", model->name, kernel->release);
	struct strlist inputs = { 0 };
	struct recipe recipe = { name, action, "module.sh", .inputs = &inputs };
	uint64_t digest = 0;

	if (kernel_has_options(kernel, &model->options, error))
		goto out;
	source = model->sources.count ? driver_sources(models, kernel, cache, error) : xstrdup("/");
	if (!source)
		goto out;
	digest_path(&digest, own, DIGEST_CONTENT);
	digest_matches(&digest, all, "*.h");
	strlist_add_all(&recipe.arguments, own, kernel->headers, kernel->build, source, NULL);
	for (size_t i = 0; i < model->sources.count; i++) {
		digest_matches(&digest, source, model->sources.items[i]);
		strlist_add(&recipe.arguments, model->sources.items[i]);
	}
	strlist_addf(&inputs, "%s %" PRIx64, kernel->identity, digest);
	built = cache_get(cache, &recipe, error);
out:
	strlist_free(&inputs);
	free(all);
	free(own);
	free(name);
	free(action);
	free(source);
	return built;
}
