// SPDX-License-Identifier: GPL-2.0
#include "api/case.h"

#include <fnmatch.h>
#include <string.h>

#include "api/defect.h"

/* Clocks come first, since every later family leans on them. */
static const char *const families[] = { "clock-",  "counter-", "spe-",	  "etm-",
					"period-", "stat-",    "sample-", "explore-" };

struct registry case_registry = { .kind = "case", .rank = family_rank };

size_t family_rank(const char *name)
{
	size_t rank = 0;

	while (rank < ARRAY_SIZE(families) && !starts_with(name, families[rank]))
		rank++;
	return rank;
}

static const struct case_type *judge_of_finding(const char *name)
{
	for_each_case(type)
		if (type->has_findings && family_rank(type->name) == family_rank(name))
			return type;
	return NULL;
}

const struct case_type *case_find(const char *name)
{
	return registry_find(&case_registry, name, NULL) ?: judge_of_finding(name);
}

/* A diagnosis alone is too little. The judge saw it, or the defect's own program failed. */
static bool has_signature(const struct result *result, const struct defect *defect)
{
	const char *after_family = strchr(result->name, '-');

	if (result->defect)
		return !strcmp(result->defect, defect->id);
	return after_family && !strcmp(after_family + 1, defect->id) &&
	       defect_fits(defect, NULL, result);
}

void case_judge(const struct case_type *type, struct evidence *in, struct result *result)
{
	type->judge(in, result);
	if (evidence_trouble(in)) {
		result_reset(result);
		result_error(result, "%s", evidence_trouble(in));
	}
	/* On any version, since a tree may lack a fix or have undone it. */
	for_each_registered(struct defect, defect, defects())
		if (defect->fixed_by && has_signature(result, defect))
			result_note(result,
				    "this symptom was fixed upstream; check that the tree has %s",
				    defect->fixed_by);
}

int result_glob_check(const char *glob, struct error *error)
{
	return judge_of_finding(glob) ? 0 : case_glob_check(glob, error);
}

int case_glob_check(const char *glob, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };

	for_each_case(type)
		if (!fnmatch(glob, type->name, 0))
			return 0;
	registry_names(&case_registry, &names);
	/* One family has only checks of analyze. */
	for_each_case(type) {
		AUTO_FREE char *family =
			xasprintf("%.*s-*", (int)strcspn(type->name, "-"), type->name);

		if (!strlist_has(&names, family))
			strlist_add(&names, family);
	}
	error_unknown(error, "case", glob, &names);
	return fail(error, "%s (`perfproof list` shows them)", error->text);
}
