// SPDX-License-Identifier: GPL-2.0
#include "run/journal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

#define JOURNAL_FORMAT 1
#define JOURNAL_LIMIT (256 << 20)

int journal_open(const char *dir, size_t keep_bytes, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/" JOURNAL_FILE, dir);
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);

	if (fd < 0 || ftruncate(fd, (off_t)keep_bytes) || dir_sync(dir, error)) {
		error_format(error, error_errno(), "cannot write %s", path);
		fd_close(&fd);
	}
	return fd;
}

int journal_append(int fd, json_t *entry, struct error *error)
{
	AUTO_FREE char *line = json_encode(entry, JSON_COMPACT);
	off_t end = lseek(fd, 0, SEEK_END);
	int status = 0;

	if (!line || write_all(fd, line, strlen(line)) || fdatasync(fd)) {
		status = fail_errno(error, "cannot write the journal");
		if (ftruncate(fd, end))
			error_format(error, 0, "%s, and its last line is torn", error->text);
	}
	json_decref(entry);
	return status;
}

int journal_start(int fd, const json_t *run, const struct strlist *cases, struct error *error)
{
	return journal_append(fd,
			      json_pack("{si sO so}", "journal", JOURNAL_FORMAT, "run", run,
					"cases", strlist_to_json(cases)),
			      error);
}

static void replace(json_t **place, json_t *object)
{
	if (json_is_object(object)) {
		json_decref(*place);
		*place = json_incref(object);
	}
}

static int replay(const json_t *entry, struct results *results, struct journal_state *state,
		  struct error *error)
{
	const char *begun = json_get_text(entry, "begin", NULL);
	const char *warning = json_get_text(entry, "warning", NULL);
	const json_t *stored = json_object_get(entry, "result");
	struct result result;
	json_t *name;
	size_t index;

	if (json_integer_value(json_object_get(entry, "journal")) > JOURNAL_FORMAT)
		return fail(error, "its format needs a newer perfproof");
	replace(&results->run, json_object_get(entry, "run"));
	replace(&results->target, json_object_get(entry, "target"));
	json_array_foreach(json_object_get(entry, "cases"), index, name)
		if (json_is_string(name) && name_is_plain(json_string_value(name)))
			strlist_add(&state->cases, json_string_value(name));
	if (stored && result_from_json(stored, &result, error))
		return -1;
	if (stored)
		strlist_remove(&state->running, results_add(results, &result)->name);
	if (begun && name_is_plain(begun) && !strlist_has(&state->running, begun))
		strlist_add(&state->running, begun);
	strlist_remove(&state->running, json_get_text(entry, "withdraw", ""));
	if (warning)
		strlist_add(&results->warnings, warning);
	return 0;
}

int journal_read(const char *dir, struct results *results, struct journal_state *state,
		 struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/" JOURNAL_FILE, dir);
	size_t size = 0;
	AUTO_FREE char *text =
		file_exists(path) ? file_read(path, JOURNAL_LIMIT, &size, error) : xstrdup("");
	int status = text ? 0 : -1;

	*state = (struct journal_state){ 0 };
	for (size_t number = 1; !status; number++) {
		const char *line = text + state->whole_bytes;
		const char *end = memchr(line, '\n', size - state->whole_bytes);
		AUTO_JSON json_t *entry = end ? json_loadb(line, end - line, 0, NULL) : NULL;

		/* Only the last line can be torn; a crash may leave zeros in it. */
		if (!entry && (!end || end + 1 == text + size))
			break;
		if (!entry || replay(entry, results, state, error))
			status = fail(error, "%s:%zu: %s", path, number,
				      entry ? error->text : "the line is damaged");
		state->whole_bytes = end + 1 - text;
	}
	return status;
}

void add_unrun(struct results *results, const struct strlist *cases, const struct strlist *running,
	       const char *trouble)
{
	for (size_t i = 0; i < cases->count; i++) {
		struct result result;

		if (results_find(results, cases->items[i]))
			continue;
		result_init(&result, cases->items[i], 0);
		if (strlist_has(running, result.name))
			result_error(&result, DIED_REASON);
		else
			result_error(&result, NOT_RUN_LEAD "%.*s", (int)strcspn(trouble, "\n"),
				     trouble);
		results_add(results, &result);
	}
}

int run_load(struct results *results, const char *path, struct error *error)
{
	AUTO_FREE char *summary = xasprintf("%s/" RESULTS_FILE, path);
	AUTO_FREE char *journal = xasprintf("%s/" JOURNAL_FILE, path);
	bool unfinished = !file_exists(summary) && file_exists(journal);
	struct journal_state state;
	int status;

	if (!unfinished)
		return results_load(results, path, error);
	results_init(results, &(struct strlist){ 0 });
	results->dir = xstrdup(path);
	status = journal_read(path, results, &state, error);
	strlist_add(&results->warnings, "the run has not finished; --resume goes on with it");
	add_unrun(results, &state.cases, &state.running, "the run has not finished");
	strlist_free(&state.cases);
	strlist_free(&state.running);
	if (status)
		results_free(results);
	return status;
}
