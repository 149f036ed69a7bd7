// SPDX-License-Identifier: GPL-2.0
/* The layout is that of tools/perf/util/cs-etm.h and include/linux/coresight-pmu.h. */
#include "decode/etm_info.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NEWEST_VERSION 2
#define MAGIC_V3 UINT64_C(0x3030303030303030)
#define MAGIC_V4 UINT64_C(0x4040404040404040)
#define MAGIC_ETE UINT64_C(0x5050505050505050)

enum {
	WORD_VERSION,
	WORD_TYPE_AND_CPUS,
	WORD_SNAPSHOT,
	HEADER_WORDS
};

/* A unit's parameters. ETMv3 has only four, of which the first two mean the same. */
enum {
	CONFIG,
	TRACE_ID,
	IDR0,
	IDR1,
	IDR2,
	IDR8,
	AUTH_STATUS,
	V4_PARAMETERS
};
enum {
	V3_PARAMETERS = 4,
	DEVARCH = V4_PARAMETERS,
	ETE_PARAMETERS
};

#define V3_CONFIG_TIMESTAMP (1U << 28)
#define V4_CONFIG_TIMESTAMP (1U << 11)

struct words {
	const uint8_t *data;
	size_t count;
};

static uint64_t word(const struct words *words, size_t index)
{
	uint64_t value;

	memcpy(&value, words->data + index * sizeof(value), sizeof(value));
	return value;
}

static void words_skip(struct words *words, size_t count)
{
	words->data += count * sizeof(uint64_t);
	words->count -= count;
}

static void read_parameters(struct etm_unit *unit, const struct words *words, size_t count,
			    size_t required)
{
	struct etm_registers *registers = &unit->registers;

	registers->config = (uint32_t)word(words, CONFIG);
	/* Version 2 keeps flags in the upper bits. */
	unit->trace_id = word(words, TRACE_ID) & 0x7f;
	if (registers->protocol == ETM_V3)
		return;
	registers->idr0 = (uint32_t)word(words, IDR0);
	registers->idr1 = (uint32_t)word(words, IDR1);
	registers->idr2 = (uint32_t)word(words, IDR2);
	registers->idr8 = (uint32_t)word(words, IDR8);
	if (registers->protocol == ETM_ETE)
		registers->devarch = (uint32_t)word(words, DEVARCH);
	unit->has_ts_source = count > required;
	if (unit->has_ts_source)
		unit->ts_source = (int32_t)word(words, required);
}

static int read_unit(struct etm_unit *unit, struct words *words, uint64_t version,
		     struct error *error)
{
	size_t head = version == 0 ? 2 : 3, required;
	uint64_t cpu, count;

	if (words->count < head)
		return fail(error, "is cut off");
	switch (word(words, 0)) {
	case MAGIC_V3:
		unit->registers.protocol = ETM_V3;
		required = V3_PARAMETERS;
		break;
	case MAGIC_V4:
		unit->registers.protocol = ETM_V4;
		required = V4_PARAMETERS;
		break;
	case MAGIC_ETE:
		unit->registers.protocol = ETM_ETE;
		required = ETE_PARAMETERS;
		break;
	default:
		return fail(error, "has the unknown magic number %#" PRIx64, word(words, 0));
	}
	cpu = word(words, 1);
	if (cpu >= MAX_CPUS)
		return fail(error, "is for CPU %" PRIu64 ", and the limit is %d CPUs", cpu,
			    MAX_CPUS);
	unit->cpu = (int32_t)cpu;
	count = version == 0 ? required : word(words, 2);
	words_skip(words, head);
	if (count < required)
		return fail(error, "has %" PRIu64 " parameters and needs %zu", count, required);
	if (count > words->count)
		return fail(error, "is cut off");
	read_parameters(unit, words, count, required);
	words_skip(words, count);
	return 0;
}

static int by_cpu(const void *left, const void *right)
{
	return ((const struct etm_unit *)left)->cpu - ((const struct etm_unit *)right)->cpu;
}

