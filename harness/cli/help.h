/* SPDX-License-Identifier: GPL-2.0 */
/* --help, made from the commands' own descriptions. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void help_overview(FILE *out);
void help_command(const struct command *command, FILE *out);
