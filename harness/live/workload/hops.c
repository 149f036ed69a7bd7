// SPDX-License-Identifier: GPL-2.0
#include "live/workload/hops.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "live/cpu_loop.h"
#include "live/workload/markers.h"
#include "live/workload/tasks.h"
#include "live/workload/workload.h"

/* These bound the trace: a large machine gets fewer rounds. */
#define MOST_MIGRATIONS 1024
#define LEAST_ROUNDS 8
#define STUB_LOOPS 200
#define NAP_NS (100 * NS_PER_US)
#define STUBS_IN_A_ROW 16
#define USUAL_STUBS_PER_ROUND 32
#define SHORT_ROUNDS 6

#ifdef __aarch64__
_Static_assert(HOP_STUBS == 4096 && HOP_STUB_BYTES == 256, "the assembly has these numbers");

/* An iteration is a chain of multiplications: much time for one branch, and so for little trace. */
__asm__(".pushsection .text\n"
	".balign 256\n"
	"hop_stubs:\n"
	".rept 4096\n"
	"hint #34\n" /* BTI c */
	"1:\n"
	".rept 48\n"
	"mul x1, x1, x1\n"
	".endr\n"
	"subs x0, x0, #1\n"
	"b.ne 1b\n"
	"adr x1, 2f\n"
	"br x1\n"
	"2: hint #36\n" /* BTI j */
	"ret\n"
	".balign 256\n"
	".endr\n"
	".popsection");
#endif

uintptr_t hop_stubs_base(void)
{
	uintptr_t base = 0;

#ifdef __aarch64__
	__asm__("adrp %0, hop_stubs\n\tadd %0, %0, :lo12:hop_stubs" : "=r"(base));
#endif
	return base;
}

void hop_stub_run(size_t stub, uint64_t loops)
{
	if (hop_stubs_base())
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the stubs are known by address. */
		((void (*)(uint64_t))(hop_stubs_base() + stub * HOP_STUB_BYTES))(loops);
}

#ifdef __aarch64__
static void run_stub(const struct markers *markers, size_t stub)
{
	marker_hit(markers, 2 * stub);
	/* Some cores trace speculatively, and must not reach the stub before the marker faults. */
	__asm__ volatile("isb" : : : "memory");
	hop_stub_run(stub, STUB_LOOPS);
	marker_hit(markers, 2 * stub + 1);
}

struct stub_range {
	const struct markers *markers;
	size_t first, count;
};

/* A sink keeps only the end of a long run, so the naps make it drain in between. */
static void *run_stubs(void *context)
{
	const struct stub_range *range = context;

	for (size_t i = 0; i < range->count; i++) {
		if (i && i % STUBS_IN_A_ROW == 0)
			sleep_ns(NAP_NS);
		run_stub(range->markers, range->first + i);
	}
	return NULL;
}

static int delegate(struct stub_range *range, bool to_thread, struct error *error)
{
	pthread_t thread;
	pid_t child;

	if (to_thread)
		return pthread_create(&thread, NULL, run_stubs, range) || pthread_join(thread, NULL)
			       ? fail(error, "cannot start a thread")
			       : 0;
	child = process_fork(error);
	if (!child) {
		give_up_privilege();
		run_stubs(range);
		_exit(0);
	}
	return child < 0 || waitpid(child, NULL, 0) < 0 ? -1 : 0;
}

static int hop(struct cpu_loop *loop, size_t count, enum hop_style style,
	       const struct markers *markers, struct error *error)
{
	bool with_tasks = style == HOP_SHORT_WITH_TASKS;
	int status;

	while ((status = cpu_loop_next(loop, error)) > 0) {
		size_t visit = (size_t)(style == HOP_LONG ? loop->round : loop->steps - 1);
		struct stub_range own = { markers, visit * count, with_tasks ? count / 2 : count };

		markers_rearm(markers);
		run_stubs(&own);
		if (with_tasks && delegate(&(struct stub_range){ markers, own.first + own.count,
								 count - own.count },
					   loop->round % 2, error))
			return -1;
	}
	return status;
}

static int run(const struct strlist *arguments, struct error *error)
{
	struct cpus cpus = { 0 };
	struct cpu_loop loop = { .cpus = &cpus };
	struct markers markers;
	struct evidence *out;
	int64_t per_round, style = HOP_LONG;
	int status;

	if (arguments->count != 4 && arguments->count != 5)
		return fail(error, "usage: hops DIR CPUS DURATION_NS STUBS_PER_ROUND [STYLE]");
	if (cpus_parse(arguments->items[1], &cpus, error) ||
	    parse_integer(arguments->items[2], 0, INT64_MAX, &loop.duration_ns, error) ||
	    parse_integer(arguments->items[3], 1, HOP_STUBS_PER_ROUND, &per_round, error) ||
	    (arguments->count == 5 &&
	     parse_integer(arguments->items[4], 0, HOP_SHORT_WITH_TASKS, &style, error)) ||
	    markers_map(&markers, HOP_MARKERS, error))
		return -1;
	loop.rounds = MAX(MOST_MIGRATIONS / MAX(cpus_count(&cpus), 1), LEAST_ROUNDS);
	loop.rounds = MIN(loop.rounds, style == HOP_LONG ? HOP_ROUNDS : SHORT_ROUNDS);
	if (style != HOP_LONG && (int64_t)loop.rounds * cpus_count(&cpus) * per_round > HOP_STUBS)
		return fail(error, "there are too few stubs for so many CPUs");

	out = evidence_in_dir(arguments->items[0]);
	table_add(table_create(out, &layout_table),
		  &(struct layout_row){ hop_stubs_base(), (uintptr_t)markers.base, markers.stride,
					HOP_STUB_BYTES });
	status = evidence_finish(out, error)
			 ?: hop(&loop, (size_t)per_round, style, &markers, error);
	evidence_free(out);
	markers_unmap(&markers);
	return status;
}

WORKLOAD(hops) = { "hops", run };
#endif

void hops_command(const struct cpus *cpus, int64_t duration_ns, enum hop_style style, bool is_dense,
		  struct evidence *out, struct strlist *words)
{
	AUTO_FREE char *dir = evidence_path(out, ".");
	AUTO_FREE char *list = cpus_format(cpus);
	size_t per_round =
		is_dense || markers_are_slow() ? HOP_STUBS_PER_ROUND : USUAL_STUBS_PER_ROUND;

	per_round /= style == HOP_LONG ? 1 : 2;
	fact_set(out, "stubs_per_visit", (int64_t)per_round);
	strlist_add_all(words, "hops", dir, list, NULL);
	strlist_addf(words, "%" PRId64, duration_ns);
	strlist_add_words(words, "%zu %d", per_round, style);
	/* A first run may have an emulator translate the code inside a bracket. */
	for (size_t stub = 0; stub < HOP_ROUNDS * per_round; stub++)
		hop_stub_run(stub, 2);
}
