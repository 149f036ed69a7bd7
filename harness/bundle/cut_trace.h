/* The first pass of cut_recording(): the trace that is to be kept, window by window. */
#pragma once

#include "bundle/cut.h"
#include "perfdata/aux.h"

struct blob {
	uint8_t *bytes;
	size_t size, capacity;
};

void blob_add(struct blob *blob, const void *bytes, size_t size);

struct kept_window {
	uint64_t after_ns, before_ns, offset; /* as in struct aux_window */
	int32_t window_cpu;
	size_t buffer;
	int32_t cpu, tid; /* of the buffer */
	struct blob trace;
};

struct kept_trace {
	struct kept_window *windows;
	size_t count;
};

struct reader;

/* Reads the recording to its end. Of SPE trace single records are kept, of other kinds windows. */
int trace_keep(const struct cut *cut, struct reader *reader, struct kept_trace *kept,
	       struct error *error);
/* The window that this AUX record closes, or NULL if it is not kept. */
struct kept_window *trace_window(const struct kept_trace *kept, const struct record *aux);
void trace_free(struct kept_trace *kept);
