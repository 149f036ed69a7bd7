// SPDX-License-Identifier: GPL-2.0
/* Finds the runs of a history, reads them, and sorts them into boards. */
#include "reports/history.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "base/files.h"
#include "reports/names.h"
#include "reports/numbers.h"
#include "reports/target.h"

#define SEARCH_DEPTH 8
#define MOST_THREADS 16

/* What is kept of a directory. */
struct digest {
	char *board; /* NULL if the directory could not be read */
	char *trouble;
	struct night night;
	/* Of its outcomes. Most runs have the same as the one before, and borrow that list. */
	struct strlist *names;
	bool owns_names;
};

struct loader {
	const struct strlist *dirs;
	const struct history_source *source;
	struct digest *digests;
	size_t next;
};

/* A link such as "latest" leads to a directory twice, and may lead in a circle. */
static bool first_visit(json_t *visited, const char *path)
{
	struct stat about;
	AUTO_FREE char *key = NULL;
	bool first;

	if (stat(path, &about))
		return true;
	key = xasprintf("%ju:%ju", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino);
	first = !json_object_get(visited, key);
	json_object_set_new(visited, key, json_true());
	return first;
}

/* Replaces the directories with those one level down, and sets aside the ones that hold a run. */
static void search_level(struct strlist *level, json_t *visited, struct strlist *found)
{
	struct strlist below = { 0 };

	for (size_t i = 0; i < level->count; i++) {
		const char *path = level->items[i];
		const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
		AUTO_STRLIST struct strlist names = { 0 };
		struct error ignored;

		if (!is_dir(path) || !first_visit(visited, path))
			continue;
		/* One that cannot be listed may hold a run; loading it will say what is wrong. */
		if (dir_holds(path, RESULTS_FILE) || dir_holds(path, JOURNAL_FILE) ||
		    dir_list(path, &names, &ignored))
			strlist_add(found, path);
		for (size_t n = 0; n < names.count; n++)
			if (*names.items[n] != '.' && strcmp(names.items[n], "lost+found"))
				strlist_addf(&below, "%s%s%s", path, slash, names.items[n]);
	}
	strlist_free(level);
	*level = below;
}

int history_find(const char *path, struct strlist *dirs, struct error *error)
{
	size_t before = dirs->count;
	AUTO_STRLIST struct strlist level = { 0 };
	AUTO_JSON json_t *visited = NULL;

	if (!file_exists(path))
		return fail_errno(error, "cannot read %s", path);
	if (!is_dir(path)) {
		strlist_add(dirs, path);
		return 0;
	}
	visited = json_object();
	strlist_add(&level, path);
	for (int depth = 0; level.count && depth <= SEARCH_DEPTH; depth++)
		search_level(&level, visited, dirs);
	if (dirs->count == before)
		return fail(
			error,
			"there is no " RESULTS_FILE
			" in %s, or down to %d directories below; give the directory that `run -o` wrote",
			path, SEARCH_DEPTH);
	return 0;
}

int history_read_run(const struct history_source *source, struct results *results, const char *dir,
		     struct error *error)
{
	if (source->load(results, dir, error))
		return -1;
	if (source->amend)
		source->amend(source->context, results);
	return 0;
}

static int skim_run(const struct history_source *source, struct results *results, const char *dir,
		    struct error *error)
{
	if (!source->is_stored || !results_skim(results, dir))
		return history_read_run(source, results, dir, error);
	if (source->amend)
		source->amend(source->context, results);
	return 0;
}

static struct outcome outcome_of(const struct result *result)
{
	struct outcome outcome = { .present = true,
				   .status = result->status,
				   .inconclusive = result->inconclusive,
				   .is_lost = result_lacks_perf(result) };

	/* An interval that has grown too wide to pass is still part of its trend. */
	if (status_is_verdict(result->status) || result->inconclusive)
		outcome.measurement = result->measurement;
	if (!status_is_verdict(result->status))
		return outcome;
	outcome.runs = result_verdicts(result);
	if (status_is_failure(result->status)) {
		outcome.failures = MIN(MAX(result->failures, 1), outcome.runs);
		outcome.diagnosis = diagnosis_find(result->diagnosis);
	}
	return outcome;
}

static enum state state_of(const struct results *results)
{
	if (results_are_retirement(results))
		return STATE_RETIRED;
	switch (results_exit_code(results)) {
	case EXIT_FAILED:
		return STATE_FAILED;
	case EXIT_BROKEN:
		return results_down_cause(results) ? STATE_DOWN : STATE_ERROR;
	case EXIT_NOTHING_CHECKED:
		return STATE_UNCHECKED;
	default:
		return STATE_PASSED;
	}
}

