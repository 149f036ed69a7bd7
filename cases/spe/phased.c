// SPDX-License-Identifier: GPL-2.0
#include "cases/spe/phased.h"

#include <string.h>

#include "base/files.h"
#include "cases/facts.h"
#include "cases/recorded.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "live/perf_tool.h"
#include "live/spe_setup.h"
#include "live/spin.h"

#define MAX_UNSAMPLED_PHASES 8
/* In evidence that does not say. */
#define FIRST_COPY_BYTES 16
#define IDLE_STATE "/sys/devices/system/cpu/cpu%d/cpuidle/state%d"

struct phased_cpu {
	uint16_t marker_after[SPIN_COPIES]; /* by copy; 0 if it did not run */
	struct marker_time markers[MAX_PHASE_MARKERS];
	struct {
		uint64_t start_ticks, end_ticks;
	} reads[MAX_PHASE_MARKERS]; /* by the marker after */
	size_t latest_marker;
	bool in_sequence;
};

const struct witness spe_witnesses[] = {
	{ "ticks to time, by the mmap page", "clock-time-zero" },
	{ "the trace, decoded without perf", NULL },
	{ "perf script, against that decode", "spe-perf-script" },
	{ 0 },
};

/* State 0 is WFI, which keeps the registers. */
static void record_idle_state(struct evidence *out, const struct cpus *cpus)
{
	int cpu;

	for_each_cpu(cpu, cpus) {
		int64_t disabled = 1;
		int state = 0;

		while (disabled > 0)
			disabled = file_number(-1, IDLE_STATE "/disable", cpu, ++state);
		if (!disabled) {
			fact_set(out, "deep_idle_state", state);
			return;
		}
	}
}

void phased_note_idle(struct evidence *in, struct result *result)
{
	int64_t state = fact_or(in, "deep_idle_state", 0);

	if (state && (result->inconclusive || result_is(result, DIAGNOSIS_MISSING)))
		result_note(
			result,
			"cpuidle's state%d is enabled, and the SPE driver does not restore its registers after a core has powered down; try again with cpuidle.off=1, or with 1 in each cpuidle/state*/disable",
			(int)state);
}

int record_phased(struct evidence *out, const struct plan *plan, struct error *error)
{
	return record_phased_with(out, plan, &(struct strlist){ 0 }, &(struct strlist){ 0 }, error);
}

int record_phased_with(struct evidence *out, const struct plan *plan, const struct strlist *more,
		       const struct strlist *wrapper, struct error *error)
{
	const struct phased_shape *shape = plan->variant;
	struct phases_request request = {
		.per_cpu = shape->phases,
		.mean_ns = shape->mean_phase_ns,
		.duration_ns = plan->duration_ns,
		.seed = plan->seed,
		.count_instructions = shape->count_instructions,
		.keeps_few = shape->keeps_few,
	};
	uint64_t interval = shape->interval ?: spe_interval(plan, shape->spacing_ns);
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	int status;

	spe_cpus(plan, &request.cpus);
	if (cpus_count(&request.cpus) > MANY_CPUS)
		request.per_cpu = MIN(request.per_cpu, FEW_PHASES);
	fact_set_cpus(out, &request.cpus);
	fact_set(out, "interval", (int64_t)interval);
	record_idle_state(out, &request.cpus);
	fact_set_text(out, "spe_terms", plan->spe_terms ? plan->spe_terms : "");
	spe_add_events(&options, plan, interval, shape->terms ? shape->terms : "",
		       shape->system_wide ? "" : "u");
	strlist_add_all(&options, "-e", "page-faults/period=1/u", "-e", "minor-faults/period=1/u",
			"--data", "--timestamp", "--sample-cpu", NULL);
	fact_set(out, "system_wide", shape->system_wide);
	strlist_extend(&options, more, 0);
	strlist_extend(&workload, wrapper, 0);
	phases_command(&request, out, &workload);
	status = record_page_facts(out, error);
	if (!status)
		status = perf_record(out, plan, PERF_DATA, &options, &workload, error);
	return status;
}

static void load_phases(struct evidence *in, struct phased *phased)
{
	struct table *table = table_open(in, &phase_table);
	struct phase_row row;

	while (table_next(table, &row)) {
		if (!cpus_has(&phased->cpus, row.cpu) || row.copy >= SPIN_COPIES ||
		    row.marker >= MAX_PHASE_MARKERS - 1) {
			evidence_complain(in, "phases.tsv has a phase that cannot be");
			return;
		}
		if (!phased->by_cpu[row.cpu])
			phased->by_cpu[row.cpu] = evidence_allocate(in, sizeof(struct phased_cpu));
		phased->by_cpu[row.cpu]->marker_after[row.copy] = (uint16_t)(row.marker + 1);
		phased->by_cpu[row.cpu]->reads[row.marker + 1].start_ticks = row.ticks;
		phased->by_cpu[row.cpu]->reads[row.marker + 1].end_ticks = row.end_ticks;
	}
}

static struct phased_cpu *cpu_of(const struct phased *phased, int32_t cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS ? phased->by_cpu[cpu] : NULL;
}

static void take_setup(const struct recording *recording, struct phased *phased)
{
	phased->phases.timestamps_asked = true;
	for (size_t i = 0; i < recording->event_count; i++) {
		const struct recorded_event *event = recording->events[i];

		/* The only PMUs in the recording that are not built in are SPE's. */
		if (event->attr.type < PERF_TYPE_MAX)
			continue;
		phased->phases.timestamps_asked &= event->attr.config & CONFIG_TS_ENABLE;
		/* The two counters differ by CNTVOFF, which firmware must clear where the kernel
		 * cannot. */
		if (event->attr.config & CONFIG_PCT_ENABLE)
			phased->phases.suspects |= SUSPECT_FIRMWARE;
		phased->period = event->attr.sample_period;
		for (size_t j = 0; j < event->id_count; j++) {
			const struct event_instance *instance =
				recording_instance(recording, event->ids[j]);

			if (instance && instance->is_placed)
				cpus_add(&phased->recorded, instance->cpu);
		}
	}
}

