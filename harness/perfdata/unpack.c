// SPDX-License-Identifier: GPL-2.0
#include "perfdata/unpack.h"

#include <stdlib.h>
#include <zstd.h>

#include "perfdata/cursor.h"

struct unpacker {
	ZSTD_DStream *stream;
	ZSTD_inBuffer packed;
	bool is_drained;
	size_t start, end;
	uint8_t bytes[2 * (UINT16_MAX + 1)];
};

struct unpacker *unpacker_new(void)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->stream = ZSTD_createDStream();
	unpacker->is_drained = true;
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDStream(unpacker->stream);
	free(unpacker);
}

int unpacker_feed(struct unpacker *unpacker, const struct record *container, struct error *error)
{
	struct cursor body = record_body(container);
	/* The second kind is padded to 8 bytes, so it states its true size. */
	uint64_t size = container->type == RECORD_COMPRESSED2 ? take_u64(&body) : body.left;
	const uint8_t *bytes = take_bytes(&body, size);

	if (!unpacker->stream)
		return fail(error, "there is no memory to decompress it");
	if (body.overran)
		return fail(error, "a compressed record is shorter than it claims");
	unpacker->packed = (ZSTD_inBuffer){ .src = bytes, .size = size };
	unpacker->is_drained = false;
	return 0;
}

static int refill(struct unpacker *unpacker, struct error *error)
{
	ZSTD_outBuffer out = { .dst = unpacker->bytes,
			       .size = sizeof(unpacker->bytes),
			       .pos = unpacker->end - unpacker->start };
	size_t status;

	memmove(unpacker->bytes, unpacker->bytes + unpacker->start, out.pos);
	status = ZSTD_decompressStream(unpacker->stream, &out, &unpacker->packed);
	if (ZSTD_isError(status))
		return fail(error, "a compressed record cannot be unpacked: %s",
			    ZSTD_getErrorName(status));
	unpacker->start = 0;
	unpacker->end = out.pos;
	unpacker->is_drained = unpacker->packed.pos == unpacker->packed.size && out.pos < out.size;
	return 0;
}

int unpacker_next(struct unpacker *unpacker, const uint8_t **bytes, struct error *error)
{
	for (;;) {
		size_t available = unpacker->end - unpacker->start;

		*bytes = unpacker->bytes + unpacker->start;
		if (available >= RECORD_HEADER_SIZE) {
			size_t size = load_u16(*bytes + offsetof(struct perf_event_header, size));

			if (size < RECORD_HEADER_SIZE)
				return fail(error, "a compressed record holds one of %zu bytes",
					    size);
			if (size <= available) {
				unpacker->start += size;
				return 1;
			}
		}
		if (unpacker->is_drained)
			return 0;
		if (refill(unpacker, error))
			return -1;
	}
}

bool unpacker_is_in_mid_record(const struct unpacker *unpacker)
{
	return unpacker->end > unpacker->start;
}
