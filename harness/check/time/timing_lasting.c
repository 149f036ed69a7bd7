// SPDX-License-Identifier: GPL-2.0
/*
 * The largest lasting error that a CPU's brackets could hide. An error that is at least so large in
 * each of some timestamps in a row must fit all of their brackets, and so their intersection.
 */
#include "check/time/timing_state.h"

static void merge_pairs(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		parts->errors[i / 2] = i % 2 ? range_meet(parts->errors[i / 2], parts->errors[i])
					     : parts->errors[i];
	parts->count = howmany(parts->count, 2);
	parts->shift++;
}

void parts_limit(struct parts *parts, uint64_t first, uint64_t last, struct range error)
{
	while (last >> parts->shift >= TRACK_PARTS)
		merge_pairs(parts);
	while (parts->count <= last >> parts->shift)
		parts->errors[parts->count++] = ANY_ERROR;
	for (uint64_t i = first >> parts->shift; i <= last >> parts->shift; i++)
		parts->errors[i] = range_meet(parts->errors[i], error);
}

struct range parts_lasting_error(const struct parts *parts, uint64_t samples, struct range constant)
{
	uint64_t lasting = howmany(samples, LASTING_SHARE);
	/* So many timestamps in a row cover this many whole parts, wherever they begin. */
	size_t covered = MAX((lasting + 1) >> parts->shift, 2) - 1;
	size_t whole = MIN(samples >> parts->shift, parts->count);
	struct range most = constant;

	for (size_t first = 0; first + covered <= whole; first++) {
		struct range error = ANY_ERROR;

		for (size_t i = first; i < first + covered; i++)
			error = range_meet(error, parts->errors[i]);
		most = range_join(most, error);
	}
	return most;
}

int64_t hidden_step_ns(const struct track *track)
{
	return range_reach(parts_lasting_error(&track->parts, track->samples, track->error));
}
