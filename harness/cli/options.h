/* SPDX-License-Identifier: GPL-2.0 */
/* The flags that say how cases run, which `run`, `shell`, `agent` and `doctor` share. */
#pragma once

#include "cli/command.h"
#include "run/options.h"

#define PERF_FLAG                                                                                 \
	{                                                                                         \
		"perf", "PERF",                                                                   \
			"the perf to test: a path, or in QEMU 5.10, 6.1, 6.12, latest or tree", 0 \
	}

/* Each of them implies --target qemu. */
#define GUEST_FLAGS                                                                             \
	{ "machine", "NAME", "in QEMU: the machine to be like; see `perfproof list machines`",  \
	  0 },                                                                                  \
		{ "kernel", "KERNEL",                                                           \
		  "in QEMU: 5.10, 6.1 (the default), 6.12, latest, or a source or build tree",  \
		  0 },                                                                          \
		{ "config", "FRAGMENT",                                                         \
		  "for a source tree: a file of options, or kasan, lockdep, rt or gdb", 0 },    \
		{ "append", "TEXT", "in QEMU: more for the kernel's command line", 0 },         \
		{ "smp", "N", "in QEMU: how many CPUs", 0 },                                    \
		{ "cpu", "MODEL", "in QEMU: their model, such as cortex-a57", 0 },              \
		{ "memory", "MIB", "in QEMU: how much memory", 0 },                             \
		{ "accel", "tcg|kvm",                                                           \
		  "in QEMU: emulate (the default), or use this arm64 host's CPUs and PMU", 0 }, \
		{ "fault", "NAME[=N]", "in QEMU: inject a defect; see `perfproof list`", 0 },   \
		{ "quirk", "NAME[=N]", "in QEMU: turn a legal oddity on, or off with =0", 0 },  \
		{ "timing", "exact|free",                                                       \
		  "in QEMU: count instructions (the default), or run free and noisy", 0 },      \
	{                                                                                       \
		"counter-hz", "N", "in QEMU: the counter's frequency (62500000)", 0             \
	}

#define MACHINE_FLAGS                                                                             \
	PERF_FLAG, { "cpus", "LIST", "only these CPUs, such as 0-3,6", 0 },                       \
	{                                                                                         \
		"intrusive", NULL, "also run cases that change a sysctl or could hang a board", 0 \
	}

#define SEND_PERF_FLAG                                                                                 \
	{                                                                                              \
		"send-perf", "PERF",                                                                   \
			"over ssh, to a board with no perf: 6.1, 6.12, latest or a static arm64 file", \
			0                                                                              \
	}

#define COUNT_BOUND_FLAG                                                                 \
	{                                                                                \
		"count-bound", "PERCENT",                                                \
			"pass only if a larger count error would have been seen (1%)", 0 \
	}

#define CASE_FLAGS                                                                                \
	{ "spe-terms", "TERMS", "more terms for the SPE event, such as jitter=1", 0 },            \
		{ "bound", "TIME", "a pass must rule out lasting errors larger than this (10us)", \
		  0 },                                                                            \
		COUNT_BOUND_FLAG,                                                                 \
		{ "duration", "TIME", "spread each case over this long, for a soak", 0 },         \
		{ "repeat", "N", "run each case N times, and report how often it fails", 0 },     \
	{                                                                                         \
		"seed", "N", "the seed of the workloads (1)", 0                                   \
	}

#define FORMAT_FLAGS                                                                             \
	{ "format", "FORMAT",                                                                    \
	  "table (on a terminal), ktap (elsewhere), json, junit, lava, kcidb or html", 0 },      \
		{ "report", "FORMAT=FILE", "also write that format to a file; may be repeated",  \
		  0 },                                                                           \
		{ "verbose", NULL, "every case with its measurement, and the first bad samples", \
		  'v' },                                                                         \
	{                                                                                        \
		"quiet", NULL, "in the table: only the totals", 'q'                              \
	}

/* The name of the first of GUEST_FLAGS that was given, or NULL. */
const char *guest_flag_given(const struct arguments *arguments);
/* By --boards, or by more than one --target. */
bool several_boards_given(const struct arguments *arguments);
/* Gives the default when the flag was not given. */
int flag_count_bound(const struct arguments *arguments, double *share, struct error *error);
/* The options borrow from the arguments. Call options_free() even if it fails. */
int options_parse(struct options *options, const struct arguments *arguments, struct error *error);
