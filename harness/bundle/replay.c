// SPDX-License-Identifier: GPL-2.0
/* Judges a bundle's evidence again. Everything in a bundle is data: none of it is ever run. */
#include <string.h>

#include "base/files.h"
#include "base/process.h"
#include "bundle/archive.h"
#include "bundle/bundle.h"

#define MANIFEST_LIMIT (4 << 20)

static json_t *read_manifest(const char *dir, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/" MANIFEST_FILE, dir);
	json_t *manifest =
		file_bytes(path) <= MANIFEST_LIMIT ? json_load_file(path, 0, NULL) : NULL;
	json_int_t format = json_integer_value(json_object_get(manifest, "format"));

	if (format > BUNDLE_FORMAT)
		error_format(error, 0, "it has format %lld, which needs a newer perfproof", format);
	else if (format < 1 || !json_array_size(json_object_get(manifest, "failures")))
		error_format(error, 0, "it has no sound " MANIFEST_FILE);
	else
		return manifest;
	json_decref(manifest);
	return NULL;
}

static int replay_one(const struct results *stored, enum judged_by judge, const json_t *failure,
		      struct results *results, struct error *error)
{
	const char *name = json_get_text(failure, "name", "");
	const struct result *was = name_is_plain(name) ? results_find(stored, name) : NULL;
	struct result again;
	AUTO_FREE char *evidence = NULL;

	if (!was || !status_is_failure(was->status) || results_find(results, name))
		return fail(error,
			    MANIFEST_FILE " lists '%.200s', which is no failure in " RESULTS_FILE,
			    name);
	if (interrupted())
		return fail(error, "interrupted");
	evidence = xasprintf("%s/%s%s", stored->dir, name,
			     judge == JUDGED_BY_ANALYZE ? "/" BUNDLED_RECORDING : "");
	if (json_is_false(json_object_get(failure, "replays"))) {
		result_init_like(&again, was);
		result_skip(&again, "the bundle holds no evidence that shows this failure: %s",
			    was->reason);
	} else {
		verdict_again(was, judge, evidence, &again);
		verdict_note_standing(&again, was, "bundle");
		if (verdict_stands(was, &again))
			again.experiments = json_incref(was->experiments);
	}
	results_add(results, &again);
	return 0;
}

static int replay_dir(const char *dir, struct results *results, struct error *error)
{
	AUTO_JSON json_t *manifest = read_manifest(dir, error);
	json_t *failure;
	enum judged_by judge = strcmp(json_get_text(manifest, "made_from", ""), "analyze")
				       ? JUDGED_BY_CASE
				       : JUDGED_BY_ANALYZE;
	AUTO_RESULTS struct results stored = { 0 };
	int status = manifest ? results_load(&stored, dir, error) : -1;
	size_t i;

	json_array_foreach(json_object_get(manifest, "failures"), i, failure)
		if (!status)
			status = replay_one(&stored, judge, failure, results, error);
	if (!status) {
		json_decref(results->target);
		results->target = json_incref(stored.target);
		json_decref(results->recordings);
		results->recordings = json_incref(stored.recordings);
	}
	return status;
}

bool bundle_is_unpacked(const char *path)
{
	AUTO_FREE char *manifest = xasprintf("%s/" MANIFEST_FILE, path);

	return file_exists(manifest);
}

static int replay_archive(const char *file, struct results *results, struct error *error)
{
	AUTO_STREAM FILE *in = fopen(file, "re");
	AUTO_TEMPORARY char *dir = in ? dir_temporary(error) : NULL;

	if (!dir)
		return in ? -1 : fail_errno(error, "cannot read %s", file);
	if (archive_unpack(in, dir, error) || replay_dir(dir, results, error))
		return fail(error, "%s is refused: %s", file, error->text);
	return 0;
}

int bundle_replay(const char *file, const struct strlist *command, struct results *results,
		  struct error *error)
{
	int status = 0;

	results_init(results, command);
	if (!bundle_is_unpacked(file))
		status = replay_archive(file, results, error);
	else if (replay_dir(file, results, error))
		status = fail(error, "%s is refused: %s", file, error->text);
	if (status)
		results_free(results);
	return status;
}
