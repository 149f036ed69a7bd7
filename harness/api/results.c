// SPDX-License-Identifier: GPL-2.0
#include "api/results.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/files.h"

void results_init(struct results *results, const struct strlist *command)
{
	time_t now = time(NULL);
	char started[32];

	strftime(started, sizeof(started), "%FT%TZ", gmtime(&now));
	*results = (struct results){
		.run = json_pack("{ss so ss}", "version", PERFPROOF_VERSION, "command",
				 strlist_to_json(command), "started", started),
		.target = json_pack("{ss ss ss s[]}", "arch", "", "kernel", "", "perf", "",
				    "modelled"),
		.recordings = json_array(),
	};
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->count; i++)
		result_free(&results->items[i]);
	free(results->items);
	free(results->dir);
	json_decref(results->run);
	json_decref(results->target);
	json_decref(results->recordings);
	strlist_free(&results->warnings);
	*results = (struct results){ 0 };
}

struct result *results_add(struct results *results, struct result *result)
{
	struct result *place = APPEND(results->items, results->count);

	*place = *result;
	*result = (struct result){ 0 };
	return place;
}

struct result *results_find(const struct results *results, const char *name)
{
	for (size_t i = 0; i < results->count; i++)
		if (!strcmp(results->items[i].name, name))
			return &results->items[i];
	return NULL;
}

void results_tally(const struct results *results, size_t tally[STATUS_COUNT])
{
	memset(tally, 0, STATUS_COUNT * sizeof(*tally));
	for (size_t i = 0; i < results->count; i++)
		tally[results->items[i].status]++;
}

enum exit_code results_exit_code(const struct results *results)
{
	size_t tally[STATUS_COUNT];

	results_tally(results, tally);
	if (tally[STATUS_FAIL])
		return EXIT_FAILED;
	if (tally[STATUS_ERROR])
		return EXIT_BROKEN;
	return tally[STATUS_SKIP] == results->count ? EXIT_NOTHING_CHECKED : EXIT_PASSED;
}

void results_fold_down(struct results *results)
{
	AUTO_RESULT struct result down = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < results->count; i++) {
		struct result *result = &results->items[i];

		if (result->status != STATUS_ERROR ||
		    !starts_with(result->reason, NOT_RUN_LEAD BOARD_DOWN_LEAD)) {
			results->items[kept++] = *result;
			continue;
		}
		if (!down.name) {
			result_init(&down, BOARD_DOWN, 0);
			result_error(&down, "%s", result->reason + strlen(NOT_RUN_LEAD));
		}
		strlist_add(&down.not_run, result->name);
		result_free(result);
	}
	results->count = kept;
	if (down.name)
		results_add(results, &down);
}

const char *results_down_cause(const struct results *results)
{
	/* Older runs say this of each case, also where a board answered but could not run them. */
	static const char old_lead[] = NOT_RUN_LEAD "cannot start on the board: ";
	static const char *const answers[] = { "no directory for a program",
					       "cannot copy the program", "program does not run",
					       "interrupted" };
	const struct result *last = results->count ? &results->items[results->count - 1] : NULL;
	const char *reason = last && last->status == STATUS_ERROR ? last->reason : "";

	if (starts_with(reason, BOARD_DOWN_LEAD))
		return reason + strlen(BOARD_DOWN_LEAD);
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
		if (strstr(reason, answers[i]))
			return NULL;
	return starts_with(reason, old_lead) ? reason + strlen(old_lead) : NULL;
}

bool results_are_retirement(const struct results *results)
{
	return !results->count && json_is_true(json_object_get(results->run, "retired"));
}

size_t results_lacking_perf(const struct results *results)
{
	size_t count = 0;

	for (size_t i = 0; i < results->count; i++)
		count += result_lacks_perf(&results->items[i]);
	return count;
}

static void add_lines(struct strlist *lines, const json_t *array)
{
	json_t *item;
	size_t index;

	json_array_foreach(array, index, item) {
		AUTO_FREE char *line =
			text_clean(json_is_string(item) ? json_string_value(item) : "?", true);

		strlist_add(lines, line);
	}
}

