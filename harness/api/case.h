/* SPDX-License-Identifier: GPL-2.0 */
/* A case: one claim, how to record evidence for it, and how to judge that. Cases register here. */
#pragma once

#include "api/evidence.h"
#include "api/needs.h"
#include "api/plan.h"
#include "api/result.h"
#include "base/registry.h"

/* The resolution that a pass needs, where we control the workload and in a stranger's file. */
#define LIVE_BOUND_NS (10 * NS_PER_US)
#define FILE_BOUND_NS NS_PER_MS

#define CASE_SYSCTLS 3

/* Set before the case records and restored after it, however it ends. */
struct sysctl {
	const char *name; /* under /proc/sys: "kernel/perf_user_access" */
	const char *value;
};

/* Another case whose verdict narrows the suspects of a failure, or with no name the case itself. */
struct witness {
	const char *what, *name;
};

/* What to record after an offset in SPE time, besides each CPU alone. See api/experiment.h. */
struct experiments {
	struct {
		const char *spe_terms;
		unsigned int needs;
	} settings[2];
	/* Pure. It calls experiment_conclude(). */
	void (*conclude)(struct result *failure);
};

struct case_type {
	const char *name;
	const char *claim;
	unsigned int needs;
	struct sysctl sysctls[CASE_SYSCTLS];   /* one that must change needs root and --intrusive */
	const char *since_kernel, *since_perf; /* the first versions that it can run on; or NULL */
	const struct witness *witnesses;       /* up to one that is zeroed; or NULL */
	const char *reproduce;	  /* stock commands that show a failure, one a line; or NULL */
	const char *wrong_output; /* how their output then looks, in sentences */
	const struct experiments *experiments; /* or NULL */
	const void *variant; /* reaches record() as plan->variant; judges read only evidence */
	bool has_findings; /* it also judges results of its family that are named as they are found
			    */
	/* Runs in a process of its own. Returns 0, -1 with the error, or record_skip(). */
	int (*record)(struct evidence *out, const struct plan *plan, struct error *error);
	/* Pure. */
	void (*judge)(struct evidence *in, struct result *result);
};

#define RECORD_SKIPPED 1
/* For a lack that no NEED_ names. Say how to fix it. */
#define record_skip(error, ...) (error_format(error, 0, __VA_ARGS__), RECORD_SKIPPED)

/* In the order in which they run: by family, then by name. */
extern struct registry case_registry;
#define CASE(id) REGISTERED(struct case_type, case_registry, id)
#define for_each_case(type) for_each_registered(struct case_type, type, &case_registry)

/* The place of a name's family, such as "spe-", among all. */
size_t family_rank(const char *name);
/* The case of that name, or the one that judges a finding of that name; or NULL. */
const struct case_type *case_find(const char *name);
/* Fails, with a suggestion, if the glob matches no case. */
int case_glob_check(const char *glob, struct error *error);
/* The same, but it may name a finding. */
int result_glob_check(const char *glob, struct error *error);
/* Judges the evidence, and makes any trouble with it an error. */
void case_judge(const struct case_type *type, struct evidence *in, struct result *result);

static inline const struct case_type *case_at(size_t index)
{
	return case_registry.items[index];
}
