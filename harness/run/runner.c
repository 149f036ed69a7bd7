#include "run/runner.h"

#include <string.h>

static const struct runner **runners;
static size_t count;

void runner_register(const struct runner *runner)
{
	*APPEND(runners, count) = runner;
}

const struct runner *runner_find(const char *target, struct error *error)
{
	size_t length = strcspn(target, ":");
	struct strlist names = { 0 };

	for (size_t i = 0; i < count; i++)
		if (strlen(runners[i]->name) == length && starts_with(target, runners[i]->name))
			return runners[i];
	for (size_t i = 0; i < count; i++)
		strlist_add(&names, runners[i]->name);
	error_unknown(error, "target", target, &names);
	strlist_free(&names);
	return NULL;
}
