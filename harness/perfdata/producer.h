/* SPDX-License-Identifier: GPL-2.0 */
/* Which program made a recording, on what, and with which options. */
#pragma once

#include "perfdata/recording.h"

enum producer {
	PRODUCER_PERF, /* also where the file does not say */
	PRODUCER_SIMPLEPERF,
	PRODUCER_HIPERF,
	PRODUCER_COUNT
};

enum producer recording_producer(const struct recording *recording);
const char *producer_name(enum producer producer);
/* Of 32 or 64 bits; and of 64 bits. A recording that does not name its architecture is neither. */
bool recording_is_arm(const struct recording *recording);
bool recording_is_arm64(const struct recording *recording);
/*
 * Whether the command line may have this option: a word that starts like the long one, as perf
 * takes any unambiguous start, or the letter among others. The letter may be 0.
 */
bool recording_has_option(const struct recording *recording, const char *start, char letter);
/* It is one of the files of perf record --switch-output, so it may begin and end at any point. */
bool recording_is_split(const struct recording *recording);
/* Whether the event is one of a CPU's own counters. */
bool is_core_event(const struct recording *recording, const struct recorded_event *event);
bool is_spe_event(const struct recording *recording, const struct recorded_event *event);
/* Whether it writes to the AUX area, and so has no SAMPLE records of its own. */
bool is_trace_event(const struct recording *recording, const struct recorded_event *event);
