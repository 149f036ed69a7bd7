// SPDX-License-Identifier: GPL-2.0
#include "cases/recorded.h"

struct reader *read_recorded(struct evidence *in, record_fn *visit, void *context)
{
	FILE *stream = evidence_open(in, PERF_DATA);
	struct error error;
	struct reader *reader = stream ? reader_from_stream(stream, &error) : NULL;

	if (reader &&
	    !recording_walk(reader, &(struct walker){ visit, NULL, context }, NULL, &error))
		return reader;
	if (stream)
		evidence_complain(in, PERF_DATA ": %s", error.text);
	reader_close(reader);
	return NULL;
}
