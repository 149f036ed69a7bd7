// SPDX-License-Identifier: GPL-2.0
/*
 * A counter read in user space, and extended by the mmap page, lies between the read() before it
 * and the one after.
 */

#include <math.h>
#include <setjmp.h>
#include <signal.h>

#include "api/defect.h"
#include "base/units.h"
#include "cases/period/sampler.h"

#define READS 48 /* for each period, on each CPU */
#define LOOPS 8192
/* More than the counter's half range, so that the sign of a 32-bit value matters. */
#define LONG_PERIOD ((UINT64_C(1) << 33) + 12345)
#define BOUND_EVENTS (USUAL_PERIOD / 10.0)
#define CYCLE_COUNTER_INDEX 32
/* An error lasts if it is in twice so many reads in a row, which hold a whole block of these. */
#define BLOCK_READS 6

struct variant {
	bool is_long, resets;
};

struct read_bracket {
	int64_t cpu, before, user, after, width, page_version;
};

static const struct table_type brackets = { "brackets", "cpu before user after width page_version",
					    sizeof(struct read_bracket) };

struct read_run {
	const struct variant *variant;
	struct table *table;
};

static uint64_t read_counter(uint32_t index)
{
	uint64_t value = 0;

#ifdef __aarch64__
	if (index == CYCLE_COUNTER_INDEX)
		__asm__ volatile("isb; mrs %0, pmccntr_el0; isb" : "=r"(value) : : "memory");
	else
		__asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0; isb"
				 : "=r"(value)
				 : "r"((uint64_t)index - 1)
				 : "memory");
#else
	(void)index;
#endif
	return value;
}

/* As the comment on struct perf_event_mmap_page prescribes. False if the page forbids it. */
static bool read_in_user_space(const struct event *event, struct read_bracket *row)
{
	const volatile struct perf_event_mmap_page *page = event->page;

	do {
		uint32_t index;
		int unused;

		row->page_version = page->lock;
		index = page->index;
		row->width = page->pmc_width;
		if (!page->cap_user_rdpmc || !index || row->width < 1 || row->width > 64)
			return false;
		unused = 64 - (int)row->width;
		row->user = page->offset + ((int64_t)(read_counter(index) << unused) >> unused);
	} while (page->lock != row->page_version);
	return true;
}

static int take_brackets(const struct read_run *run, const struct event *event, int cpu,
			 struct error *error)
{
	for (int i = 0; i < READS; i++) {
		struct read_bracket row = { .cpu = cpu };

		busy_loop(LOOPS);
		if (run->variant->resets
			    ? event_ioctl(event, PERF_EVENT_IOC_RESET, 0, error)
			    : event_read(event, &row.before, sizeof(row.before), error))
			return -1;
		if (!read_in_user_space(event, &row))
			return record_skip(
				error, "the PMU of CPU %d does not allow reads in user space", cpu);
		if (event_read(event, &row.after, sizeof(row.after), error))
			return -1;
		table_add(run->table, &row);
	}
	return 0;
}

static int read_with_period(const struct read_run *run, int cpu, uint64_t period,
			    struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&sampled_cycles);
	struct event event;
	int status;

	attr.config1 = CONFIG1_USER_READ | (run->variant->is_long ? CONFIG1_LONG : 0);
	attr.sample_period = period;
	attr.pinned = 1;
	attr.disabled = 1;
	if (event_open_on(&event, &attr, 0, cpu, NULL, error))
		return -1;
	status = event_map(&event, 0, error);
	if (!status)
		status = event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, error);
	if (!status)
		status = take_brackets(run, &event, cpu, error);
	event_close(&event);
	return status;
}

static int run_on_cpu(void *context, int cpu, struct error *error)
{
	struct perf_event_attr attr = sampled_attr(&sampled_cycles);
	const struct read_run *run = context;
	struct event filler = { 0 };
	int status = read_with_period(run, cpu, USUAL_PERIOD, error);

	/* The cycle counter is always 64 bits wide, so keep a 32-bit event off it this time. */
	attr.pinned = 1;
	if (!status && !run->variant->is_long)
		status = event_open_on(&filler, &attr, 0, cpu, NULL, error);
	if (!status)
		status = read_with_period(run, cpu, LONG_PERIOD, error);
	event_close(&filler);
	return status;
}

static sigjmp_buf trapped;

static void on_trap(int number)
{
	siglongjmp(trapped, number);
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct read_run run = { plan->variant, table_create(out, &brackets) };

	fact_set(out, "resets", run.variant->resets);
	if (sigsetjmp(trapped, 1)) {
		fact_set(out, "sigill", true);
		return 0;
	}
	signal(SIGILL, on_trap);
	return run_on_each_cpu(&plan->cpus, plan->duration_ns, run_on_cpu, &run, error);
}

struct findings {
	struct span error; /* it holds the intersection of each CPU's brackets, and each block's */
	double widest;	   /* the most by which one read could be wrong */
	struct span ratio; /* how much faster read() grows while the page stays the same */
	uint64_t ratios;
	struct read_bracket first;
	uint64_t outside;
	struct cpus cpus;
};

static struct span error_of(const struct read_bracket *row)
{
	return (struct span){ (double)row->user - (double)row->after,
			      (double)row->user - (double)row->before };
}

