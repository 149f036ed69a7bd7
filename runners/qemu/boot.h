/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and ending QEMU. */
#pragma once

#include <sys/types.h>

#include "runners/qemu/launch.h"

struct boot {
	const char *console_path; /* the console and QEMU's own messages are appended to it */
	const char *gdb_socket;	  /* if set, the guest waits for a debugger there */

	pid_t qemu, watchdog;
	int port;     /* a socket: the other end of what init.sh's open_port opens */
	int terminal; /* for an interactive launch, a socket on the console; else -1 */
	off_t console_start;
};

/* The caller sets the boot's first two members. */
int guest_boot(const struct guest *guest, const struct launch *launch, struct boot *boot,
	       struct error *error);
/* Ends QEMU, and gives this boot's crash or else its console's tail, for the caller to free. */
char *guest_halt(struct boot *boot);
/* Where an oops or a BUG begins in text from the console, or NULL. */
const char *console_oops(const char *console);
