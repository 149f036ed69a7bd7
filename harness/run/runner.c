// SPDX-License-Identifier: GPL-2.0
#include "run/runner.h"

#include <string.h>

struct registry runners = { .kind = "target" };

const struct runner *runner_find(const char *target, struct error *error)
{
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(target, ":"), target);

	return registry_find(&runners, name, error);
}
