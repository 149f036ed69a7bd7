// SPDX-License-Identifier: GPL-2.0
#include "bundle/bundle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "bundle/archive.h"
#include "reports/cause.h"
#include "reports/html/html.h"
#include "reports/numbers.h"
#include "run/journal.h"

/* Of a long log only this much of the end is kept. */
#define LOG_TAIL_BYTES (128 << 10)

static int check_destination(const char *file, bool force, struct error *error)
{
	struct stat about;

	if (!strcmp(file, "-"))
		return fail(error, "a bundle goes to a file, not to standard output");
	if (lstat(file, &about))
		return 0;
	if (!S_ISREG(about.st_mode))
		return fail(error, "%s exists, and is not a plain file", file);
	return force ? 0 : fail(error, "%s exists; --force replaces it", file);
}

static bool any_failure_matches(const struct results *results, char *glob)
{
	const struct strlist one = { &glob, 1 };

	for (size_t i = 0; i < results->count; i++)
		if (status_is_failure(results->items[i].status) &&
		    strlist_matches(&one, results->items[i].name))
			return true;
	return false;
}

static int choose(struct bundle *bundle, const struct results *whole, const struct strlist *globs,
		  struct error *error)
{
	size_t tally[STATUS_COUNT];

	results_tally(whole, tally);
	for (size_t i = 0; i < globs->count; i++)
		if (!any_failure_matches(whole, globs->items[i]))
			return fail(error, "no check that failed in %s matches '%s'", whole->dir,
				    globs->items[i]);
	for (size_t i = 0; i < whole->count; i++) {
		const struct result *result = &whole->items[i];

		if (!status_is_failure(result->status) ||
		    (globs->count ? !strlist_matches(globs, result->name)
				  : result->status == STATUS_XFAIL && tally[STATUS_FAIL]))
			continue;
		APPEND(bundle->failures, bundle->count)->index = i;
	}
	if (!bundle->count)
		return fail(error, "no check failed in %s (%s), so there is nothing to bundle",
			    whole->dir, show_tally(tally).text);
	return 0;
}

/* The caller frees it. */
static char *source_of(const struct bundle *bundle, const struct results *whole, size_t index)
{
	const struct result *result = &whole->items[index];

	if (bundle->judge == JUDGED_BY_CASE)
		return xasprintf("%s/%s", whole->dir, result->name);
	return recording_location(whole, result);
}

static int put_file(const char *dir, const char *subdir, const char *name, const char *text,
		    struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s", dir, subdir, name);

	return file_replace(path, text, strlen(text), error);
}

static int put_json(const char *dir, const char *name, json_t *document, struct error *error)
{
	int status = json_save(document, JSON_INDENT(1), dir, name, error);

	json_decref(document);
	return status;
}

static int gather_all(struct bundle *bundle, const struct results *whole, const char *stage,
		      struct error *error)
{
	int status = 0;

	for (size_t i = 0; bundle->redaction.secrets && i < bundle->count; i++) {
		AUTO_FREE char *source = source_of(bundle, whole, bundle->failures[i].index);

		gather_secrets(bundle->judge, source, &bundle->redaction);
	}
	for (size_t i = 0; !status && i < bundle->count; i++) {
		struct bundled *failure = &bundle->failures[i];
		struct result *result = &whole->items[failure->index];
		AUTO_FREE char *source = source_of(bundle, whole, failure->index);
		AUTO_FREE char *dir = xasprintf("%s/%s", stage, result->name);

		if (interrupted())
			status = fail(error, "interrupted");
		else if (bundle->judge == JUDGED_BY_ANALYZE && !strcmp(source, "-"))
			status = fail(error,
				      "%s was found in a pipe, which is gone; save the "
				      "recording to a file and analyze that",
				      result->name);
		else
			status = gather_evidence(result, bundle->judge, source, dir,
						 &bundle->redaction, &failure->evidence, error);
		/* The first release did not store which defect a judge saw. */
		if (!result->defect && failure->evidence.defect)
			result->defect = xstrdup(failure->evidence.defect->id);
		if (!status && failure->evidence.is_withheld)
			progress("warning: %s cannot be replayed: " WITHHELD_REASON
				 "; --redact hosts,commands keeps it",
				 result->name);
		else if (!status && !failure->evidence.replays)
			progress(
				"warning: the failure of %s does not show in its recorded evidence, so replay cannot check it",
				result->name);
	}
	return status;
}