static struct span intersection(struct span a, struct span b)
{
	return (struct span){ fmax(a.low, b.low), fmin(a.high, b.high) };
}

/* The page's offset is the same in both, so the two reads in user space differ by the counter's. */
static void limit_ratio(struct findings *found, const struct read_bracket *from,
			const struct read_bracket *to)
{
	double events = (double)to->user - (double)from->user;
	struct span ratio = { ((double)to->before - (double)from->after) / events,
			      ((double)to->after - (double)from->before) / events };

	found->ratio = found->ratios++ ? intersection(found->ratio, ratio) : ratio;
}

static void report_outside(const struct findings *found, bool resets, struct result *result)
{
	const struct read_bracket *first = &found->first;
	struct span error = error_of(first), ratio = found->ratio;
	bool wrapped = is_wrap(to_count(error.low));
	bool scaled = !wrapped && found->ratios >= MIN_RATIOS && ratio.low <= ratio.high &&
		      span_is_off(ratio, RATIO_BOUND);

	result_fail(
		result,
		wrapped	 ? DIAGNOSIS_WRAPPED
		: scaled ? DIAGNOSIS_SCALED
			 : DIAGNOSIS_DIVERGED,
		SUSPECT_KERNEL,
		"%s of %s reads in user space%s disagree with read(): %s against %s, with pmc_width %s",
		show_amount((double)found->outside).text, show_amount((double)result->samples).text,
		resets ? " after PERF_EVENT_IOC_RESET" : "", show_count(first->user).text,
		show_count(first->after).text, show_count(first->width).text);
	if (scaled)
		result_measure(result, "ratio", ratio.low, ratio.high, RATIO_BOUND);
	else
		result_measure(result, "events", error.low, error.high, BOUND_EVENTS);
	if (wrapped && resets)
		result_defect(result, "user-read-after-reset");
	result_cpus(result, &found->cpus);
}

static void judge(struct evidence *in, struct result *result)
{
	struct findings found = { 0 };
	struct span on_cpu = { 0 }, block = { 0 };
	unsigned int in_block = 0;
	struct table *table = table_open(in, &brackets);
	struct read_bracket row, last = { .cpu = -1 }, same_page = last;
	bool resets = fact(in, "resets");

	for (; table_next(table, &row); last = row) {
		struct span error = error_of(&row);

		result->samples++;
		if (row.cpu != last.cpu) {
			found.error = span_hull(found.error, on_cpu);
			on_cpu = error;
			in_block = 0;
		}
		on_cpu = intersection(on_cpu, error);
		block = in_block ? intersection(block, error) : error;
		in_block = (in_block + 1) % BLOCK_READS;
		if (!in_block)
			found.error = span_hull(found.error, block);
		found.widest = fmax(found.widest, error.high - error.low);
		if (row.cpu != last.cpu || row.page_version != last.page_version ||
		    row.width != last.width || row.after < last.after)
			same_page = row;
		else if (row.user > same_page.user)
			limit_ratio(&found, &same_page, &row);
		if (error.low <= 0 && error.high >= 0)
			continue;
		if (!found.outside++)
			found.first = row;
		cpus_add(&found.cpus, row.cpu);
	}
	if (found.outside) {
		report_outside(&found, resets, result);
		return;
	}
	if (fact_or(in, "sigill", false)) {
		result_fail(
			result, DIAGNOSIS_SIGILL, SUSPECT_KERNEL,
			"the mmap page has cap_user_rdpmc and an index, but reading that counter raised SIGILL");
		result_note(
			result,
			"PMUSERENR_EL0 was clear. In a KVM guest, suspect the host: before Linux 6.4 its PMU driver clears that register while a vCPU is loaded");
		return;
	}
	found.error = span_hull(found.error, on_cpu);
	result_pass(result,
		    "reads in user space have no lasting error beyond [%s, +%s] events of read(); "
		    "a single read could hide %s",
		    show_amount(found.error.low).text, show_amount(found.error.high).text,
		    show_amount(found.widest).text);
	result_term(result, "hidden_read_events", to_count(found.widest));
	result_measure(result, "events", found.error.low, found.error.high, BOUND_EVENTS);
	require_seen(result, result->samples, MIN_SAMPLES, "reads were made");
	if (result->status == STATUS_PASS &&
	    fmax(-found.error.low, found.error.high) > BOUND_EVENTS)
		result_inconclusive(result, "no read() came close enough to a read in user space");
}

#define USER_READ_CASE(id, suffix, what, ...)                                   \
	static const struct variant variant_##id = { __VA_ARGS__ };             \
	CASE(period_user_read_##id) = {                                         \
		.name = "period-user-read-" suffix,                             \
		.claim = "a read in user space of " what " agrees with read()", \
		.needs = NEED_ARM64 | NEED_CYCLES,                              \
		.sysctls = { { "kernel/perf_user_access", "1" } },              \
		.since_kernel = "5.17",                                         \
		.variant = &variant_##id,                                       \
		.record = record,                                               \
		.judge = judge,                                                 \
	}

USER_READ_CASE(32, "32", "a 32-bit sampling event", .is_long = false);
USER_READ_CASE(64, "64", "a 64-bit sampling event", .is_long = true);
USER_READ_CASE(reset, "reset", "a running 32-bit event that was reset", .resets = true);
