/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a perf.data that stock perf reads: events and features first, then records. */
#pragma once

#include <stdio.h>

#include "perfdata/recording.h"

struct writer;

/* FORM_FILE needs an empty stream that can seek; FORM_PIPE takes any. The caller closes it. */
struct writer *writer_new(FILE *out, enum recording_form form);
/* Events and features come before the first record. The attr's own size field is set here. */
void writer_event(struct writer *writer, const void *attr, size_t attr_size, const uint64_t *ids,
		  size_t id_count);
void writer_feature(struct writer *writer, enum feature_bit bit, const void *bytes, size_t size);
/* Adds to the data: a whole record, or the payload that follows an AUXTRACE. */
void writer_data(struct writer *writer, const void *bytes, size_t size);
/* Completes the file and frees the writer. Any failed write is reported here. */
int writer_finish(struct writer *writer, struct error *error);
