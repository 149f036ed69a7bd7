/* SPDX-License-Identifier: GPL-2.0 */
/* The first pass of cut_recording(): the trace that is to be kept, AUX record by AUX record. */
#pragma once

#include "bundle/cut.h"
#include "perfdata/aux.h"

struct blob {
	uint8_t *bytes;
	size_t size, capacity;
};

void blob_add(struct blob *blob, const void *bytes, size_t size);

struct kept_aux {
	uint64_t after_ns, before_ns, offset; /* as in struct aux_record */
	int32_t aux_cpu;
	size_t buffer;
	int32_t cpu, tid; /* of the buffer */
	struct blob trace;
};

struct kept_trace {
	struct kept_aux *aux_records;
	size_t count;
};

struct reader;

/* Reads to the end. It keeps single records of SPE trace, and whole AUX records of other trace. */
int trace_keep(const struct cut *cut, struct reader *reader, struct kept_trace *kept,
	       struct error *error);
/* The trace of this AUX record, or NULL if it is not kept. */
struct kept_aux *trace_of_aux(const struct kept_trace *kept, const struct record *aux);
void trace_free(struct kept_trace *kept);
