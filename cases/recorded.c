#include "cases/recorded.h"

#include "live/perf_tool.h"

struct reader *read_recorded(struct evidence *in, record_fn *visit, void *context)
{
	FILE *stream = evidence_open(in, PERF_DATA);
	const struct record *record;
	struct reader *reader;
	struct error error;
	int status = -1;

	if (!stream)
		return NULL;
	reader = reader_from_stream(stream, &error);
	while (reader && (status = reader_next(reader, &record, &error)) > 0)
		if (visit)
			visit(context, record);
	if (!status)
		return reader;
	evidence_complain(in, PERF_DATA ": %s", error.text);
	if (reader)
		reader_close(reader);
	return NULL;
}
