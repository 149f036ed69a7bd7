/* SPDX-License-Identifier: GPL-2.0 */
/* The account where only totals are known: a count against the sum of its sample periods. */
#pragma once

#include "check/period/account.h"

struct period_totals {
	double count, periods, samples;
	/* The least and the most that these two terms can be. */
	struct span unfinished, lost;
	bool shows_scale; /* nothing is missing that could pass for one */
	double running_ns;
	/* Of the samples that came at the pace of the one before, which late interrupts do not. */
	double steady_ns, steady_periods;

	/* What a case knows of its workload. Zeroed, it is nothing. */
	double caused;		/* the events that it caused, at least */
	struct cpus unbalanced; /* where its own totals are outside their limits */
};

void totals_judge(const struct period_totals *all, const char *subject, enum source source,
		  struct result *result);
