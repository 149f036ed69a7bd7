// SPDX-License-Identifier: GPL-2.0
/* sample-repeat: no sample comes twice. */
#include <stdlib.h>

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

static bool add_twin(struct sample_repeats *repeats, const struct sample_view *sample,
		     const struct recent_sample *now, const struct recent_sample *then)
{
	bool is_software = sample->event->kind == SAMPLE_SOFTWARE;

	if (now->cpu != then->cpu) {
		if (sample->at.tid > 0 && now->cpu >= 0 && then->cpu >= 0 && !is_software)
			FINDING_ADD(&repeats->on_two_cpus, &sample->at, 0,
				    "has the time of a sample of the same task on CPU %d", then->cpu);
		return true;
	}
	if (now->content != then->content)
		return true;
	if (sample->event->can_repeat) {
		repeats->legal++;
		return true;
	}
	FINDING_ADD(is_software ? &repeats->of_software : &repeats->of_interrupts, &sample->at, 0,
		    "has the same event, task, time, address and period as an earlier one");
	return false;
}

bool repeats_add(struct sample_stats *stats, const struct sample_view *sample,
		 const struct record *record)
{
	const struct sample *fields = &record->sample;
	struct sample_repeats *repeats = &stats->repeats;
	const struct recent_sample now = {
		.moment = mix(sample->at.time_ns * MIXER,
			      (uint64_t)sample->at.event << 32 | (uint32_t)sample->at.tid),
		.content = (uint32_t)mix(fields->ip * MIXER + fields->addr + record->size,
					 (fields->id * MIXER + fields->period) * MIXER),
		.cpu = sample->at.cpu,
	};
	struct recent_sample *slot, then;

	if (!repeats->recent)
		repeats->recent = xcalloc(1 << RECENT_BITS, sizeof(*repeats->recent));
	slot = &repeats->recent[now.moment >> (64 - RECENT_BITS)];
	then = *slot;
	*slot = now;
	return then.moment != now.moment || add_twin(repeats, sample, &now, &then);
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
		result_inconclusive(result, "too few samples follow one another; record for longer");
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
