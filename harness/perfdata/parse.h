/* SPDX-License-Identifier: GPL-2.0 */
/* For the reader: the meaning of one record's bytes. */
#pragma once

#include "perfdata/recording.h"

/* As many as the largest record has room for. */
#define MAX_READ_VALUES (UINT16_MAX / sizeof(uint64_t))

/* Each takes a record with its header and bytes set, and the rest blank. */
int parse_kernel_record(struct recording *recording, struct record *record,
			struct read_value values[MAX_READ_VALUES], struct error *error);
/* Those that perf itself adds, which mostly describe the recording. */
int parse_tool_record(struct recording *recording, struct record *record, struct error *error);
