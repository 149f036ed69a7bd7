// SPDX-License-Identifier: GPL-2.0
#include "api/match.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/suggest.h"
#include "base/units.h"

#define GLOB_SIGNS "*?[]\\"
#define VERSION_PARTS 3
#define VERSION_PART_MAX 0xffff

/* Parts left out read as the filler, so that "..6.1" takes in every 6.1.y. Gives the rest. */
static const char *take_version(const char *text, uint64_t filler, uint64_t *version)
{
	bool more = true;

	*version = 0;
	for (int part = 0; part < VERSION_PARTS; part++) {
		const char *digits = text + (part && *text == '.');
		uint64_t number = filler;
		char *end;

		more = more && isdigit((unsigned char)*digits);
		if (more) {
			number = strtoull(digits, &end, 10);
			text = end;
		}
		*version = *version << 16 | MIN(number, VERSION_PART_MAX);
	}
	return text;
}

static int parse_versions(struct versions *range, const char *key, const char *value,
			  struct error *error)
{
	const char *dots = strstr(value, "..");
	const char *first_end = take_version(value, 0, &range->from);
	const char *end = take_version(dots ? dots + 2 : value, VERSION_PART_MAX, &range->to);

	if (*end || (dots && first_end != dots) || range->from > range->to)
		return fail(error, "'%s' is not a %s range, such as 6.1, 5.10..6.12 or ..6.15",
			    value, key);
	return 0;
}

static int parse_midr(struct match *match, char *value, struct error *error)
{
	const char *midr = strsep(&value, "/");

	match->midr_mask = MIDR_MODEL_MASK;
	if (parse_integer(midr, 0, UINT32_MAX, &match->midr, error))
		return -1;
	return value ? parse_integer(value, 1, UINT32_MAX, &match->midr_mask, error) : 0;
}

static int parse_diagnoses(struct match *match, char *value, struct error *error)
{
	for (const char *name; (name = strsep(&value, ","));) {
		if (!name_is_plain(name))
			return fail(error, "'%s' is not a diagnosis; write a list with no spaces",
				    name);
		strlist_add(&match->diagnoses, name);
	}
	return 0;
}

static int parse_choice(const char *value, const char *first, const char *second,
			enum choice *choice, struct error *error)
{
	*choice = !strcmp(value, first) ? FIRST : (!strcmp(value, second) ? SECOND : EITHER);
	return *choice ? 0 : fail(error, "'%s' is neither %s nor %s", value, first, second);
}

static int parse_condition(struct match *match, char *word, struct error *error)
{
	const char *key = strsep(&word, "=");
	AUTO_STRLIST struct strlist keys = { 0 };

	strlist_add_all(&keys, "diagnosis", "kernel", "perf", "midr", "on", "timing", "counter-hz",
			"machine", "defect", "cause", "occurs", "within", NULL);
	if (!strlist_has(&keys, key)) {
		error_unknown(error, "keyword", key, &keys);
		return word ? -1 : fail(error, "%s (a reason goes after \" -- \")", error->text);
	}
	if (!word || !*word)
		return fail(error, "%s needs =VALUE", key);
	if (!strcmp(key, "diagnosis"))
		return parse_diagnoses(match, word, error);
	if (!strcmp(key, "within"))
		return within_parse(&match->within, word, error);
	if (!strcmp(key, "kernel"))
		return parse_versions(&match->kernel, key, word, error);
	if (!strcmp(key, "perf"))
		return parse_versions(&match->perf, key, word, error);
	if (!strcmp(key, "midr"))
		return parse_midr(match, word, error);
	if (!strcmp(key, "on"))
		return parse_choice(word, "emulated", "real", &match->on, error);
	if (!strcmp(key, "timing"))
		return parse_choice(word, "exact", "free", &match->timing, error);
	if (!strcmp(key, "machine") || !strcmp(key, "defect")) {
		char **name = strcmp(key, "defect") ? &match->machine : &match->defect;

		free(*name);
		*name = xstrdup(word);
		return 0;
	}
	if (!strcmp(key, "cause"))
		return parse_choice(word, "unproven", "proven", &match->cause, error);
	if (!strcmp(key, "occurs"))
		return parse_choice(word, "sometimes", "always", &match->occurs, error);
	return parse_integer(word, 1, INT64_MAX, &match->counter_hz, error);
}

static char *lower_case(const char *word)
{
	char *copy = xstrdup(word);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return copy;
}

