// SPDX-License-Identifier: GPL-2.0
#include "reports/history.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/files.h"
#include "reports/json_arena.h"
#include "reports/names.h"
#include "reports/numbers.h"
#include "reports/target.h"

#define SEARCH_DEPTH 8
#define MOST_THREADS 16
/* Nights are 24 hours apart, and one night's runs start within a few. */
#define OVERDUE_S (18 * 3600)

/* What is kept of a directory once its JSON, which is ten times the size, has been freed. */
struct digest {
	char *board; /* NULL if the directory could not be read */
	char *trouble;
	struct night night;
	struct strlist names;
	struct outcome *outcomes;
};

struct loader {
	const struct strlist *dirs;
	results_loader load;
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

static struct outcome outcome_of(const struct result *result)
{
	struct outcome outcome = { .present = true, .status = result->status };

	/* An interval that has grown too wide to pass is still part of its trend. */
	if (status_is_verdict(result->status) || result->inconclusive)
		outcome.measurement = result->measurement;
	if (!status_is_verdict(result->status))
		return outcome;
	outcome.runs = MAX(result->runs, 1);
	if (status_is_failure(result->status))
		outcome.failures = MIN(MAX(result->failures, 1), outcome.runs);
	return outcome;
}

static void digest_dir(const char *dir, results_loader load, struct digest *digest)
{
	struct night *night = &digest->night;
	AUTO_RESULTS struct results results = { 0 };
	struct error error;
	struct stat about;
	time_t started_s;

	night->dir = xstrdup(dir);
	if (load(&results, dir, &error)) {
		digest->trouble = text_clean(error.text, true);
		return;
	}
	if (!results_started(&results, &started_s))
		started_s = stat(dir, &about) ? 0 : about.st_mtime;
	night->started_s = started_s;
	snprintf(night->started, sizeof(night->started), "%.23s", show_utc(started_s).text);
	night->kernel = text_clean(json_get_text(results.target, "kernel", ""), true);
	night->faults = target_faults(&results);
	results_tally(&results, night->tally);
	digest->board = results_board(&results);
	results_unique_names(&results, &digest->names);
	digest->outcomes = xcalloc(results.count + 1, sizeof(*digest->outcomes));
	for (size_t i = 0; i < results.count; i++)
		digest->outcomes[i] = outcome_of(&results.items[i]);
}

static void *digest_some(void *context)
{
	struct loader *loader = context;
	size_t i;

	while ((i = __atomic_fetch_add(&loader->next, 1, __ATOMIC_RELAXED)) < loader->dirs->count) {
		json_arena_reset();
		digest_dir(loader->dirs->items[i], loader->load, &loader->digests[i]);
	}
	json_arena_drop();
	return NULL;
}

/*
 * 4,500 runs must take at most 5 s. Parsing JSON is nearly all of that, and a third of it is
 * malloc(). Without either the threads or the arenas a 2 GHz machine of two cores takes 8 s or
 * more.
 */
static struct digest *digest_all(const struct strlist *dirs, results_loader load, int threads)
{
	struct loader loader = { dirs, load, xcalloc(dirs->count, sizeof(struct digest)), 0 };
	pthread_t others[MOST_THREADS];
	int started = 0;

	if (!threads) {
		for (size_t i = 0; i < dirs->count; i++)
			digest_dir(dirs->items[i], load, &loader.digests[i]);
		return loader.digests;
	}
	json_arenas_begin();
	while (started < MIN(threads - 1, MOST_THREADS) &&
	       !pthread_create(&others[started], NULL, digest_some, &loader))
		started++;
	digest_some(&loader);
	while (started--)
		pthread_join(others[started], NULL);
	json_arenas_end();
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
		for (size_t n = 0; n < digests[i].names.count; n++) {
			const char *name = digests[i].names.items[n];

			if (json_object_get(places, name))
				continue;
			json_object_set_new(places, name,
					    json_integer((json_int_t)history->cases.count));
			strlist_add(&history->cases, name);
		}
	}
	return places;
}

