/* SPDX-License-Identifier: GPL-2.0 */
/* --config: fragments of a kernel's configuration. */
#pragma once

#include "base/strlist.h"

/*
 * Adds a CONFIG_X=VALUE for each option that they set, where the last wins. Each is a file, or the
 * name of one in runners/qemu/configs.
 */
int fragments_read(const struct strlist *fragments, struct strlist *settings, struct error *error);
