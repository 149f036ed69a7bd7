// SPDX-License-Identifier: GPL-2.0
#include "tests/support/synth_etm.h"

#include <stdlib.h>

#define ETM_PMU_TYPE 10
#define FIRST_ID 100
#define TID 77
#define LAPS_PER_ROUND 3
#define STAGGER_NS (20 * NS_PER_US)
#define RUN_NS (200 * NS_PER_US)
#define TIMESTAMPS_PER_RUN 21
/* From an ITRACE_START to the first timestamp, and from the last to the switch. */
#define EDGE_NS (2 * NS_PER_US)
#define EPOCH_NS (7 * NS_PER_S)
#define AUX_FLAG_RAW 0x100

const struct etm_registers synth_etm_registers = {
	.protocol = ETM_V4, .config = 1 << 11, .idr0 = 0x28000ea1, .idr1 = 0x4100f421, .idr2 = 0x488
};

void put_etm_byte(struct etm_bytes *out, uint8_t byte)
{
	*APPEND(out->data, out->size) = byte;
}

void put_etm_sync(struct etm_bytes *out)
{
	static const uint8_t packets[] = { [11] = 0x80, 0x01, 0x01, 0x00 };

	for (size_t i = 0; i < sizeof(packets); i++)
		put_etm_byte(out, packets[i]);
	out->last_timestamp = 0;
}

void put_etm_timestamp(struct etm_bytes *out, uint64_t timestamp)
{
	uint64_t changed = timestamp ^ out->last_timestamp;
	unsigned int shift = 0;

	put_etm_byte(out, 0x02);
	for (; shift < 56 && changed >> (shift + 7); shift += 7)
		put_etm_byte(out, (uint8_t)(timestamp >> shift | 0x80));
	put_etm_byte(out, (uint8_t)(timestamp >> shift & (shift == 56 ? 0xff : 0x7f)));
	out->last_timestamp = timestamp;
}

void put_etm_address(struct etm_bytes *out, uint64_t address)
{
	put_etm_byte(out, 0x9d);
	put_etm_byte(out, address >> 2 & 0x7f);
	put_etm_byte(out, address >> 9 & 0x7f);
	for (unsigned int shift = 16; shift < 64; shift += 8)
		put_etm_byte(out, (uint8_t)(address >> shift));
}

struct tagged {
	uint8_t id, byte;
};

/* Past the end come bytes of the null id, which fill the last frame. */
static struct tagged tagged_at(const struct tagged *bytes, size_t count, size_t at)
{
	return at < count ? bytes[at] : (struct tagged){ 0 };
}

/* An even byte is an id or data, and the frame's last byte has a further bit for each. */
static void format(struct etm_bytes *out, const struct tagged *bytes, size_t count)
{
	uint8_t id = 0;

	for (size_t at = 0; at < count;) {
		unsigned int flags = 0;

		for (unsigned int pair = 0; pair < 8; pair++) {
			struct tagged first = tagged_at(bytes, count, at);
			struct tagged second = tagged_at(bytes, count, at + 1);
			bool has_odd = pair < 7;

			if (first.id != id || (has_odd && second.id != id)) {
				flags |= (unsigned int)(first.id == id) << pair;
				id = first.id != id ? first.id : second.id;
				put_etm_byte(out, (uint8_t)(id << 1 | 1));
			} else {
				flags |= (first.byte & 1U) << pair;
				put_etm_byte(out, first.byte & 0xfe);
				at++;
			}
			if (has_odd)
				put_etm_byte(out, tagged_at(bytes, count, at++).byte);
		}
		put_etm_byte(out, (uint8_t)flags);
	}
}

void put_etm_frames(struct etm_bytes *out, const struct etm_bytes *sources, const uint8_t *ids,
		    size_t count, uint64_t seed)
{
	size_t *taken = xcalloc(count, sizeof(*taken)), total = 0, mixed_count = 0;
	struct tagged *mixed = NULL;

	for (size_t i = 0; i < count; i++)
		total += sources[i].size;
	while (mixed_count < total) {
		size_t i = random_between(&seed, 0, count - 1);

		for (size_t n = random_between(&seed, 1, 20); n && taken[i] < sources[i].size; n--)
			*APPEND(mixed, mixed_count) =
				(struct tagged){ ids[i], sources[i].data[taken[i]++] };
	}
	format(out, mixed, mixed_count);
	free(mixed);
	free(taken);
}

