/* SPDX-License-Identifier: GPL-2.0 */
/* Guests on loopback that stand in for boards. */
#pragma once

#include "tests/support/scratch_jobs.h"

/* For a shell command: perfproof, with the ssh configuration that reaches these boards. */
#define PERFPROOF_SSH "env PERFPROOF_SSH_COMMAND=\"ssh -F $T/boards/config\" build/perfproof"
#define BOARD_SSH "ssh -F $T/boards/config -p %d 127.0.0.1"

/* A loopback port that refuses connections until the descriptor is closed. */
int port_reserve(int *fd);
/* A port that was free a moment ago. */
int port_find(void);
/* The flags are those of `perfproof shell`. Killing the process kills the guest. */
pid_t board_boot(int port, const char *flags);
/* If it never comes up, scratch_output() says why. */
bool board_await(int port);
