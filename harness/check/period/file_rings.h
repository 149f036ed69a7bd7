/* SPDX-License-Identifier: GPL-2.0 */
/* What the other records in a ring say of the samples in it: losses, switches and time on a CPU. */
#pragma once

#include "base/cpus.h"
#include "perfdata/recording.h"

/* Totals so far. */
struct ring_counts {
	uint64_t lost, switches;
	uint64_t busy_ns; /* for which a recorded task, other than the idle one, was on the CPU */
};

/* Records are in order only within a ring. */
struct ring {
	struct ring_counts counts;
	bool is_busy;
	uint64_t last_ns;
	void *last_sample; /* the caller's mark, until any other record comes */
};

/* Zeroed is empty. Rings that cannot be told apart share one. */
struct rings {
	struct ring placed[MAX_CPUS], unplaced;
};

struct ring *ring_of(struct rings *rings, const struct recording *recording, uint64_t id);
/* Counts any record. Gives the mark of the sample that a LOST record is right behind, or NULL. */
void *rings_add(struct rings *rings, const struct recording *recording,
		const struct record *record);
/* With the losses and switches that may have been in any ring. */
struct ring_counts ring_counts(const struct rings *rings, const struct ring *ring);
