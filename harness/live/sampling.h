/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether the PMU's overflow interrupt arrives on each CPU. That is not one of the needs, because a
 * case must fail without it, and not skip.
 */
#pragma once

#include "live/needs.h"

/* For a machine whose PMU counts cycles. The caller frees the finding's texts. */
struct finding probe_sampling(const struct plan *plan);
