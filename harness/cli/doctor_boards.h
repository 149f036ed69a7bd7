/* SPDX-License-Identifier: GPL-2.0 */
/* `perfproof doctor` on several targets, side by side. */
#pragma once

#include "cli/command.h"

int doctor_boards(const struct arguments *arguments, struct error *error);