char *results_modelled(const struct results *results)
{
	AUTO_STRLIST struct strlist names = { 0 };

	add_lines(&names, json_object_get(results->target, "modelled"));
	return strlist_join(&names, ", ");
}

void trace_units_add(json_t *units, int cpu, json_t *registers)
{
	AUTO_JSON json_t *own = registers;
	AUTO_FREE char *list = NULL;
	struct cpus cpus = { 0 };
	size_t i = 0;

	if (!json_object_size(own))
		return;
	while (i < json_array_size(units) &&
	       !json_equal(json_object_get(json_array_get(units, i), "registers"), own))
		i++;
	if (i == json_array_size(units))
		json_array_append_new(units, json_pack("{sO}", "registers", own));
	else
		cpus_parse(json_get_text(json_array_get(units, i), "cpus", ""), &cpus,
			   &(struct error){ "" });
	cpus_add(&cpus, cpu);
	list = cpus_format(&cpus);
	json_object_set_new(json_array_get(units, i), "cpus", json_string(list));
}

json_t *results_to_json(const struct results *results)
{
	json_t *items = json_array();

	for (size_t i = 0; i < results->count; i++)
		json_array_append_new(items, result_to_json(&results->items[i]));
	return json_pack("{si sO sO sO so so}", "format", RESULTS_FORMAT, "run", results->run,
			 "target", results->target, "recordings", results->recordings, "results",
			 items, "warnings", strlist_to_json(&results->warnings));
}

static json_t *parse_json(const char *path, const char *text, size_t size, struct error *error)
{
	json_error_t problem;
	json_t *document = json_loadb(text, size, 0, &problem);

	if (!document)
		error_format(error, 0, "%s:%d: not JSON: %s", path, problem.line, problem.text);
	return document;
}

static json_t *load_json(const char *path, struct error *error)
{
	size_t size;
	AUTO_FREE char *text = file_read(path, JSON_LIMIT, &size, error);

	return text ? parse_json(path, text, size, error) : NULL;
}

int results_save(const struct results *results, struct error *error)
{
	AUTO_JSON json_t *document = results_to_json(results);

	return json_save(document, JSON_INDENT(1), results->dir, RESULTS_FILE, error);
}

/* A new reference to the member if it has the fallback's type, else the fallback. */
static json_t *member_or(const json_t *document, const char *key, json_t *fallback)
{
	json_t *member = json_object_get(document, key);

	if (!member || json_typeof(member) != json_typeof(fallback))
		return fallback;
	json_decref(fallback);
	return json_incref(member);
}

static int from_json(struct results *results, const json_t *document, struct error *error)
{
	json_int_t format = json_integer_value(json_object_get(document, "format"));
	const json_t *items = json_object_get(document, "results");
	json_t *item;
	size_t index;

	if (format > RESULTS_FORMAT)
		return fail(error, "it has format %lld, which needs a newer perfproof", format);
	if (format < 1 || !json_is_array(items))
		return fail(error, "it does not hold perfproof's results");
	results->run = member_or(document, "run", json_object());
	results->target = member_or(document, "target", json_object());
	results->recordings = member_or(document, "recordings", json_array());
	add_lines(&results->warnings, json_object_get(document, "warnings"));
	json_array_foreach(items, index, item) {
		struct result result;

		if (result_from_json(item, &result, error))
			return -1;
		results_add(results, &result);
	}
	return 0;
}

int results_parse(struct results *results, const char *file, const char *text, size_t size,
		  struct error *error)
{
	AUTO_JSON json_t *document = parse_json(file, text, size, error);
	const char *slash = strrchr(file, '/');

	*results = (struct results){ 0 };
	if (!document)
		return -1;
	if (from_json(results, document, error)) {
		results_free(results);
		return fail(error, "%s: %s", file, error->text);
	}
	results->dir = slash ? xasprintf("%.*s", (int)(slash - file), file) : xstrdup(".");
	return 0;
}

