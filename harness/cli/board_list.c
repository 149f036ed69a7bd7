// SPDX-License-Identifier: GPL-2.0
#include "cli/board_list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/case.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/ssh_address.h"
#include "run/runner.h"

struct reading {
	struct board_list *list;
	const char *path;
	struct flag *settings;
	size_t setting_count;
};

static bool flag_is_for_whole_lab(const char *name)
{
	static const char *const names[] = { "target",	"boards", "output", "force",
					     "resume",	"format", "bisect", "label",
					     "verbose", "quiet",  "report" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

void board_add_shared_flags(const struct arguments *arguments, struct strlist *argv)
{
	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!flag_is_for_whole_lab(flag->name))
			strlist_addf(argv, "--%s%s%s", flag->name, *flag->value ? "=" : "",
				     flag->value);
	}
}

static void board_free(struct listed_board *board)
{
	free(board->name);
	free(board->target);
	strlist_free(&board->flags);
	strlist_free(&board->globs);
}

/* Takes over what the board holds, also on failure. */
static int admit(struct board_list *list, struct listed_board *board, struct error *error)
{
	const struct runner *runner = runner_find(board->target, error);
	bool remote = runner && !strcmp(runner->name, "ssh");
	struct ssh_address address;
	int status = -1;

	if (!runner || (remote && ssh_address_parse(board->target, &address, error)))
		goto out;
	if (!board->name)
		board->name = xstrdup(remote ? address.board : runner->name);
	status = 0;
	if (!name_is_plain(board->name) || *board->name == '-')
		status = fail(error,
			      "the name '%.100s' may hold only letters, digits, '.', '_' and "
			      "'-', and starts with neither '.' nor '-'",
			      board->name);
	else if (list->count == MOST_BOARDS)
		status = fail(error, "there are more than %d boards", MOST_BOARDS);
	for (size_t i = 0; !status && i < list->count; i++)
		if (!strcasecmp(list->boards[i].name, board->name))
			status = fail(error,
				      "two boards are called %s; in a board list, "
				      "name=NAME tells them apart",
				      board->name);
out:
	if (status)
		board_free(board);
	else
		*APPEND(list->boards, list->count) = *board;
	return status;
}

int board_list_add(struct board_list *list, const char *target, struct error *error)
{
	return admit(list, &(struct listed_board){ .target = xstrdup(target) }, error);
}

/* A word that names no runner is an ssh host. */
static char *target_of(const char *word)
{
	const char *colon = strchr(word, ':');

	if (!strcasecmp(word, "qemu"))
		return xstrdup("qemu");
	if (!strcasecmp(word, "local"))
		return xstrdup("local");
	if (!strncasecmp(word, "ssh:", strlen("ssh:")))
		return xasprintf("ssh%s", colon);
	/* Neither HOST:PORT nor IPv6, so a mistyped runner, which gets a suggestion later. */
	if (colon && !strchr(colon + 1, ':') && colon[1 + strspn(colon + 1, "0123456789")] &&
	    strcspn(word, "@") > (size_t)(colon - word))
		return xstrdup(word);
	return xasprintf("ssh:%s", word);
}

static int add_globs(struct listed_board *board, const char *value, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(value);
	char *rest = copy, *glob;
	int status = 0;

	while (!status && (glob = strsep(&rest, ","))) {
		status = case_glob_check(glob, error);
		strlist_add(&board->globs, glob);
	}
	return status;
}

/* A file is found from the list's directory, since a timer's working directory is anywhere. */
static char *beside_list(const struct reading *reading, const char *name)
{
	const char *slash = strrchr(reading->path, '/');
	int prefix = slash && *name != '/' ? (int)(slash + 1 - reading->path) : 0;

	return xasprintf("%.*s%s", prefix, reading->path, name);
}

/* A comma parts several, unless it is in the name of a file. */
static int add_expectations(const struct reading *reading, struct listed_board *board,
			    const char *value, struct error *error)
{
	AUTO_FREE char *whole = beside_list(reading, value), *copy = xstrdup(value);
	const char *separators = file_exists(whole) ? "" : ",";

	for (char *rest = copy, *name; (name = strsep(&rest, separators));) {
		bool is_built_in = !strcasecmp(name, "default");
		AUTO_FREE char *path =
			is_built_in ? xstrdup("default") : beside_list(reading, name);

		if (!*name)
			return fail(error,
				    "expect=%s has an empty name; write a list with no spaces",
				    value);
		if (!is_built_in && !file_exists(path))
			return fail_errno(error, "cannot read %s", path);
		strlist_addf(&board->flags, "--expect=%s", path);
	}
	return 0;
}

