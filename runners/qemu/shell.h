/* SPDX-License-Identifier: GPL-2.0 */
/* A shell in the guest, in /out, which comes back when it ends. */
#pragma once

#include "runners/qemu/guest.h"

struct shell {
	const char *script; /* or NULL, for a person at this terminal */
	const char *dir;    /* receives /out and console.log */
	int64_t timeout_ns; /* or 0 */
	bool waits_for_gdb;
};

/* Gives the shell's exit code, or -1. */
int shell_run(const struct guest *guest, const struct shell *shell, struct error *error);
/* Writes what another host needs to boot the guest. It runs the script, or else the suite. */
int shell_export(const struct guest *guest, const char *script, const char *dir,
		 struct error *error);
