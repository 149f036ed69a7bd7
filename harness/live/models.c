// SPDX-License-Identifier: GPL-2.0
#include "live/models.h"

#include <string.h>

#include "base/embedded.h"
#include "base/units.h"

#define PARENT "fixtures/model"

static struct registry all_models = { .kind = "model" };
static struct registry all_injections[] = {
	[INJECT_FAULT] = { .kind = "fault" }, [INJECT_QUIRK] = { .kind = "quirk" }
};

static int read_setting(struct injection *injection, char *word, struct error *error)
{
	const char *key = strsep(&word, "=");
	char *colon = word ? strchr(word, ':') : NULL, *dots = word ? strstr(word, "..") : NULL;

	if (!strcmp(key, "value") && colon) {
		injection->value_name = xasprintf("%.*s", (int)(colon - word), word);
		return parse_integer(colon + 1, INT64_MIN, INT64_MAX, &injection->default_value,
				     error);
	}
	if (!strcmp(key, "range") && dots) {
		*dots = '\0';
		return parse_integer(word, INT64_MIN, INT64_MAX, &injection->min, error) ||
		       parse_integer(dots + 2, injection->min, INT64_MAX, &injection->max, error);
	}
	if (!strcmp(key, "skips") && word)
		strlist_add(&injection->skips, word);
	else if (!strcmp(key, "needed-by") && word)
		strlist_add(&injection->needed_by, word);
	else if (!strcmp(key, "on-by-default"))
		injection->on_by_default = true;
	else
		return fail(error, "'%s' is no setting, or lacks its value", key);
	return 0;
}

static int read_injection(const struct line *line, const struct model *model,
			  struct registry *registry, struct error *error)
{
	struct injection *injection;

	if (line->words.count < 3 || !line->remark)
		return fail(error, "write %s NAME PARAMETER [SETTING...] -- HELP", registry->kind);
	injection = xcalloc(1, sizeof(*injection));
	*injection = (struct injection){ .name = xstrdup(line->words.items[1]),
					 .help = xstrdup(line->remark),
					 .model = model,
					 .parameter = xstrdup(line->words.items[2]),
					 .default_value = 1,
					 .max = 1 };
	registry_add(registry, injection);
	for (size_t i = 3; i < line->words.count; i++)
		if (read_setting(injection, line->words.items[i], error))
			return -1;
	return 0;
}

static int read_line(const struct line *line, void *context, struct error *error)
{
	struct model *model = context;
	const char *key = line->words.items[0];
	const struct {
		const char *key;
		struct strlist *list;
	} lists[] = {
		{ "sources", &model->sources },	  { "stock", &model->stock },
		{ "load", &model->load },	  { "options", &model->options },
		{ "provides", &model->provides }, { "since", &model->since },
	};

	for (size_t i = 0; i < ARRAY_SIZE(all_injections); i++)
		if (!strcmp(key, all_injections[i].kind))
			return read_injection(line, model, &all_injections[i], error);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (!strcmp(key, lists[i].key)) {
			strlist_extend(lists[i].list, &line->words, 1);
			return 0;
		}
	}
	return fail(error, "unknown key '%s'", key);
}

const struct registry *models(void)
{
	static struct strlist names;

	if (!names.count)
		embedded_dirs(PARENT, "model.conf", &names);
	while (all_models.count < names.count) {
		struct model *model = xcalloc(1, sizeof(*model));

		model->name = names.items[all_models.count];
		embedded_parse(PARENT, model->name, "model.conf", read_line, model);
		if (!model->load.count)
			strlist_addf(&model->load, "perfproof_%s", model->name);
		registry_add(&all_models, model);
	}
	return &all_models;
}

const struct registry *injections(enum injection_kind kind)
{
	models();
	return &all_injections[kind];
}

const struct injection *injection_parse(enum injection_kind kind, const char *text, int64_t *value,
					struct error *error)
{
	const struct registry *own = injections(kind), *other = injections(kind == INJECT_FAULT);
	const char *given = strchrnul(text, '=');
	AUTO_FREE char *name = xasprintf("%.*s", (int)(given - text), text);
	const struct injection *found = registry_find(own, name, error);

	if (!found && registry_find(other, name, NULL))
		error_format(error, 0, "%s is a %s, not a %s: use --%s", name, other->kind,
			     own->kind, other->kind);
	if (!found)
		return NULL;
	/* Whatever its range, 0 turns it off. */
	*value = *given ? 0 : found->default_value;
	if (!*given || !strcmp(given, "=0") ||
	    !parse_integer(given + 1, found->min, found->max, value, error))
		return found;
	error_format(error, 0, "--%s %s%s: %s", own->kind, name,
		     found->value_name ? show_text("=%s", found->value_name).text : "",
		     error->text);
	return NULL;
}
