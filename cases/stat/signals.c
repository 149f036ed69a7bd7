// SPDX-License-Identifier: GPL-2.0
/*
 * Every overflow is announced: by a signal, by poll(), or by SIGTRAP. The samples in the ring say
 * when there was one. Overflows within one step may share an announcement.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "api/case.h"
#include "api/defect.h"
#include "base/process.h"
#include "cases/period/sampler.h"
#include "check/range.h"
#include "live/machine.h"

#define STEPS 12
#define PERIOD 250000
/* Long enough that a nap seldom ends before the task has slept. */
#define NAP_NS (200 * NS_PER_US)
#define MOST_TRIES 64
/* Where a fault and its signal chase each other. The ring has room for the samples of these. */
#define MOST_SIGNALS 4000

/* The values of both are stored in evidence. */
enum way {
	BY_SIGIO,
	BY_POLL,
	BY_REFRESH, /* each step allows one overflow, which is announced with POLL_HUP */
	BY_SIGTRAP,
	BY_WATERMARK, /* with O_ASYNC, and for records that are no samples */
	WAY_COUNT
};

enum subject {
	OF_PAGE_FAULTS,
	OF_SWITCHES, /* the task leaves the CPU before it can have had its signal */
	OF_CPU_CLOCK,
	OF_CYCLES,
	OF_NAMES, /* COMM records, which stand for overflows */
	SUBJECT_COUNT
};

static const char *const way_names[WAY_COUNT] = { "O_ASYNC signals", "wake-ups of poll()",
						  "POLL_HUP signals", "SIGTRAPs",
						  "signals for the watermark" };
static const struct sampled switches = { "context-switches", SOURCE_SOFTWARE, PERF_TYPE_SOFTWARE,
					 PERF_COUNT_SW_CONTEXT_SWITCHES, 0 };
static const struct sampled names = { "COMM", SOURCE_SOFTWARE, PERF_TYPE_SOFTWARE,
				      PERF_COUNT_SW_DUMMY, 0 };
static const struct sampled *const subjects[SUBJECT_COUNT] = { &sampled_page_faults, &switches,
							       &sampled_cpu_clock, &sampled_cycles,
							       &names };

struct run_row {
	int64_t way, subject;
	int64_t steps_with_events, steps_with_samples, samples, announcements;
};

static const struct table_type run_table = {
	"runs", "way subject steps_with_events steps_with_samples samples announcements",
	sizeof(struct run_row)
};

static volatile sig_atomic_t announcements, wanted_code;

