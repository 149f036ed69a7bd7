// SPDX-License-Identifier: GPL-2.0
#include "perfdata/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

void input_attach(struct input *input, FILE *stream)
{
	off_t size = fseeko(stream, 0, SEEK_END) ? -1 : ftello(stream);

	*input = (struct input){
		.stream = stream,
		.buffer = input->buffer ? input->buffer : xreallocarray(NULL, 1, INPUT_CAPACITY),
		.can_seek = size >= 0 && !fseeko(stream, 0, SEEK_SET),
	};
	if (input->can_seek)
		input->size = (uint64_t)size;
	clearerr(stream);
}

void input_free(struct input *input)
{
	free(input->buffer);
}

int input_refill(struct input *input, struct error *error)
{
	size_t kept = input_available(input);

	memmove(input->buffer, input_bytes(input), kept);
	input->start = 0;
	input->end = kept + fread(input->buffer + kept, 1, INPUT_CAPACITY - kept, input->stream);
	if (ferror(input->stream))
		return fail_errno(error, "at byte %" PRIu64 ": cannot read",
				  input->offset + input->end);
	return 0;
}

int input_seek(struct input *input, uint64_t offset, struct error *error)
{
	input->start = input->end = 0;
	input->offset = offset;
	if (fseeko(input->stream, (off_t)offset, SEEK_SET))
		return fail_errno(error, "at byte %" PRIu64 ": cannot seek", offset);
	return 0;
}

int input_read_at(struct input *input, uint64_t offset, void *bytes, size_t size,
		  struct error *error)
{
	if (input_seek(input, offset, error))
		return -1;
	if (fread(bytes, 1, size, input->stream) != size)
		return fail(error, "at byte %" PRIu64 ": cannot read %zu bytes", offset, size);
	input->offset += size;
	return 0;
}

FILE *scratch_file(struct error *error)
{
	const char *dir = getenv("TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/perfproof-XXXXXX", dir && *dir ? dir : "/tmp");
	int fd = mkstemp(path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");

	if (!file)
		error_format(error, error_errno(), "cannot create the temporary file %s", path);
	if (fd >= 0)
		unlink(path);
	if (fd >= 0 && !file)
		close(fd);
	return file;
}

FILE *input_spool(struct input *input, struct error *error)
{
	FILE *copy = scratch_file(error);

	for (size_t size; copy && (size = input_available(input));) {
		fwrite(input_bytes(input), 1, size, copy);
		input_take(input, size);
		if (stream_flush(copy, "a copy of the input to $TMPDIR", error) ||
		    input_refill(input, error))
			stream_close(&copy);
	}
	return copy;
}
