// SPDX-License-Identifier: GPL-2.0
#include "live/workload/recorder.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"

#define PATIENCE_NS (30 * NS_PER_S)

int await_perf(char wanted, int64_t nap_ns, struct error *error)
{
	int64_t end_ns = monotonic_ns() + PATIENCE_NS;
	char state = 0;

	while (state != wanted) {
		AUTO_FREE char *line = file_value("/proc/%d/stat", getppid());
		const char *after_name = line ? strrchr(line, ')') : NULL;
		bool known = after_name && sscanf(after_name, ") %c", &state) == 1;

		if (!known)
			return fail(error, "/proc does not give the state of perf");
		if (state != wanted && monotonic_ns() > end_ns)
			return fail(error, "perf stays in state %c, not %c", state, wanted);
		sleep_ns(state == wanted ? 0 : nap_ns);
	}
	return 0;
}
