// SPDX-License-Identifier: GPL-2.0
#include "explore/offer.h"

#include <linux/hw_breakpoint.h>

#define CNT_CYCLES 0x4004
#define SPE_INTERVAL 4096
#define STACK_BYTES 256

bool offer_allows(const struct offer *offer, const struct op *op)
{
	return offer->types >> op->type & 1 && offer->kinds >> op->kind & 1 &&
	       offer->scopes >> op->scope & 1 && !(op->flags & ~offer->flags) &&
	       (op->cpu != SECOND_CPU || offer->cpus[1] >= 0);
}

const struct op *offer_first_lack(const struct offer *offer, const struct program *program)
{
	for (const struct op *op = program->ops; op < program->ops + program->count; op++)
		if (!offer_allows(offer, op))
			return op;
	return NULL;
}

int offer_cpu(const struct offer *offer, int64_t cpu)
{
	return cpu ? (int)offer->cpus[cpu == SECOND_CPU] : -1;
}

static struct perf_event_attr attr_of_kind(const struct offer *offer, int64_t kind)
{
	const struct perf_event_attr attrs[KIND_COUNT] = {
		[KIND_PAGE_FAULTS] = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS },
		[KIND_TASK_CLOCK] = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK },
		[KIND_CPU_CLOCK] = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
		[KIND_CYCLES] = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		[KIND_INSTRUCTIONS] = { PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
		[KIND_CONTEXT_SWITCHES] = { PERF_TYPE_SOFTWARE,
					    .config = PERF_COUNT_SW_CONTEXT_SWITCHES },
		[KIND_TRACEPOINT] = { PERF_TYPE_TRACEPOINT, .config = offer->tracepoint_id },
		[KIND_BREAKPOINT] = { PERF_TYPE_BREAKPOINT, .exclude_kernel = 1,
				      .bp_type = HW_BREAKPOINT_W, .bp_len = HW_BREAKPOINT_LEN_8 },
		[KIND_CNT_CYCLES] = { PERF_TYPE_RAW, .config = CNT_CYCLES },
		[KIND_SPE] = { (uint32_t)offer->spe_type, .sample_period = SPE_INTERVAL,
			       .exclude_kernel = 1 },
		[KIND_ETM] = { (uint32_t)offer->etm_type, .exclude_kernel = 1 },
	};

	return attrs[kind];
}

static void add_sampling(struct perf_event_attr *attr, const struct offer *offer,
			 const struct op *op)
{
	attr->sample_period = op->amount;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER;
	/* With this, perf_swevent_event() would ignore the period and sample every event. */
	if (!kind_is_exact(op->kind))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (kind_is_hardware(op->kind) && !(op->flags & (FLAG_INHERIT | FLAG_GROUP)))
		attr->sample_type |= PERF_SAMPLE_READ;
	if (op->flags & FLAG_STACK_USER) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user = STACK_BYTES;
	}
	if (offer->has_format_lost)
		attr->read_format |= FORMAT_LOST;
}

struct perf_event_attr offer_attr(const struct offer *offer, const struct op *op)
{
	struct perf_event_attr attr = attr_of_kind(offer, op->kind);

	attr.size = sizeof(attr);
	attr.disabled = !!(op->flags & FLAG_DISABLED);
	attr.inherit = !!(op->flags & FLAG_INHERIT);
	attr.pinned = !!(op->flags & FLAG_PINNED);
	attr.exclusive = !!(op->flags & FLAG_EXCLUSIVE);
	attr.exclude_kernel |= !!(op->flags & FLAG_EXCLUDE_KERNEL);
	attr.exclude_host = !!(op->flags & FLAG_EXCLUDE_HOST);
	/* Apple's PMUs refuse an event without it. */
	attr.exclude_guest = kind_is_hardware(op->kind) && !attr.exclude_host;
	attr.freq = !!(op->flags & FLAG_FREQ);
	attr.inherit_stat = !!(op->flags & FLAG_INHERIT_STAT);
	attr.inherit_thread = !!(op->flags & FLAG_INHERIT_THREAD);
	attr.enable_on_exec = !!(op->flags & FLAG_ENABLE_ON_EXEC);
	attr.remove_on_exec = !!(op->flags & FLAG_REMOVE_ON_EXEC);
	attr.config1 = (op->flags & FLAG_LONG ? 1 : 0) | (op->flags & FLAG_RDPMC ? 2 : 0);
	attr.read_format = op->flags & FLAG_GROUP ? PERF_FORMAT_GROUP : 0;
	if (op->amount)
		add_sampling(&attr, offer, op);
	return attr;
}

const char *op_filter(const struct op *op)
{
	return op->amount ? "common_pid == 0" : "common_pid != 0";
}
