/* SPDX-License-Identifier: GPL-2.0 */
/* Which kernel modules a guest loads, and with what parameters. */
#pragma once

#include "runners/qemu/guest.h"

/* Refuses a bad --fault or --quirk. */
int modules_check(const struct options *options, struct error *error);
/* Builds them, and fills in the guest's module_files, module_lines and modelled. */
int modules_prepare(struct guest *guest, struct error *error);
/* Whether the user turned it on, or it is on by default and was left so. */
bool quirk_is_on(const struct options *options, const struct injection *quirk);
