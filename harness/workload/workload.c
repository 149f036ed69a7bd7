#include "workload/workload.h"

#include <string.h>

static const struct workload **workloads;
static size_t count;

void workload_register(const struct workload *workload)
{
	*APPEND(workloads, count) = workload;
}

int workload_run(const struct strlist *words, struct error *error)
{
	const struct strlist arguments = { words->items + 1, words->count - 1 };
	struct strlist names = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!strcmp(workloads[i]->name, words->items[0]))
			return workloads[i]->run(&arguments, error);
	for (size_t i = 0; i < count; i++)
		strlist_add(&names, workloads[i]->name);
	error_unknown(error, "workload", words->items[0], &names);
	strlist_free(&names);
	return -1;
}