/* Evidence is only where the bundle has it, and a recording's path is part of a command line. */
static void repoint(const struct bundle *bundle, json_t *document)
{
	json_t *items = json_object_get(document, "results"), *item;
	size_t i;

	json_array_foreach(items, i, item) {
		json_object_del(item, "evidence");
		json_object_del(item, "next");
	}
	for (i = 0; i < bundle->count; i++) {
		item = json_array_get(items, bundle->failures[i].index);
		json_object_set_new(item, "evidence",
				    json_sprintf("%s%s", json_get_text(item, "name", ""),
						 bundle->judge == JUDGED_BY_ANALYZE
							 ? "/" BUNDLED_RECORDING
							 : ""));
	}
	json_array_foreach(json_object_get(document, "recordings"), i, item) {
		json_object_del(item, "absolute_path");
		if (bundle->redaction.secrets & SECRET_COMMANDS)
			json_object_set_new(item, "path", json_sprintf("recording %zu", i + 1));
	}
}

/* Everything after this is written from the redacted copy, so it cannot give more away. */
static int put_results(struct bundle *bundle, const struct results *whole, const char *stage,
		       struct error *error)
{
	AUTO_JSON json_t *shared = results_to_json(whole);
	json_t *document = json_deep_copy(shared);

	redact_json(&bundle->redaction, document);
	repoint(bundle, document);
	if (put_json(stage, RESULTS_FILE, document, error) ||
	    results_load(&bundle->results, stage, error))
		return -1;
	for (size_t i = 0; i < whole->count; i++) {
		json_t *detail = json_deep_copy(whole->items[i].detail);

		json_object_del(detail, "binding");
		redact_json(&bundle->redaction, detail);
		bundle->results.items[i].detail = detail;
	}
	return 0;
}

static int put_page(const struct bundle *bundle, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/" PAGE_FILE, bundle->results.dir);
	AUTO_STREAM FILE *out = fopen(path, "we");

	if (!out)
		return fail_errno(error, "cannot write %s", path);
	html_write_results(&bundle->results, out);
	return stream_flush(out, path, error);
}

static void add_log_tail(struct text *log, const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name), *line = NULL;
	uint64_t bytes = file_bytes(path);
	size_t capacity = 0;
	struct stat about;
	FILE *in = !lstat(path, &about) && S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;

	if (in) {
		text_add(log, "== %s%s\n", bytes > LOG_TAIL_BYTES ? "the end of " : "", name);
		/* Half a line might be half a secret, which nothing would recognise. */
		if (bytes > LOG_TAIL_BYTES && !fseeko(in, -LOG_TAIL_BYTES, SEEK_END))
			(void)!getline(&line, &capacity, in);
		while (getline(&line, &capacity, in) > 0)
			text_add(log, "%s", line);
		text_add(log, "\n");
		fclose(in);
	}
}

static int put_kernel_log(const struct bundle *bundle, const struct results *whole,
			  struct error *error)
{
	AUTO_TEXT struct text log = { 0 };
	AUTO_FREE char *clean = NULL;

	for (size_t i = 0; i < whole->count; i++)
		if (whole->items[i].kernel_log && *whole->items[i].kernel_log)
			text_add(&log, "== during %s\n%s\n", whole->items[i].name,
				 whole->items[i].kernel_log);
	add_log_tail(&log, whole->dir, KERNEL_LOG_FILE);
	add_log_tail(&log, whole->dir, CONSOLE_FILE);
	if (!log.length)
		text_add(&log, "%s\n",
			 bundle->judge == JUDGED_BY_CASE ? "The run kept no kernel messages."
							 : "A recording holds no kernel messages.");
	clean = redact_text(&bundle->redaction, text_get(&log));
	return put_file(bundle->results.dir, ".", KERNEL_LOG_FILE, clean, error);
}

static void share_mails(struct bundle *bundle)
{
	AUTO_FREE bool *chosen = xcalloc(bundle->results.count, sizeof(*chosen));
	AUTO_FREE size_t *leads = NULL;

	for (size_t i = 0; i < bundle->count; i++)
		chosen[bundle->failures[i].index] = true;
	leads = causes_find(&bundle->results, chosen);
	for (size_t i = 0; i < bundle->count; i++)
		bundle->failures[i].mail_index = leads[bundle->failures[i].index];
}

static int put_failure(const struct bundle *bundle, const struct bundled *failure,
		       struct error *error)
{
	const struct result *result = &bundle->results.items[failure->index];
	const struct defect *defect = reproducible_defect(&bundle->results, result);
	const char *stage = bundle->results.dir;
	AUTO_FREE char *program = defect ? defect_program(defect) : NULL;
	AUTO_TEXT struct text mail = { 0 };
	FILE *out;
	int status;

