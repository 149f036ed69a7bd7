// SPDX-License-Identifier: GPL-2.0
#include "check/etm/gaps.h"

/* A timestamp is due right after each synchronisation, so this many branches are ample time. */
#define BRANCHES_AFTER_SYNC 64
/*
 * The driver asks for synchronisation every 4,096 bytes, and a unit may put it off only until the
 * next request. A packet has at least one byte.
 */
#define MOST_PACKETS (2 * 4096)
/* These can cost a pass, but cannot cause a failure. */
#define LONG_RUN_PACKETS 256
#define ODD_RUN_RATIO 32

static void check_sync_was_answered(struct etm_gaps *gaps)
{
	gaps->run.is_overdue |= gaps->run.branches_since_sync >= BRANCHES_AFTER_SYNC;
}

/* Returns whether a timestamp was due in it. */
static bool end_run(struct etm_gaps *gaps)
{
	bool is_overdue = gaps->run.is_overdue || gaps->run.packets > MOST_PACKETS;

	if (is_overdue) {
		gaps->overdue_packets += gaps->run.packets;
	} else {
		gaps->other_packets += gaps->run.packets;
		gaps->longest_packets = MAX(gaps->longest_packets, gaps->run.packets);
	}
	gaps->run = (typeof(gaps->run)){ 0 };
	return is_overdue;
}

void etm_gaps_add(struct etm_gaps *gaps, enum etm_packet_kind kind, bool sync_is_periodic)
{
	if (kind == ETM_TIMESTAMP) {
		end_run(gaps);
		return;
	}
	gaps->run.packets += kind != ETM_PADDING;
	gaps->run.branches_since_sync +=
		gaps->run.has_sync && (kind == ETM_BRANCHES || kind == ETM_ADDRESS);
	if (kind != ETM_SYNC)
		return;
	check_sync_was_answered(gaps);
	gaps->is_sparse |=
		sync_is_periodic && !gaps->run.has_sync && gaps->run.packets >= LONG_RUN_PACKETS;
	gaps->run.has_sync = true;
}

void etm_gaps_finish(struct etm_gaps *gaps)
{
	check_sync_was_answered(gaps);
	gaps->ends_overdue = end_run(gaps);
}

bool etm_gaps_one_is_odd(const struct etm_gaps *gaps, uint64_t timestamps)
{
	return timestamps && !gaps->is_sparse && gaps->longest_packets >= LONG_RUN_PACKETS &&
	       gaps->longest_packets / ODD_RUN_RATIO >
		       (gaps->other_packets - gaps->longest_packets) / timestamps;
}
