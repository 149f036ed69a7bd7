/* SPDX-License-Identifier: GPL-2.0 */
/* Names of boards and results that other programs can take. The caller frees them. */
#pragma once

#include "api/results.h"

/* The name of the board that ran them: its label, its ssh host or its host name. Never empty. */
char *results_board(const struct results *results);
/* With _ for every byte outside [A-Za-z0-9-]; so a dot can join two such names. */
char *plain_name(const char *text);
/* Adds a name for each result, of [A-Za-z0-9._-] only; a repeated one ends in .2, .3 and so on. */
void results_unique_names(const struct results *results, struct strlist *names);
