/* SPDX-License-Identifier: GPL-2.0 */
/* A loop on every core, for the tests of false alarms. */
#pragma once

/* They end with this process. NOISY_SPINNERS=0 suits a host that is busy already. */
void keep_host_busy(void);
