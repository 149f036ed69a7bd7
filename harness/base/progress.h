/* SPDX-License-Identifier: GPL-2.0 */
/* How much is printed, and the progress bar on standard error. */
#pragma once

#include "base/base.h"

/* As -q and -v set it. */
enum verbosity {
	VERBOSITY_QUIET = -1,
	VERBOSITY_NORMAL,
	VERBOSITY_FULL
};

extern enum verbosity verbosity;

/* Only a terminal gets one, and not with -q or -v. */
bool progress_has_bar(void);
/* Unless it must show, it is drawn only now and then, and not at all for quick work. */
void progress_bar(double share, bool must_show, const char *label);
/* A step that takes a moment: on the bar if there is one, else on a line; never with -q. */
void progress_step(const char *format, ...) PRINTF(1, 2);
/* Call it before anything else goes to the terminal. progress() does so itself. */
void progress_clear(void);
