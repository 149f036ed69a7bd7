// SPDX-License-Identifier: GPL-2.0
#include "cases/recorded.h"

struct reader *read_recorded(struct evidence *in, record_fn *visit, void *context)
{
	return read_recorded_file(in, PERF_DATA, visit, context);
}

struct reader *read_recorded_file(struct evidence *in, const char *name, record_fn *visit,
				  void *context)
{
	FILE *stream = evidence_open(in, name);
	struct error error;
	struct reader *reader = stream ? reader_from_stream(stream, &error) : NULL;

	if (reader &&
	    !recording_walk(reader, &(struct walker){ visit, NULL, context }, NULL, &error))
		return reader;
	if (stream)
		evidence_complain(in, "%s: %s", name, error.text);
	reader_close(reader);
	return NULL;
}
