/* SPDX-License-Identifier: GPL-2.0 */
/* A program as one C file that needs only libc. It makes its calls with the code of calls/. Pure.
 */
#pragma once

#include <stdio.h>

#include "check/stat/model.h"
#include "explore/offer.h"

/* It tests so many times for the breach, which is of this log; with none, for a kernel warning. */
void reproducer_write(FILE *out, const struct offer *offer, const struct trial *trial,
		      const struct breach *breach, size_t tries);
