// SPDX-License-Identifier: GPL-2.0
#include "run/prune.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "api/results.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/units.h"
#include "run/output_dir.h"

/* Evidence gets this name first, so that half of it is never taken for the whole. */
#define DOOMED ".pruning"
#define BLOCK_BYTES 512

struct stored_run {
	const char *dir;
	int64_t started_s;
};

/* -1 for anything but a directory of its own: a link is never followed. */
static int open_child(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int list_open_dir(int dir, struct strlist *names, struct error *error)
{
	return dir_list(show_text("/proc/self/fd/%d", dir).text, names, error);
}

/* What an entry takes, with the entries directly in it. */
static int64_t entry_bytes(int parent, const char *name, bool *holds_dir)
{
	AUTO_FD int dir = open_child(parent, name);
	AUTO_STRLIST struct strlist names = { 0 };
	struct stat about;
	int64_t blocks = fstatat(parent, name, &about, AT_SYMLINK_NOFOLLOW) ? 0 : about.st_blocks;

	if (dir >= 0)
		list_open_dir(dir, &names, &(struct error){ "" });
	for (size_t i = 0; i < names.count; i++) {
		if (fstatat(dir, names.items[i], &about, AT_SYMLINK_NOFOLLOW))
			continue;
		blocks += about.st_blocks;
		*holds_dir |= S_ISDIR(about.st_mode);
	}
	return blocks * BLOCK_BYTES;
}

static int64_t run_bytes(const char *path)
{
	AUTO_FD int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_STRLIST struct strlist names = { 0 };
	struct stat about;
	int64_t bytes = fstat(dir, &about) ? 0 : about.st_blocks * BLOCK_BYTES;

	dir_list(path, &names, &(struct error){ "" });
	for (size_t i = 0; i < names.count; i++)
		bytes += entry_bytes(dir, names.items[i], &(bool){ false });
	return bytes;
}

static int remove_doomed(int run, struct error *error)
{
	AUTO_FD int dir = open_child(run, DOOMED);
	AUTO_STRLIST struct strlist names = { 0 };

	if (dir < 0)
		return 0;
	if (list_open_dir(dir, &names, error))
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (unlinkat(dir, names.items[i], 0))
			return fail_errno(error, "cannot remove " DOOMED "/%s", names.items[i]);
	return unlinkat(run, DOOMED, AT_REMOVEDIR) ? fail_errno(error, "cannot remove " DOOMED) : 0;
}

/* Our evidence is flat, so a directory with another in it holds something of the user's. */
static int remove_entry(int run, const char *name, mode_t type, bool is_dry_run, int64_t *freed,
			struct error *error)
{
	bool holds_dir = false;
	struct stat about;
	int64_t bytes;

	if (fstatat(run, name, &about, AT_SYMLINK_NOFOLLOW) || (about.st_mode & S_IFMT) != type)
		return 0;
	bytes = entry_bytes(run, name, &holds_dir);
	if (holds_dir)
		return 0;
	if (!is_dry_run &&
	    (S_ISDIR(type) ? renameat(run, name, run, DOOMED) : unlinkat(run, name, 0)))
		return fail_errno(error, "cannot remove %s", name);
	*freed += bytes;
	return is_dry_run ? 0 : remove_doomed(run, error);
}

static bool must_keep(const struct result *result, const struct prune_rules *rules)
{
	if (result->status == STATUS_XFAIL)
		return !rules->with_xfails;
	return status_is_bad(result->status) || result->anomaly || result->failures;
}

static int read_run(struct results *results, const char *dir, struct error *error)
{
	return results_skim(results, dir) ? 0 : results_load(results, dir, error);
}

static int prune_run(const char *dir, const struct prune_rules *rules, int64_t *freed,
		     struct error *error)
{
	AUTO_FD int run = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_RESULTS struct results results = { 0 };
	AUTO_STRLIST struct strlist kept = { 0 };
	bool has_trouble = false;
	int status;

	if (run < 0)
		return fail_errno(error, "cannot open it");
	/* A run that is being resumed holds this lock. */
	if (flock(run, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return 0;
	status = read_run(&results, dir, error)
			 ?: rules->is_dry_run ? 0
					      : remove_doomed(run, error);
	for (size_t i = 0; i < results.count; i++) {
		if (must_keep(&results.items[i], rules))
			strlist_add(&kept, results.items[i].name);
		has_trouble |= status_is_bad(results.items[i].status);
	}
	for (size_t i = 0; !status && i < results.count; i++)
		if (!strlist_has(&kept, results.items[i].name))
			status = remove_entry(run, results.items[i].name, S_IFDIR,
					      rules->is_dry_run, freed, error);
	if (!status && !has_trouble)
		status = remove_entry(run, PAGE_FILE, S_IFREG, rules->is_dry_run, freed, error);
	if (!status && !kept.count)
		status = remove_entry(run, CONSOLE_FILE, S_IFREG, rules->is_dry_run, freed, error);
	return status;
}

static void leave(const char *dir, const struct error *error, struct prune_totals *totals)
{
	AUTO_FREE char *line = xasprintf("%s: %s", dir, error->text);
	AUTO_FREE char *clean = text_clean(line, true);

	progress("perfproof: not pruned: %s", clean);
	totals->left_runs++;
}

static int oldest_first(const void *a, const void *b)
{
	const struct stored_run *left = a, *right = b;

	return COMPARE(left->started_s, right->started_s) ?: strcmp(left->dir, right->dir);
}

/* An unfinished run may yet be resumed, and an unpacked bundle has no mark of ours. */
static size_t list_runs(const struct strlist *dirs, const struct prune_rules *rules,
			struct stored_run *runs, struct prune_totals *totals)
{
	size_t count = 0;

	for (size_t i = 0; i < dirs->count; i++) {
		AUTO_RESULTS struct results results = { 0 };
		struct error error = { "it does not say when it began" };
		time_t started_s;

		if (rules->max_bytes)
			totals->kept_bytes += run_bytes(dirs->items[i]);
		if (!dir_holds(dirs->items[i], RESULTS_FILE) || !output_dir_is_ours(dirs->items[i]))
			continue;
		if (read_run(&results, dirs->items[i], &error) ||
		    !results_started(&results, &started_s))
			leave(dirs->items[i], &error, totals);
		else
			runs[count++] = (struct stored_run){ dirs->items[i], started_s };
	}
	qsort(runs, count, sizeof(*runs), oldest_first);
	return count;
}

void prune(const struct strlist *dirs, const struct prune_rules *rules, struct prune_totals *totals)
{
	AUTO_FREE struct stored_run *runs = xcalloc(dirs->count, sizeof(*runs));
	int64_t oldest_kept_s = time(NULL) - rules->age_ns / NS_PER_S;
	size_t count;

	*totals = (struct prune_totals){ .runs = dirs->count };
	count = list_runs(dirs, rules, runs, totals);
	for (const struct stored_run *run = runs; run < runs + count; run++) {
		struct error error;
		int64_t freed = 0;

		if (!(rules->age_ns && run->started_s < oldest_kept_s) &&
		    !(rules->max_bytes && totals->kept_bytes > rules->max_bytes))
			break;
		if (prune_run(run->dir, rules, &freed, &error))
			leave(run->dir, &error, totals);
		totals->pruned_runs += freed > 0;
		totals->freed_bytes += freed;
		totals->kept_bytes -= freed;
		if (freed && verbosity == VERBOSITY_FULL) {
			AUTO_FREE char *clean = text_clean(run->dir, true);

			progress("%s: %s", clean, show_bytes(freed).text);
		}
	}
}