static void put_info(struct synth *synth, const struct etm_scene *scene)
{
	const struct etm_registers *registers = &synth_etm_registers;
	uint64_t version = 2 - scene->old_version;
	uint64_t words[64] = { TRACE_ETM, version, (uint64_t)ETM_PMU_TYPE << 32 | scene->cpus };
	size_t count = 4;

	for (int cpu = 0; cpu < scene->cpus; cpu++) {
		const uint64_t parameters[] = {
			scene->timestamps_off ? 0 : registers->config,
			0x10 + 2 * cpu,
			scene->short_timestamps ? 0x26000ea1 : registers->idr0,
			registers->idr1,
			registers->idr2,
			0,
			0xcc,
			0x47705a13,
		};
		size_t fixed = scene->etm_v3 ? 4 : scene->raw ? 8 : 7;

		words[count++] =
			UINT64_C(0x1010101010101010) * (scene->etm_v3 ? 3 : 4 + scene->raw);
		words[count++] = cpu;
		if (version > 0)
			words[count++] = fixed + (version == 2);
		memcpy(words + count, parameters, fixed * sizeof(*words));
		count += fixed;
		if (version == 2)
			words[count++] = scene->own_timebase ? UINT32_MAX : 1;
	}
	synth_record(synth, RECORD_AUXTRACE_INFO, 0, words, count * sizeof(*words), NULL);
}

/* The kernel's ids are not those that perf guesses in the metadata. */
static uint8_t trace_id(const struct etm_scene *scene, int cpu)
{
	if (scene->old_version)
		return (uint8_t)(0x10 + 2 * cpu);
	return (uint8_t)(scene->sink_per_pair ? 0x12 - 2 * (cpu % 2) : 0x16 - 2 * cpu);
}

static int sink_size(const struct etm_scene *scene)
{
	return scene->raw ? 1 : scene->sink_per_pair ? 2 : scene->cpus;
}

static uint64_t start_ns(int cpu, int round)
{
	return SYNTH_ETM_START_NS + round * SYNTH_ETM_ROUND_NS + cpu * STAGGER_NS;
}

static bool drains(const struct etm_scene *scene, int cpu, int round)
{
	return cpu % sink_size(scene) == (scene->races ? 0 : round % sink_size(scene));
}

static uint64_t stop_ns(const struct etm_scene *scene, int cpu, int round)
{
	return start_ns(cpu, round) + RUN_NS + (drains(scene, cpu, round) ? RUN_NS : 0);
}

static void put_run(struct etm_bytes *out, const struct etm_scene *scene, int cpu, int round)
{
	uint64_t first_ns = start_ns(cpu, round) + EDGE_NS;
	uint64_t length_ns = stop_ns(scene, cpu, round) - EDGE_NS - first_ns;

	put_etm_sync(out);
	for (uint64_t i = 0; i < TIMESTAMPS_PER_RUN; i++) {
		uint64_t ticks = (EPOCH_NS + first_ns + length_ns * i / (TIMESTAMPS_PER_RUN - 1)) /
				 SYNTH_ETM_TICK_NS;

		put_etm_address(out, 0x400000 + 64 * i);
		put_etm_byte(out, 0xf7);
		/* That header is reserved. */
		if (scene->bad_packet && cpu == 1 && round == 3 && i == TIMESTAMPS_PER_RUN / 2)
			put_etm_byte(out, 0xbf);
		if (!scene->timestamps_off && !scene->no_timestamps)
			put_etm_timestamp(out, scene->timestamp
						       ? scene->timestamp(cpu, round, ticks)
						       : ticks);
	}
}