static bool has_names(const struct results *results, const struct strlist *names)
{
	for (size_t i = 0; names->count == results->count && i < names->count; i++)
		if (strcmp(names->items[i], results->items[i].name))
			return false;
	return names->count == results->count;
}

static void digest_results(const struct results *results, struct strlist *last_names,
			   struct digest *digest)
{
	struct night *night = &digest->night;
	struct stat about;
	time_t started_s;

	if (!results_started(results, &started_s))
		started_s = stat(night->dir, &about) ? 0 : about.st_mtime;
	night->started_s = started_s;
	snprintf(night->started, sizeof(night->started), "%.23s", show_utc(started_s).text);
	night->setup = target_setup(results->target);
	night->faults = target_faults(results);
	night->state = state_of(results);
	results_tally(results, night->tally);
	night->outcomes = xcalloc(results->count, sizeof(*night->outcomes));
	for (size_t i = 0; i < results->count; i++)
		night->outcomes[i] = outcome_of(&results->items[i]);
	digest->board = results_board(results);
	digest->owns_names = !last_names || !has_names(results, last_names);
	digest->names = digest->owns_names ? xcalloc(1, sizeof(*digest->names)) : last_names;
	if (digest->owns_names)
		results_unique_names(results, digest->names);
}

static void *digest_some(void *context)
{
	struct loader *loader = context;
	struct strlist *last_names = NULL;
	size_t i;

	while ((i = __atomic_fetch_add(&loader->next, 1, __ATOMIC_RELAXED)) < loader->dirs->count) {
		struct digest *digest = &loader->digests[i];
		AUTO_RESULTS struct results results = { 0 };
		struct error error;

		digest->night.dir = xstrdup(loader->dirs->items[i]);
		if (skim_run(loader->source, &results, digest->night.dir, &error))
			digest->trouble = text_clean(error.text, true);
		else
			digest_results(&results, last_names, digest);
		last_names = digest->names ?: last_names;
	}
	return NULL;
}

static struct digest *digest_all(const struct strlist *dirs, const struct history_source *source)
{
	struct loader loader = { dirs, source, xcalloc(dirs->count, sizeof(struct digest)), 0 };
	int wanted = source->is_stored ? MIN(get_nprocs() - 1, MOST_THREADS) : 0, started = 0;
	pthread_t others[MOST_THREADS];

	while (started < wanted && !pthread_create(&others[started], NULL, digest_some, &loader))
		started++;
	digest_some(&loader);
	while (started--)
		pthread_join(others[started], NULL);
	return loader.digests;
}

/* The unreadable first, then by board and by time. */
static int by_board(const void *a, const void *b)
{
	const struct digest *left = a, *right = b;
	int order = strverscmp(left->board ? left->board : "", right->board ? right->board : "");

	if (!order)
		order = COMPARE(left->night.started_s, right->night.started_s);
	return order ?: strverscmp(left->night.dir, right->night.dir);
}

/* Lists the cases, and gives a map from each name to its place. */
static json_t *list_cases(struct history *history, const struct digest *digests, size_t count)
{
	json_t *places = json_object();

	for (size_t i = count; i--;) {
		if (!digests[i].names ||
		    (i + 1 < count && digests[i + 1].names == digests[i].names))
			continue;
		for (size_t n = 0; n < digests[i].names->count; n++) {
			const char *name = digests[i].names->items[n];

			if (json_object_get(places, name) || !strcmp(name, BOARD_DOWN))
				continue;
			json_object_set_new(places, name,
					    json_integer((json_int_t)history->cases.count));
			strlist_add(&history->cases, name);
		}
	}
	return places;
}

/* Takes over the digest's night. */
static void add_night(struct board *board, struct digest *digest, const json_t *places)
{
	size_t index = board->night_count++;
	struct night *night = &board->nights[index];

	*night = digest->night;
	digest->night = (struct night){ 0 };
	for (size_t n = 0; n < digest->names->count; n++) {
		const json_t *place = json_object_get(places, digest->names->items[n]);

		if (place)
			board->tracks[json_integer_value(place)].outcomes[index] =
				&night->outcomes[n];
	}
}

static void count_lost(struct board *board, size_t case_count)
{
	for (size_t c = 0; c < case_count; c++)
		for (size_t i = 0; i < board->night_count; i++)
			board->nights[i].lost += board->tracks[c].outcomes[i]->is_lost;
	for (size_t i = 0; i < board->night_count; i++)
		if (board->nights[i].lost && board->nights[i].state == STATE_PASSED)
			board->nights[i].state = STATE_LOST_COVERAGE;
}

