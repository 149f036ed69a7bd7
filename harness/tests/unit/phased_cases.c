// SPDX-License-Identifier: GPL-2.0
/* The judges of the phased workload, on a board with 256 CPUs and two SPE PMUs. */
#include <criterion/criterion.h>
#include <string.h>

#include "cases/facts.h"
#include "cases/spe/phased.h"
#include "live/perf_tool.h"
#include "tests/support/synth.h"

#define CPUS 256
#define PHASES 32
#define PER_PHASE 4
#define PHASE_TICKS 1000
#define MARKER_ID 1000

static const struct time_conv conv = {
	.shift = 22, .mult = 10 << 22, .zero = (uint64_t)-NS_PER_S, .has_zero = true
};
static const struct layout_row layout = { 0x400000, 0x7f0000000000, 65536, 0 };

struct board {
	int silent_from; /* CPUs from here on write no trace */
	int skewed_cpu;
	bool loses_markers;
	bool has_strays;	  /* another program faults between the markers' addresses */
	bool overflows, restarts; /* every CPU, before its phases */
};

static void run_phases(struct synth *synth, struct table *table, int cpu, const struct board *board)
{
	static uint8_t trace[PHASES * (PER_PHASE + 1) * SYNTH_SPE_MAX];
	uint64_t start = 200000000 + (uint64_t)cpu * (PHASES + 1) * PHASE_TICKS;
	struct origin origin = { 1 + cpu, cpu, 10, ticks_to_ns(&conv, start - 20) };
	size_t size = 0;

	if (board->overflows)
		synth_aux(synth, origin, 0, 0, PERF_AUX_FLAG_TRUNCATED);
	origin.time_ns += 100;
	if (board->restarts || !board->overflows)
		synth_itrace_start(synth, origin);
	for (uint64_t phase = 0; phase <= PHASES; phase++) {
		uint64_t ticks = start + phase * PHASE_TICKS;

		if (!board->loses_markers || phase != 7)
			synth_sample(synth,
				     &(struct sample){ .id = MARKER_ID,
						       .cpu = cpu,
						       .time_ns = ticks_to_ns(&conv, ticks),
						       .addr = layout.marker_addr +
							       phase * layout.marker_stride });
		if (board->has_strays)
			synth_sample(synth,
				     &(struct sample){ .id = MARKER_ID,
						       .cpu = cpu,
						       .time_ns = ticks_to_ns(&conv, ticks),
						       .addr = layout.marker_addr + 0x180 +
							       (PHASES - phase) *
								       layout.marker_stride });
		if (phase == PHASES)
			break;
		table_add(table,
			  &(struct phase_row){ cpu, phase * 3, phase, ticks + 50, 0, ticks + 930 });
		/* The last is speculated: it has the next phase's PC, and never retires. */
		for (uint64_t i = 0; i <= PER_PHASE; i++)
			size += synth_spe_record(
				trace + size,
				&(struct spe_record){
					.pc = layout.code_addr +
					      (phase + (i == PER_PHASE)) * 3 * 16,
					.ticks = ticks + 100 + MIN(i, PER_PHASE - 1) * 260 +
						 (cpu == board->skewed_cpu ? 20000 : 0),
					.events = i == PER_PHASE ? 0 : SPE_EVENT_RETIRED,
					.has = SPE_HAS_TIMESTAMP | SPE_HAS_EVENTS },
				1);
	}
	if (cpu >= board->silent_from)
		return;
	origin.time_ns = ticks_to_ns(&conv, start + PHASES * PHASE_TICKS + 20);
	synth_aux(synth, origin, 0, size, 0);
	synth_auxtrace(synth, cpu, 0, trace, size);
}

