// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes, as CoreSight metadata and then as raw and as formatted trace of the units that it
 * describes. The first byte is the metadata's length in words.
 */
#include <stdlib.h>
#include <string.h>

#include "decode/etm.h"
#include "tests/fuzz/target.h"

static void digest(void *context, const struct etm_packet *packet)
{
	uint64_t *sum = context;

	*sum = *sum * 31 + packet->value * 3 + packet->kind * 5U + (uint64_t)packet->unit->cpu;
}

static uint64_t decode(const struct etm_info *info, bool formatted, const uint8_t *bytes,
		       size_t size, size_t step)
{
	uint64_t sum = 0;
	struct etm_decoder *decoder = etm_decoder_new(info, digest, &sum);
	struct error error;

	if (etm_decoder_begin(decoder, formatted, info->units[0].cpu, &error))
		abort();
	for (size_t at = 0; at < size; at += step) {
		size_t count = MIN(step, size - at);
		/* A block of its own lets ASan see any read beyond the piece. */
		uint8_t *piece = memcpy(xcalloc(1, count), bytes + at, count);

		etm_decoder_feed(decoder, piece, count);
		free(piece);
	}
	etm_decoder_free(decoder);
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	size_t head = size ? MIN(1 + bytes[0] * sizeof(uint64_t), size) : 0;
	struct etm_info info;
	struct error error;

	if (!size || etm_info_parse(&info, bytes + 1, head - 1, &error))
		return 0;
	for (int formatted = 0; formatted < 2; formatted++)
		if (decode(&info, formatted, bytes + head, size - head, size) !=
		    decode(&info, formatted, bytes + head, size - head, 1 + bytes[size - 1]))
			abort();
	etm_info_free(&info);
	return 0;
}
