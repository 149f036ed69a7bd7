/* SPDX-License-Identifier: GPL-2.0 */
/* The header of a perf.data in file form, which leads to its attrs, data and features. */
#pragma once

#include "perfdata/input.h"
#include "perfdata/recording.h"

#define PERF_MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE 16

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_entry_size; /* an attr, and the section that holds its ids */
	struct section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64];
};

/* Looks at the first bytes without taking them. */
int header_identify(struct input *input, enum recording_form *form, struct error *error);
/* Reads events and features. A data size of 0 means that perf never finished the file. */
int header_read(struct input *input, struct recording *recording, struct section *data,
		struct error *error);
