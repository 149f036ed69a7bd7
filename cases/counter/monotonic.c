// SPDX-License-Identifier: GPL-2.0
/* On each CPU the counter never reads lower than it did before. */
#include <inttypes.h>
#include <pthread.h>

#include "base/process.h"
#include "base/units.h"
#include "cases/counter/rows.h"
#include "cases/facts.h"
#include "live/machine.h"

#define BURST_READS 4096
#define BURSTS 8
#define MIN_READS 10000
#define SOAK_PAUSE_NS (100 * NS_PER_MS)
/* A soak wakes this long before bit 32 carries, and reads on through it. */
#define CARRY_LEAD_NS (2 * NS_PER_MS)
#define KEPT_FALLS 64
#define CARRY (UINT64_C(1) << 32)

const struct table_type fall_table = { "falls",
				       "cpu first_ticks second_ticks third_ticks fourth_ticks",
				       sizeof(struct fall_row) };
const struct table_type reads_table = { "reads", "cpu reads falls carries first_ticks last_ticks",
					sizeof(struct reads_row) };

struct watcher {
	pthread_t thread;
	int64_t duration_ns;
	struct reads_row totals;
	struct fall_row falls[KEPT_FALLS];
	uint64_t recent[3];
	int status;
	struct error error;
};

/* Keeps each fall with a read on either side, which tell which of its two values was wrong. */
static void burst(struct watcher *watcher)
{
	struct reads_row *totals = &watcher->totals;
	uint64_t *recent = watcher->recent;

	for (int i = 0; i < BURST_READS; i++) {
		uint64_t now = counter_read();

		if (recent[2] < recent[1] && totals->falls++ < KEPT_FALLS)
			watcher->falls[totals->falls - 1] =
				(struct fall_row){ totals->cpu, recent[0], recent[1], recent[2],
						   now };
		totals->carries += i && now / CARRY == recent[2] / CARRY + 1;
		recent[0] = recent[1];
		recent[1] = recent[2];
		recent[2] = now;
	}
	totals->reads += BURST_READS;
}

static void soak(struct watcher *watcher)
{
	int64_t end_ns = monotonic_ns() + watcher->duration_ns;
	double tick_ns = 1e9 / (double)MAX(counter_hz(), 1);

	while (monotonic_ns() < end_ns) {
		int64_t carry_in_ns = (int64_t)((double)(CARRY - counter_read() % CARRY) * tick_ns);

		/* A sleep is timed by CLOCK_MONOTONIC, which may be slewed by a tenth. */
		if (carry_in_ns > CARRY_LEAD_NS)
			sleep_ns(MIN((carry_in_ns - CARRY_LEAD_NS) / 8 * 7, SOAK_PAUSE_NS));
		burst(watcher);
	}
}

static void *watch(void *argument)
{
	struct watcher *watcher = argument;

	watcher->status = pin_to_cpu((int)watcher->totals.cpu, &watcher->error);
	if (watcher->status)
		return NULL;
	watcher->totals.first_ticks = counter_read();
	for (int i = 0; i < BURSTS; i++)
		burst(watcher);
	soak(watcher);
	watcher->totals.last_ticks = counter_read();
	return NULL;
}

/* All CPUs at once, since a carry happens at one moment. */
static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	AUTO_FREE struct watcher *watchers = xcalloc(cpus_count(&plan->cpus), sizeof(*watchers));
	struct table *falls = table_create(out, &fall_table);
	struct table *reads = table_create(out, &reads_table);
	int cpu, status = 0, started = 0;

	fact_set_cpus(out, &plan->cpus);
	for_each_cpu(cpu, &plan->cpus) {
		watchers[started].totals.cpu = cpu;
		watchers[started].duration_ns = plan->duration_ns;
		if (pthread_create(&watchers[started].thread, NULL, watch, &watchers[started])) {
			status = fail(error, "cannot start a thread for CPU %d", cpu);
			break;
		}
		started++;
	}
	for (struct watcher *watcher = watchers; watcher < watchers + started; watcher++) {
		pthread_join(watcher->thread, NULL);
		if (watcher->status)
			status = fail(error, "%s", watcher->error.text);
		table_add(reads, &watcher->totals);
		for (size_t i = 0; i < MIN(watcher->totals.falls, KEPT_FALLS); i++)
			table_add(falls, &watcher->falls[i]);
	}
	return status;
}