static void count_signal(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	announcements += info->si_code == wanted_code;
	if (announcements > MOST_SIGNALS)
		prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

static int64_t drain(struct event *event)
{
	const struct perf_event_header *header;
	int64_t samples = 0;

	while ((header = event_next(event)))
		samples += header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_COMM;
	return samples;
}

/* Gives whether it certainly caused an event of a software kind. */
static int provoke(const struct event *event, enum subject subject, struct error *error)
{
	const volatile struct perf_event_mmap_page *page = event->page;
	int64_t switches_before = own_switches();

	if (subject == OF_PAGE_FAULTS)
		return fault_pages(1, error) ?: 1;
	if (subject == OF_NAMES)
		return !prctl(PR_SET_NAME, "pp-renamed");
	if (subject == OF_SWITCHES) {
		/* A signal ends the nap, which is not to begin again. */
		usleep(NAP_NS / NS_PER_US);
		return own_switches() > switches_before;
	}
	for (int try = 0; try < MOST_TRIES && page->data_head == page->data_tail; try++)
		if (spin_until_timer(PERIOD / 2, error))
			return -1;
	return 0;
}

static int open_announced(struct event *event, const struct run_row *run, int cpu,
			  struct error *error)
{
	const struct sampled *subject = subjects[run->subject];
	struct perf_event_attr attr = sampled_attr(subject);
	const struct f_owner_ex owner = { F_OWNER_TID, gettid() };

	attr.sample_period = subject->source == SOURCE_SOFTWARE ? 1 : PERIOD;
	attr.exclude_kernel = run->subject != OF_SWITCHES;
	attr.disabled = 1;
	attr.wakeup_events = run->way != BY_SIGTRAP;
	attr.watermark = attr.comm = run->subject == OF_NAMES;
	attr.sigtrap = attr.remove_on_exec = run->way == BY_SIGTRAP;
	if (event_open_on(event, &attr, 0, cpu, NULL, error) || event_map(event, 1 << 16, error))
		return -1;
	if (run->way != BY_POLL && run->way != BY_SIGTRAP &&
	    (fcntl(event->fd, F_SETOWN_EX, &owner) || fcntl(event->fd, F_SETSIG, SIGRTMIN) ||
	     fcntl(event->fd, F_SETFL, O_ASYNC)))
		return fail_errno(error, "cannot ask for an event's signals");
	return 0;
}

static void look_for_wakeup(const struct event *event, const struct run_row *run)
{
	if (run->way == BY_POLL)
		announcements += poll(&(struct pollfd){ event->fd, POLLIN, 0 }, 1, 0) > 0;
}

/* An overflow that comes meanwhile belongs to this step too, as it may share its announcement. */
static void end_step(struct event *event, struct run_row *run)
{
	int64_t before = run->samples, fresh = drain(event);

	for (int try = 0; fresh && try < MOST_TRIES; try++) {
		run->samples += fresh;
		/* An interrupt that the kernel has sent itself arrives in this time. */
		busy_loop(PERIOD / 50);
		look_for_wakeup(event, run);
		fresh = drain(event);
	}
	run->samples += fresh;
	run->steps_with_samples += !fresh && run->samples > before;
}

static int run_steps(struct run_row *run, int cpu, struct error *error)
{
	/* TRAP_PERF, which older headers lack. */
	static const int codes[WAY_COUNT] = { POLL_IN, 0, POLL_HUP, 6, POLL_IN };
	AUTO(event_close) struct event event = { 0 };

	announcements = 0;
	wanted_code = codes[run->way];
	if (open_announced(&event, run, cpu, error))
		return -1;
	/* A page fault that must be retried gives way to its own signal, and so never ends. */
	event.page->data_tail = 0;
	for (size_t at = 0; at < event.ring_size; at += getpagesize())
		(void)((volatile char *)event.page)[getpagesize() + at];
	for (int step = 0; step < STEPS; step++) {
		bool refreshes = run->way == BY_REFRESH;
		int is_certain;

		/* A refresh adds to the limit, so the last one must have been used up. */
		if ((!step || (refreshes && run->samples == step)) &&
		    event_ioctl(&event, refreshes ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE,
				refreshes, error))
			return -1;
		is_certain = provoke(&event, run->subject, error);
		if (is_certain < 0)
			return -1;
		run->steps_with_events += is_certain && !refreshes;
		end_step(&event, run);
	}
	if (event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0, error))
		return -1;
	sleep_ns(NAP_NS);
	look_for_wakeup(&event, run);
	run->samples += drain(&event);
	run->announcements = announcements;
	return 0;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	const struct sigaction action = { .sa_sigaction = count_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	const unsigned int *ways = plan->variant;
	struct table *table = table_create(out, &run_table);
	int cpu = cpus_next(&plan->cpus, -1);

	sigaction(SIGRTMIN, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	/* The handler must have had its page faults before they are counted. */
	raise(SIGTRAP);
	if (pin_to_cpu(cpu, error) || fault_pages(1, error))
		return -1;
	for (int64_t way = 0; way < WAY_COUNT; way++) {
		for (int64_t subject = 0; *ways >> way & 1 && subject < SUBJECT_COUNT; subject++) {
			struct run_row run = { .way = way, .subject = subject };

			if ((subject == OF_CYCLES && !free_counters(cpu)) ||
			    (way != BY_POLL && (subject == OF_NAMES) != (way == BY_WATERMARK)))
				continue;
			if (run_steps(&run, cpu, error))
				return way == BY_SIGTRAP && errno == EINVAL
					       ? record_skip(error, "sigtrap takes Linux 5.13")
					       : -1;
			table_add(table, &run);
		}
	}
	return 0;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &run_table);
	double total = 0;
	struct run_row run;

	while (table_next(table, &run)) {
		const char *name, *way;

		if ((uint64_t)run.way >= WAY_COUNT || (uint64_t)run.subject >= SUBJECT_COUNT) {
			evidence_complain(in, "runs.tsv has a run that cannot be");
			return;
		}
		name = subjects[run.subject]->name;
		way = way_names[run.way];
		expect_within(result, (double)run.announcements,
			      (struct allowed){ (double)run.steps_with_samples, (double)run.samples,
						"signals", SUSPECT_KERNEL },
			      "for %s records of %s, the number of %s",
			      show_count(run.samples).text, name, way);
		expect_within(result, (double)run.samples,
			      (struct allowed){ (double)run.steps_with_events,
						run.way == BY_REFRESH ? STEPS : INFINITY, "samples",
						SUSPECT_KERNEL },
			      "with %s, the number of overflows of %s", way, name);
		if (result->status != STATUS_FAIL && run.steps_with_samples < STEPS / 2)
			result_inconclusive(
				result, "with %s, %s overflowed in only %" PRId64 " of %d steps",
				way, name, run.steps_with_samples, STEPS);
		if (run.way == BY_WATERMARK && run.samples && !run.announcements)
			result_defect(result, "no-watermark-signal");
		total += (double)run.announcements;
	}
	conclude_within(result, "%s announcements came, and no step with an overflow lacked one",
			show_amount(total).text);
}

CASE(stat_overflow_signals) = {
	.name = "stat-overflow-signals",
	.claim =
		"each overflow wakes poll() and sends its signal, which is POLL_HUP at a refresh's limit",
	.needs = NEED_KERNEL_EVENTS,
	.variant = &(const unsigned int){ 1 << BY_SIGIO | 1 << BY_POLL | 1 << BY_REFRESH },
	.record = record,
	.judge = judge,
};

CASE(stat_sigtrap) = {
	.name = "stat-sigtrap",
	.claim = "with sigtrap each overflow sends SIGTRAP, even if the task is switched out first",
	.needs = NEED_KERNEL_EVENTS,
	.since_kernel = "5.13",
	.variant = &(const unsigned int){ 1 << BY_SIGTRAP },
	.record = record,
	.judge = judge,
};

CASE(stat_watermark_signal) = {
	.name = "stat-watermark-signal",
	.claim = "records that are no samples send a signal too when they pass the watermark",
	.variant = &(const unsigned int){ 1 << BY_WATERMARK },
	.record = record,
	.judge = judge,
};
