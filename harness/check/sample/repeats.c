// SPDX-License-Identifier: GPL-2.0
/* sample-repeat: no sample comes twice. */
#include <stdlib.h>

#include "api/defect.h"
#include "check/sample/stats.h"

/* More than a ring buffer of the default size holds, and small enough for a core's own cache. */
#define RECENT_BITS 14
#define MIXER UINT64_C(0x9e3779b97f4a7c15)
/* Two times that are rounded differ by this much without a step of the clock. */
#define ROUNDING_NS 2
/* No interrupt is taken and sampled faster, and no software event is. */
#define QUICKEST_INTERRUPT_NS NS_PER_US
#define QUICKEST_SAMPLE_NS 60

struct recent_sample {
	uint64_t moment; /* its event, task and time, mixed */
	uint32_t content;
	int32_t cpu;
};

static uint64_t mix(uint64_t sum, uint64_t value)
{
	sum = (sum ^ value) * MIXER;
	return sum ^ sum >> 29;
}

uint32_t sample_content(const struct record *record)
{
	const struct sample *fields = &record->sample;

	return (uint32_t)mix(
		fields->ip * MIXER + fields->addr + record->size,
		((fields->id * MIXER + fields->period) * MIXER + (uint32_t)fields->tid) * MIXER);
}

static bool is_recent(struct sample_repeats *repeats, const struct sample_view *sample)
{
	const struct recent_sample now = {
		.moment = mix(sample->at.time_ns * MIXER,
			      (uint64_t)sample->at.event << 32 | (uint32_t)sample->at.tid),
		.content = sample->content,
		.cpu = sample->at.cpu,
	};
	struct recent_sample *slot, then;

	if (!repeats->recent)
		repeats->recent = xcalloc(1 << RECENT_BITS, sizeof(*repeats->recent));
	slot = &repeats->recent[now.moment >> (64 - RECENT_BITS)];
	then = *slot;
	*slot = now;
	if (then.moment != now.moment)
		return false;
	if (now.cpu != then.cpu && now.cpu >= 0 && then.cpu >= 0 && sample->at.tid > 0 &&
	    sample->event->kind != SAMPLE_SOFTWARE)
		FINDING_ADD(&repeats->on_two_cpus, &sample->at, 0,
			    "has the time of a sample of the same task on CPU %d", then.cpu);
	return now.cpu == then.cpu && now.content == then.content;
}

bool repeats_add(struct sample_stats *stats, struct stream *stream,
		 const struct sample_view *sample)
{
	struct sample_repeats *repeats = &stats->repeats;
	bool is_copy = is_recent(repeats, sample);
	uint32_t round = stream ? stream->last_round : stats->order.round;

	/* With many CPUs, a whole round can lie between a sample and its copy. */
	if (stream && sample->at.time_ns == stream->rewound_ns &&
	    sample->content == stream->rewound_content) {
		stats->order.to_copies++;
		stream->rewound_ns = 0;
		round = stream->rewound_round;
		is_copy = true;
	} else if (stream && sample->at.time_ns == stream->latest_ns) {
		is_copy |= sample->content == stream->latest_content;
	}
	if (!is_copy)
		return true;
	if (sample->event->can_repeat) {
		repeats->legal++;
		return true;
	}
	repeats->reread += round != stats->order.round;
	FINDING_ADD(sample->event->kind == SAMPLE_SOFTWARE ? &repeats->of_software
							   : &repeats->of_interrupts,
		    &sample->at, 0,
		    "has the same event, task, time, address and period as an earlier one");
	return false;
}

/* Every gap, and every difference of two, is a whole number of the clock's steps. */
void repeats_add_gap(struct sample_repeats *repeats, const struct stream *stream,
		     const struct sample_view *sample, int64_t gap_ns)
{
	int64_t change_ns = llabs(gap_ns - MAX(stream->gaps_ns[0], 0));

	if (gap_ns > 0 && change_ns > ROUNDING_NS)
		repeats->clock_step_ns = MIN(repeats->clock_step_ns, change_ns);
	repeats->stalls += !gap_ns && sample->event->kind != SAMPLE_SOFTWARE;
}

/* Returns whether it has failed. */
static bool judge_copies(const struct sample_stats *stats, const struct finding *copies,
			 int64_t quickest_ns, struct result *result)
{
	const struct sample_repeats *repeats = &stats->repeats;
	bool is_coarse = repeats->clock_step_ns > quickest_ns || repeats->stalls;

	if (!copies->count || (is_coarse && result_has_verdict(result)))
		return false;
	result_reset(result);
	finding_report(copies, stats->recording, DIAGNOSIS_REPEATED,
		       is_coarse ? "the clock may be too coarse to tell two samples apart" : NULL,
		       result, "%s of %s samples came twice", show_unsigned(copies->count).text,
		       show_unsigned(stats->judged).text);
	if (is_coarse)
		return false;
	result->suspects = SUSPECT_KERNEL | SUSPECT_PERF;
	if (repeats->reread && recording_producer(stats->recording) == PRODUCER_PERF &&
	    repeats->reread >= repeats->of_interrupts.count + repeats->of_software.count)
		result_defect(result, "perf-rereads-ring");
	result_measure(result, "samples", (double)copies->count, (double)copies->count, 0);
	result_note(result,
		    "they were written or copied twice, and count twice: %.3g%% of the profile "
		    "is not real",
		    100.0 * (double)copies->count / (double)stats->judged);
	result_note(result, "still usable: every time and address; not usable: counts and shares, "
			    "to within that much");
	return true;
}

void repeats_judge(const struct sample_stats *stats, struct result *result)
{
	const struct sample_repeats *repeats = &stats->repeats;

	if (!judge_copies(stats, &repeats->of_interrupts, QUICKEST_INTERRUPT_NS, result))
		judge_copies(stats, &repeats->of_software, QUICKEST_SAMPLE_NS, result);
	result->samples = stats->judged;
	if (result_has_verdict(result))
		return;
	if (repeats->legal)
		result_inconclusive(result,
				    "%s of %s samples equal an earlier one, but their event may "
				    "write several for one occurrence",
				    show_unsigned(repeats->legal).text,
				    show_unsigned(stats->judged).text);
	else if (stats->judged < LEAST_SAMPLES)
		result_inconclusive(result,
				    "too few samples follow one another; record for longer");
	else
		result_pass(result, "none of %s samples repeats one near it",
			    show_unsigned(stats->judged).text);
}

void repeats_free(struct sample_repeats *repeats)
{
	free(repeats->recent);
	finding_free(&repeats->of_interrupts);
	finding_free(&repeats->of_software);
	finding_free(&repeats->on_two_cpus);
}
