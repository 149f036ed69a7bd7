#include "run/expect.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/lines.h"
#include "base/units.h"
#include "run/case.h"

#define VERSION_PARTS 3
#define VERSION_PART_MAX 0xffff
/* All of MIDR_EL1 but the variant and the revision. */
#define MIDR_MODEL_MASK 0xff0ffff0

__asm__(".pushsection .rodata\n"
	".global built_in_expectations\n"
	"built_in_expectations:\n"
	".incbin \"fixtures/expectations/default.txt\"\n"
	".incbin \"fixtures/expectations/qemu.txt\"\n"
	".byte 0\n"
	".popsection");
extern const char built_in_expectations[];

enum choice {
	EITHER,
	FIRST,
	SECOND
};

struct expectation {
	char *glob, *reason;
	char *words; /* the line up to its reason */
	struct strlist diagnoses;
	uint64_t kernel_from, kernel_to;
	int64_t midr, midr_mask, counter_hz;
	enum choice on;	    /* emulated, real */
	enum choice timing; /* exact, free */
	enum choice cause;  /* unproven, proven */
	enum choice occurs; /* sometimes, always */
};

struct expectations {
	struct expectation *items;
	size_t count;
};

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

static int parse_kernel(struct expectation *entry, char *value, struct error *error)
{
	const char *dots = strstr(value, "..");
	const char *first_end = take_version(value, 0, &entry->kernel_from);
	const char *end =
		take_version(dots ? dots + 2 : value, VERSION_PART_MAX, &entry->kernel_to);

	if (*end || (dots && first_end != dots) || entry->kernel_from > entry->kernel_to)
		return fail(error, "'%s' is not a kernel range, such as 6.1, 5.10..6.12 or ..6.15",
			    value);
	return 0;
}

static int parse_midr(struct expectation *entry, char *value, struct error *error)
{
	const char *midr = strsep(&value, "/");

	entry->midr_mask = MIDR_MODEL_MASK;
	if (parse_integer(midr, 0, UINT32_MAX, &entry->midr, error))
		return -1;
	return value ? parse_integer(value, 1, UINT32_MAX, &entry->midr_mask, error) : 0;
}

static int parse_diagnoses(struct expectation *entry, char *value, struct error *error)
{
	for (const char *name; (name = strsep(&value, ","));) {
		if (!name_is_plain(name))
			return fail(error, "'%s' is not a diagnosis; write a list with no spaces",
				    name);
		strlist_add(&entry->diagnoses, name);
	}
	return 0;
}

static int parse_choice(const char *value, const char *first, const char *second,
			enum choice *choice, struct error *error)
{
	*choice = !strcmp(value, first) ? FIRST : (!strcmp(value, second) ? SECOND : EITHER);
	return *choice ? 0 : fail(error, "'%s' is neither %s nor %s", value, first, second);
}

static int parse_condition(struct expectation *entry, char *word, struct error *error)
{
	const char *key = strsep(&word, "=");
	struct strlist keys = { 0 };

	strlist_add_all(&keys, "diagnosis", "kernel", "midr", "on", "timing", "counter-hz", "cause",
			"occurs", NULL);
	if (!strlist_has(&keys, key)) {
		error_unknown(error, "keyword", key, &keys);
		strlist_free(&keys);
		return word ? -1 : fail(error, "%s (a reason goes after \" -- \")", error->text);
	}
	strlist_free(&keys);
	if (!word || !*word)
		return fail(error, "%s needs =VALUE", key);
	if (!strcmp(key, "diagnosis"))
		return parse_diagnoses(entry, word, error);
	if (!strcmp(key, "kernel"))
		return parse_kernel(entry, word, error);
	if (!strcmp(key, "midr"))
		return parse_midr(entry, word, error);
	if (!strcmp(key, "on"))
		return parse_choice(word, "emulated", "real", &entry->on, error);
	if (!strcmp(key, "timing"))
		return parse_choice(word, "exact", "free", &entry->timing, error);
	if (!strcmp(key, "cause"))
		return parse_choice(word, "unproven", "proven", &entry->cause, error);
	if (!strcmp(key, "occurs"))
		return parse_choice(word, "sometimes", "always", &entry->occurs, error);
	return parse_integer(word, 1, INT64_MAX, &entry->counter_hz, error);
}

static char *lower_case(const char *word)
{
	char *copy = xstrdup(word);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return copy;
}

