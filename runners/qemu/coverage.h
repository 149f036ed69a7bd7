/* SPDX-License-Identifier: GPL-2.0 */
/* What a guest must be able to run, so that a case which gives no verdict there fails the run. */
#pragma once

#include "live/needs.h"
#include "runners/qemu/guest.h"

/* The needs that it must meet. */
unsigned int guest_provides(const struct guest *guest);
/* Adds the cases that, with their needs met, may neither skip nor stay inconclusive on it. */
void guest_decidable_cases(const struct guest *guest, struct strlist *names);
