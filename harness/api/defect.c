// SPDX-License-Identifier: GPL-2.0
#include "api/defect.h"

#include <stdlib.h>
#include <string.h>

#include "api/experiment.h"
#include "base/embedded.h"

#define PARENT "fixtures/defects"

static int read_suspects(struct defect *defect, const struct strlist *words, struct error *error)
{
	defect->suspects = 0;
	for (size_t i = 1; i < words->count; i++) {
		if (!suspect_from_name(words->items[i]))
			return fail(error, "'%s' is no suspect", words->items[i]);
		defect->suspects |= suspect_from_name(words->items[i]);
	}
	return 0;
}

static int read_line(const struct line *line, void *context, struct error *error)
{
	struct defect *defect = context;
	const char *key = line->words.items[0];
	const struct {
		const char *key;
		char **text;
	} texts[] = {
		{ "summary", &defect->summary },   { "cause", &defect->cause },
		{ "fixed-by", &defect->fixed_by }, { "subject", &defect->subject },
		{ "to", &defect->recipients },	   { "output", &defect->output },
		{ "seen-on", &defect->seen_on },   { "fix", &defect->fix },
		{ "design", &defect->design },
	};

	if (!strcmp(key, "match") && line->words.count > 1)
		return match_parse(
			APPEND(defect->matches, defect->match_count),
			&(struct strlist){ line->words.items + 1, line->words.count - 1 }, error);
	for (size_t i = 0; line->remark && i < ARRAY_SIZE(texts); i++) {
		if (!strcmp(key, texts[i].key)) {
			*texts[i].text = xstrdup(line->remark);
			return 0;
		}
	}
	if (!strcmp(key, "suspects"))
		return read_suspects(defect, &line->words, error);
	if (!strcmp(key, "fails-with") && line->remark)
		strlist_add(&defect->needs_error_in, line->remark);
	else if (!strcmp(key, "passes-with") && line->remark)
		strlist_add(&defect->needs_pass_in, line->remark);
	else if (!strcmp(key, "run") && line->remark)
		strlist_add(&defect->commands, line->remark);
	else if (!strcmp(key, "expected"))
		defect->is_expected = true;
	else if (!strcmp(key, "named-by-judge"))
		defect->is_named_by_judge = true;
	else
		return fail(error, "'%s' is no key, or lacks its value", key);
	return 0;
}

const struct registry *defects(void)
{
	static struct registry all = { .kind = "defect" };
	static struct strlist ids;

	if (!ids.count)
		embedded_dirs(PARENT, "defect.conf", &ids);
	while (all.count < ids.count) {
		struct defect *defect = xcalloc(1, sizeof(*defect));

		defect->id = ids.items[all.count];
		defect->suspects = SUSPECT_KERNEL;
		embedded_parse(PARENT, defect->id, "defect.conf", read_line, defect);
		registry_add(&all, defect);
	}
	return &all;
}

const char *defect_file(const struct defect *defect, const char *name)
{
	return embedded_file(PARENT "/%s/%s", defect->id, name);
}

static const char *next_line(const char *text)
{
	const char *end = strchrnul(text, '\n');

	return end + (*end == '\n');
}

char *defect_program(const struct defect *defect)
{
	static const char shared[] = "#include \"../";
	const char *source = defect_file(defect, "reproducer.c") ?: "", *rest = next_line(source);
	struct text whole = { 0 };

	if (!*source)
		return NULL;
	/* Every file's first line is its SPDX line, which the whole needs once. */
	text_add(&whole, "%.*s", (int)(rest - source), source);
	for (; starts_with(rest, shared); rest = next_line(rest)) {
		const char *name = rest + strlen(shared);
		const char *header = embedded_file(PARENT "/%.*s", (int)strcspn(name, "\""), name);

		text_add(&whole, "%s\n", next_line(header ?: ""));
	}
	text_add(&whole, "%s", rest + (*rest == '\n'));
	return text_take(&whole);
}

bool defect_fits(const struct defect *defect, const json_t *target, const struct result *result)
{
	/* A finding of explore has its defect's id in its name instead. */
	if (defect->is_named_by_judge && !result->reproducer)
		return result->defect && !strcmp(result->defect, defect->id);
	for (size_t i = 0; i < defect->match_count; i++)
		if (match_failure(&defect->matches[i], target, result))
			return true;
	return false;
}

bool defect_is_ruled_out(const struct defect *defect, const struct result *result)
{
	for (size_t i = 0; i < defect->needs_error_in.count; i++)
		if (experiment_named(result, defect->needs_error_in.items[i]) == EXPERIMENT_PASSES)
			return true;
	for (size_t i = 0; i < defect->needs_pass_in.count; i++)
		if (experiment_named(result, defect->needs_pass_in.items[i]) == EXPERIMENT_SAME)
			return true;
	return result->suspects && defect->suspects & ~result->suspects;
}

void result_defect(struct result *result, const char *id)
{
	struct error error;
	const struct defect *defect = registry_find(defects(), id, &error);

	if (!defect) {
		result_error(result, "%s", error.text);
		return;
	}
	free(result->defect);
	result->defect = xstrdup(id);
	result_note(result, "%s", defect->cause);
}
