/* SPDX-License-Identifier: GPL-2.0 */
/* The evidence of a sampling event, and its way into the account judge. */
#pragma once

#include "api/evidence.h"
#include "check/period/account.h"

/* The fewest samples on time, or with whatever else a case is about, that make a pass. */
#define MIN_SAMPLES 12

/* The rows of one instance follow each other. The values are stored in evidence. */
enum row_kind {
	ROW_OPEN = 0,
	ROW_SAMPLE = 1,
	ROW_CLOSE = 2,
	ROW_POLL = 3,
};

struct sample_row {
	int64_t kind, cpu;
	struct count_sample sample;
};

extern const struct table_type samples_table;

struct table *samples_create(struct evidence *out, const char *event, enum source source,
			     unsigned int rules);
/* The caller frees it. */
struct account *samples_account(struct evidence *in);
/* How many samples have any of these causes. */
uint64_t samples_with(struct evidence *in, unsigned int causes);
/* A case's judge(), where the account is all. */
void samples_judge(struct evidence *in, struct result *result);
/* Makes a pass inconclusive if what the case is about happened too seldom. */
void require_seen(struct result *result, uint64_t seen, uint64_t needed, const char *what);
/* Makes a pass rest on the ratio to the twin: across throttles, or elsewhere. */
void require_twin(struct result *result, const struct account *account, bool throttled);
