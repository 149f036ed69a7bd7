// SPDX-License-Identifier: GPL-2.0
#include "cases/etm/stub_trace.h"

#include "cases/facts.h"
#include "cases/recorded.h"
#include "live/workload/markers.h"

/* A thread's trace does not say where it ran. */
static size_t cpu_index(const struct stub_trace *trace, int32_t number)
{
	for (size_t cpu = 0; cpu < trace->cpu_count; cpu++)
		if (trace->cpus[cpu].number == number || number < 0)
			return cpu;
	return STUB_CPUS;
}

struct stub *stub_at(struct stub_trace *trace, uint64_t address)
{
	uint64_t stub = (address - trace->layout.code_addr) / HOP_STUB_BYTES;

	return stub < HOP_STUBS ? &trace->stubs[stub] : NULL;
}

static void take_marker(void *context, const struct record *record)
{
	struct stub_trace *trace = context;
	const struct sample *sample = &record->sample;
	uint64_t marker =
		marker_at(trace->layout.marker_addr, trace->layout.marker_stride, sample->addr);

	if (record->type != PERF_RECORD_SAMPLE || marker >= HOP_MARKERS)
		return;
	trace->stubs[marker / 2].tid = sample->tid;
}

static void take_address(struct stub_trace *trace, struct stub_cpu *cpu, struct stub *stub)
{
	if (cpu->present && cpu->has_branched)
		cpu->present->is_followed = true;
	if (cpu->present && cpu->present != stub)
		cpu->present->is_left = true;
	cpu->present = stub;
	cpu->has_branched = false;
	if (!stub)
		return;
	if (!stub->is_seen)
		stub->after_ticks = cpu->ticks[1];
	stub->is_seen = true;
	stub->cpu = (size_t)(cpu - trace->cpus);
	cpu->latest = stub;
	trace->addresses++;
	trace->contexts += cpu->context != 0;
	if (cpu->context && stub->tid && cpu->context != (uint32_t)stub->tid &&
	    !trace->wrong_contexts++) {
		trace->first_wrong.tid = stub->tid;
		trace->first_wrong.context = cpu->context;
	}
}

static void take_timestamp(struct stub_cpu *cpu, size_t index, uint64_t ticks)
{
	cpu->ticks[1] = cpu->ticks[0];
	cpu->ticks[0] = ticks;
	for (; cpu->latest && cpu->unbounded < cpu->latest; cpu->unbounded++)
		if (cpu->unbounded->is_seen && cpu->unbounded->cpu == index)
			cpu->unbounded->before_ticks = ticks;
}

static void take_packet(void *context, int32_t number, const struct etm_packet *packet)
{
	struct stub_trace *trace = context;
	size_t index = cpu_index(trace, number);
	struct stub_cpu *cpu = &trace->cpus[index % STUB_CPUS];

	if (index == STUB_CPUS)
		return;
	cpu->context = packet->kind == ETM_SYNC ? 0 : packet->context ?: cpu->context;
	if (packet->kind == ETM_ADDRESS) {
		take_address(trace, cpu, stub_at(trace, packet->value));
	} else if (packet->kind == ETM_TIMESTAMP && packet->value) {
		take_timestamp(cpu, index, packet->value);
	} else if (packet->kind == ETM_BRANCHES && cpu->present) {
		cpu->has_branched = true;
		trace->taken += packet->value;
	} else if (packet->kind == ETM_SYNC || packet->kind == ETM_OVERFLOW ||
		   packet->kind == ETM_BAD) {
		cpu->present = NULL;
	}
	if (cpu->present && (cpu->has_branched || cpu->present->packets))
		cpu->present->packets++;
}

void stub_trace_judge(struct evidence *in, struct stub_trace *trace, etm_verdict_fn *verdict,
		      struct result *result)
{
	struct cpus cpus = { 0 };
	int number;

	fact_cpus(in, &cpus);
	for_each_cpu(number, &cpus) {
		struct stub_cpu *cpu = &trace->cpus[trace->cpu_count];

		if (trace->cpu_count == STUB_CPUS)
			break;
		cpu->number = number;
		cpu->unbounded = trace->stubs;
		trace->cpu_count++;
	}
	if (!table_next(table_open(in, &layout_table), &trace->layout))
		evidence_complain(in, "layout.tsv is empty");
	reader_close(read_recorded(in, take_marker, trace));
	etm_judge_stream(
		evidence_open(in, PERF_DATA),
		&(struct etm_knowledge){ .cpus = &cpus, .packet = take_packet, .context = trace },
		verdict, result);
}

bool stub_trace_fails(const struct stub_trace *trace, const struct etm_stats *stats,
		      struct result *result)
{
	if (stats->trouble) {
		result_error(result, "%s", stats->trouble);
	} else if (trace->wrong_contexts) {
		result_fail(
			result, DIAGNOSIS_WRONG_TASK, SUSPECT_HARDWARE | SUSPECT_KERNEL,
			"the context id names the wrong task at %s of %s addresses in the trace",
			show_unsigned(trace->wrong_contexts).text,
			show_unsigned(trace->contexts).text);
		result_note(result, "the first gives trace of task %d to task %u",
			    trace->first_wrong.tid, trace->first_wrong.context);
		result_measure(result, "addresses", (double)trace->wrong_contexts,
			       (double)trace->wrong_contexts, 0);
	}
	return result_has_verdict(result);
}
