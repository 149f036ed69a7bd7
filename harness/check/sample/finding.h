/* SPDX-License-Identifier: GPL-2.0 */
/* The samples that break one rule: how many, the worst, and the first few. */
#pragma once

#include "api/detail.h"
#include "perfdata/recording.h"

/* Enough of a sample to judge it, and to find it in the file again. */
struct sighting {
	uint64_t time_ns, offset;
	int32_t tid;	/* -1 if it is not known */
	int16_t cpu;	/* likewise */
	uint16_t event; /* an index */
};

/* Zeroed, there is none. */
struct finding {
	uint64_t count;
	double worst; /* the greatest size, in the rule's own unit */
	struct sighting worst_at;
	char *worst_text;
	struct cpus cpus;
	struct {
		struct sighting at;
		char *text;
	} first[DETAIL_VIOLATIONS];
};

/* Whether one of this size would be quoted. If not, finding_count() saves the cost of its text. */
static inline bool finding_would_quote(const struct finding *finding, double size)
{
	return finding->count < DETAIL_VIOLATIONS || size > finding->worst;
}

/* The text says what is wrong with the sample, and reads on from "the worst". */
void finding_add(struct finding *finding, const struct sighting *at, double size,
		 const char *format, ...) PRINTF(4, 5);
void finding_count(struct finding *finding, const struct sighting *at);
/* Adds the other's samples, and leaves it empty. */
void finding_merge(struct finding *finding, struct finding *other);
void finding_free(struct finding *finding);

#define FINDING_ADD(finding, at, size, ...)                                    \
	do {                                                                   \
		if (finding_would_quote(finding, (double)(size)))              \
			finding_add(finding, at, (double)(size), __VA_ARGS__); \
		else                                                           \
			finding_count(finding, at);                            \
	} while (0)

/*
 * Gives the verdict, whose reason is the format and then the worst sample. With a doubt, which is a
 * legal way for it to have happened, that is an anomaly and no failure.
 */
void finding_report(const struct finding *finding, const struct recording *recording,
		    enum diagnosis diagnosis, const char *doubt, struct result *result,
		    const char *format, ...) PRINTF(6, 7);
