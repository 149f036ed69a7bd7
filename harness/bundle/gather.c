// SPDX-License-Identifier: GPL-2.0
#include "bundle/gather.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/evidence.h"
#include "api/results.h"
#include "base/files.h"
#include "base/process.h"
#include "base/registry.h"
#include "bundle/archive.h"
#include "bundle/cut.h"
#include "perfdata/reader.h"

/* A file up to this size travels whole, as untouched evidence convinces best. */
#define SMALL_BYTES (128 << 10)

/* Each is tried in turn, until one gives the verdict of the whole. */
static const struct {
	size_t anchors, neighbours;
	uint64_t interval_bytes;
} cut_sizes[] = {
	{ 96, 2, 0 },	   { 384, 4, 0 },     { 1, 0, 192 << 10 }, { 1536, 16, 0 },
	{ 1, 0, 2 << 20 }, { 65536, 256, 0 }, { 1, 0, 16 << 20 },  { 1, 0, 128 << 20 },
};

struct evidence_files {
	enum judged_by judge;
	struct strlist paths, names; /* where each file is, and what the bundle calls it */
};

static bool is_recording(const char *path)
{
	AUTO_STREAM FILE *in = fopen(path, "re");
	char magic[sizeof("PERFILE2")] = "";

	return in && fread(magic, sizeof(magic) - 1, 1, in) && !strcmp(magic, "PERFILE2");
}

/* Links are not followed: a result directory from elsewhere must not pull our files into a mail. */
static void source_list(struct evidence_files *source, const char *path)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;
	struct stat about;

	if (source->judge == JUDGED_BY_ANALYZE) {
		strlist_add(&source->paths, path);
		strlist_add(&source->names, BUNDLED_RECORDING);
	} else if (!lstat(path, &about) && S_ISDIR(about.st_mode)) {
		dir_list(path, &names, &ignored);
	}
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *file = xasprintf("%s/%s", path, names.items[i]);

		if (lstat(file, &about) || !S_ISREG(about.st_mode) ||
		    !name_is_plain(names.items[i])) {
			progress("warning: %s is not a plain file, and is left out", file);
		} else if (strcmp(names.items[i], DETAIL_FILE)) {
			strlist_add(&source->paths, file);
			strlist_add(&source->names, names.items[i]);
		}
	}
}

static void source_free(struct evidence_files *source)
{
	strlist_free(&source->paths);
	strlist_free(&source->names);
}

static void learn_recording(const char *path, struct redaction *redaction)
{
	struct error ignored;
	AUTO_READER struct reader *reader = reader_open(path, &ignored);
	const struct record *record;

	if (!reader)
		return;
	/* A piped recording describes itself in records, which may come anywhere. */
	while (reader_recording(reader)->form == FORM_PIPE &&
	       reader_next(reader, &record, &ignored) > 0)
		;
	redaction_learn_command(redaction, &reader_recording(reader)->command);
	if (reader_recording(reader)->hostname)
		redaction_learn_host(redaction, reader_recording(reader)->hostname);
}

void gather_secrets(enum judged_by judge, const char *path, struct redaction *redaction)
{
	AUTO(source_free) struct evidence_files source = { .judge = judge };

	source_list(&source, path);
	for (size_t i = 0; i < source.paths.count; i++)
		learn_recording(source.paths.items[i], redaction);
}

static void copy_lines(FILE *in, FILE *out, const struct redaction *redaction)
{
	size_t capacity = 0;
	AUTO_FREE char *line = NULL;
	ssize_t length;

	while ((length = getline(&line, &capacity, in)) > 0) {
		AUTO_FREE char *clean = NULL;

		/* A serial console leaves these in a log. */
		for (char *at = line; (at = memchr(at, '\0', line + length - at));)
			*at = ' ';
		clean = redact_text(redaction, line);
		fputs(clean, out);
	}
}

static int copy_text(const struct cut *cut, bool is_table, const char *from, const char *to,
		     struct error *error)
{
	AUTO_STREAM FILE *in = fopen(from, "re"), *out = in ? fopen(to, "we") : NULL;

	if (!out)
		return fail_errno(error, "cannot copy %s", from);
	if (is_table)
		cut_table(cut, in, out);
	else if (cut->redaction->secrets)
		copy_lines(in, out, cut->redaction);
	else if (stream_copy(in, out, file_bytes(from), from, error))
		return -1;
	return ferror(in) ? fail_errno(error, "cannot read %s", from)
			  : stream_flush(out, to, error);
}

static int copy_file(const char *from, const char *dir, const char *name, struct cut cut,
		     struct gathered *gathered, struct error *error)
{
	bool is_table = !fnmatch("*.tsv", name, 0) && strcmp(name, "facts.tsv");
	unsigned int secrets = cut.redaction->secrets;
	AUTO_FREE char *to = xasprintf("%s/%s", dir, name);
	bool is_split = is_dir(from);
	int status = 0;

