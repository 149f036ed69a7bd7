/* SPDX-License-Identifier: GPL-2.0 */
/* Ends a guest whose kernel has hung, long before the timeout of the case that it was running. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/*
 * Starts a process that now and then sends a byte on the socket, which the guest echoes. When no
 * echo comes, it says so in the console log and kills QEMU. Its patience grows with the slowdown.
 */
pid_t watchdog_start(pid_t qemu, int echo, int console, int64_t slowdown, struct error *error);
