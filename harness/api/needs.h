/* SPDX-License-Identifier: GPL-2.0 */
/* What a case can need of a machine. */
#pragma once

enum need {
	NEED_ARM64 = 1 << 0,
	NEED_PERF_EVENTS = 1 << 1,   /* every case needs this, without saying so */
	NEED_KERNEL_EVENTS = 1 << 2, /* events that do not exclude the kernel */
	NEED_SYSTEM_WIDE = 1 << 3,
	NEED_USER_TIME = 1 << 4, /* cap_user_time */
	NEED_TIME_ZERO = 1 << 5, /* cap_user_time_zero */
	NEED_TWO_CPUS = 1 << 6,
	NEED_CYCLES = 1 << 7,
	NEED_INSTRUCTIONS = 1 << 8,
	NEED_PERF_TOOL = 1 << 9,
	NEED_SPE = 1 << 10,
	NEED_ETM = 1 << 11,
	NEED_ROOT = 1 << 12,
	NEED_OUTSIDE_CLOCK = 1 << 13,
	NEED_INTRUSIVE = 1 << 14, /* leave to change a sysctl or risk a hang: --intrusive */
	NEED_KVM = 1 << 15,
	NEED_CGROUPS = 1 << 16,
	NEED_TRACEPOINTS = 1 << 17,
	NEED_PID_NAMESPACES = 1 << 18, /* and the right to make one */
};
#define NEED_COUNT 19
/* The name of NEED_PERF_TOOL, as results store it. */
#define PERF_TOOL_NEED "perf-tool"
/* In the reason of such a skip. */
#define PERF_TOOL_MISSING "is missing or does not run"
/* These are met only on arm64, so a case that has one need not say NEED_ARM64. */
#define ARM64_NEEDS (NEED_USER_TIME | NEED_TIME_ZERO | NEED_SPE | NEED_ETM | NEED_KVM)
