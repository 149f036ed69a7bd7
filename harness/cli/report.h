/* SPDX-License-Identifier: GPL-2.0 */
/* What `report` and `replay` share: showing the runs in the directories that a command names. */
#pragma once

#include "cli/command.h"
#include "reports/history.h"

/* Prints one run, or the history of several, and gives the exit code or -1. */
int report_dirs(const struct arguments *arguments, const struct history_source *source,
		struct error *error);
