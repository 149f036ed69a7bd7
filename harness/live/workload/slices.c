// SPDX-License-Identifier: GPL-2.0
#include "live/workload/slices.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "base/process.h"
#include "base/units.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/hops.h"
#include "live/workload/markers.h"
#include "live/workload/recorder.h"
#include "live/workload/workload.h"

#define SLICE_US 600
#define SLICES_PER_NAP 4
#define NAP_NS (100 * NS_PER_US)
#define SPIN_LOOPS 32768
#define STUB_LOOPS 2000
/* What a core speculates past the end of a slice's loop is then still that slice's. */
#define COPY_STRIDE (SPIN_COPIES / MOST_SLICES)
#define MOST_TRIES 16

void slices_command(int cpu, size_t count, bool in_stubs, struct evidence *out,
		    struct strlist *words)
{
	AUTO_FREE char *dir = evidence_path(out, ".");

	strlist_add_all(words, "slices", dir, NULL);
	strlist_add_words(words, "%d %zu %d", cpu, count, in_stubs);
}

static volatile sig_atomic_t rang;

static void ring(int number)
{
	rang = number;
}

/*
 * It runs until a timer interrupts it, since a starved virtual CPU can go long with no interrupt.
 * Gives whether most of that time was the slice's own.
 */
static bool run_slice(size_t number, bool in_stubs)
{
	int64_t delay_ns = -monotonic_ns();

	rang = 0;
	if (setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = SLICE_US }, NULL))
		return false;
	delay_ns += monotonic_ns();
	do {
		if (in_stubs)
			hop_stub_run(number, STUB_LOOPS);
		else
			spin(number * COPY_STRIDE, SPIN_LOOPS);
	} while (!rang);
	return delay_ns < SLICE_US * NS_PER_US / 4;
}

struct slice_range {
	size_t first, end;
	bool in_stubs;
	const struct markers *markers;
	struct error *error;
	int status;
};

static void *run_slices(void *context)
{
	struct slice_range *range = context;
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
	for (size_t number = range->first; !range->status && number < range->end; number++) {
		bool has_run = false;

		/* A shared sink is drained only as the task leaves its CPU. */
		if (number % SLICES_PER_NAP == 0)
			sleep_ns(NAP_NS);
		marker_hit(range->markers, number);
		for (int try = 0; try < MOST_TRIES && !has_run && !range->status; try++) {
			has_run = run_slice(number, range->in_stubs);
			range->status = await_perf('S', NAP_NS, range->error);
		}
	}
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	return NULL;
}

/* An inherited event must wake perf too. The stubs are for --per-thread, which inherits none. */
static int run_all(struct slice_range *own)
{
	const struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	AUTO(event_close) struct event apart = { 0 };
	struct slice_range rest = *own;
	pthread_t thread;

	signal(SIGALRM, ring);
	rest.first = own->end = own->in_stubs ? own->end : own->end / 4;
	run_slices(own);
	/* Without this event, the thread would swap its context for ours. */
	if (own->status || event_open(&apart, &attr, NULL, own->error))
		return -1;
	if (pthread_create(&thread, NULL, run_slices, &rest) || pthread_join(thread, NULL))
		return fail(own->error, "cannot start a thread");
	marker_hit(own->markers, rest.end);
	return rest.status;
}

static int run(const struct strlist *arguments, struct error *error)
{
	int64_t cpu, count, in_stubs;
	struct markers markers;
	struct evidence *out;
	int status;

	if (arguments->count != 4)
		return fail(error, "usage: slices DIR CPU COUNT IN_STUBS");
	if (parse_integer(arguments->items[1], 0, MAX_CPUS - 1, &cpu, error) ||
	    parse_integer(arguments->items[2], 1, MOST_SLICES, &count, error) ||
	    parse_integer(arguments->items[3], 0, 1, &in_stubs, error) ||
	    pin_to_cpu((int)cpu, error) || markers_map(&markers, count + 1, error))
		return -1;
	out = evidence_in_dir(arguments->items[0]);
	table_add(
		table_create(out, &layout_table),
		&(struct layout_row){ in_stubs ? hop_stubs_base() : spin_base(),
				      (uintptr_t)markers.base, markers.stride,
				      in_stubs ? HOP_STUB_BYTES : COPY_STRIDE * SPIN_COPY_BYTES });
	status =
		evidence_finish(out, error)
			?: run_all(&(struct slice_range){ 0, count, in_stubs, &markers, error, 0 });
	evidence_free(out);
	markers_unmap(&markers);
	return status;
}

WORKLOAD(slices) = { "slices", run };
