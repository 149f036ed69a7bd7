// SPDX-License-Identifier: GPL-2.0
#include "perfdata/walk.h"

static int walk(struct reader *reader, const struct walker *walker,
		bool (*is_done)(const void *context), struct aux_coverage *coverage,
		struct error *error)
{
	struct aux_tracker *tracker =
		aux_tracker_new(reader_recording(reader), walker->trace, walker->context);
	const struct record *record;
	int status;

	while ((status = is_done && is_done(walker->context)
				 ? 0
				 : reader_next(reader, &record, error)) > 0) {
		if (walker->record)
			walker->record(walker->context, record);
		if (walker->trace && aux_tracker_record(tracker, reader, record, error))
			break;
	}
	status = status ? -1 : aux_tracker_finish(tracker, error);
	if (coverage)
		aux_tracker_coverage(tracker, coverage);
	aux_tracker_free(tracker);
	return status;
}

int recording_walk(struct reader *reader, const struct walker *walker,
		   struct aux_coverage *coverage, struct error *error)
{
	return walk(reader, walker, NULL, coverage, error);
}

int recording_walk_until(struct reader *reader, const struct walker *walker,
			 bool (*is_done)(const void *context), struct error *error)
{
	return walk(reader, walker, is_done, NULL, error);
}
