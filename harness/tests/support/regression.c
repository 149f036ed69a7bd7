// SPDX-License-Identifier: GPL-2.0
#include "tests/support/regression.h"

#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "base/files.h"
#include "base/lines.h"

static int read_line(const struct line *line, void *context, struct error *error)
{
	static const char *const sights[] = {
		[SIGHT_CAUGHT] = "caught", [SIGHT_MISSED] = "missed", [SIGHT_KNOWN] = "known"
	};
	struct regression *regression = context;
	const char *key = line->words.items[0], *word = line->words.items[1];
	const struct {
		const char *key, *value;
		char **place;
	} texts[] = {
		{ "commit", line->remark, &regression->commit },
		{ "symptom", line->remark, &regression->symptom },
		{ "missed", line->remark, &regression->why_missed },
		{ "machine", word, &regression->machine },
		{ "case", word, &regression->case_name },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (!strcmp(key, texts[i].key) && texts[i].value && !*texts[i].place) {
			*texts[i].place = xstrdup(texts[i].value);
			return 0;
		}
	}
	for (enum first_sight sight = SIGHT_CAUGHT; word && sight <= SIGHT_KNOWN; sight++) {
		if (!strcmp(key, "first-sight") && !strcmp(word, sights[sight])) {
			regression->first_sight = sight;
			return 0;
		}
	}
	return fail(error, "'%s' is no key, comes twice, or lacks its value", key);
}

int regression_load(struct regression *regression, const char *id, struct error *error)
{
	AUTO_FREE char *conf = xasprintf(REGRESSIONS "/%s/regression.conf", id);
	AUTO_FREE char *patch = xasprintf(REGRESSIONS "/%s/edit.patch", id);

	*regression = (struct regression){ .id = xstrdup(id) };
	if (lines_read(conf, read_line, regression, error))
		return -1;
	if (!regression->commit || !regression->symptom)
		return fail(error, "%s must have a commit and a symptom", conf);
	if (regression->case_name && case_glob_check(regression->case_name, error))
		return fail(error, "%s: %s", conf, error->text);
	regression->patch = file_read(patch, LINES_LIMIT, &(size_t){ 0 }, error);
	return regression->patch ? 0 : -1;
}

void regression_free(struct regression *regression)
{
	free(regression->id);
	free(regression->commit);
	free(regression->symptom);
	free(regression->machine);
	free(regression->case_name);
	free(regression->why_missed);
	free(regression->patch);
}

unsigned int regression_culprit(const struct regression *regression)
{
	return strstr(regression->patch, "+++ b/tools/") ? SUSPECT_PERF : SUSPECT_KERNEL;
}

bool regression_is_caught_by(const struct regression *regression, const struct result *result,
			     const struct results *stock)
{
	const struct result *before = results_find(stock, result->name);

	return result->status == STATUS_FAIL && result->suspects & regression_culprit(regression) &&
	       before && !status_is_bad(before->status);
}

int regressions_list(struct strlist *ids, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };
	int status = dir_list(REGRESSIONS, &names, error);

	for (size_t i = 0; i < names.count; i++)
		if (!strchr(names.items[i], '.'))
			strlist_add(ids, names.items[i]);
	return status;
}
