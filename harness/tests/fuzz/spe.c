// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as SPE trace. Where they are cut must make no difference to what they decode to. */
#include <stdlib.h>
#include <string.h>

#include "decode/spe.h"
#include "tests/fuzz/target.h"

static void digest(void *context, const struct spe_record *records, size_t count)
{
	uint64_t *sum = context;

	for (const struct spe_record *record = records; record < records + count; record++)
		*sum = *sum * 31 + record->pc * 3 + record->ticks * 5 + record->address * 7 +
		       record->context * 11U + record->events * 13U + record->latency_cycles * 17U +
		       record->el * 19U + record->has * 23U;
}

static uint64_t decode(const uint8_t *bytes, size_t size, size_t step, struct spe_totals *totals)
{
	struct spe_decoder decoder = { 0 };
	uint64_t sum = 0;

	for (size_t at = 0; at < size; at += step) {
		size_t count = MIN(step, size - at);
		/* A block of its own lets ASan see any read beyond the piece. */
		uint8_t *piece = memcpy(xcalloc(1, count), bytes + at, count);

		spe_decode(&decoder, piece, count, digest, &sum);
		free(piece);
	}
	spe_decoder_restart(&decoder, false);
	*totals = decoder.totals;
	spe_decoder_free(&decoder);
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct spe_totals whole, cut;
	/* Each piece goes over the unfinished record again, so many would be slow. */
	size_t step = size ? 1 + size / 16 + bytes[size - 1] % 64 : 0;

	if (size && (decode(bytes, size, size, &whole) != decode(bytes, size, step, &cut) ||
		     memcmp(&whole, &cut, sizeof(whole))))
		abort();
	return 0;
}
