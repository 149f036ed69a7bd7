/* SPDX-License-Identifier: GPL-2.0 */
/* One pass over the perf.data in a piece of evidence. */
#pragma once

#include "api/evidence.h"
#include "perfdata/walk.h"

/*
 * Calls visit(), which may be NULL, for each record. Gives the reader, for what it knows of the
 * recording and for the caller to close; or NULL, which is trouble with the evidence.
 */
struct reader *read_recorded(struct evidence *in, record_fn *visit, void *context);
/* The same for a recording of another name. */
struct reader *read_recorded_file(struct evidence *in, const char *name, record_fn *visit,
				  void *context);