	if (failure->mail_index != failure->index)
		return detail_save(stage, result, error);
	out = text_open(&mail);
	bundle_mail(bundle, failure, out);
	fclose(out);
	status = put_file(stage, result->name, MAIL_FILE, text_get(&mail), error);
	if (!status && program)
		status = put_file(stage, result->name, REPRODUCER_FILE, program, error);
	if (!status && defect && defect->fix) {
		AUTO_TEXT struct text patch = { 0 };

		out = text_open(&patch);
		bundle_patch(defect, out);
		fclose(out);
		status = put_file(stage, result->name, FIX_FILE, text_get(&patch), error);
	}
	return status ? status : detail_save(stage, result, error);
}

static int put_manifest(const struct bundle *bundle, struct error *error)
{
	json_t *failures = json_array(), *manifest;
	AUTO_STRLIST struct strlist redacted = { 0 };

	for (const struct bundled *at = bundle->failures; at < bundle->failures + bundle->count;
	     at++)
		json_array_append_new(failures,
				      json_pack("{ss ss+ sb sb sI sI}", "name",
						bundle->results.items[at->index].name, "mail",
						bundle->results.items[at->mail_index].name,
						"/" MAIL_FILE, "replays", at->evidence.replays,
						"cut", at->evidence.is_cut, "whole_bytes",
						(json_int_t)at->evidence.whole_bytes, "kept_bytes",
						(json_int_t)at->evidence.kept_bytes));
	redaction_names(&bundle->redaction, &redacted);
	manifest =
		json_pack("{si ss ss so so}", "format", BUNDLE_FORMAT, "version", PERFPROOF_VERSION,
			  "made_from", bundle->judge == JUDGED_BY_CASE ? "run" : "analyze",
			  "redacted", strlist_to_json(&redacted), "failures", failures);
	return put_json(bundle->results.dir, MANIFEST_FILE, manifest, error);
}

static int put_archive(const struct bundle *bundle, const char *file, struct error *error)
{
	const char *dot = strrchr(bundle->file, '.');
	AUTO_FREE char *top = xasprintf("%.*s%s", dot ? (int)MIN(dot - bundle->file, 64) : 64,
					bundle->file, dot ? "" : ".d");
	AUTO_FREE char *part = xasprintf("%s.%d.part", file, getpid());
	AUTO_STREAM FILE *out = fopen(part, "wxe");
	int status;

	if (!out)
		return fail_errno(error, "cannot write %s", file);
	status = archive_pack(bundle->results.dir, name_is_plain(top) ? top : "bundle", out, error);
	if (!status && (fsync(fileno(out)) || rename(part, file)))
		status = fail_errno(error, "cannot write %s", file);
	unlink(part);
	return status;
}

static int assemble(struct bundle *bundle, const struct results *whole, const char *stage,
		    struct text *listing, struct error *error)
{
	AUTO_JSON json_t *document = results_to_json(whole);
	FILE *out;
	int status;

	redaction_learn(&bundle->redaction, document);
	if (gather_all(bundle, whole, stage, error) || put_results(bundle, whole, stage, error) ||
	    put_page(bundle, error) || put_kernel_log(bundle, whole, error))
		return -1;
	share_mails(bundle);
	if (put_manifest(bundle, error))
		return -1;
	for (size_t i = 0; i < bundle->count; i++)
		if (put_failure(bundle, &bundle->failures[i], error))
			return -1;
	out = text_open(listing);
	status = bundle_listing(bundle, out, error);
	fclose(out);
	return status ?: put_file(stage, ".", LISTING_FILE, text_get(listing), error);
}

static void bundle_free(struct bundle *bundle)
{
	results_free(&bundle->results);
	redaction_free(&bundle->redaction);
	free(bundle->failures);
}

int bundle_make(const char *dir, const char *file, const struct bundle_options *options, FILE *out,
		struct error *error)
{
	AUTO(bundle_free) struct bundle bundle = { .file = basename(file) };
	AUTO_RESULTS struct results whole = { 0 };
	AUTO_TEXT struct text listing = { 0 };
	AUTO_TEMPORARY char *stage = NULL;

	for (size_t i = 0; i < options->redact.count; i++)
		if (redaction_parse(&bundle.redaction, options->redact.items[i], error))
			return fail(error, "--redact: %s", error->text);
	if (check_destination(file, options->force, error) || run_load(&whole, dir, error))
		return -1;
	details_load(&whole);
	bundle.judge = json_array_size(whole.recordings) ? JUDGED_BY_ANALYZE : JUDGED_BY_CASE;
	if (choose(&bundle, &whole, &options->cases, error) || !(stage = dir_temporary(error)) ||
	    assemble(&bundle, &whole, stage, &listing, error) || put_archive(&bundle, file, error))
		return -1;
	fputs(text_get(&listing), out);
	return 0;
}
