/* SPDX-License-Identifier: GPL-2.0 */
/* How far AUX records and trace bytes cover each other. aux.c keeps the counts as it pairs them. */
#pragma once

#include "base/cpus.h"

/* Bytes of one buffer, by where they lie among those that have both an AUX record and trace. */
struct unpaired_bytes {
	uint64_t before, between, after;
};

/* Zeroed is empty. */
struct buffer_coverage {
	uint64_t announced_bytes; /* by AUX records */
	uint64_t last_aux_bytes;  /* by the last of them */
	uint64_t covered_bytes;	  /* announced, and in the file */
	uint64_t auxtraces;
	struct unpaired_bytes missing;	   /* announced, but not in the file */
	struct unpaired_bytes unannounced; /* in the file, but neither announced nor padding */
	uint64_t unannounced_gaps;	   /* each needs a lost AUX record */
	uint64_t lost_records;
	uint64_t repeated_aux, repeated_bytes;
};

/* One kind of mismatch. */
struct mismatch {
	uint64_t bytes;
	uint64_t unexplained; /* no lost record, cut or split of the file accounts for them */
	uint64_t certain;     /* of those: nor does a race at the end of the recording */
	struct cpus cpus;     /* of the unexplained ones */
};

/* Of a whole recording. Snapshots overwrite and repeat trace by design, so they have only bytes. */
struct aux_coverage {
	uint64_t trace_bytes; /* in the file, without padding outside AUX records */
	uint64_t announced_bytes;
	struct mismatch missing, unannounced;
	uint64_t repeated_aux, repeated_bytes;
	struct cpus repeated_cpus;
	bool has_trace_without_aux, has_aux_without_trace; /* a whole buffer has */
	bool is_unchecked; /* the AUX records come backwards, or too long after their trace */
	bool has_unplaced_snapshots; /* they come before their AUX records */
};

/* What explains a mismatch at either end of every buffer. */
struct open_ends {
	bool start, end;
	bool may_be_cut;       /* between two records, which leaves no sign */
	uint64_t lost_records; /* that cannot be placed in a buffer */
};

void coverage_add_covered(struct buffer_coverage *buffer, uint64_t size);
void coverage_add_missing(struct buffer_coverage *buffer, uint64_t size);
void coverage_add_unannounced(struct buffer_coverage *buffer, const uint8_t *bytes, size_t size);
uint64_t coverage_trace_bytes(const struct buffer_coverage *buffer);
void coverage_add_buffer(struct aux_coverage *total, const struct buffer_coverage *buffer,
			 int32_t cpu, const struct open_ends *open);
