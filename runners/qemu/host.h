/* SPDX-License-Identifier: GPL-2.0 */
/* What the QEMU runner needs of the host, and how to get it. */
#pragma once

#include "base/base.h"

enum host_task {
	HOST_BOOTS = 1 << 0,
	HOST_PREPARES = 1 << 1, /* fetches and builds the parts of a guest */
};

/* Names all that the host lacks for these tasks, at once. */
int host_check(unsigned int tasks, struct error *error);
/* The same for booting a guest, with or without KVM. */
int host_check_boot(bool kvm, struct error *error);
/* How many guests fit at once, each with so many busy threads and so much memory. At least 1. */
int64_t host_room(int64_t threads, int64_t memory_mib);