static int read_units(struct etm_info *info, struct words *words, uint64_t version,
		      struct error *error)
{
	for (size_t i = 0; i < info->count; i++)
		if (read_unit(&info->units[i], words, version, error))
			return fail(error, "trace unit %zu of %zu in the CoreSight metadata %s",
				    i + 1, info->count, error->text);
	qsort(info->units, info->count, sizeof(*info->units), by_cpu);
	for (size_t i = 1; i < info->count; i++)
		if (info->units[i].cpu == info->units[i - 1].cpu)
			return fail(error, "the CoreSight metadata describes CPU %d twice",
				    info->units[i].cpu);
	return 0;
}

int etm_info_parse(struct etm_info *info, const void *data, size_t size, struct error *error)
{
	struct words words = { data, size / sizeof(uint64_t) };
	uint64_t version;
	uint32_t count;

	*info = (struct etm_info){ 0 };
	if (words.count < HEADER_WORDS)
		return fail(error, "the CoreSight metadata is cut off after %zu bytes", size);
	version = word(&words, WORD_VERSION);
	if (version > NEWEST_VERSION)
		return fail(error,
			    "the CoreSight metadata has version %" PRIu64 ", and 0 to %d are known",
			    version, NEWEST_VERSION);
	count = (uint32_t)word(&words, WORD_TYPE_AND_CPUS);
	if (count == 0 || count > MAX_CPUS)
		return fail(error, "the CoreSight metadata counts %u CPUs, not 1 to %d", count,
			    MAX_CPUS);
	info->pmu_type = (uint32_t)(word(&words, WORD_TYPE_AND_CPUS) >> 32);
	info->snapshot = word(&words, WORD_SNAPSHOT) != 0;
	info->units = xcalloc(count, sizeof(*info->units));
	info->count = count;
	words_skip(&words, HEADER_WORDS);
	if (read_units(info, &words, version, error)) {
		etm_info_free(info);
		return -1;
	}
	return 0;
}

void etm_info_free(struct etm_info *info)
{
	free(info->units);
	*info = (struct etm_info){ 0 };
}

struct etm_unit *etm_unit_of(const struct etm_info *info, int32_t cpu)
{
	const struct etm_unit key = { .cpu = cpu };

	if (cpu < 0 || !info->count)
		return NULL;
	return bsearch(&key, info->units, info->count, sizeof(key), by_cpu);
}

int etm_info_add_hw_id(struct etm_info *info, int32_t cpu, uint64_t hw_id, struct error *error)
{
	unsigned int major = (unsigned int)(hw_id >> 60), minor = hw_id >> 56 & 0xf;
	struct etm_unit *unit = etm_unit_of(info, cpu);

	if (major != 0)
		return fail(error, "a CoreSight HW_ID record has version %u.%u, and 0.x is known",
			    major, minor);
	/* Without its CPU the id cannot be placed, and perf's guess is all there is. */
	if (!unit)
		return 0;
	unit->trace_id = hw_id & 0x7f;
	unit->sink_id = minor >= 1 ? (uint32_t)(hw_id >> 8) : 0;
	info->hw_id_count += !unit->has_hw_id;
	unit->has_hw_id = true;
	return 0;
}

void etm_units_by_id(const struct etm_info *info, int32_t cpu,
		     const struct etm_unit *units[ETM_TRACE_IDS])
{
	const struct etm_unit *drainer = etm_unit_of(info, cpu);
	bool claimed[ETM_TRACE_IDS] = { false };

	memset(units, 0, ETM_TRACE_IDS * sizeof(units[0]));
	for (size_t i = 0; i < info->count; i++) {
		const struct etm_unit *unit = &info->units[i];
		uint8_t id = unit->trace_id;

		if (id == 0 || id >= ETM_TRACE_IDS || (info->hw_id_count && !unit->has_hw_id))
			continue;
		if (drainer && drainer->has_hw_id && drainer->sink_id != unit->sink_id)
			continue;
		units[id] = claimed[id] ? NULL : unit;
		claimed[id] = true;
	}
}

bool etm_timestamps_asked(const struct etm_unit *unit)
{
	return unit->registers.config &
	       (unit->registers.protocol == ETM_V3 ? V3_CONFIG_TIMESTAMP : V4_CONFIG_TIMESTAMP);
}

unsigned int etm_timestamp_bits(const struct etm_unit *unit)
{
	unsigned int bytes = unit->registers.idr0 >> 24 & 0x1f; /* TRCIDR0.TSSIZE */

	return bytes == 0 ? 0 : bytes == 6 ? 48 : 64;
}
