/* For the files of the sampler alone. */
#pragma once

#include "cases/period/sampler.h"

/* What read() and a sample give. Every event is read as a group, of one or of two. */
struct group_values {
	uint64_t members, enabled_ns, running_ns, values[2];
};

int sampler_read_group(struct sampler *sampler, struct group_values *group, struct error *error);
void sampler_take_values(const struct sampler *sampler, const struct group_values *group,
			 struct posting *posting);
void sampler_end_throttle(struct sampler *sampler, int64_t time_ns);
/* Stores the next posting as a row of evidence, and begins another. */
void sampler_post(struct sampler *sampler, enum row_kind kind);
