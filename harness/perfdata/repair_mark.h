/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record that says that `perfproof repair` has changed a recording. It is an EVENT_UPDATE of a
 * type of our own: perf ignores that in files and in pipes, and perf inject passes it on.
 */
#pragma once

#include "perfdata/record.h"

/* "repaired" */
#define EVENT_UPDATE_REPAIRED UINT64_C(0x6465726961706572)

struct repair_mark {
	struct perf_event_header header;
	uint64_t type;
	uint64_t id;	       /* 0, which perf takes for the first event */
	uint64_t remainder_ns; /* the most by which a timestamp may still be off */
	char what[992];	       /* was changed; it ends in a NUL */
};
