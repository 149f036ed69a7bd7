/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the modules of a directory of fixtures/model. */
#pragma once

#include "live/models.h"
#include "runners/qemu/kernel.h"

bool model_suits(const struct model *model, const struct kernel *kernel);
/* The directory of its modules, which also holds the compiler's "warnings". The caller frees it. */
char *model_build(const struct model *model, const struct kernel *kernel, struct cache *cache,
		  struct error *error);
