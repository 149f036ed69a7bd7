/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the kernel's messages from cutting into a report on the console that they share. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "base/base.h"

struct printk_hold {
	bool held;
	int log;       /* /dev/kmsg from the start of the hold, or -1 */
	int64_t level; /* the console showed messages below this */
	sigset_t signals;
};

/* Does nothing unless the stream is the kernel's console and we have CAP_SYSLOG. */
void printk_hold(struct printk_hold *hold, FILE *out);
/* Shows the messages that were held back, and waits for the line to drain. */
void printk_release(struct printk_hold *hold, FILE *out);
