// SPDX-License-Identifier: GPL-2.0
/* build/tools/etm-seeds DIR: small CoreSight recordings and traces, as seeds for the fuzzers. */
#include <stdlib.h>

#include "base/files.h"
#include "tests/support/synth_etm.h"

static void save(const char *dir, const char *kind, size_t number, const void *data, size_t size)
{
	char *path = xasprintf("%s/etm-%s-%zu", dir, kind, number);
	struct error error;

	if (file_replace(path, data, size, &error)) {
		progress("%s", error.text);
		exit(EXIT_BROKEN);
	}
	free(path);
}

static void save_recordings(const char *dir)
{
	static const struct etm_scene scenes[] = {
		{ .rounds = 4 },
		{ .rounds = 4, .raw = true },
		{ .rounds = 4, .old_version = 2, .loses_starts = true },
		{ .rounds = 2, .cpus = 4, .sink_per_pair = true, .own_timebase = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++) {
		struct synth *synth = synth_etm(&scenes[i]);
		const uint8_t *bytes;
		size_t size;

		synth_finish(synth);
		bytes = synth_bytes(synth, &size);
		save(dir, "recording", i, bytes, size);
		synth_free(synth);
	}
}

/* In the form that harness/tests/fuzz/etm.c reads. */
static void save_trace(const char *dir, bool formatted)
{
	const struct etm_registers *unit = &synth_etm_registers;
	const uint64_t magic = formatted ? 0x4040404040404040 : 0x5050505050505050;
	const uint64_t metadata[] = {
		2,	    1,		0, magic, 0,	      9, unit->config, 0x10, unit->idr0,
		unit->idr1, unit->idr2, 0, 0xcc,  0x47715a13, 1
	};
	struct etm_bytes out = { 0 }, source = { 0 };
	struct etm_bytes *packets = formatted ? &source : &out;

	put_etm_byte(&out, ARRAY_SIZE(metadata));
	for (size_t i = 0; i < sizeof(metadata); i++)
		put_etm_byte(&out, (uint8_t)(metadata[i / 8] >> i % 8 * 8));
	for (uint64_t i = 0; i < 32; i++) {
		if (i % 8 == 0)
			put_etm_sync(packets);
		put_etm_address(packets, i << i);
		put_etm_timestamp(packets, i << 2 * i);
	}
	put_etm_frames(&out, &source, &(uint8_t){ 0x10 }, 1, 1);
	save(dir, "trace", formatted, out.data, out.size);
	free(out.data);
	free(source.data);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		progress("usage: etm-seeds DIR");
		return EXIT_BROKEN;
	}
	save_recordings(argv[1]);
	save_trace(argv[1], false);
	save_trace(argv[1], true);
	return 0;
}
