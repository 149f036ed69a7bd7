// SPDX-License-Identifier: GPL-2.0
#include "perfdata/producer.h"

enum producer recording_producer(const struct recording *recording)
{
	const char *program = recording->command.count ? recording->command.items[0] : "";

	/* Only perf writes its version. */
	if (recording->perf_version && !recording->conv_is_placeholder)
		return PRODUCER_PERF;
	if (recording->conv_is_placeholder || strstr(program, "hiperf"))
		return PRODUCER_HIPERF;
	return recording->has_simpleperf_features || strstr(program, "simpleperf")
		       ? PRODUCER_SIMPLEPERF
		       : PRODUCER_PERF;
}

const char *producer_name(enum producer producer)
{
	static const char *const names[PRODUCER_COUNT] = { "perf", "simpleperf", "hiperf" };

	return names[producer];
}

bool recording_is_arm64(const struct recording *recording)
{
	const char *arch = recording->arch ?: "";

	/* armv8l is what a 32-bit program is told by a 64-bit kernel. */
	return starts_with(arch, "aarch64") || starts_with(arch, "arm64") ||
	       starts_with(arch, "armv8");
}

bool recording_is_arm(const struct recording *recording)
{
	return recording_is_arm64(recording) || starts_with(recording->arch ?: "", "arm");
}

bool recording_has_option(const struct recording *recording, const char *start, char letter)
{
	for (size_t i = 0; i < recording->command.count; i++) {
		const char *word = recording->command.items[i];

		if (!strcmp(word, "--"))
			break;
		if (starts_with(word, start) ||
		    (letter && word[0] == '-' && word[1] != '-' && strchr(word, letter)))
			return true;
	}
	return false;
}

bool recording_is_split(const struct recording *recording)
{
	/* --switch-output-event splits too. */
	return recording_has_option(recording, "--switch-o", 0);
}

bool is_spe_event(const struct recording *recording, const struct recorded_event *event)
{
	uint32_t type = event->attr.type;

	return (recording->trace_kind == TRACE_SPE && type == recording->trace_pmu_type) ||
	       starts_with(recording_pmu_name(recording, type) ?: "", "arm_spe");
}

bool is_trace_event(const struct recording *recording, const struct recorded_event *event)
{
	const char *pmu = recording_pmu_name(recording, event->attr.type) ?: "";

	return is_spe_event(recording, event) || !strcmp(pmu, "cs_etm") || !strcmp(pmu, "intel_pt");
}

bool is_core_event(const struct recording *recording, const struct recorded_event *event)
{
	uint32_t type = event->attr.type;
	const char *pmu = recording_pmu_name(recording, type) ?: "";

	if (type < PERF_TYPE_MAX)
		return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
		       type == PERF_TYPE_RAW;
	return starts_with(pmu, "cpu") || starts_with(pmu, "armv") || starts_with(pmu, "apple_");
}
