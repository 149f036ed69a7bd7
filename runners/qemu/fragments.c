// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/fragments.h"

#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/lines.h"
#include "base/places.h"

#define BUILT_IN_DIR "runners/qemu/configs"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static void set(struct strlist *settings, const char *name, int length, const char *value)
{
	AUTO_FREE char *prefix = xasprintf("%.*s=", length, name);

	for (size_t i = 0; i < settings->count; i++)
		if (starts_with(settings->items[i], prefix)) {
			strlist_remove(settings, settings->items[i]);
			break;
		}
	strlist_addf(settings, "%s%s", prefix, value);
}

static int read_line(const struct line *line, void *settings, struct error *error)
{
	bool is_comment = *line->text == '#';
	const char *name = line->text + strspn(line->text, "# \t");
	int length = (int)strspn(name, NAME_LETTERS);
	const char *rest = name + length + strspn(name + length, " \t");
	AUTO_FREE char *value = NULL;

	if (is_comment) {
		if (starts_with(name, "CONFIG_") && !strcmp(rest, "is not set"))
			set(settings, name, length, "n");
		return 0;
	}
	if (!starts_with(name, "CONFIG_") || *rest != '=')
		return fail(error, "'%.80s' is not CONFIG_NAME=VALUE", line->text);
	rest += 1 + strspn(rest + 1, " \t");
	value = xasprintf("%.*s", (int)(*rest == '"' ? strlen(rest) : strcspn(rest, " \t#")), rest);
	if (!*value)
		return fail(error, "%.*s has no value", length, name);
	set(settings, name, length, value);
	return 0;
}

int fragments_read(const struct strlist *fragments, struct strlist *settings, struct error *error)
{
	AUTO_FREE char *dir = place_data(BUILT_IN_DIR);

	for (size_t i = 0; i < fragments->count; i++) {
		const char *name = fragments->items[i];
		AUTO_FREE char *built_in = xasprintf("%s/%s.config", dir, name);
		bool is_built_in = name_is_plain(name) && file_exists(built_in);

		if (!is_built_in && !file_exists(name))
			return fail(
				error,
				"--config %s: there is no such file, and it is not gdb, kasan, kvm, lockdep or rt",
				name);
		if (lines_read_whole(is_built_in ? built_in : name, read_line, settings, error))
			return fail(error, "--config: %s", error->text);
	}
	return 0;
}