int results_load(struct results *results, const char *path, struct error *error)
{
	AUTO_FREE char *file = is_dir(path) ? xasprintf("%s/" RESULTS_FILE, path) : xstrdup(path);
	size_t size;
	AUTO_FREE char *text = file_read(file, JSON_LIMIT, &size, error);

	*results = (struct results){ 0 };
	return text ? results_parse(results, file, text, size, error) : -1;
}

int detail_save(const char *dir, const struct result *result, struct error *error)
{
	AUTO_FREE char *own = xasprintf("%s/%s", dir, result->name);
	AUTO_JSON json_t *stored = json_copy(result->detail);
	int status = 0;

	json_object_del(stored, "binding");
	if (stored &&
	    (dir_make(own, error) || json_save(stored, JSON_COMPACT, own, DETAIL_FILE, error)))
		status = -1;
	return status;
}

void details_load(struct results *results)
{
	for (size_t i = 0; results->dir && i < results->count; i++) {
		struct result *result = &results->items[i];
		AUTO_FREE char *path = xasprintf("%s/%s/" DETAIL_FILE, results->dir, result->name);
		struct error error;

		if (!result->detail && file_exists(path) &&
		    !(result->detail = load_json(path, &error)))
			progress("warning: %s", error.text);
	}
}

bool results_started(const struct results *results, time_t *started_s)
{
	struct tm parts = { 0 };
	const char *end = strptime(json_get_text(results->run, "started", ""), "%FT%TZ", &parts);

	*started_s = timegm(&parts);
	return end && !*end;
}

char *evidence_location(const struct results *results, const struct result *result)
{
	char *inside;

	if (!result->evidence)
		return NULL;
	if (!results->dir || *result->evidence == '/')
		return xstrdup(result->evidence);
	inside = xasprintf("%s/%s", results->dir, result->evidence);
	/* analyze leaves its recordings where they are. */
	if (!json_array_size(results->recordings) || file_exists(inside))
		return inside;
	free(inside);
	return xstrdup(result->evidence);
}

/* JSON holds only UTF-8, so any other byte of a name was stored as \xNN. */
static char *path_on_disk(const char *stored)
{
	return file_exists(stored) ? xstrdup(stored) : text_restore(stored);
}

char *recording_location(const struct results *results, const struct result *result)
{
	AUTO_FREE char *stored = NULL;
	const json_t *recording;
	char *found;
	size_t i;

	json_array_foreach(results->recordings, i, recording) {
		if (!result->evidence ||
		    strcmp(json_get_text(recording, "path", ""), result->evidence))
			continue;
		found = path_on_disk(json_get_text(recording, "absolute_path", ""));
		if (file_exists(found))
			return found;
		free(found);
	}
	stored = evidence_location(results, result);
	return path_on_disk(stored ?: "");
}

void results_command_line(const struct results *results, struct strlist *words)
{
	strlist_add_json(words, json_object_get(results->run, "command"));
}

void results_flag_values(const struct results *results, const char *flag, struct strlist *values)
{
	const json_t *words = json_object_get(results->run, "command");
	size_t length = strlen(flag);

	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i)) ?: "";

		if (!starts_with(word, flag))
			continue;
		if (word[length] == '=')
			strlist_add(values, word + length + 1);
		else if (!word[length])
			strlist_add(values, json_string_value(json_array_get(words, i + 1)) ?: "");
	}
}

const json_t *result_recording(const struct results *results, const struct result *result)
{
	size_t number = recording_number(result->name), index = number ? number - 1 : 0;

	/* One that could not be read has a number, but no entry. */
	for (size_t i = 0; i < results->count; i++)
		if (starts_with(results->items[i].name, "recording-") &&
		    recording_number(results->items[i].name) < number)
			index--;
	return json_array_get(results->recordings, index);
}

size_t recording_number(const char *name)
{
	const char *dash = strrchr(name, '-');

	return dash && !dash[1 + strspn(dash + 1, "0123456789")] ? strtoul(dash + 1, NULL, 10) : 0;
}
