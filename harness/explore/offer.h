/* SPDX-License-Identifier: GPL-2.0 */
/* What programs can use on a machine, and the perf_event_attr that an operation means there. */
#pragma once

#include <linux/perf_event.h>

#include "check/stat/trial.h"
#include "live/machine.h"

#define SPE_TYPE_FILE PMU_DIR "/arm_spe_0/type"
#define ETM_TYPE_FILE PMU_DIR "/cs_etm/type"
#define USER_ACCESS_SYSCTL "kernel/perf_user_access"
/* PERF_FORMAT_LOST, which the headers have had only since Linux 6.0. */
#define FORMAT_LOST 16

/* It crosses from the target to the host as it is, so every member is 64 bits wide. */
struct offer {
	int64_t cpus[2]; /* the second is -1 if there is none */
	struct pmu_limits limits;
	int64_t types, kinds, scopes; /* a bit for each value of the enum */
	int64_t flags;
	int64_t has_format_lost;
	int64_t spe_type, etm_type, tracepoint_id;
};

bool offer_allows(const struct offer *offer, const struct op *op);
/* The program's first operation that the offer does not allow, or NULL. */
const struct op *offer_first_lack(const struct offer *offer, const struct program *program);
/* The machine's number for a program's CPU, or -1 for any. */
int offer_cpu(const struct offer *offer, int64_t cpu);
/* Of an OP_OPEN. A breakpoint's address is left out. */
struct perf_event_attr offer_attr(const struct offer *offer, const struct op *op);
/* The argument of an OP_SET_FILTER. */
const char *op_filter(const struct op *op);
