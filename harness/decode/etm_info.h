/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about its CoreSight trace units: AUXTRACE_INFO and HW_ID records. */
#pragma once

#include "base/cpus.h"

/* Trace ids have seven bits; 0 and those from 0x70 up name no source. */
#define ETM_TRACE_IDS 0x70
/* So many CPUs have a valid trace id where the kernel derives it from the CPU's number. */
#define FIXED_ID_CPUS 48
/* The ts_source of a unit that uses the virtual counter, which perf time is made from. */
#define ETM_SOURCE_VIRTUAL 1

enum etm_protocol {
	ETM_V3,
	ETM_V4,
	ETM_ETE
};

/* The registers that decide how a stream is parsed. */
struct etm_registers {
	enum etm_protocol protocol;
	uint32_t config, idr0, idr1, idr2, idr8, devarch;
};

struct etm_unit {
	int32_t cpu;
	struct etm_registers registers;
	bool has_ts_source; /* perf 6.1 does not write it */
	int64_t ts_source;
	uint8_t trace_id;
	bool has_hw_id;	  /* the kernel gave the trace id; else it is perf's guess */
	uint32_t sink_id; /* where ids are unique only within a sink; else 0 */
};

struct etm_info {
	uint32_t pmu_type;
	bool snapshot;
	size_t hw_id_count;	/* of units that have one */
	struct etm_unit *units; /* in order of CPU */
	size_t count;
};

/* Reads the private part of an AUXTRACE_INFO record, of version 0, 1 or 2. */
int etm_info_parse(struct etm_info *info, const void *data, size_t size, struct error *error);
void etm_info_free(struct etm_info *info);
/* Takes in the payload of a HW_ID record. */
int etm_info_add_hw_id(struct etm_info *info, int32_t cpu, uint64_t hw_id, struct error *error);
/* Or NULL. */
struct etm_unit *etm_unit_of(const struct etm_info *info, int32_t cpu);
/*
 * Whose trace each id marks in the frames that a CPU drained, or any CPU if it is -1.
 * An id that two units claim is nobody's.
 */
void etm_units_by_id(const struct etm_info *info, int32_t cpu,
		     const struct etm_unit *units[ETM_TRACE_IDS]);

bool etm_timestamps_asked(const struct etm_unit *unit);
/* 48 or 64; 0 for a unit that has no timestamps. */
unsigned int etm_timestamp_bits(const struct etm_unit *unit);
