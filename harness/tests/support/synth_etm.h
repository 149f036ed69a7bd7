/* SPDX-License-Identifier: GPL-2.0 */
/* Synthetic CoreSight trace, and recordings of it with the shared sink that the model lacks. */
#pragma once

#include "decode/etm_info.h"
#include "tests/support/synth.h"

/* One source's packets, or a sink's frames. Zeroed is empty; the caller frees the data. */
struct etm_bytes {
	uint8_t *data;
	size_t size;
	uint64_t last_timestamp;
};

void put_etm_byte(struct etm_bytes *out, uint8_t byte);
/* A-sync and trace info. */
void put_etm_sync(struct etm_bytes *out);
void put_etm_timestamp(struct etm_bytes *out, uint64_t timestamp);
void put_etm_address(struct etm_bytes *out, uint64_t address);
/* Formats the sources' bytes, taking seeded turns of a few bytes each. */
void put_etm_frames(struct etm_bytes *out, const struct etm_bytes *sources, const uint8_t *ids,
		    size_t count, uint64_t seed);

/* An ETMv4.2 unit with 64-bit timestamps switched on. */
extern const struct etm_registers synth_etm_registers;

#define SYNTH_ETM_CPUS 4
#define SYNTH_ETM_TICK_NS 40
#define SYNTH_ETM_ROUND_NS NS_PER_MS
#define SYNTH_ETM_START_NS (100 * NS_PER_S)

/*
 * In each lap every CPU starts tracing, 20 µs after the one before, and runs for 200 µs. Into a
 * shared sink they take turns at being the last to stop. Zeroed, this is a healthy recording by
 * perf 6.12 of two ETMv4 units and one ETR, in 24 laps.
 */
struct etm_scene {
	uint64_t seed;
	int cpus, rounds;
	int old_version;   /* 1 or 2 before the present one, with no ts_source and no HW_ID */
	bool raw;	   /* ETE and TRBE */
	bool own_timebase; /* ts_source is -1 */
	bool timestamps_off, no_timestamps, untimed, no_conv, short_timestamps, etm_v3;
	bool no_aux_records;
	bool bad_packet;    /* CPU 1 has one in the middle of lap 3 */
	bool truncated;	    /* every AUX record says so */
	bool sink_per_pair; /* each two CPUs have a sink, and the same two trace ids */
	bool loses_starts;  /* CPU 1 loses its first ITRACE_START of a lap, and starts again */
	bool races;	    /* CPU 1 logs its start before the last lap's drain, and starts again */
	/* What a CPU timestamps when the counter has this value; NULL for just that. */
	uint64_t (*timestamp)(int cpu, int round, uint64_t ticks);
};

/* The caller frees it. */
struct synth *synth_etm(const struct etm_scene *wanted);
