/* SPDX-License-Identifier: GPL-2.0 */
/* The experiments that follow an offset in SPE time. */
#pragma once

#include "api/case.h"

extern const struct experiments spe_offset_experiments;
