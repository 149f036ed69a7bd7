/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the table format that show more than one run. */
#pragma once

#include "reports/format.h"

void table_write_comparison(const struct comparison *comparison, FILE *out);
void table_write_history(const struct history *history, FILE *out);
