// SPDX-License-Identifier: GPL-2.0
#include "cases/etm/traced.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "cases/facts.h"
#include "cases/recorded.h"
#include "live/machine.h"
#include "live/perf_tool.h"
#include "live/workload/markers.h"

/* The rings for records and for trace. Together they fit what any user may lock for each CPU. */
#define RING_SIZES "256K,256K"
/* The workload's length bounds the trace to far less; this is in case a sink runs wild. */
#define MOST_TRACE "256M"
/* With one CPU, a nap may be over before any switch has drained the trace. So a few may lack it. */
#define ROUNDS_PER_UNTRACED 8

/* In evidence that does not say. */
#define FIRST_STUBS_PER_ROUND 2

_Static_assert(HOP_ROUNDS <= 32, "a CPU's rounds are the bits of a word");

/* The times that perf prints for a CoreSight trace are estimates, so it is not one of them. */
const struct witness etm_witnesses[] = {
	{ "ticks to time, by the mmap page", "clock-time-zero" },
	{ "the trace, decoded without perf", NULL },
	{ 0 },
};

void add_etm_event(struct strlist *options, const struct etm_setup *setup, const char *terms,
		   const char *modifiers)
{
	strlist_add(options, "-e");
	strlist_addf(options, "cs_etm/%s%s%s%s/%s", terms, *terms && *setup->sink ? "," : "",
		     *setup->sink ? "@" : "", setup->sink, modifiers);
}

static void add_events(struct strlist *options, const struct etm_setup *setup,
		       const struct traced_shape *shape)
{
	/*
	 * The kernel's own trace has timestamps right beside its AUX records. But on the way to a
	 * shared sink it would push the workload's out of a small buffer.
	 */
	add_etm_event(options, setup, shape->terms ?: "timestamp=1",
		      setup->has_trbe && !shape->terms ? "" : "u");
	strlist_add_all(options, "-e", "page-faults/period=1/u", "-e", "minor-faults/period=1/u",
			"--data", "--timestamp", "--mmap-pages", RING_SIZES, "--max-size",
			MOST_TRACE, NULL);
	/* perf 6.1 finds no trace of a thread whose samples have a CPU. */
	strlist_add(options, shape->is_per_thread ? "--per-thread" : "--sample-cpu");
}

static void set_facts(struct evidence *out, const struct etm_setup *setup)
{
	AUTO_FREE char *virtual_cpus = cpus_format(&setup->virtual_cpus);

	fact_set_cpus(out, &setup->cpus);
	fact_set_text(out, "virtual_cpus", virtual_cpus);
	fact_set_text(out, "sink", *setup->sink ? setup->sink : "default");
}

/* perf opens the event on every online CPU, and gives up if one of them cannot be traced. */
static bool covers_machine(void)
{
	AUTO_FREE char *list = file_value("/sys/devices/system/cpu/online");
	struct cpus online = { 0 };
	struct etm_setup setup;
	struct error ignored;

	return list && !cpus_parse(list, &online, &ignored) &&
	       !etm_setup_find(PMU_DIR "/cs_etm", &online, &setup, &ignored) &&
	       cpus_count(&setup.cpus) == cpus_count(&online);
}

int choose_traced_cpus(const struct plan *plan, int most, struct etm_setup *setup,
		       struct error *error)
{
	struct utsname system;

	if (etm_setup_find(PMU_DIR "/cs_etm", &plan->cpus, setup, error))
		return RECORD_SKIPPED;
	uname(&system);
	etm_setup_limit_ids(setup, system.release);
	if (!cpus_count(&setup->cpus))
		return record_skip(error,
				   "this kernel has no trace id for those CPUs; choose among 0-%d",
				   FIXED_ID_CPUS - 1);
	if (most)
		cpus_thin(&setup->cpus, most, plan->seed);
	cpus_intersect(&setup->virtual_cpus, &setup->cpus);
	/* perf's child would else start on any CPU, whose trace id may be one of these CPUs' too.
	 */
	return pin_to_cpus(&setup->cpus, error);
}

int record_etm(struct evidence *out, const struct plan *plan, const struct strlist *options,
	       const struct strlist *workload, struct error *error)
{
	int status = perf_record(out, plan, PERF_DATA, options, workload, error);

	if (status && !covers_machine())
		return record_skip(error, "some online CPU cannot be traced; take it offline. %s",
				   error->text);
	return status;
}

int record_traced(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct traced_shape *shape = plan->variant;
	AUTO_STRLIST struct strlist options = { 0 }, workload = { 0 };
	struct etm_setup setup;
	struct plan own = *plan;
	int status = choose_traced_cpus(plan, shape->most_cpus, &setup, error);

	if (status)
		return status;
	if (shape->virtual_counter && !cpus_count(&setup.virtual_cpus))
		return record_skip(
			error,
			"ts_source is not 1, so the trace has a clock of its own, and any rate and offset is legal");
	if (shape->two_cpus && cpus_count(&setup.cpus) < 2)
		return record_skip(error, "only one CPU has a trace unit that reaches a sink");
	if (shape->virtual_counter && record_page_facts(out, error))
		return -1;
	set_facts(out, &setup);
	add_events(&options, &setup, shape);
	/* The errors that could hide on two CPUs add up, and a shared sink gives fewer brackets. */
	hops_command(&setup.cpus, plan->duration_ns, shape->style,
		     shape->two_cpus && shape->style == HOP_LONG && !setup.has_trbe, out,
		     &workload);
	own.in_pid_namespace = shape->in_pid_namespace;
	return record_etm(out, &own, &options, &workload, error);
}

