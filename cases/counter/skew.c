// SPDX-License-Identifier: GPL-2.0
/* Every CPU reads the same counter: each one's reads fall between two of the first CPU's. */
#include <pthread.h>
#include <stdatomic.h>

#include "base/process.h"
#include "cases/counter/rows.h"
#include "cases/facts.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "live/machine.h"

#define ROUNDS 4
#define HANDSHAKES 64
#define MIN_HANDSHAKES 16
/* On a loaded machine the two threads may seldom run at the same time. */
#define PATIENCE_NS (400 * NS_PER_MS)
/*
 * A handshake that took this long was preempted, and limits nothing. All are kept, so each one asks
 * for more, or a run of them would be a share of the evidence in which a lasting error could hide.
 */
#define PREEMPTED_NS (200 * NS_PER_US)
#define HANDSHAKES_PER_PREEMPTED 32
#define MOST_HANDSHAKES 2048

const struct table_type handshake_table = { "handshakes", "cpu after_ticks ticks before_ticks",
					    sizeof(struct handshake_row) };

enum turn {
	PEER_STARTING,
	REFERENCE_TO_READ,
	PEER_TO_READ,
	PEER_TO_LEAVE
};

struct meeting {
	_Atomic enum turn turn;
	uint64_t ticks;
	int cpu, status;
	struct error error;
};

/* YIELD lets a sibling thread, or an emulator's other CPU, get on. */
static enum turn await_other_than(struct meeting *meeting, enum turn turn)
{
	enum turn now;

	while ((now = meeting->turn) == turn) {
#ifdef __aarch64__
		__asm__ volatile("yield");
#endif
	}
	return now;
}

/* The load that sees the turn is ordered before the read by a branch and counter_read()'s ISB. */
static void *be_the_peer(void *argument)
{
	struct meeting *meeting = argument;

	meeting->status = pin_to_cpu(meeting->cpu, &meeting->error);
	meeting->turn = REFERENCE_TO_READ;
	while (await_other_than(meeting, REFERENCE_TO_READ) == PEER_TO_READ) {
		meeting->ticks = counter_read();
		meeting->turn = REFERENCE_TO_READ;
	}
	return NULL;
}

static int handshakes_wanted(int preempted)
{
	return MIN(HANDSHAKES + preempted * HANDSHAKES_PER_PREEMPTED, MOST_HANDSHAKES);
}

/* Adds to the count of this CPU's preempted handshakes. */
static int meet(struct table *table, int reference, int cpu, int *preempted, struct error *error)
{
	struct meeting meeting = { .turn = PEER_STARTING, .cpu = cpu };
	struct handshake_row rows[MOST_HANDSHAKES];
	uint64_t preempted_ticks;
	int64_t end_ns;
	pthread_t peer;
	int count = 0, status;

	/* The peer starts on its own CPU, so that it does not wait behind our spinning. */
	if (pin_to_cpu(cpu, error))
		return -1;
	if (pthread_create(&peer, NULL, be_the_peer, &meeting))
		return fail(error, "cannot start a thread for CPU %d", cpu);
	status = pin_to_cpu(reference, error);
	await_other_than(&meeting, PEER_STARTING);
	end_ns = monotonic_ns() + PATIENCE_NS;
	preempted_ticks = counter_hz() * PREEMPTED_NS / NS_PER_S;
	for (; !status && count < handshakes_wanted(*preempted) && monotonic_ns() < end_ns;
	     count++) {
		rows[count] = (struct handshake_row){ .cpu = cpu, .after_ticks = counter_read() };
		meeting.turn = PEER_TO_READ;
		await_other_than(&meeting, PEER_TO_READ);
		rows[count].before_ticks = counter_read();
		rows[count].ticks = meeting.ticks;
		/* A sleep lets the scheduler end a rhythm in which the two only ever take turns. */
		if (rows[count].before_ticks - rows[count].after_ticks > preempted_ticks &&
		    ++*preempted % 2 == 0)
			sleep_ns(PREEMPTED_NS);
	}
	meeting.turn = PEER_TO_LEAVE;
	pthread_join(peer, NULL);
	for (int i = 0; i < count; i++)
		table_add(table, &rows[i]);
	return meeting.status ? fail(error, "%s", meeting.error.text) : status;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &handshake_table);
	int reference = cpus_next(&plan->cpus, -1), cpu;
	int preempted[MAX_CPUS] = { 0 };
	struct cpus peers = { 0 };

	for_each_cpu(cpu, &plan->cpus)
		if (cpu != reference)
			cpus_add(&peers, cpu);
	/* CNTFRQ is each CPU's own register, and a peer's may be the wrong one. */
	if (pin_to_cpu(reference, error))
		return -1;
	fact_set_cpus(out, &peers);
	fact_set(out, "reference_cpu", reference);
	fact_set(out, "cntfrq_hz", (int64_t)counter_hz());
	fact_set(out, "step_ticks", (int64_t)counter_step_ticks());
	for (int round = 0; round < ROUNDS; round++) {
		sleep_ns(round ? plan->duration_ns / (ROUNDS - 1) : 0);
		for_each_cpu(cpu, &peers)
			if (meet(table, reference, cpu, &preempted[cpu], error))
				return -1;
	}
	return 0;
}

static void judge(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &handshake_table);
	uint64_t hz = fact(in, "cntfrq_hz");
	/* Any epoch will do; this one keeps a time from looking like raw ticks at 1 GHz. */
	struct time_conv conv = { .shift = 32, .mult = (NS_PER_S << 32) / MAX(hz, 1), .zero = 1 };
	int64_t allowance_ns = span_ns(&conv, fact(in, "step_ticks")) + 1;
	AUTO_FREE char *subject =
		xasprintf("the counter, against CPU %d's,", (int)fact(in, "reference_cpu"));
	struct timing *timing = timing_new();
	struct handshake_row row;
	struct cpus peers;

	fact_cpus(in, &peers);
	while (hz && table_next(table, &row))
		timing_add(timing, &(struct observation){ (int32_t)row.cpu, row.ticks,
							  ticks_to_ns(&conv, row.ticks),
							  ticks_to_ns(&conv, row.after_ticks),
							  ticks_to_ns(&conv, row.before_ticks),
							  allowance_ns });
	timing_judge(timing,
		     &(struct timing_claim){ .subject = subject,
					     .cpus = &peers,
					     .min_samples = MIN_HANDSHAKES,
					     .suspects = SUSPECT_HARDWARE | SUSPECT_FIRMWARE |
							 SUSPECT_KERNEL,
					     .high = "ahead",
					     .low = "behind" },
		     result);
	if (!hz)
		result_anomaly(result, "CNTFRQ is 0, so ticks cannot be turned into time");
	/* Here even an offset that all the peers share is one between CPUs. */
	if (result_is(result, DIAGNOSIS_OFFSET)) {
		result_fail(result, DIAGNOSIS_CPU_OFFSET, result->suspects, "%s", result->reason);
		strlist_free(&result->notes);
		result_note(
			result,
			"CNTVOFF differs between the CPUs, or their counters are not the same one");
	}
	timing_free(timing);
}

CASE(counter_skew) = {
	.name = "counter-skew",
	.claim = "all CPUs read the same counter value at the same moment",
	.needs = NEED_ARM64 | NEED_TWO_CPUS,
	.record = record,
	.judge = judge,
};