/* The signatures are those that the kernel's workarounds in arm_arch_timer.c look for. */
static const char *erratum_like(uint64_t wrong, uint64_t before, uint64_t after)
{
	const uint64_t low_bits = (1 << 9) - 1;
	uint64_t size = wrong > after ? wrong - after : before - wrong;

	if (size > CARRY / 2 && size <= CARRY && before / CARRY != after / CARRY)
		return "Cortex-A73 erratum 858921, a wrong read as bit 32 carries (CONFIG_ARM64_ERRATUM_858921)";
	if (wrong - 32 >= before && wrong - 32 <= after)
		return "HiSilicon erratum 161010101, a read 32 ticks ahead (CONFIG_HISILICON_ERRATUM_161010101)";
	if (((wrong + 1) & low_bits) <= 1)
		return "the Allwinner A64's erratum, low bits all 0 or all 1 (CONFIG_SUN50I_ERRATUM_UNKNOWN1)";
	return "Freescale erratum A-008585, a wrong read at any value (CONFIG_FSL_ERRATUM_A008585)";
}

static void judge_falls(struct evidence *in, uint64_t count, const char *where,
			struct result *result)
{
	struct table *table = table_open(in, &fall_table);
	AUTO_STRLIST struct strlist errata = { 0 };
	uint64_t worst_ticks = 0;
	struct fall_row row, worst = { 0 };
	bool stays = false;

	while (table_next(table, &row)) {
		bool second_wrong = row.third_ticks >= row.first_ticks;
		const char *erratum =
			second_wrong
				? erratum_like(row.second_ticks, row.first_ticks, row.third_ticks)
				: erratum_like(row.third_ticks, row.second_ticks, row.fourth_ticks);

		if (!second_wrong && row.fourth_ticks < row.second_ticks)
			stays = true;
		else if (!strlist_has(&errata, erratum))
			strlist_add(&errata, erratum);
		if (row.second_ticks - row.third_ticks > worst_ticks) {
			worst_ticks = row.second_ticks - row.third_ticks;
			worst = row;
		}
	}
	result_fail(result, stays ? DIAGNOSIS_BACKWARDS : DIAGNOSIS_SPIKE,
		    SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL,
		    "the counter fell %s times on %s, by up to %s ticks, and %s",
		    show_count((int64_t)count).text, where, show_count((int64_t)worst_ticks).text,
		    stays ? "stayed down" : "was right again at the next read");
	for (size_t i = 0; i < errata.count; i++)
		result_note(result, "this looks like %s", errata.items[i]);
	if (errata.count)
		result_note(
			result,
			"the kernel can hide such an erratum, if it is built with the workaround and the firmware's tables ask for it");
	result_note(result,
		    "four reads in a row on CPU %" PRId64 ": %#" PRIx64 " %#" PRIx64 " %#" PRIx64
		    " %#" PRIx64,
		    worst.cpu, worst.first_ticks, worst.second_ticks, worst.third_ticks,
		    worst.fourth_ticks);
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &reads_table);
	struct cpus enough = { 0 }, fell = { 0 }, stuck = { 0 };
	struct reads_row row;
	uint64_t falls = 0, falls_in_bursts = 0;

	while (table_next(table, &row)) {
		falls_in_bursts += row.falls;
		/* The first and the last read lie outside the bursts. */
		row.falls = MAX(row.falls, row.last_ticks < row.first_ticks);
		result->samples += row.reads;
		falls += row.falls;
		result_term(result, "carries_of_bit_32", (int64_t)row.carries);
		if (row.reads >= MIN_READS)
			cpus_add(&enough, row.cpu);
		if (row.falls)
			cpus_add(&fell, row.cpu);
		if (row.reads >= MIN_READS && row.first_ticks == row.last_ticks)
			cpus_add(&stuck, row.cpu);
	}
	result_measure(result, "falls", (double)falls, (double)falls, 0);
	result_cpus(result, falls ? &fell : &stuck);
	if (falls_in_bursts)
		judge_falls(in, falls, show_cpus(falls ? &fell : &stuck).text, result);
	else if (falls)
		result_fail(result, DIAGNOSIS_BACKWARDS,
			    SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL,
			    "on %s the counter's last read is lower than its first",
			    show_cpus(falls ? &fell : &stuck).text);
	else if (cpus_count(&stuck))
		result_fail(result, DIAGNOSIS_STUCK, SUSPECT_HARDWARE | SUSPECT_FIRMWARE,
			    "the counter stands still on %s",
			    show_cpus(falls ? &fell : &stuck).text);
	else if (table_next(table_open(in, &fall_table), &(struct fall_row){ 0 }))
		evidence_complain(in, "falls.tsv lists a fall that reads.tsv does not count");
	else if (!cpus_count(&enough) || !covers_recorded_cpus(in, &enough))
		result_inconclusive(result, "some CPU has fewer than %d reads", MIN_READS);
	else
		result_pass(result, "the counter never fell");
}

CASE(counter_monotonic) = {
	.name = "counter-monotonic",
	.claim = "the counter never falls on any CPU",
	.needs = NEED_ARM64,
	.record = record,
	.judge = judge,
};
