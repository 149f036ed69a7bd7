// SPDX-License-Identifier: GPL-2.0
#include "api/diagnosis.h"

#include <string.h>

static const struct {
	const char *name, *meaning;
} diagnoses[DIAGNOSIS_COUNT] = {
	[DIAGNOSIS_OFFSET] = { "offset", "a constant offset" },
	[DIAGNOSIS_CPU_OFFSET] = { "cpu-offset", "an offset that differs between CPUs" },
	[DIAGNOSIS_DRIFT] = { "drift", "a drifting clock" },
	[DIAGNOSIS_RAW_TICKS] = { "raw-ticks", "raw ticks given as time" },
	[DIAGNOSIS_STEP] = { "step", "a step in time" },
	[DIAGNOSIS_SPIKE] = { "spike", "isolated wrong readings" },
	[DIAGNOSIS_JITTER] = { "jitter", "an error that varies" },
	[DIAGNOSIS_BACKWARDS] = { "backwards", "time that runs backwards" },
	[DIAGNOSIS_ZERO] = { "zero", "timestamps of zero" },
	[DIAGNOSIS_STUCK] = { "stuck", "timestamps that do not advance" },
	[DIAGNOSIS_INVALID] = { "invalid", "a TIME_CONV that can describe no counter" },
	[DIAGNOSIS_INCONSISTENT] = { "inconsistent", "fields that contradict each other" },
	[DIAGNOSIS_MISSING] = { "missing", "missing data" },
	[DIAGNOSIS_REPEATED] = { "repeated", "data that comes twice" },
	[DIAGNOSIS_INVENTED] = { "invented", "samples that are not in the recording" },
	[DIAGNOSIS_REORDERED] = { "reordered", "samples out of order" },
	[DIAGNOSIS_CORRUPT] = { "corrupt", "trace that does not decode" },
	[DIAGNOSIS_STOPPED] = { "stopped", "trace that stops after a full buffer" },
	[DIAGNOSIS_WRONG_TASK] = { "wrong-task", "samples given to the wrong task" },
	[DIAGNOSIS_WRONG_COMM] = { "wrong-comm", "samples with the wrong comm" },
	[DIAGNOSIS_WRONG_CPU] = { "wrong-cpu", "samples given to the wrong CPU" },
	[DIAGNOSIS_SCALED] = { "scaled", "a scaled count" },
	[DIAGNOSIS_LAGGED] = { "lagged", "periods reported one sample off" },
	[DIAGNOSIS_DROPPED] = { "dropped", "samples dropped without a record" },
	[DIAGNOSIS_DIVERGED] = { "diverged", "counts that diverge" },
	[DIAGNOSIS_WRAPPED] = { "wrapped", "a count that wrapped" },
	[DIAGNOSIS_TWIN_JUMP] = { "twin-jump", "a jump in a counting event of the same group" },
	[DIAGNOSIS_TOO_LOW] = { "too-low", "a reading below what the known work demands" },
	[DIAGNOSIS_TOO_HIGH] = { "too-high", "a reading above what can have happened" },
	[DIAGNOSIS_KILLED] = { "killed", "a program of valid calls that hangs or dies" },
	[DIAGNOSIS_SIGILL] = { "sigill", "an allowed read of a counter that raises SIGILL" },
	[DIAGNOSIS_KERNEL_WARNING] = { "kernel-warning", "a kernel warning or oops" },
};

const char *diagnosis_name(enum diagnosis diagnosis)
{
	return diagnoses[diagnosis].name;
}

enum diagnosis diagnosis_find(const char *name)
{
	enum diagnosis found = 0;

	while (found < DIAGNOSIS_COUNT && strcmp(diagnoses[found].name, name))
		found++;
	return found;
}

const char *diagnosis_meaning(const char *name)
{
	enum diagnosis found = diagnosis_find(name);

	return found < DIAGNOSIS_COUNT ? diagnoses[found].meaning : name;
}
