/* SPDX-License-Identifier: GPL-2.0 */
/* The target's side of `perfproof explore`: it runs the programs that it is given. */
#pragma once

#include "explore/offer.h"
#include "live/kernel_log.h"
#include "run/options.h"

/* Where the programs come from. Each call but the first gives one, which is empty at the end. */
struct program_source {
	void *context;
	int (*target)(void *context, json_t *target, struct error *error);
	int (*join)(void *context, const struct offer *offer, struct program *next,
		    struct error *error);
	int (*trade)(void *context, const struct trial *trial, const struct kernel_news *news,
		     struct program *next, struct error *error);
};

int serve_programs(const struct options *options, const struct program_source *source,
		   struct error *error);
