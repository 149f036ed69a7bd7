/* SPDX-License-Identifier: GPL-2.0 */
/* A window of bytes onto a stream, so that records are parsed where they lie. */
#pragma once

#include <stdio.h>

#include "base/base.h"

/* Several of the largest records, yet small enough to stay in a core's own cache. */
#define INPUT_CAPACITY ((size_t)256 * 1024)

struct input {
	FILE *stream;
	bool can_seek;
	uint64_t size;	 /* of a stream that can seek */
	uint64_t offset; /* of the first byte not yet taken */
	uint8_t *buffer;
	size_t start, end;
};

/* Moves to the start of a stream that can seek. The buffer of an earlier stream is kept. */
void input_attach(struct input *input, FILE *stream);
void input_free(struct input *input);
int input_refill(struct input *input, struct error *error);
int input_seek(struct input *input, uint64_t offset, struct error *error);
/* Copies bytes from anywhere in a stream that can seek; the caller has checked input_holds(). */
int input_read_at(struct input *input, uint64_t offset, void *bytes, size_t size,
		  struct error *error);
/* Copies what is left into a temporary file, which can seek. The caller closes it. */
FILE *input_spool(struct input *input, struct error *error);
/* An empty file under $TMPDIR that has no name. */
FILE *scratch_file(struct error *error);

static inline size_t input_available(const struct input *input)
{
	return input->end - input->start;
}

static inline const uint8_t *input_bytes(const struct input *input)
{
	return input->buffer + input->start;
}

/* Makes this many bytes available, at most INPUT_CAPACITY. Fewer are there only at the end. */
static inline int input_want(struct input *input, size_t size, struct error *error)
{
	return input_available(input) >= size ? 0 : input_refill(input, error);
}

static inline void input_take(struct input *input, size_t size)
{
	input->start += size;
	input->offset += size;
}

static inline bool input_holds(const struct input *input, uint64_t offset, uint64_t size)
{
	return offset <= input->size && size <= input->size - offset;
}
