/* What the two halves of the time judge's verdict share. */
#pragma once

#include "judge/timing_state.h"

struct verdict {
	const struct timing *timing;
	const struct timing_claim *claim;
	struct result *result;
	char *where; /* of the tracks that pick() chose */
};

#define for_each_track(name, verdict, test)                                      \
	for (size_t at = 0; at < (verdict)->timing->track_count; at++)           \
		for (const struct track *(name) = (verdict)->timing->tracks[at]; \
		     (name) && test(name); (name) = NULL)

static inline bool any(const struct track *track)
{
	return track;
}

static inline void measure(struct verdict *verdict, struct range error)
{
	result_time_error(verdict->result, error.low, error.high);
}

/* " on CPUs 0-3", or nothing for an empty set. The caller frees it. */
char *place_in_words(const struct cpus *set, bool all);
/* Returns whether any timestamp is wrong, and then gives the verdict. */
bool judge_wrong_times(struct verdict *verdict);
