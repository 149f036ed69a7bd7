/* SPDX-License-Identifier: GPL-2.0 */
/* What the etm-* cases share: `perf record -e cs_etm/timestamp=1/` of the hopping workload. */
#pragma once

#include "api/case.h"
#include "check/etm/etm.h"
#include "live/etm_setup.h"
#include "live/workload/hops.h"

#define TRACED_NEEDS (NEED_ETM | NEED_PERF_TOOL)
#define TRACED_REPRODUCE                                                          \
	"perf record -e cs_etm/timestamp=1/ -e page-faults/period=1/u -T -- ls\n" \
	"perf report -D | grep -E 'I_TIMESTAMP|PERF_RECORD_(AUX|ITRACE_START|SAMPLE)'"

#define TRACED_WRONG_OUTPUT \
	"Each I_TIMESTAMP line has a count of ticks, in hexadecimal. Where it is wrong, these are 0, stand still or go back; or, converted by TIME_CONV, they lie before the ITRACE_START record or after the AUX record of their trace."

/* A case's variant. */
struct traced_shape {
	bool virtual_counter, two_cpus; /* what its claim needs of the trace units */
	enum hop_style style;
	int most_cpus;	   /* or 0 */
	const char *terms; /* in place of timestamp=1, and for user space only; or NULL */
	bool is_per_thread, in_pid_namespace;
};

extern const struct witness etm_witnesses[];

/* Finds at most so many CPUs that can be traced, or with 0 all, and moves there. It may skip. */
int choose_traced_cpus(const struct plan *plan, int most, struct etm_setup *setup,
		       struct error *error);
/* Adds the cs_etm event. Either string may be "". */
void add_etm_event(struct strlist *options, const struct etm_setup *setup, const char *terms,
		   const char *modifiers);
/* As perf_record(), but it skips where perf fails since some other CPU cannot be traced. */
int record_etm(struct evidence *out, const struct plan *plan, const struct strlist *options,
	       const struct strlist *workload, struct error *error);
int record_traced(struct evidence *out, const struct plan *plan, struct error *error);
void judge_traced(struct evidence *in, etm_verdict_fn *verdict, struct result *result);
