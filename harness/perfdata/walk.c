// SPDX-License-Identifier: GPL-2.0
#include "perfdata/walk.h"

int recording_walk(struct reader *reader, const struct walker *walker,
		   struct aux_coverage *coverage, struct error *error)
{
	struct aux_tracker *tracker =
		aux_tracker_new(reader_recording(reader), walker->trace, walker->context);
	const struct record *record;
	int status;

	while ((status = reader_next(reader, &record, error)) > 0) {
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
