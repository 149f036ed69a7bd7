/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of failure. Their names are stored in results, and users match on them. */
#pragma once

enum diagnosis {
	DIAGNOSIS_OFFSET,
	DIAGNOSIS_CPU_OFFSET,
	DIAGNOSIS_DRIFT,
	DIAGNOSIS_RAW_TICKS,
	DIAGNOSIS_STEP,
	DIAGNOSIS_SPIKE,
	DIAGNOSIS_JITTER,
	DIAGNOSIS_BACKWARDS,
	DIAGNOSIS_ZERO,
	DIAGNOSIS_STUCK,
	DIAGNOSIS_INVALID,
	DIAGNOSIS_INCONSISTENT,
	DIAGNOSIS_MISSING,
	DIAGNOSIS_REPEATED,
	DIAGNOSIS_INVENTED,
	DIAGNOSIS_REORDERED,
	DIAGNOSIS_CORRUPT,
	DIAGNOSIS_STOPPED,
	DIAGNOSIS_WRONG_TASK,
	DIAGNOSIS_WRONG_COMM,
	DIAGNOSIS_WRONG_CPU,
	DIAGNOSIS_SCALED,
	DIAGNOSIS_LAGGED,
	DIAGNOSIS_DROPPED,
	DIAGNOSIS_DIVERGED,
	DIAGNOSIS_WRAPPED,
	DIAGNOSIS_TWIN_JUMP,
	DIAGNOSIS_TOO_LOW,
	DIAGNOSIS_TOO_HIGH,
	DIAGNOSIS_KILLED,
	DIAGNOSIS_SIGILL,
	DIAGNOSIS_KERNEL_WARNING,
	DIAGNOSIS_COUNT
};

const char *diagnosis_name(enum diagnosis diagnosis);
/* DIAGNOSIS_COUNT if there is none of that name, as in results that a later release stored. */
enum diagnosis diagnosis_find(const char *name);
/* "a constant offset"; or the name itself, if it is unknown. */
const char *diagnosis_meaning(const char *name);
