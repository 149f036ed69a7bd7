#include "run/case.h"

#include <fnmatch.h>
#include <string.h>

static const struct case_type **cases;
static size_t count;

/* Clocks come first, since every later family leans on them. */
static const char *const families[] = { "clock-", "counter-", "spe-", "etm-", "period-" };

static size_t family_rank(const char *name)
{
	size_t rank = 0;

	while (rank < ARRAY_SIZE(families) && !starts_with(name, families[rank]))
		rank++;
	return rank;
}

static bool runs_before(const char *a, const char *b)
{
	return family_rank(a) == family_rank(b) ? strcmp(a, b) < 0
						: family_rank(a) < family_rank(b);
}

void case_register(const struct case_type *type)
{
	const struct case_type **place = APPEND(cases, count);

	for (; place > cases && runs_before(type->name, place[-1]->name); place--)
		place[0] = place[-1];
	*place = type;
}

size_t case_count(void)
{
	return count;
}

const struct case_type *case_at(size_t index)
{
	return cases[index];
}

const struct case_type *case_find(const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(cases[i]->name, name))
			return cases[i];
	return NULL;
}

void case_names(struct strlist *names)
{
	for (size_t i = 0; i < count; i++)
		strlist_add(names, cases[i]->name);
}

void case_judge(const struct case_type *type, struct evidence *in, struct result *result)
{
	type->judge(in, result);
	if (evidence_trouble(in)) {
		struct result judged = *result;

		result_init_like(result, &judged);
		result_free(&judged);
		result_error(result, "%s", evidence_trouble(in));
	} else if (result->status == STATUS_FAIL && type->fixed_by) {
		result_note(result, "a fix that may be missing: %s", type->fixed_by);
	}
}

int case_glob_check(const char *glob, struct error *error)
{
	struct strlist names = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!fnmatch(glob, cases[i]->name, 0))
			return 0;
	case_names(&names);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		strlist_addf(&names, "%s*", families[i]);
	error_unknown(error, "case", glob, &names);
	strlist_free(&names);
	return fail(error, "%s (`perfproof list` shows them)", error->text);
}
