// SPDX-License-Identifier: GPL-2.0
#include "run/expect.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/case.h"
#include "api/defect.h"
#include "base/lines.h"

struct expectation {
	struct match match;
	char *reason;
};

struct expectations {
	struct expectation *items;
	size_t count;
};

static int parse_entry(const struct line *line, void *context, struct error *error)
{
	struct expectations *set = context;
	struct expectation *entry = APPEND(set->items, set->count);
	int status = match_parse(&entry->match, &line->words, error);

	entry->reason = text_clean(line->remark ? line->remark : "", true);
	if (result_glob_check(entry->match.glob, error) || status)
		return -1;
	if (entry->match.defect && !registry_find(defects(), entry->match.defect, error))
		return -1;
	return *entry->reason ? 0
			      : fail(error, "the entry needs a reason or a link, after \" -- \"");
}

static struct expectations *unless_failed(struct expectations *set, int status)
{
	if (!status)
		return set;
	expectations_free(set);
	return NULL;
}

struct expectations *expectations_parse(const char *name, const char *text, struct error *error)
{
	struct expectations *set = xcalloc(1, sizeof(*set));

	return unless_failed(set, lines_parse(name, text, parse_entry, set, error));
}

struct expectations *expectations_from_json(const json_t *lines, struct error *error)
{
	struct expectations *set;
	AUTO_TEXT struct text text = { 0 };
	const json_t *line;
	size_t index;

	json_array_foreach(lines, index, line)
		text_add(&text, "%s\n", json_is_string(line) ? json_string_value(line) : "");
	set = expectations_parse("the run's expectations", text_get(&text), error);
	return set;
}

struct expectations *expectations_load(const struct strlist *paths, struct error *error)
{
	bool built_in = !paths->count || strlist_has(paths, "default");
	AUTO_TEXT struct text lines = { 0 };
	struct expectations *set = xcalloc(1, sizeof(*set));
	int status = 0;

	/* The user's entries come first, so that their tickets and their sizes are what counts. */
	for (size_t i = 0; !status && i < paths->count; i++)
		if (strcmp(paths->items[i], "default"))
			status = lines_read(paths->items[i], parse_entry, set, error);
	for_each_registered(struct defect, defect, defects())
		for (size_t i = 0; built_in && defect->is_expected && i < defect->match_count; i++)
			text_add(&lines, "%s -- %s\n", defect->matches[i].words, defect->summary);
	return unless_failed(set,
			     status
				     ?: lines_parse("the built-in expectations", text_get(&lines),
						    parse_entry, set, error));
}

void expectations_free(struct expectations *set)
{
	for (size_t i = 0; set && i < set->count; i++) {
		match_free(&set->items[i].match);
		free(set->items[i].reason);
	}
	if (set)
		free(set->items);
	free(set);
}

json_t *expectations_to_json(const struct expectations *set, const struct strlist *names)
{
	json_t *lines = json_array();

	for (size_t i = 0; i < set->count; i++) {
		const struct expectation *entry = &set->items[i];
		size_t at = 0;

		while (names && at < names->count &&
		       !match_applies(&entry->match, NULL, names->items[at]))
			at++;
		if (!names || at < names->count)
			json_array_append_new(
				lines, json_sprintf("%s -- %s", entry->match.words, entry->reason));
	}
	return lines;
}

/* For a failure that no entry of the set matches. NULL if it resembles none. */
static char *explain_mismatch(const struct expectations *set, const json_t *target,
			      const struct result *result)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct expectation *entry = &set->items[i];

		if (match_signature(&entry->match, target, result))
			return xasprintf(
				"the known failure '%s' is limited to within=%s, and this one is larger, or is not measured in that unit",
				entry->reason, entry->match.within.text.text);
	}
	for_each_registered(struct defect, defect, defects())
		for (size_t i = 0; defect->is_expected && i < defect->match_count; i++)
			if (match_failure(&defect->matches[i], target, result))
				return xasprintf(
					"it is the built-in known failure %s, but --expect replaces the built-in set; `--expect default` keeps that too, as expect=default,FILE does in a board list",
					defect->id);
	return NULL;
}

/* Once an entry has refused a failure for its size, only one with a larger size can excuse it. */
static const struct expectation *find_entry(const struct expectations *set, const json_t *target,
					    const struct result *result)
{
	bool was_too_large = false;

	for (const struct expectation *at = set->items; at < set->items + set->count; at++) {
		const struct match *match = &at->match;

		if (result->status == STATUS_PASS && match->occurs != FIRST &&
		    match_applies(match, target, result->name))
			return at;
		if (result->status != STATUS_FAIL || !match_signature(match, target, result))
			continue;
		if (match->within.kind == WITHIN_ANY ? !was_too_large
						     : within_holds(&match->within, result))
			return at;
		was_too_large = true;
	}
	return NULL;
}

void expectations_apply(const struct expectations *set, const json_t *target, struct result *result)
{
	const struct expectation *entry;

	if (result->status == STATUS_XFAIL || result->status == STATUS_XPASS)
		result->status = result->status == STATUS_XFAIL ? STATUS_FAIL : STATUS_PASS;
	free(result->expected);
	free(result->not_expected);
	result->expected = result->not_expected = NULL;
	entry = find_entry(set, target, result);
	if (entry) {
		result->status = result->status == STATUS_PASS ? STATUS_XPASS : STATUS_XFAIL;
		result->expected = xstrdup(entry->reason);
	} else if (result->status == STATUS_FAIL) {
		result->not_expected = explain_mismatch(set, target, result);
	}
}