static int parse_entry(const struct line *line, void *context, struct error *error)
{
	struct expectations *set = context;
	struct expectation *entry = APPEND(set->items, set->count);
	int status;

	entry->glob = lower_case(line->words.items[0]);
	entry->reason = text_clean(line->remark ? line->remark : "", true);
	entry->words = strlist_join(&line->words, " ");
	entry->kernel_to = UINT64_MAX;
	status = case_glob_check(entry->glob, error);
	for (size_t i = 1; !status && i < line->words.count; i++) {
		char *word = lower_case(line->words.items[i]);

		status = parse_condition(entry, word, error);
		free(word);
	}
	if (status)
		return -1;
	if (!entry->diagnoses.count)
		return fail(error,
			    "the entry needs diagnosis=NAME, so that other failures still show");
	if (!*entry->reason)
		return fail(error, "the entry needs a reason or a link, after \" -- \"");
	if (entry->cause == FIRST && entry->on == SECOND)
		return fail(error,
			    "an entry of unproven cause applies only in QEMU, never on=real");
	return 0;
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

struct expectations *expectations_load(const struct strlist *paths, struct error *error)
{
	bool built_in = !paths->count || strlist_has(paths, "default");
	struct expectations *set = expectations_parse("the built-in expectations",
						      built_in ? built_in_expectations : "", error);
	int status = 0;

	for (size_t i = 0; set && !status && i < paths->count; i++)
		if (strcmp(paths->items[i], "default"))
			status = lines_read(paths->items[i], parse_entry, set, error);
	return unless_failed(set, status);
}

void expectations_free(struct expectations *set)
{
	for (size_t i = 0; set && i < set->count; i++) {
		free(set->items[i].glob);
		free(set->items[i].reason);
		free(set->items[i].words);
		strlist_free(&set->items[i].diagnoses);
	}
	if (set)
		free(set->items);
	free(set);
}

json_t *expectations_to_json(const struct expectations *set, const struct strlist *cases)
{
	json_t *lines = json_array();

	for (size_t i = 0; i < set->count; i++) {
		const struct expectation *entry = &set->items[i];
		size_t at = 0;

		while (at < cases->count && fnmatch(entry->glob, cases->items[at], 0))
			at++;
		if (at < cases->count)
			json_array_append_new(
				lines, json_sprintf("%s -- %s", entry->words, entry->reason));
	}
	return lines;
}

struct expectations *expectations_from_json(const json_t *lines, struct error *error)
{
	struct expectations *set;
	struct text text = { 0 };
	const json_t *line;
	size_t index;

	json_array_foreach(lines, index, line)
		text_add(&text, "%s\n", json_is_string(line) ? json_string_value(line) : "");
	set = expectations_parse("the run's expectations", text_get(&text), error);
	text_free(&text);
	return set;
}

static bool has_cpu(const struct expectation *entry, const json_t *target)
{
	json_t *cpu;
	size_t index;

	json_array_foreach(json_object_get(target, "cpus"), index, cpu) {
		int64_t midr = strtoll(json_get_text(cpu, "midr", "0"), NULL, 16);

		if (!((midr ^ entry->midr) & entry->midr_mask))
			return true;
	}
	return false;
}

static bool applies(const struct expectation *entry, const json_t *target, const char *name)
{
	bool emulated = json_is_true(json_object_get(target, "emulated"));
	const char *timing = json_get_text(target, "timing", "");
	uint64_t kernel;

	take_version(json_get_text(target, "kernel", ""), 0, &kernel);
	return !fnmatch(entry->glob, name, 0) && kernel >= entry->kernel_from &&
	       kernel <= entry->kernel_to && (!entry->midr_mask || has_cpu(entry, target)) &&
	       (!entry->on || (entry->on == FIRST) == emulated) &&
	       (entry->cause != FIRST || emulated) &&
	       (!entry->timing || !strcmp(timing, entry->timing == FIRST ? "exact" : "free")) &&
	       (!entry->counter_hz ||
		entry->counter_hz == json_integer_value(json_object_get(target, "counter_hz")));
}

void expectations_apply(const struct expectations *set, const json_t *target, struct result *result)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct expectation *entry = &set->items[i];

		if (!applies(entry, target, result->name))
			continue;
		if (result->status == STATUS_PASS && entry->occurs != FIRST)
			result->status = STATUS_XPASS;
		else if (result->status == STATUS_FAIL &&
			 strlist_has(&entry->diagnoses, result->diagnosis))
			result->status = STATUS_XFAIL;
		else
			continue;
		free(result->expected);
		result->expected = xstrdup(entry->reason);
		return;
	}
}
