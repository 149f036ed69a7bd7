/* SPDX-License-Identifier: GPL-2.0 */
/* 64-bit digests that tell when something changed. They guard against accident, not forgery. */
#pragma once

#include "base/base.h"

enum digest_depth {
	DIGEST_SIZES, /* names and sizes, and nothing inside a directory named "bulk" */
	DIGEST_CONTENT,
};

void digest_text(uint64_t *digest, const char *text);
/* A file, or a directory with all that it holds but dot files. A missing one counts as missing. */
void digest_path(uint64_t *digest, const char *path, enum digest_depth depth);