static int apply(const struct reading *reading, struct listed_board *board,
		 const struct flag *setting, const char *value, struct error *error)
{
	if (!setting->value && value)
		return fail(error, "%s takes no value", setting->name);
	if (!strcmp(setting->name, "retired")) {
		board->is_retired = true;
		return 0;
	}
	if (!setting->value) {
		strlist_addf(&board->flags, "--%s", setting->name);
		return 0;
	}
	if (!value || !*value)
		return fail(error, "%s needs a value: %s=%s", setting->name, setting->name,
			    setting->value);
	if (!strcmp(setting->name, "name")) {
		free(board->name);
		board->name = xstrdup(value);
		return 0;
	}
	if (!strcmp(setting->name, "cases"))
		return add_globs(board, value, error);
	if (!strcmp(setting->name, "expect"))
		return add_expectations(reading, board, value, error);
	strlist_addf(&board->flags, "--%s=%s", setting->name, value);
	return strcmp(setting->name, "require") ? 0 : case_glob_check(value, error);
}

static const struct flag *find_setting(const struct reading *reading, const char *word,
				       struct error *error)
{
	AUTO_FREE char *keyword = xasprintf("%.*s", (int)strcspn(word, "="), word);
	const struct flag *found = NULL;
	AUTO_STRLIST struct strlist names = { 0 };

	for (size_t i = 0; i < reading->setting_count; i++) {
		strlist_add(&names, reading->settings[i].name);
		if (!strcasecmp(keyword, reading->settings[i].name))
			found = &reading->settings[i];
	}
	if (!found)
		error_unknown(error, "keyword", keyword, &names);
	if (!found && !text_closest(keyword, &names))
		error_format(error, 0,
			     "%s. A line is one target and its settings, such as: "
			     "ssh:root@juno name=juno expect=juno.txt",
			     error->text);
	return found;
}

static int read_line(const struct line *line, void *context, struct error *error)
{
	const struct reading *reading = context;
	struct listed_board board = { .target = target_of(line->words.items[0]) };

	for (char **word = line->words.items + 1; *word; word++) {
		const struct flag *setting =
			find_setting(reading, *word + strspn(*word, "-"), error);
		const char *value = strchr(*word, '=');

		if (value)
			value++;
		else if (setting && setting->value && word[1] &&
			 (starts_with(*word, "--") || !strchr(word[1], '=')))
			value = *++word;
		if (!setting || apply(reading, &board, setting, value, error)) {
			board_free(&board);
			return -1;
		}
	}
	return admit(reading->list, &board, error);
}

int board_list_read(struct board_list *list, const char *path, const struct flag *run_flags,
		    struct error *error)
{
	struct reading reading = { .list = list, .path = path };
	size_t before = list->count;
	int status;

	*APPEND(reading.settings, reading.setting_count) =
		(struct flag){ .name = "name", .value = "NAME" };
	*APPEND(reading.settings, reading.setting_count) =
		(struct flag){ .name = "cases", .value = "GLOB" };
	*APPEND(reading.settings, reading.setting_count) = (struct flag){ .name = "retired" };
	for (; run_flags->name; run_flags++)
		if (!flag_is_for_whole_lab(run_flags->name))
			*APPEND(reading.settings, reading.setting_count) = *run_flags;
	status = lines_read(path, read_line, &reading, error);
	free(reading.settings);
	if (!status && list->count == before)
		return fail(error, "%s lists no board", path);
	return status;
}

int board_list_from_flags(struct board_list *list, const struct arguments *arguments,
			  struct error *error)
{
	const struct command *run = registry_find(&commands, "run", error);

	for (size_t i = 0; i < arguments->flag_count; i++) {
		const struct given_flag *flag = &arguments->flags[i];

		if (!strcmp(flag->name, "target") && board_list_add(list, flag->value, error))
			return -1;
		if (!strcmp(flag->name, "boards") &&
		    board_list_read(list, flag->value, run->flags, error))
			return -1;
	}
	return 0;
}

void board_list_free(struct board_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		board_free(&list->boards[i]);
	free(list->boards);
	*list = (struct board_list){ 0 };
}
