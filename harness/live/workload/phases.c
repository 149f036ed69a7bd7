// SPDX-License-Identifier: GPL-2.0
#include "live/workload/phases.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/time.h>

#include "base/process.h"
#include "base/units.h"
#include "live/cpu_loop.h"
#include "live/event.h"
#include "live/machine.h"
#include "live/spin.h"
#include "live/workload/markers.h"
#include "live/workload/workload.h"

/* The mean phase lasts at least this many markers, so that most samples land in phases. */
#define MARKERS_PER_PHASE 2
#define ARMV8_INST_RETIRED 0x08
#define LAST_PHASE_US 300
#define SHORT_PHASE_EVERY 4
#define PHASES_PER_NAP 16

const struct table_type layout_table = { "layout",
					 "code_addr marker_addr marker_stride code_stride?",
					 sizeof(struct layout_row) };
const struct table_type phase_table = { "phases", "cpu copy marker ticks instructions end_ticks?",
					sizeof(struct phase_row) };

void phases_command(const struct phases_request *request, struct evidence *out,
		    struct strlist *words)
{
	AUTO_FREE char *dir = evidence_path(out, ".");
	AUTO_FREE char *cpus = cpus_format(&request->cpus);
	bool is_slow = markers_are_slow();
	/* More markers do not help if only the last samples are kept. */
	bool grows = is_slow && request->per_cpu > FEW_PHASES && !request->keeps_few;
	int64_t per_cpu = grows ? MAX_PHASES : request->per_cpu;

	strlist_add_all(words, "phases", dir, cpus, NULL);
	strlist_addf(words, "%" PRId64, per_cpu);
	strlist_addf(words, "%" PRId64, MAX(request->mean_ns * request->per_cpu / per_cpu, 1));
	strlist_addf(words, "%" PRId64, request->duration_ns);
	strlist_addf(words, "%" PRIu64, request->seed >> 1);
	strlist_addf(words, "%d", request->count_instructions);
	strlist_addf(words, "%d", is_slow);
	/* Measured here, or it would fill the start of the trace with samples of no phase. */
	strlist_addf(words, "%" PRIu64, spin_loops_for(NS_PER_MS));
	/* A first run may fault the code in, or have an emulator translate it, inside a bracket. */
	for (size_t copy = 0; copy < (size_t)per_cpu; copy++)
		spin(copy, 2);
}

struct walk {
	struct phases_request request;
	struct markers markers;
	struct table *table;
	uint16_t order[SPIN_COPIES];
	int64_t loops_per_ms;
	uint64_t mean_loops;
	bool is_slow;
};

static int parse_request(const struct strlist *arguments, struct walk *walk, struct error *error)
{
	struct phases_request *request = &walk->request;
	char *const *word = arguments->items;
	int64_t seed, counted, is_slow;

	if (arguments->count != 9)
		return fail(
			error,
			"usage: phases DIR CPUS PHASES MEAN_NS DURATION_NS SEED COUNT SLOW LOOPS_PER_MS");
	if (cpus_parse(word[1], &request->cpus, error) ||
	    parse_integer(word[2], PHASE_ROUNDS, MAX_PHASES, &request->per_cpu, error) ||
	    parse_integer(word[3], 1, NS_PER_S, &request->mean_ns, error) ||
	    parse_integer(word[4], 0, INT64_MAX, &request->duration_ns, error) ||
	    parse_integer(word[5], 0, INT64_MAX, &seed, error) ||
	    parse_integer(word[6], 0, 1, &counted, error) ||
	    parse_integer(word[7], 0, 1, &is_slow, error) ||
	    parse_integer(word[8], 1, INT32_MAX, &walk->loops_per_ms, error))
		return -1;
	request->seed = (uint64_t)seed;
	request->count_instructions = counted;
	walk->is_slow = is_slow;
	return 0;
}

static uint64_t loops_for(const struct walk *walk, int64_t ns)
{
	return (uint64_t)(ns * walk->loops_per_ms / NS_PER_MS) + 1;
}

static void shuffle(struct walk *walk)
{
	for (size_t i = 0; i < (size_t)walk->request.per_cpu; i++) {
		size_t other = random_between(&walk->request.seed, 0, i);

		walk->order[i] = walk->order[other];
		walk->order[other] = (uint16_t)i;
	}
}

