/* SPDX-License-Identifier: GPL-2.0 */
/* Random programs. Pure: the same arguments give the same program. */
#pragma once

#include "explore/offer.h"
#include "explore/steer.h"

struct generator {
	const struct offer *offer;
	const struct steering *steering;
	/* An idle target's clock leaps ahead, so seconds of sleep are free, and counts can wrap. */
	bool may_sleep_long;
};

void generate_program(const struct generator *generator, uint64_t seed, struct program *program);
/* Whether it has no hotplug, exec or trace, which take far longer than the other calls. */
bool program_is_plain(const struct program *program);
