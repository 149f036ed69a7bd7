/* SPDX-License-Identifier: GPL-2.0 */
/* A sampling counter as arm_pmu runs it, with noise and faults, for tests of the account judge. */
#pragma once

#include "check/period/account.h"

struct sim_pmu {
	uint64_t random;
	int64_t period;
	int64_t skid;		/* each interrupt comes up to this many events late */
	uint64_t stall_one_in;	/* and one in so many, up to ten periods late */
	uint64_t switch_one_in; /* one overflow in so many vanishes at a context switch */
	bool wanders;		/* the period changes at each sample, as in frequency mode */

	double scale; /* 0 is 1 */
	bool lags;
	uint64_t drop_one_in;

	/* Its state. It counts one event each nanosecond. */
	int64_t count, left, armed;
	uint64_t overflows;
};

/* The next sample, with what a witness saw. */
struct count_sample sim_pmu_sample(struct sim_pmu *pmu);
