/* SPDX-License-Identifier: GPL-2.0 */
/* The runs of packets between one CPU's timestamps, and whether a timestamp was due in them. */
#pragma once

#include "decode/etm.h"

/* Zeroed, no packet has come yet. */
struct etm_gaps {
	uint64_t overdue_packets; /* in all the runs in which one was due */
	bool ends_overdue;
	uint64_t other_packets, longest_packets; /* in the other runs, and in the longest of them */
	bool is_sparse; /* timestamps come only with the periodic synchronisation */

	struct {
		uint64_t packets, branches_since_sync;
		bool has_sync, is_overdue;
	} run;
};

/* Synchronisation is periodic once this AUX record has had one. */
void etm_gaps_add(struct etm_gaps *gaps, enum etm_packet_kind kind, bool sync_is_periodic);
void etm_gaps_finish(struct etm_gaps *gaps);
/* One run is legal, yet out of all proportion to the others. */
bool etm_gaps_one_is_odd(const struct etm_gaps *gaps, uint64_t timestamps);
