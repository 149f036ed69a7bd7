/* SPDX-License-Identifier: GPL-2.0 */
/* Links from a lab's page to the files of its runs. */
#pragma once

#include "base/base.h"

/*
 * A relative URL from a directory to a name in another, or NULL if there is no such file. The
 * caller frees it.
 */
char *link_to(const char *from_dir, const char *dir, const char *name);