static void take_marker(void *context, const struct record *record)
{
	const struct phased *phased = context;
	struct phased_cpu *cpu = cpu_of(phased, record->sample.cpu);

	if (record->type == PERF_RECORD_SAMPLE && cpu)
		marker_seen(cpu->markers, MAX_PHASE_MARKERS, phased->layout.marker_addr,
			    phased->layout.marker_stride, record->sample.addr,
			    record->sample.time_ns);
}

/* A CPU's markers come in order, so a lost one's neighbours still bracket its phases. */
static void replace_lost_markers(struct marker_time *markers)
{
	uint64_t after_ns = OPEN_AFTER, before_ns = OPEN_BEFORE;

	for (size_t i = 0; i < MAX_PHASE_MARKERS; i++) {
		struct marker_time *from_end = &markers[MAX_PHASE_MARKERS - 1 - i];

		after_ns = markers[i].last_ns = markers[i].last_ns ?: after_ns;
		before_ns = from_end->first_ns = from_end->first_ns ?: before_ns;
	}
}

static void load_markers(struct evidence *in, struct phased *phased)
{
	AUTO_READER struct reader *reader = read_recorded(in, take_marker, phased);

	if (reader)
		take_setup(reader_recording(reader), phased);
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		if (phased->by_cpu[cpu])
			replace_lost_markers(phased->by_cpu[cpu]->markers);
}

static size_t marker_after(const struct phased *phased, int32_t cpu, uint64_t pc)
{
	uint64_t copy =
		(pc - phased->layout.code_addr) / (phased->layout.code_stride ?: FIRST_COPY_BYTES);

	return cpu_of(phased, cpu) && copy < SPIN_COPIES ? cpu_of(phased, cpu)->marker_after[copy]
							 : 0;
}

bool phased_ran(const struct phased *phased, int32_t cpu, uint64_t pc)
{
	return marker_after(phased, cpu, pc);
}

bool phased_in_sequence(const struct phased *phased, int32_t cpu, uint64_t pc)
{
	size_t marker = marker_after(phased, cpu, pc);
	struct phased_cpu *own = cpu_of(phased, cpu);

	if (!marker || !phased->system_wide)
		return marker;
	if (marker != own->latest_marker)
		own->in_sequence = marker - own->latest_marker <= MAX_UNSAMPLED_PHASES;
	own->latest_marker = marker;
	return own->in_sequence;
}

/* A filter in --spe-terms may rightly leave out the workload, which has no stores. */
static bool is_filtered(struct evidence *in)
{
	const char *terms = fact_text(in, "spe_terms", "");

	return strstr(terms, "filter") || strstr(terms, "min_latency") || strstr(terms, "discard");
}

static bool find_phase(void *context, int32_t cpu, uint64_t pc, struct spe_phase *phase)
{
	const struct phased *phased = context;
	size_t marker = marker_after(phased, cpu, pc);
	const struct phased_cpu *own = cpu_of(phased, cpu);

	if (!phased_in_sequence(phased, cpu, pc))
		return false;
	*phase =
		(struct spe_phase){ own->markers[marker - 1].last_ns, own->markers[marker].first_ns,
				    own->reads[marker].start_ticks, own->reads[marker].end_ticks };
	return true;
}

static void add_reads(void *context, const struct time_conv *conv, struct timing *timing)
{
	const struct phased *phased = context;
	struct table *table = table_open(phased->evidence, &phase_table);
	struct phase_row row;

	while (table_next(table, &row)) {
		const struct phased_cpu *own = phased->by_cpu[row.cpu];
		const uint64_t reads[] = { row.ticks, row.end_ticks };
		size_t marker = own->marker_after[row.copy];

		for (size_t i = 0; i < (row.end_ticks ? 2 : 1); i++)
			timing_add(timing, &(struct observation){ (int32_t)row.cpu, reads[i],
								  ticks_to_ns(conv, reads[i]),
								  own->markers[marker - 1].last_ns,
								  own->markers[marker].first_ns,
								  phased->phases.allowance_ns });
	}
}

struct phased *phased_load(struct evidence *in)
{
	struct phased *phased = evidence_allocate(in, sizeof(*phased));

	phased->evidence = in;
	phased->system_wide = fact_or(in, "system_wide", 0);
	phased->phases = (struct spe_phases){ .context = phased,
					      .find = find_phase,
					      .add_reads = add_reads,
					      .cpus = &phased->cpus,
					      .page = fact_conv(in),
					      .allowance_ns = fact_allowance_ns(in),
					      .suspects = SUSPECT_HARDWARE | SUSPECT_KERNEL,
					      .is_filtered = is_filtered(in) };
	fact_cpus(in, &phased->cpus);
	if (!table_next(table_open(in, &layout_table), &phased->layout))
		evidence_complain(in, "layout.tsv is empty");
	load_phases(in, phased);
	load_markers(in, phased);
	return evidence_trouble(in) ? NULL : phased;
}

void judge_phased(struct evidence *in, spe_verdict_fn *verdict, struct result *result)
{
	struct phased *phased = phased_load(in);

	if (!phased)
		return;
	spe_judge_stream(evidence_open(in, PERF_DATA),
			 &(struct spe_knowledge){ .phases = &phased->phases }, verdict, result);
	phased_note_idle(in, result);
}
