/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether timestamps keep the order of events, within a CPU and across CPUs. It needs no
 * conversion, so it holds for a clock of any rate and epoch.
 */
#pragma once

#include "base/cpus.h"

/* Memory is bounded by comparing no spans that come further apart than half of this many. */
#define ORDER_SPANS 65536

/* Timestamps that one CPU took between two reference times. */
struct tick_span {
	int32_t cpu; /* -1 when not known */
	uint64_t after_ns, before_ns;
	int64_t least_ticks, greatest_ticks; /* from any origin that all spans share */
	uint64_t count;			     /* of the timestamps */
};

/* Spans that lie wholly after another, and yet have a lower timestamp. */
struct inversions {
	uint64_t count;
	struct cpus cpus;
	struct {
		uint64_t ticks;
		int32_t earlier_cpu, later_cpu;
		uint64_t at_ns;
	} worst;
};

struct order_findings {
	uint64_t spans;
	struct inversions backwards, crossed; /* within one CPU, and between two */
	uint64_t stuck_spans;		      /* they repeat a value that is long out of date */
	struct cpus stuck;

	bool is_unsteady;     /* no one line takes every CPU's timestamps to the reference times */
	double ns_per_tick;   /* of that line */
	struct cpus resolved; /* CPUs that are shown to lie within the bound of it */
	int64_t reach_ns;     /* how far from it one of those could lie, for long enough to last */
	int64_t widest_ns;    /* the same for any CPU */
	int64_t apart_ns;     /* how far two of the resolved CPUs could lie from each other */
};

struct order;

/* The allowance is how much a timestamp and the reference may differ at one instant. */
struct order *order_new(int64_t bound_ns, int64_t allowance_ns);
void order_free(struct order *order);
/* For a clock whose rate is owed. Otherwise CPUs must take turns, or rate and offset blur. */
void order_expect_rate(struct order *order, double ns_per_tick);
void order_add(struct order *order, const struct tick_span *span);
/* Valid until the order is freed. */
const struct order_findings *order_finish(struct order *order);