static void judge(const char *name, struct board board, struct result *result)
{
	struct evidence *evidence = evidence_in_memory();
	struct synth *synth = synth_to(evidence_create(evidence, PERF_DATA), FORM_PIPE);
	struct table *table = table_create(evidence, &phase_table);
	struct error error;

	fact_set_text(evidence, "cpus", "0-255");
	fact_set_conv(evidence, &conv, 1);
	table_add(table_create(evidence, &layout_table), &layout);
	synth_event(synth, "page-faults",
		    &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					       .sample_type = SYNTH_ID_FIELDS | PERF_SAMPLE_ADDR },
		    MARKER_ID, 1);
	synth_event(synth, "arm_spe_1",
		    &(struct perf_event_attr){ .type = SYNTH_SPE_TYPE + 1,
					       .config = 1,
					       .sample_type = SYNTH_ID_FIELDS },
		    1 + CPUS / 2, CPUS / 2);
	synth_spe_event(synth, 1, CPUS / 2);
	synth_time_conv(synth, &conv);
	for (int cpu = 0; cpu < CPUS; cpu++)
		run_phases(synth, table, cpu, &board);
	synth_finish(synth);
	synth_free(synth);
	cr_assert(!evidence_finish(evidence, &error));
	result_init(result, name, LIVE_BOUND_NS);
	case_judge(case_find(name), evidence, result);
	evidence_free(evidence);
}

Test(phased_cases, speculation_and_a_lost_marker_do_no_harm)
{
	struct result result;

	judge("spe-alignment", (struct board){ CPUS, -1, .loses_markers = true }, &result);
	cr_assert_eq(result.status, STATUS_PASS, "%s", result.reason);
	cr_expect_eq(result.samples, CPUS * PHASES * PER_PHASE);
	cr_expect(result.error_ns[0] == -1211 && result.error_ns[1] == 1011, "%s", result.reason);
	result_free(&result);
}

Test(phased_cases, a_fault_in_the_page_of_a_marker_is_no_marker)
{
	struct result result;

	judge("spe-alignment", (struct board){ CPUS, -1, .has_strays = true }, &result);
	cr_expect_eq(result.status, STATUS_PASS, "%s", result.reason);
	result_free(&result);
}

Test(phased_cases, one_late_cpu_is_named_and_perf_is_cleared)
{
	struct result result;

	judge("spe-alignment", (struct board){ CPUS, .skewed_cpu = 201 }, &result);
	cr_assert_str_eq(result.diagnosis, "cpu-offset", "%s", result.reason);
	cr_expect_str_eq(result.cpus, "201");
	cr_expect(result.error_ns[0] <= 200000 && 200000 <= result.error_ns[1]);
	cr_expect_eq(result.suspects, SUSPECT_HARDWARE | SUSPECT_KERNEL);
	result_free(&result);
}

Test(phased_cases, a_cpu_that_stays_silent_after_an_overflow_has_stopped)
{
	struct board board = { CPUS - 1, -1, .overflows = true };
	struct result result;

	judge("spe-truncation", board, &result);
	cr_assert_str_eq(result.diagnosis, "stopped", "%s", result.reason);
	cr_expect_str_eq(result.cpus, "255");
	cr_expect_eq(result.suspects, SUSPECT_KERNEL | SUSPECT_PERF);
	result_free(&result);

	board.restarts = true;
	judge("spe-truncation", board, &result);
	cr_expect_eq(result.suspects, SUSPECT_KERNEL | SUSPECT_HARDWARE, "%s", result.reason);
	result_free(&result);

	board.overflows = false;
	judge("spe-truncation", board, &result);
	cr_expect(result.inconclusive, "%s", result.reason);
	result_free(&result);

	judge("spe-truncation", (struct board){ CPUS, -1, .overflows = true, .restarts = true },
	      &result);
	cr_expect_eq(result.status, STATUS_PASS, "%s", result.reason);
	result_free(&result);
}

Test(phased_cases, a_silent_cluster_fails_coverage_and_passes_nothing)
{
	struct result result;

	judge("spe-coverage", (struct board){ CPUS, .skewed_cpu = -1 }, &result);
	cr_expect_eq(result.status, STATUS_PASS, "%s", result.reason);
	result_free(&result);
	judge("spe-coverage", (struct board){ CPUS / 2, .skewed_cpu = -1 }, &result);
	cr_assert_str_eq(result.diagnosis, "missing", "%s", result.reason);
	cr_expect_str_eq(result.cpus, "128-255");
	result_free(&result);
	judge("spe-alignment", (struct board){ CPUS / 2, .skewed_cpu = -1 }, &result);
	cr_expect(result.inconclusive, "%s", result.reason);
	result_free(&result);
}
