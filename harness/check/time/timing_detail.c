// SPDX-License-Identifier: GPL-2.0
/* The time judge's plots, violations and binding observations. */
#include "check/time/timing_state.h"

/* With more CPUs than this, neighbouring slices are drawn as one, which keeps their extremes. */
#define FULLY_DRAWN_CPUS 16
#define OPEN_SIDE 1e18

static json_t *cpu_series(json_t *plot, int32_t cpu)
{
	return cpu < 0 ? plot_series(plot, "any CPU") : plot_series(plot, "CPU %d", cpu);
}

static void draw_bands(const struct timing *timing, const char *subject, struct result *result)
{
	size_t group = MIN((timing->track_count + FULLY_DRAWN_CPUS - 1) / FULLY_DRAWN_CPUS,
			   TRACK_SLICES / 4);
	uint64_t origin_ns = UINT64_MAX;
	json_t *plot;

	for (size_t i = 0; i < timing->track_count; i++)
		if (timing->tracks[i]->brackets)
			origin_ns = MIN(origin_ns, timing->tracks[i]->first_ns);
	if (origin_ns == UINT64_MAX)
		return;
	plot = detail_plot(result, "bands", subject, (struct axes){ "time", "ns", "error", "ns" },
			   (double)result->bound_ns);
	for (size_t i = 0; i < timing->track_count; i++) {
		const struct track *track = timing->tracks[i];
		json_t *series = cpu_series(plot, track->cpu);

		for (size_t at = 0; at < track->slice_count; at += group) {
			struct range error = slices_error(track, at, at + group);

			series_interval(series,
					(double)(int64_t)(track->slices[at].start_ns - origin_ns),
					(double)error.low, (double)error.high);
		}
	}
}

static void draw_timeline(const struct timing *timing, struct result *result)
{
	const struct observation *focus = &timing->violations[0];
	uint64_t origin_ns = focus->after_ns != OPEN_AFTER ? focus->after_ns : focus->before_ns;
	json_t *plot = detail_plot(result, "timeline", "Around the first violation",
				   (struct axes){ "time", "ns", NULL, NULL }, 0);
	json_t *series = cpu_series(plot, focus->cpu);
	uint64_t kept = MIN(timing->timeline_count, TIMELINE_SAMPLES);

	for (uint64_t i = timing->timeline_count - kept; i < timing->timeline_count; i++) {
		const struct observation *seen = &timing->timeline[i % TIMELINE_SAMPLES];
		double after = (double)(int64_t)(seen->after_ns - origin_ns);
		double before = (double)(int64_t)(seen->before_ns - origin_ns);

		/* A zero would convert a whole counter period ahead; it belongs at the start of
		 * time. */
		if (seen->cpu == focus->cpu)
			series_interval(
				series,
				(double)(int64_t)((seen->ticks ? seen->time_ns : 0) - origin_ns),
				seen->after_ns == OPEN_AFTER ? -OPEN_SIDE : after,
				seen->before_ns == OPEN_BEFORE ? OPEN_SIDE : before);
	}
}

static struct violation as_violation(const struct observation *seen)
{
	return (struct violation){ seen->cpu, seen->ticks, seen->time_ns, seen->after_ns,
				   seen->before_ns };
}

static void list_binding(const struct track *track, struct result *result)
{
	for (size_t i = 0; i < track->slice_count; i++) {
		struct violation low = as_violation(&track->slices[i].sets_low);
		struct violation high = as_violation(&track->slices[i].sets_high);
		bool high_first = high.after_ns <= low.after_ns;

		detail_binding(result, high_first ? &high : &low);
		if (low.ticks != high.ticks || low.after_ns != high.after_ns)
			detail_binding(result, high_first ? &low : &high);
	}
}

void timing_detail(const struct timing *timing, const struct timing_claim *claim,
		   struct result *result)
{
	uint64_t brackets = 0, violated = 0;

	draw_bands(timing, claim->subject, result);
	if (!timing->violation_count)
		return;
	draw_timeline(timing, result);
	for (size_t i = 0; i < timing->violation_count; i++) {
		struct violation violation = as_violation(&timing->violations[i]);

		detail_violation(result, &violation);
	}
	for (size_t i = 0; i < timing->track_count; i++) {
		brackets += timing->tracks[i]->brackets + timing->tracks[i]->zeros;
		violated += timing->tracks[i]->violated + timing->tracks[i]->zeros;
		list_binding(timing->tracks[i], result);
	}
	json_object_set_new(result->detail, "brackets", json_integer((json_int_t)brackets));
	json_object_set_new(result->detail, "violated", json_integer((json_int_t)violated));
}
