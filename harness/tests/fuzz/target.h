/* SPDX-License-Identifier: GPL-2.0 */
/* What libFuzzer calls. */
#pragma once

#include "base/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
