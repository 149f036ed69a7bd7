/* SPDX-License-Identifier: GPL-2.0 */
/* One board's part of a lab's page, and what the page's overview shares with it. */
#pragma once

#include "reports/history.h"
#include "reports/html/markup.h"

/* How many nights a page shows. */
#define SHOWN_NIGHTS 21

enum tone state_tone(enum state state);
const char *state_sign(enum state state);
void html_state(FILE *out, enum state state);
/* The month above the day, as the heading of a narrow column. */
void html_day(FILE *out, const char *started);
/* The id of the section about one of the board's runs. */
struct shown run_anchor(const struct history *history, const struct board *board, size_t night);
/* Writes those sections for its last SHOWN_NIGHTS runs, and for any since that day. */
void html_write_board(FILE *out, const struct history *history, const struct board *board,
		      const char *first_day);
/* What happened in its latest run, in a sentence or two. The caller frees it. */
char *board_headline(const struct history *history, const struct board *board);