static void put_drain(struct etm_bytes *out, const struct etm_scene *scene, int drainer, int round)
{
	int count = sink_size(scene), first = drainer - drainer % count;
	struct etm_bytes sources[SYNTH_ETM_CPUS] = { 0 };
	uint8_t ids[SYNTH_ETM_CPUS];

	if (scene->raw) {
		put_run(out, scene, drainer, round);
		return;
	}
	for (int i = 0; i < count; i++) {
		put_run(&sources[i], scene, first + i, round);
		ids[i] = trace_id(scene, first + i);
	}
	put_etm_frames(out, sources, ids, count, scene->seed + round);
	for (int i = 0; i < count; i++)
		free(sources[i].data);
}

static struct origin at(int cpu, uint64_t time_ns)
{
	return (struct origin){ FIRST_ID + cpu, cpu, TID + cpu, time_ns };
}

static void put_start(struct synth *synth, const struct etm_scene *scene, int cpu, int round)
{
	const uint64_t lost[] = { FIRST_ID + cpu, 1 };
	uint64_t sink = 1 + cpu / sink_size(scene);
	uint64_t hw_id = UINT64_C(1) << 56 | sink << 8 | trace_id(scene, cpu);
	struct origin origin = at(cpu, start_ns(cpu, round));

	if (cpu == 1 && round && (scene->loses_starts || scene->races)) {
		if (scene->races)
			synth_itrace_start(synth, at(cpu, stop_ns(scene, 0, round - 1) - 1));
		origin.time_ns += RUN_NS / 2;
		if (scene->loses_starts)
			synth_record(synth, PERF_RECORD_LOST, 0, lost, sizeof(lost), &origin);
	}
	synth_itrace_start(synth, origin);
	if (!round && !scene->old_version)
		synth_record(synth, RECORD_AUX_OUTPUT_HW_ID, 0, &hw_id, sizeof(hw_id), &origin);
}

/* As perf reads them: one CPU's records, then its trace, and only then the next CPU's records. */
static void put_round(struct synth *synth, const struct etm_scene *scene, int cpu, int first_round,
		      uint64_t *offset)
{
	struct etm_bytes trace = { 0 };

	for (int round = first_round; round < MIN(first_round + LAPS_PER_ROUND, scene->rounds);
	     round++) {
		struct origin stop = at(cpu, stop_ns(scene, cpu, round));
		size_t before = trace.size;

		put_start(synth, scene, cpu, round);
		synth_switch(synth, stop, 0);
		if (!drains(scene, cpu, round))
			continue;
		put_drain(&trace, scene, cpu, round);
		if (!scene->no_aux_records)
			synth_aux(synth, stop, *offset + before, trace.size - before,
				  (scene->raw ? AUX_FLAG_RAW : 0) |
					  (scene->truncated ? PERF_AUX_FLAG_TRUNCATED : 0));
	}
	if (trace.size)
		synth_auxtrace(synth, cpu, *offset, trace.data, trace.size);
	*offset += trace.size;
	free(trace.data);
}

struct synth *synth_etm(const struct etm_scene *wanted)
{
	const struct time_conv conv = { .shift = 20,
					.mult = SYNTH_ETM_TICK_NS << 20,
					.zero = (uint64_t)-EPOCH_NS,
					.has_zero = true };
	struct perf_event_attr attr = { .type = ETM_PMU_TYPE,
					.sample_period = 1,
					.sample_type = SYNTH_ID_FIELDS };
	struct synth *synth = synth_new(FORM_FILE);
	uint64_t offsets[SYNTH_ETM_CPUS] = { 0 };
	struct etm_scene scene = *wanted;

	scene.cpus = scene.cpus ?: 2;
	scene.rounds = scene.rounds ?: 24;
	if (scene.untimed)
		attr.sample_type &= ~PERF_SAMPLE_TIME;
	synth_event(synth, "cs_etm/timestamp/", &attr, FIRST_ID, scene.cpus);
	if (!scene.no_conv)
		synth_time_conv(synth, &conv);
	put_info(synth, &scene);
	for (int round = 0; round < scene.rounds; round += LAPS_PER_ROUND) {
		for (int cpu = 0; cpu < scene.cpus; cpu++)
			put_round(synth, &scene, cpu, round, &offsets[cpu]);
		synth_record(synth, RECORD_FINISHED_ROUND, 0, "", 0, NULL);
	}
	return synth;
}
