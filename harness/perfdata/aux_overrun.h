/* SPDX-License-Identifier: GPL-2.0 */
/*
 * After a PARTIAL stop the SPE driver clears the status but leaves the buffer enabled. The unit
 * then writes on from the head to the next half of a snapshot buffer, and no AUX record says so.
 * Until the head has passed them, those bytes lie where a snapshot has its oldest.
 */
#pragma once

#include "perfdata/record.h"

/* Of one buffer. Zeroed is none. */
struct overrun {
	bool happened;
	uint64_t offset;      /* of the head at the last such stop */
	uint64_t bytes_since; /* in AUX records */
};

/* Give it each AUX record of the buffer, empty ones too. */
void overrun_follow(struct overrun *overrun, const struct record *aux);
/* For the AUXTRACE of this end and size: the offset before which its bytes may be such ones. */
uint64_t overrun_end(const struct overrun *overrun, uint64_t end, uint64_t size);
