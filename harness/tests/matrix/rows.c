// SPDX-License-Identifier: GPL-2.0
#include "tests/matrix/rows.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "api/case.h"
#include "base/files.h"
#include "base/lines.h"
#include "live/models.h"

#define EXEMPTION "# not in the matrix:"

static int parse_catch(const char *word, struct catch *catch, struct error *error)
{
	char *copy = xstrdup(word), *rest = copy;
	const char *name = strsep(&rest, ":"), *diagnosis = strsep(&rest, ":");
	const char *suspects = strsep(&rest, ":");
	struct strlist known = { 0 };
	int status = 0;

	if (!suspects || !case_find(name)) {
		status = fail(error, "'%s' is not CASE:DIAGNOSIS:SUSPECTS for a known case", word);
	} else {
		*catch = (struct catch){ xstrdup(name), xstrdup(diagnosis), 0, rest,
					 rest ? strtod(rest, NULL) : 0 };
		suspect_names(~0U, &known);
		for (size_t bit = 0; bit < known.count; bit++)
			catch->suspects |= strstr(suspects, known.items[bit]) ? 1U << bit : 0;
	}
	strlist_free(&known);
	free(copy);
	return status;
}

static int parse_row(const struct line *line, void *context, struct error *error)
{
	struct rows *rows = context;
	struct row *row = APPEND(rows->items, rows->count);
	int column = 0;

	for (size_t i = 0; i < line->words.count; i++) {
		const char *word = line->words.items[i];

		if (!strcmp(word, "|"))
			column++;
		else if (column == 0 && starts_with(word, "mutate="))
			row->mutation = xstrdup(strchr(word, '=') + 1);
		else if (column < 2)
			strlist_add(column ? &row->globs : &row->flags, word);
		else if (parse_catch(word, APPEND(row->catches, row->catch_count), error))
			return -1;
	}
	return column == 2 && row->globs.count ? 0
					       : fail(error, "a row is FLAGS | GLOBS | CATCHES");
}

int rows_read(struct rows *rows, const char *path, struct error *error)
{
	char *text = file_read(path, LINES_LIMIT, NULL, error);
	int status = text ? lines_parse(path, text, parse_row, rows, error) : -1;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *names = starts_with(line, EXEMPTION) ? line + strlen(EXEMPTION) : NULL;

		for (const char *name; (name = strsep(&names, " "));)
			strlist_add(&rows->exempt, name);
	}
	free(text);
	return status;
}

static const struct catch *catch_of(const struct row *row, const char *name)
{
	for (size_t i = 0; i < row->catch_count; i++)
		if (!strcmp(row->catches[i].name, name))
			return &row->catches[i];
	return NULL;
}

static void check_catch(const struct catch *catch, const struct result *result,
			struct strlist *problems)
{
	const struct measurement *measured = &result->measurement;
	char *suspects = suspects_text(result->suspects);

	if (result->status != STATUS_FAIL || fnmatch(catch->diagnosis, result->diagnosis, 0))
		strlist_addf(problems, "%s should fail with %s, but is %s %s: %s", result->name,
			     catch->diagnosis, status_name(result->status), result->diagnosis,
			     result->reason);
	else if (result->suspects != catch->suspects)
		strlist_addf(problems, "%s has other suspects: %s", result->name, suspects);
	else if (catch->has_true_value &&
		 !(measured->low <= catch->true_value && catch->true_value <= measured->high))
		strlist_addf(problems,
			     "%s measured %.15g to %.15g, which leaves out the true %.15g",
			     result->name, measured->low, measured->high, catch->true_value);
	free(suspects);
}

void row_check(const struct row *row, const struct results *results, struct strlist *problems)
{
	for (size_t i = 0; i < row->catch_count; i++)
		if (!results_find(results, row->catches[i].name))
			strlist_addf(problems, "%s did not run", row->catches[i].name);
	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];
		const struct catch *catch = catch_of(row, result->name);

		if (catch)
			check_catch(catch, result, problems);
		else if (result->status == STATUS_FAIL || result->status == STATUS_ERROR ||
			 result->status == STATUS_SKIP)
			strlist_addf(problems, "%s should pass, but is %s %s: %s", result->name,
				     status_name(result->status), result->diagnosis,
				     result->reason);
	}
}

/* A fault counts only in a row that catches something, and a quirk only in one that does not. */
static bool has_row(const struct rows *rows, enum injection_kind kind, const char *name)
{
	for (const struct row *row = rows->items; row < rows->items + rows->count; row++)
		for (size_t i = 0; i < row->flags.count; i++)
			if (strcspn(row->flags.items[i], "=") == strlen(name) &&
			    starts_with(row->flags.items[i], name) &&
			    (kind == INJECT_FAULT) == (row->catch_count > 0))
				return true;
	return strlist_has(&rows->exempt, name);
}

void rows_check_coverage(const struct rows *rows, struct strlist *problems)
{
	for (enum injection_kind kind = INJECT_FAULT; kind <= INJECT_QUIRK; kind++)
		for_each_registered(struct injection, injection, injections(kind))
			if (!injection->on_by_default && !has_row(rows, kind, injection->name))
				strlist_addf(problems, "no row has %s", injection->name);
	for (size_t i = 0; i < case_registry.count; i++) {
		bool tripped = strlist_has(&rows->exempt, case_at(i)->name);

		for (size_t j = 0; j < rows->count; j++)
			tripped = tripped || catch_of(&rows->items[j], case_at(i)->name);
		if (!tripped)
			strlist_addf(problems, "no row trips %s", case_at(i)->name);
	}
}
