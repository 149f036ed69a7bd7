// SPDX-License-Identifier: GPL-2.0
#include "live/workload/workload.h"

struct registry workloads = { .kind = "workload" };

int workload_run(const struct strlist *words, struct error *error)
{
	const struct strlist arguments = { words->items + 1, words->count - 1 };
	const struct workload *workload = registry_find(&workloads, words->items[0], error);

	return workload ? workload->run(&arguments, error) : -1;
}
