/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the attrs that perf record writes against what its command line asked for. */
#pragma once

#include <linux/perf_event.h>

#include "api/case.h"

/* What a command line asks of one event: where the mask has a bit, the value has the right one. */
struct attr_demand {
	const char *field;
	uint32_t type;
	uint64_t config; /* names the event, with its type, unless that is a trace PMU's */
	struct perf_event_attr mask, value;
};

/* The rest of such an initialiser, for a field of any width, for a flag, and for some bits. */
#define ATTR_IS(name, wanted)                                                             \
	.field = #name, .mask.name = ~(__typeof__(((struct perf_event_attr *)0)->name))0, \
	.value.name = (wanted)
#define ATTR_FLAG(name, wanted) .field = #name, .mask.name = 1, .value.name = (wanted)
#define ATTR_BITS(name, bits, wanted) \
	.field = #bits, .mask.name = (bits), .value.name = (wanted) ? (bits) : 0

struct attr_recorder {
	struct evidence *out;
	const struct plan *plan;
	struct table *table;
	int64_t files, demands;
};

/* Records a command that does nothing, with these words for perf. */
int attrs_record(struct attr_recorder *recorder, const char *options, struct error *error);
/* For the last recording. */
void attrs_demand(struct attr_recorder *recorder, const struct attr_demand *demand);
/* The same for one of a PMU's format terms, wherever sysfs puts it. One that it lacks is left out.
 */
void attrs_demand_term(struct attr_recorder *recorder, const char *pmu, const char *term,
		       uint64_t value);
void judge_attrs(struct evidence *in, struct result *result);
