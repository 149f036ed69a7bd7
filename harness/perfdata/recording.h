/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about a recording as a whole. A piped one tells it as its records go by. */
#pragma once

#include "base/hash.h"
#include "base/strlist.h"
#include "perfdata/record.h"
#include "perfdata/timeconv.h"

enum recording_form {
	FORM_FILE,
	FORM_PIPE,
	FORM_DIRECTORY,
};

/* The type in an AUXTRACE_INFO record. */
enum trace_kind {
	TRACE_NONE = 0,
	TRACE_ETM = 3,
	TRACE_SPE = 4,
};

enum feature_bit {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18, /* the index of AUXTRACE records */
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_BITS = 256,
};

struct feature {
	uint8_t *bytes; /* NULL unless it is there and the reader has a use for it */
	size_t size;
};

struct pmu_mapping {
	uint32_t type;
	char *name;
};

/* One opened event: an id, with its place if an ID_INDEX record gave that. */
struct event_instance {
	uint64_t id;
	const struct recorded_event *event; /* or NULL */
	bool is_placed;
	int32_t buffer, cpu, tid; /* cpu is -1 for a per-thread event, tid for a CPU-wide one */
};

/* Strings are as in the file, and NULL when it does not say. */
struct recording {
	enum recording_form form;
	struct recorded_event **events;
	size_t event_count;

	char *arch, *kernel, *perf_version, *cpuid, *hostname;
	bool has_simpleperf_features;
	uint64_t first_sample_ns, last_sample_ns; /* as its header has them; or 0 */
	struct strlist command;
	struct pmu_mapping *pmus;
	size_t pmu_count;
	struct {
		bool present;
		uint32_t clockid;
		uint64_t wall_ns, clock_ns;
	} clock_data;
	struct feature features[FEATURE_BITS];

	struct time_conv conv;
	uint32_t time_conv_bytes; /* the size of the TIME_CONV record; 0 without one */
	bool conv_is_placeholder; /* that record holds no conversion, and conv is zeroed */
	uint32_t trace_kind;
	uint32_t trace_pmu_type; /* of SPE; with several PMUs, the first */
	struct {
		char *what; /* was changed; NULL unless `perfproof repair` wrote the file */
		uint64_t remainder_ns;
	} repair;

	/* Totals of the records read so far. */
	uint64_t samples, period_sum;
	uint64_t lost_records; /* the counts of LOST records */
	uint64_t lost_samples; /* those of LOST_SAMPLES records, but for a BPF filter's */
	uint64_t throttles;
	bool is_cut; /* it ends early, so the last records of any CPU may be missing */
	struct strlist warnings;

	struct hash instances;
	size_t listed_ids;
};

/* NULL for an id that the recording does not know. Valid until the next record is read. */
static inline const struct event_instance *recording_instance(const struct recording *recording,
							      uint64_t id)
{
	return hash_find(&recording->instances, id);
}

/* The name of the PMU with this attr.type, or NULL. */
const char *recording_pmu_name(const struct recording *recording, uint32_t type);
