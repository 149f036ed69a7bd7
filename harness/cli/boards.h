/* SPDX-License-Identifier: GPL-2.0 */
/* `perfproof run` on several targets at once, each into a directory of its own. */
#pragma once

#include "cli/command.h"

/* For run's arguments with --boards or more than one --target. Returns as a command does. */
int run_boards(const struct arguments *arguments, struct error *error);
