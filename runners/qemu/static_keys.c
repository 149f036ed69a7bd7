// SPDX-License-Identifier: GPL-2.0
/*
 * With a thread for each CPU, QEMU 7.2 can miss a change to code that another CPU is translating.
 * The kernel patches its perf hooks in at the first event and out after the last, so a hook can
 * stay off while events are open. A guest with free timing therefore keeps them all on.
 */
#include <unistd.h>

#include "live/event.h"
#include "live/workload/workload.h"

static int hold_keys(const struct strlist *arguments, struct error *error)
{
	pid_t pid;

	if (arguments->count)
		return fail(error, "usage: hold-keys");
	/* Each has a key of its own, and any event of a task holds the scheduler's. */
	for (int id = PERF_COUNT_SW_PAGE_FAULTS; id <= PERF_COUNT_SW_DUMMY; id++) {
		struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, id);
		struct event event;

		attr.disabled = 1;
		if (event_open(&event, &attr, NULL, error))
			return -1;
	}
	/* The child keeps the descriptors until the guest ends. */
	pid = fork();
	if (pid < 0)
		return fail_errno(error, "cannot start the holder of the static keys");
	if (!pid)
		for (;;)
			pause();
	return 0;
}

WORKLOAD(hold_keys) = { "hold-keys", hold_keys };