struct stubs {
	struct layout_row layout;
	uint64_t per_round, count;
	struct marker_time *markers[MAX_CPUS]; /* HOP_MARKERS for each CPU that it ran on */
	struct round_bits {
		uint32_t latest, all, traced; /* a bit for each */
	} steps[MAX_CPUS];
	uint64_t began_ns, ended_ns;
};

static void take_marker(void *context, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct stubs *stubs = context;
	struct round_bits *steps;
	uint64_t marker;

	if (sample->cpu < 0 || sample->cpu >= MAX_CPUS || !stubs->markers[sample->cpu])
		return;
	steps = &stubs->steps[sample->cpu];
	/* The workload is the only user of its sink, so the CPU that it leaves drains it. */
	if (record->type == PERF_RECORD_AUX && record->aux.size)
		steps->traced |= steps->latest;
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	marker_seen(stubs->markers[sample->cpu], 2 * stubs->count, stubs->layout.marker_addr,
		    stubs->layout.marker_stride, sample->addr, sample->time_ns);
	marker = marker_at(stubs->layout.marker_addr, stubs->layout.marker_stride, sample->addr);
	if (marker < 2 * stubs->count) {
		steps->latest = UINT32_C(1) << (marker / (2 * stubs->per_round));
		steps->all |= steps->latest;
		stubs->began_ns = MIN(stubs->began_ns ?: sample->time_ns, sample->time_ns);
		stubs->ended_ns = MAX(stubs->ended_ns, sample->time_ns);
	}
}

static uint64_t find_untraced(const struct stubs *stubs, const struct cpus *cpus,
			      struct cpus *affected)
{
	uint64_t total = 0;
	int cpu;

	for_each_cpu(cpu, cpus) {
		const struct round_bits *steps = &stubs->steps[cpu];
		int untraced = __builtin_popcount(steps->all & ~steps->traced);

		if (untraced && untraced * ROUNDS_PER_UNTRACED >= __builtin_popcount(steps->all)) {
			total += untraced;
			cpus_add(affected, cpu);
		}
	}
	return total;
}

/* A lost marker costs only its own stub. */
static bool bracket_stub(const void *context, int32_t cpu, uint64_t address, uint64_t *after_ns,
			 uint64_t *before_ns)
{
	const struct stubs *stubs = context;
	uint64_t stub = (address - stubs->layout.code_addr) / HOP_STUB_BYTES;

	if (cpu < 0 || stub >= stubs->count || !stubs->markers[cpu])
		return false;
	*after_ns = stubs->markers[cpu][2 * stub].last_ns;
	*before_ns = stubs->markers[cpu][2 * stub + 1].first_ns;
	return *after_ns && *before_ns;
}

void judge_traced(struct evidence *in, etm_verdict_fn *verdict, struct result *result)
{
	const char *virtual_list = fact_text(in, "virtual_cpus", "");
	struct stubs *stubs = xcalloc(1, sizeof(*stubs));
	struct cpus cpus = { 0 }, virtual_cpus = { 0 }, untraced = { 0 };
	bool has_page = fact_or(in, "cap_user_time_zero", 0);
	struct time_conv page = has_page ? fact_conv(in) : (struct time_conv){ 0 };
	struct reader *reader;
	struct error error;
	int cpu;

	fact_cpus(in, &cpus);
	if (*virtual_list && cpus_parse(virtual_list, &virtual_cpus, &error))
		evidence_complain(in, "the fact virtual_cpus: %s", error.text);
	if (!table_next(table_open(in, &layout_table), &stubs->layout))
		evidence_complain(in, "layout.tsv is empty");
	stubs->per_round = (uint64_t)fact_or(in, "stubs_per_visit", FIRST_STUBS_PER_ROUND);
	if (stubs->per_round < 1 || stubs->per_round > HOP_STUBS_PER_ROUND)
		evidence_complain(in, "the fact stubs_per_visit is not between 1 and %d",
				  HOP_STUBS_PER_ROUND);
	else
		stubs->count = stubs->per_round * HOP_ROUNDS;
	for_each_cpu(cpu, &cpus)
		stubs->markers[cpu] = xcalloc(HOP_MARKERS, sizeof(struct marker_time));
	reader = read_recorded(in, take_marker, stubs);
	if (reader) {
		const struct etm_knowledge knowledge = {
			.cpus = &cpus,
			.virtual_cpus = &virtual_cpus,
			.bracket = bracket_stub,
			.context = stubs,
			.page = has_page ? &page : NULL,
			.untraced_rounds = find_untraced(stubs, &cpus, &untraced),
			.untraced_cpus = &untraced,
			.began_ns = stubs->began_ns,
			.ended_ns = stubs->ended_ns,
		};

		reader_close(reader);
		etm_judge_stream(evidence_open(in, PERF_DATA), &knowledge, verdict, result);
	}
	for_each_cpu(cpu, &cpus)
		free(stubs->markers[cpu]);
	free(stubs);
}