static void add_board(struct history *history, struct digest *digests, size_t count,
		      const json_t *places)
{
	struct board *board = APPEND(history->boards, history->board_count);

	board->name = xstrdup(digests->board);
	board->nights = xcalloc(count, sizeof(*board->nights));
	board->tracks = xcalloc(history->cases.count, sizeof(*board->tracks));
	for (size_t c = 0; c < history->cases.count; c++) {
		board->tracks[c].outcomes = xcalloc(count, sizeof(struct outcome *));
		for (size_t i = 0; i < count; i++)
			board->tracks[c].outcomes[i] = &no_outcome;
	}
	for (size_t i = 0; i < count; i++) {
		if (digests[i].night.state != STATE_RETIRED) {
			*board->retired = '\0';
			add_night(board, &digests[i], places);
		} else if (!*board->retired) {
			memcpy(board->retired, digests[i].night.started, sizeof(board->retired));
		}
	}
	if (*board->retired || strlist_has(&history->source->retired, board->name))
		board->state = STATE_RETIRED;
	for (size_t c = 0; c < history->cases.count; c++)
		track_judge(&board->tracks[c], board->nights, board->night_count);
	count_lost(board, history->cases.count);
}

static int load_latest(struct board *board, const struct history_source *source,
		       struct error *error)
{
	size_t night = board->night_count - 1;

	if (history_read_run(source, &board->latest, board->nights[night].dir, error))
		return -1;
	while (night--) {
		if (!night_has_verdict(&board->nights[night]))
			continue;
		if (history_read_run(source, &board->previous, board->nights[night].dir, error))
			return -1;
		comparison_make(&board->changes, &board->previous, &board->latest);
		break;
	}
	return 0;
}

static int retired_last(const void *a, const void *b)
{
	const struct board *left = a, *right = b;

	return COMPARE(left->state == STATE_RETIRED, right->state == STATE_RETIRED)
		       ?: strverscmp(left->name, right->name);
}

static int finish_boards(struct history *history, struct error *error)
{
	if (!history->board_count)
		return fail(error, "%s",
			    history->warnings.count ? history->warnings.items[0] : "no results");
	qsort(history->boards, history->board_count, sizeof(*history->boards), retired_last);
	while (history->board_count &&
	       history->boards[history->board_count - 1].state == STATE_RETIRED) {
		history->board_count--;
		history->retired_count++;
	}
	for (size_t i = 0; i < history->board_count; i++)
		if (load_latest(&history->boards[i], history->source, error))
			return -1;
	history_judge(history, false);
	return 0;
}

static void night_free(struct night *night)
{
	free(night->dir);
	free(night->faults);
	free(night->outcomes);
	json_decref(night->setup);
}

static void digests_free(struct digest *digests, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(digests[i].board);
		free(digests[i].trouble);
		night_free(&digests[i].night);
		if (digests[i].owns_names) {
			strlist_free(digests[i].names);
			free(digests[i].names);
		}
	}
	free(digests);
}

int history_load(struct history *history, const struct strlist *dirs,
		 const struct history_source *source, struct error *error)
{
	AUTO_STRLIST struct strlist distinct = { 0 };
	AUTO_JSON json_t *visited = json_object(), *places = NULL;
	struct digest *digests;
	size_t first = 0;

	*history = (struct history){ .source = source };
	for (size_t i = 0; i < dirs->count; i++)
		if (first_visit(visited, dirs->items[i]))
			strlist_add(&distinct, dirs->items[i]);
	digests = digest_all(&distinct, source);
	qsort(digests, distinct.count, sizeof(*digests), by_board);
	places = list_cases(history, digests, distinct.count);
	while (first < distinct.count && !digests[first].board)
		strlist_add(&history->warnings, digests[first++].trouble);
	for (size_t end = first + 1; end <= distinct.count; end++) {
		if (end < distinct.count && !strcmp(digests[first].board, digests[end].board))
			continue;
		add_board(history, &digests[first], end - first, places);
		first = end;
	}
	digests_free(digests, distinct.count);
	if (!finish_boards(history, error))
		return 0;
	history_free(history);
	return -1;
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < history_all_boards(history); i++) {
		struct board *board = &history->boards[i];

		for (size_t night = 0; night < board->night_count; night++)
			night_free(&board->nights[night]);
		for (size_t c = 0; c < history->cases.count; c++)
			free(board->tracks[c].outcomes);
		comparison_free(&board->changes);
		results_free(&board->previous);
		results_free(&board->latest);
		free(board->tracks);
		free(board->nights);
		free(board->name);
	}
	free(history->boards);
	free(history->ranked);
	strlist_free(&history->cases);
	strlist_free(&history->warnings);
	*history = (struct history){ 0 };
}