static int count_instructions_here(struct event *event, int cpu, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	AUTO_FREE struct pmu *pmus = NULL;
	size_t count = core_pmus_find(&pmus);

	for (size_t i = 0; i < count; i++)
		if (cpus_has(&pmus[i].cpus, cpu))
			attr = event_attr(pmus[i].type, ARMV8_INST_RETIRED);
	attr.pinned = 1;
	return event_open(event, &attr, NULL, error);
}

static volatile sig_atomic_t rang;

static void ring(int number)
{
	rang = number;
}

/*
 * A run's last phase runs until a timer interrupts it. On a starved virtual CPU a whole run can
 * otherwise pass with no interrupt, and so with no sample from anything that relies on one.
 */
static void spin_until_interrupted(size_t copy, uint64_t loops)
{
	rang = 0;
	signal(SIGALRM, ring);
	if (setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = LAST_PHASE_US }, NULL))
		return;
	while (!rang)
		spin(copy, loops);
}

/* A timestamp that falls outside a short phase gives the size of its error closely. */
static uint64_t choose_loops(struct walk *walk, size_t index)
{
	uint64_t *seed = &walk->request.seed;

	if (index % SHORT_PHASE_EVERY == 1)
		return random_between(seed, 1, walk->mean_loops / 16 + 1);
	return random_between(seed, walk->mean_loops * 2 / 3, walk->mean_loops * 2);
}

/* Nothing else comes between the loop and the reads, which bracket its samples. */
static void run_phase(const struct walk *walk, struct phase_row *row, uint64_t loops, bool is_last)
{
	row->ticks = counter_read();
	spin(row->copy, loops);
	if (is_last)
		spin_until_interrupted(row->copy, loops_for(walk, 20 * NS_PER_US));
	row->end_ticks = counter_read();
}

static int run_on_cpu(struct walk *walk, const struct cpu_loop *loop, struct error *error)
{
	size_t count = walk->request.per_cpu / PHASE_ROUNDS;
	size_t first_marker = loop->round * (count + 1);
	struct phase_row rows[MAX_PHASES / PHASE_ROUNDS];
	bool counted = walk->request.count_instructions;
	struct event instructions = { 0 };
	uint64_t before = 0, after = 0;
	int status = counted ? count_instructions_here(&instructions, loop->cpu, error) : 0;

	markers_rearm(&walk->markers);
	marker_hit(&walk->markers, first_marker);
	for (size_t i = 0; !status && i < count; i++) {
		rows[i] = (struct phase_row){ .cpu = loop->cpu,
					      .copy = walk->order[loop->round * count + i],
					      .marker = first_marker + i };
		/* A nap ends only once timers work again, so few phases can pass without them. */
		if (walk->is_slow && i % PHASES_PER_NAP == 0)
			sleep_ns(1);
		if (counted)
			status = event_read(&instructions, &before, sizeof(before), error);
		run_phase(walk, &rows[i], choose_loops(walk, i), i + 1 == count);
		if (counted && !status)
			status = event_read(&instructions, &after, sizeof(after), error);
		rows[i].instructions = after - before;
		marker_hit(&walk->markers, first_marker + i + 1);
	}
	for (size_t i = 0; !status && i < count; i++)
		table_add(walk->table, &rows[i]);
	event_close(&instructions);
	return status;
}

static int run(const struct strlist *arguments, struct error *error)
{
	static struct walk walk;
	struct cpu_loop loop = { .cpus = &walk.request.cpus, .rounds = PHASE_ROUNDS };
	struct evidence *out;
	int64_t cost_ns;
	int status;

	if (parse_request(arguments, &walk, error) ||
	    markers_map(&walk.markers, MAX_PHASE_MARKERS, error) || marker_cost_ns(&cost_ns, error))
		return -1;
	shuffle(&walk);
	walk.mean_loops = loops_for(&walk, MAX(walk.request.mean_ns, MARKERS_PER_PHASE * cost_ns));
	loop.duration_ns = walk.request.duration_ns;

	out = evidence_in_dir(arguments->items[0]);
	table_add(table_create(out, &layout_table),
		  &(struct layout_row){ spin_base(), (uintptr_t)walk.markers.base,
					walk.markers.stride, SPIN_COPY_BYTES });
	walk.table = table_create(out, &phase_table);
	while ((status = cpu_loop_next(&loop, error)) > 0 &&
	       !(status = run_on_cpu(&walk, &loop, error)))
		;
	if (!status)
		status = evidence_finish(out, error);
	evidence_free(out);
	markers_unmap(&walk.markers);
	return status;
}

WORKLOAD(phases) = { "phases", run };