	if ((!is_split && file_bytes(from) <= MAX(SMALL_BYTES, cut.interval_bytes)) ||
	    (is_table && cut.interval_bytes))
		cut = (struct cut){ .redaction = cut.redaction };
	if (is_split || (is_recording(from) && (!cut_keeps_all(&cut) || secrets))) {
		status = cut_recording(&cut, from, to, error);
		gathered->is_withheld |= status == CUT_WITHHELD;
		gathered->is_cut |= !status && !cut_keeps_all(&cut);
	} else if (strcmp(name, PERF_LOG) || !(secrets & SECRET_COMMANDS)) {
		gathered->is_cut |= is_table && !cut_keeps_all(&cut);
		status = copy_text(&cut, is_table, from, to, error);
	}
	return MIN(status, 0);
}

static uint64_t dir_bytes(const char *dir)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;
	uint64_t bytes = 0;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		bytes += file_bytes(path);
	}
	return bytes;
}

static int try_cut(const struct evidence_files *source, const struct result *whole,
		   const struct cut *cut, const char *dir, struct gathered *gathered,
		   struct error *error)
{
	AUTO_RESULT struct result again = { 0 };
	AUTO_FREE char *evidence = NULL;

	gathered->is_cut = false;
	if (dir_remove(dir, error) || dir_make(dir, error))
		return -1;
	for (size_t i = 0; i < source->paths.count; i++)
		if (copy_file(source->paths.items[i], dir, source->names.items[i], *cut, gathered,
			      error))
			return -1;
	evidence = xasprintf("%s%s", dir,
			     source->judge == JUDGED_BY_ANALYZE ? "/" BUNDLED_RECORDING : "");
	verdict_again(whole, source->judge, evidence, &again);
	gathered->replays = verdict_stands(whole, &again) && again.suspects == whole->suspects;
	gathered->kept_bytes = dir_bytes(dir);
	return 0;
}

static int find_smallest_cut(const struct evidence_files *source, const struct result *whole,
			     const char *dir, const struct redaction *redaction,
			     struct gathered *gathered, struct error *error)
{
	for (size_t size = 0; size < ARRAY_SIZE(cut_sizes); size++) {
		struct cut cut = { .neighbours = cut_sizes[size].neighbours,
				   .interval_bytes = cut_sizes[size].interval_bytes,
				   .redaction = redaction };
		int status;

		cut_choose(&cut, whole, cut_sizes[size].anchors);
		if (cut_keeps_all(&cut))
			continue;
		status = interrupted() ? fail(error, "interrupted")
				       : try_cut(source, whole, &cut, dir, gathered, error);
		free(cut.anchors);
		if (status || gathered->replays || gathered->is_withheld)
			return status;
	}
	return try_cut(source, whole, &(struct cut){ .redaction = redaction }, dir, gathered,
		       error);
}

/* A corrected judge may give other figures. But a file may also have been recorded over. */
static bool shows_the_failure(const struct result *stored, const struct result *again,
			      enum judged_by judge)
{
	if (verdict_stands(stored, again))
		return true;
	return again->status == STATUS_FAIL && !stored->kernel_log &&
	       (judge == JUDGED_BY_CASE || again->samples == stored->samples);
}

int gather_evidence(const struct result *stored, enum judged_by judge, const char *path,
		    const char *dir, const struct redaction *redaction, struct gathered *gathered,
		    struct error *error)
{
	AUTO(source_free) struct evidence_files source = { .judge = judge };
	AUTO_RESULT struct result whole = { 0 };
	int status;

	*gathered = (struct gathered){ 0 };
	source_list(&source, path);
	for (size_t i = 0; i < source.paths.count; i++)
		gathered->whole_bytes += is_dir(source.paths.items[i])
						 ? dir_bytes(source.paths.items[i])
						 : file_bytes(source.paths.items[i]);
	verdict_again(stored, judge, path, &whole);
	if (shows_the_failure(stored, &whole, judge)) {
		gathered->defect = registry_find(defects(), whole.defect ?: "", NULL);
		status = find_smallest_cut(&source, &whole, dir, redaction, gathered, error);
	} else if (judge == JUDGED_BY_ANALYZE && whole.status == STATUS_ERROR) {
		status = fail(error, "%s", whole.reason);
	} else if (judge == JUDGED_BY_ANALYZE) {
		status = fail(error,
			      "%s is no longer the recording that failed %s; analyze it again",
			      path, stored->name);
	} else {
		/* The run failed it for something that no judge sees, such as a kernel warning. */
		status = try_cut(&source, &whole, &(struct cut){ .redaction = redaction }, dir,
				 gathered, error);
		gathered->replays = false;
	}
	return status;
}
