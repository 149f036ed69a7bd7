/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the SPE records of a perf.data in memory, so that a test can change them in place. */
#pragma once

#include "decode/spe.h"
#include "tests/support/edits.h"

struct spe_place {
	struct spe_record record;
	int32_t cpu;
	size_t start, end; /* in the file; the start is 0 where it is not known */
};

/* Each CPU's come in order. */
struct spe_places {
	struct spe_place *items;
	size_t count;
};

/* Leaves out records that are in doubt or have no timestamp. The caller frees the items. */
struct spe_places spe_places_find(const struct edited_file *file);
void spe_add_ticks(struct edited_file *file, const struct spe_place *place, int64_t ticks);
/* These say whether they could. A dropped record becomes padding. */
bool spe_drop(struct edited_file *file, const struct spe_place *place);
bool spe_overwrite(struct edited_file *file, const struct spe_place *place,
		   const struct spe_place *with);
