/* SPDX-License-Identifier: GPL-2.0 */
/* Where the QEMU runner's own files are, in a checkout or once installed. The caller frees each. */
#pragma once

#include "base/base.h"

/* A path as in the checkout: "fixtures/model", "build/arm64/perfproof". */
char *place_data(const char *relative);
/* $PERFPROOF_CACHE, else .cache in a checkout, else perfproof under $XDG_CACHE_HOME. It exists. */
char *place_cache(struct error *error);