/* Reports print "100 µs", so people type it so. */
static bool is_followed_by_unit(const struct strlist *words, size_t i)
{
	const char *word = words->items[i], *next = words->items[i + 1];

	return !strncasecmp(word, "within=", strlen("within=")) &&
	       isdigit((unsigned char)word[strlen(word) - 1]) && next && !strchr(next, '=');
}

int match_parse(struct match *match, const struct strlist *words, struct error *error)
{
	*match = (struct match){ .words = strlist_join(words, " "),
				 .glob = lower_case(words->items[0]) };
	match->head_length = strcspn(match->glob, GLOB_SIGNS);
	for (match->tail = match->glob; strpbrk(match->tail, GLOB_SIGNS);)
		match->tail++;
	match->tail_length = strlen(match->tail);
	for (size_t i = 1; i < words->count; i++) {
		bool has_unit = is_followed_by_unit(words, i);
		AUTO_FREE char *whole = xasprintf("%s%s%s", words->items[i], has_unit ? " " : "",
						  has_unit ? words->items[i + 1] : "");
		AUTO_FREE char *word = lower_case(whole);

		i += has_unit;
		if (parse_condition(match, word, error))
			return -1;
	}
	if (!match->diagnoses.count)
		return fail(error,
			    "the entry needs diagnosis=NAME, so that other failures still show");
	if (match->cause == FIRST && match->on == SECOND)
		return fail(error,
			    "an entry of unproven cause applies only in QEMU, never on=real");
	return 0;
}

void match_free(struct match *match)
{
	free(match->words);
	free(match->glob);
	free(match->machine);
	free(match->defect);
	strlist_free(&match->diagnoses);
}

static bool has_cpu(const struct match *match, const json_t *target)
{
	json_t *cpu;
	size_t index;

	json_array_foreach(json_object_get(target, "cpus"), index, cpu) {
		int64_t midr = strtoll(json_get_text(cpu, "midr", "0"), NULL, 16);

		if (!((midr ^ match->midr) & match->midr_mask))
			return true;
	}
	return false;
}

/* A version that is not known lies in no range. */
static bool has_version(struct versions range, const json_t *target, const char *key)
{
	uint64_t version;

	take_version(json_get_text(target, key, ""), 0, &version);
	return !range.to || (version && version >= range.from && version <= range.to);
}

static bool fits_target(const struct match *match, const json_t *target)
{
	bool emulated = json_is_true(json_object_get(target, "emulated"));
	const char *machine = json_get_text(target, "machine", emulated ? "default" : "");
	const char *timing = json_get_text(target, "timing", "");

	return has_version(match->kernel, target, "kernel") &&
	       has_version(match->perf, target, "perf") &&
	       (!match->midr_mask || has_cpu(match, target)) &&
	       (!match->on || (match->on == FIRST) == emulated) &&
	       (match->cause != FIRST || emulated) &&
	       (!match->timing || !strcmp(timing, match->timing == FIRST ? "exact" : "free")) &&
	       (!match->machine || !strcmp(match->machine, machine)) &&
	       (!match->counter_hz ||
		match->counter_hz == json_integer_value(json_object_get(target, "counter_hz")));
}

/* A year's history asks a hundred million times, and fnmatch() is slow to say no. */
static bool has_name(const struct match *match, const char *name)
{
	size_t length = strlen(name);

	return length >= match->tail_length &&
	       !strcmp(name + length - match->tail_length, match->tail) &&
	       !strncmp(name, match->glob, match->head_length) && !fnmatch(match->glob, name, 0);
}

bool match_applies(const struct match *match, const json_t *target, const char *name)
{
	return has_name(match, name) && (!target || fits_target(match, target));
}

bool match_signature(const struct match *match, const json_t *target, const struct result *result)
{
	return strlist_has(&match->diagnoses, result->diagnosis) &&
	       (!match->defect || (result->defect && !strcmp(match->defect, result->defect))) &&
	       match_applies(match, target, result->name);
}

bool match_failure(const struct match *match, const json_t *target, const struct result *result)
{
	return match_signature(match, target, result) && within_holds(&match->within, result);
}

char *match_suggest(const struct result *result)
{
	struct shown size = within_suggest(result);
	struct text words = { 0 };

	text_add(&words, "%s diagnosis=%s", result->name, result->diagnosis);
	if (result->defect && name_is_plain(result->defect))
		text_add(&words, " defect=%s", result->defect);
	if (*size.text)
		text_add(&words, " within=%s", size.text);
	if (result->failures && result->failures < result->runs)
		text_add(&words, " occurs=sometimes");
	return text_take(&words);
}
