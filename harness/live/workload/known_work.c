// SPDX-License-Identifier: GPL-2.0
#include "live/workload/known_work.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/recorder.h"
#include "live/workload/workload.h"

#define ROUNDS 16
#ifdef __aarch64__
/* The core ignores the top byte of a data address, and a profiler must do so too. */
#define POINTER_TAG (UINT64_C(0x5a) << 56)
#else
#define POINTER_TAG 0
#endif

void known_work_command(const struct known_work *work, struct strlist *words)
{
	strlist_add_words(words, "known %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
			  work->cpu, work->faults, work->loops, work->cpu_ns, work->wait_ns);
}

/* One page of its own, so that neither the page size nor huge pages matter. */
int fault_pages(unsigned int count, struct error *error)
{
	static volatile char *page;

	if (!page) {
		void *mapped = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (mapped == MAP_FAILED)
			return fail_errno(error, "cannot map a page");
		page = mapped;
	}
	for (unsigned int i = 0; i < count; i++) {
		if (madvise((void *)page, getpagesize(), MADV_DONTNEED))
			return fail_errno(error, "cannot discard a page");
		(void)*page;
	}
	return 0;
}

static void load_and_store(int64_t loops)
{
	static int64_t words[64];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a tag is set in the address's bits. */
	volatile int64_t *tagged = (int64_t *)((uintptr_t)words | POINTER_TAG);

	for (int64_t i = 0; i < loops; i++)
		tagged[i % ARRAY_SIZE(words)] += i;
}

static int do_half(const struct known_work *work, struct error *error)
{
	int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + work->cpu_ns / 2;
	int64_t loops = howmany(work->loops, 2 * ROUNDS);

	for (int round = 0; round < ROUNDS; round++) {
		if (fault_pages((unsigned int)howmany(work->faults, 2 * ROUNDS), error))
			return -1;
		busy_loop(loops);
		load_and_store(loops / 16);
	}
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		busy_loop(loops);
	return 0;
}

static int run(const struct strlist *arguments, struct error *error)
{
	struct known_work work;
	int64_t *const numbers[] = { &work.cpu, &work.faults, &work.loops, &work.cpu_ns,
				     &work.wait_ns };
	pid_t child;
	int status;

	if (arguments->count != ARRAY_SIZE(numbers))
		return fail(error, "usage: known CPU FAULTS LOOPS CPU_NS WAIT_NS");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (parse_integer(arguments->items[i], 0, INT32_MAX, numbers[i], error))
			return -1;
	sleep_ns(work.wait_ns);
	if (work.wait_ns && await_perf('S', NS_PER_MS, error))
		return -1;
	child = pin_to_cpu((int)work.cpu, error) ?: process_fork(error);
	if (!child)
		_exit(do_half(&work, error));
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		return child < 0 ? -1 : fail(error, "the workload's child failed");
	return do_half(&work, error);
}

WORKLOAD(known) = { "known", run };
