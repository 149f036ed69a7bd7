/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A workload of tasks that take turns. On each CPU a parent forks a child, the two hand the CPU
 * back and forth, and the child execs and does so again. Each role spins in code of its own, so a
 * sample's CPU and PC say which task ran it, and under which name. After its exec the child has no
 * privilege.
 */
#pragma once

#include "api/evidence.h"
#include "base/cpus.h"
#include "base/strlist.h"

enum role {
	ROLE_PARENT,
	ROLE_FORKED,
	ROLE_EXECED,
	ROLE_COUNT,
};

/* The comm of each. */
extern const char *const role_names[ROLE_COUNT];

struct task_row {
	int64_t cpu;
	uint64_t code_addr; /* of SPIN_COPY_BYTES of code */
	int64_t tid;
	uint64_t role;
};

extern const struct table_type task_table;

/* Root becomes nobody. What a trace holds must go by its recorder's rights, and not by these. */
void give_up_privilege(void);
/* The words for perf_record(). The workload writes that table into the evidence. */
void tasks_command(const struct cpus *cpus, int64_t slice_ns, struct evidence *out,
		   struct strlist *words);
