#include "cases/spe/sequence.h"

#include <stdlib.h>

#include "judge/timing_state.h"

struct entry {
	struct observation seen;
	bool is_of_phase;
};

struct sequence {
	struct {
		struct entry *entries;
		size_t count;
	} cpus[MAX_CPUS];
	struct range disorder; /* holds the error of each timestamp next to a step back */
};

struct sequence *sequence_new(void)
{
	struct sequence *sequence = xcalloc(1, sizeof(*sequence));

	sequence->disorder = EMPTY_RANGE;
	return sequence;
}

void sequence_free(struct sequence *sequence)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		free(sequence->cpus[cpu].entries);
	free(sequence);
}

void sequence_add(struct sequence *sequence, const struct observation *seen, bool is_of_phase,
		  const struct aux_window *window)
{
	struct entry entry = { *seen, is_of_phase };

	if (seen->cpu < 0 || seen->cpu >= MAX_CPUS)
		return;
	if (window) {
		entry.seen.after_ns = MAX(seen->after_ns, window->after_ns);
		entry.seen.before_ns = MIN(seen->before_ns, window->before_ns);
	}
	*APPEND(sequence->cpus[seen->cpu].entries, sequence->cpus[seen->cpu].count) = entry;
}

static void share_brackets(struct entry *entries, size_t count)
{
	uint64_t after_ns = OPEN_AFTER, before_ns = OPEN_BEFORE;

	for (size_t i = 0; i < count; i++) {
		struct observation *forward = &entries[i].seen;
		struct observation *backward = &entries[count - 1 - i].seen;

		after_ns = forward->after_ns = MAX(after_ns, forward->after_ns);
		before_ns = backward->before_ns = MIN(before_ns, backward->before_ns);
	}
}

void sequence_finish(struct sequence *sequence, struct timing *timing)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct entry *entries = sequence->cpus[cpu].entries;

		share_brackets(entries, sequence->cpus[cpu].count);
		for (size_t i = 0; i < sequence->cpus[cpu].count; i++) {
			const struct observation *seen = &entries[i].seen;

			if (!entries[i].is_of_phase)
				timing_add_unjudged(timing, seen);
			if (i && seen->ticks < entries[i - 1].seen.ticks)
				sequence->disorder = range_join(
					sequence->disorder,
					range_join(observation_error(seen),
						   observation_error(&entries[i - 1].seen)));
		}
	}
}

void sequence_size_disorder(const struct sequence *sequence, struct result *result)
{
	struct range own = sequence->disorder;

	if (range_empty(own) || range_reach(own) >= UNLIMITED_NS)
		return;
	if (!result->has_error_ns ||
	    (result->error_ns[0] <= own.low && own.high <= result->error_ns[1]))
		result_time_error(result, own.low, own.high);
}
