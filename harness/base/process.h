/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes that never outlive us, deadlines, and Ctrl-C. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/strlist.h"

int64_t clock_ns(clockid_t clock);
int64_t monotonic_ns(void);
void sleep_ns(int64_t ns);

/* From here on SIGINT, SIGTERM and SIGHUP only set a flag, so that callers can clean up. */
void interrupts_catch(void);
/* The signal that came, or 0. */
int interrupted(void);

/* The descriptors a child gets as 0, 1 and 2. A zero means /dev/null. */
struct child_io {
	int in, out, err;
};

/* A fork() whose child leads its own process group and is killed when its parent dies. */
pid_t process_fork(struct error *error);
/* Starts argv[0], found on PATH and with no shell, in such a child. */
pid_t process_start(const struct strlist *argv, struct child_io io, struct error *error);
/*
 * Waits for the child and gives its wait status. After the timeout (0: none) or an interrupt it
 * stops the child and fails. Either way nothing of its process group is left.
 */
int process_wait(pid_t pid, int64_t timeout_ns, int *status, struct error *error);
/* Ends the child and its group: SIGTERM, then SIGKILL. */
void process_stop(pid_t pid);
/* "exited with 1" or "died of Segmentation fault"; the caller frees it. */
char *process_describe(int status);
/*
 * Runs a command to its end and gives its exit code (128 + a signal), or -1. Either text may be
 * NULL, to drop that output; the same one twice gets both in order. Each holds up to 256 MiB.
 */
int process_capture(const struct strlist *argv, int64_t timeout_ns, struct text *out,
		    struct text *err, struct error *error);
/* The path of a program on PATH, or NULL. The caller frees it. */
char *process_find(const char *name);
/* The path of this program. The caller frees it. */
char *process_self(void);