static void add_board(struct history *history, struct digest *digests, size_t count,
		      const json_t *places)
{
	struct board *board = APPEND(history->boards, history->board_count);

	board->name = xstrdup(digests->board);
	board->nights = xcalloc(count, sizeof(*board->nights));
	board->night_count = count;
	board->tracks = xcalloc(history->cases.count + 1, sizeof(*board->tracks));
	for (size_t c = 0; c < history->cases.count; c++)
		board->tracks[c].outcomes = xcalloc(count, sizeof(struct outcome));
	for (size_t i = 0; i < count; i++) {
		board->nights[i] = digests[i].night;
		digests[i].night = (struct night){ 0 };
		for (size_t n = 0; n < digests[i].names.count; n++) {
			const json_t *place = json_object_get(places, digests[i].names.items[n]);

			board->tracks[json_integer_value(place)].outcomes[i] =
				digests[i].outcomes[n];
		}
	}
	for (size_t c = 0; c < history->cases.count; c++)
		track_judge(&board->tracks[c], count);
}

bool night_has_verdict(const struct night *night)
{
	for (enum status status = 0; status < STATUS_COUNT; status++)
		if (night->tally[status] && status_is_verdict(status))
			return true;
	return false;
}

static int load_latest(struct board *board, results_loader load, struct error *error)
{
	size_t night = board->night_count - 1;

	if (load(&board->latest, board->nights[night].dir, error))
		return -1;
	while (night--) {
		if (!night_has_verdict(&board->nights[night]))
			continue;
		if (load(&board->previous, board->nights[night].dir, error))
			return -1;
		comparison_make(&board->changes, &board->previous, &board->latest);
		break;
	}
	return 0;
}

const struct night *board_last_night(const struct board *board)
{
	return &board->nights[board->night_count - 1];
}

char *board_injected(const struct board *board)
{
	AUTO_TEXT struct text words = { 0 };

	for (size_t i = board->night_count; i--;)
		if (*board->nights[i].faults)
			text_add(&words, "%s%s in %s", words.length ? "; " : "",
				 board->nights[i].faults, board->nights[i].dir);
	return text_clean(text_get(&words), true);
}

static int finish_boards(struct history *history, results_loader load, struct error *error)
{
	int64_t newest_s = INT64_MIN;

	if (!history->board_count)
		return fail(error, "%s",
			    history->warnings.count ? history->warnings.items[0] : "no results");
	for (size_t i = 0; i < history->board_count; i++)
		newest_s = MAX(newest_s, board_last_night(&history->boards[i])->started_s);
	for (size_t i = 0; i < history->board_count; i++) {
		struct board *board = &history->boards[i];

		board->overdue = newest_s - board_last_night(board)->started_s > OVERDUE_S;
		if (load_latest(board, load, error))
			return -1;
	}
	return 0;
}

int history_load(struct history *history, const struct strlist *dirs, results_loader load,
		 int threads, struct error *error)
{
	AUTO_STRLIST struct strlist distinct = { 0 };
	AUTO_JSON json_t *visited = json_object(), *places = NULL;
	struct digest *digests;
	size_t first = 0;

	*history = (struct history){ 0 };
	for (size_t i = 0; i < dirs->count; i++)
		if (first_visit(visited, dirs->items[i]))
			strlist_add(&distinct, dirs->items[i]);
	digests = digest_all(&distinct, load, threads);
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
	for (size_t i = 0; i < distinct.count; i++) {
		free(digests[i].board);
		free(digests[i].trouble);
		free(digests[i].night.dir);
		free(digests[i].outcomes);
		strlist_free(&digests[i].names);
	}
	free(digests);
	if (!finish_boards(history, load, error))
		return 0;
	history_free(history);
	return -1;
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < history->board_count; i++) {
		struct board *board = &history->boards[i];

		for (size_t night = 0; night < board->night_count; night++) {
			free(board->nights[night].dir);
			free(board->nights[night].kernel);
			free(board->nights[night].faults);
		}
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
	strlist_free(&history->cases);
	strlist_free(&history->warnings);
	*history = (struct history){ 0 };
}

enum exit_code history_exit_code(const struct history *history)
{
	bool broken = history->warnings.count, checked = false;

	for (size_t i = 0; i < history->board_count; i++) {
		enum exit_code code = results_exit_code(&history->boards[i].latest);

		if (code == EXIT_FAILED)
			return EXIT_FAILED;
		broken |= code == EXIT_BROKEN || history->boards[i].overdue;
		checked |= code == EXIT_PASSED;
	}
	if (broken)
		return EXIT_BROKEN;
	return checked ? EXIT_PASSED : EXIT_NOTHING_CHECKED;
}
