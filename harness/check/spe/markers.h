/* SPDX-License-Identifier: GPL-2.0 */
/* Holds SPE timestamps against a workload's markers, and against its own reads of the counter. */
#pragma once

#include "check/time/timing.h"
#include "decode/spe.h"
#include "perfdata/aux.h"

struct spe_sample {
	const struct spe_record *record;
	int32_t cpu;			  /* -1 when not known */
	uint64_t time_ns;		  /* by TIME_CONV; 0 without that or without a timestamp */
	const struct aux_record *aux_rec; /* or NULL */
	bool in_doubt; /* it lies where data was lost, so it may be made of older bytes */
};

/* What lies around one phase of the workload. */
struct spe_phase {
	uint64_t after_ns, before_ns;	    /* its markers */
	uint64_t after_ticks, before_ticks; /* its reads of the counter; 0 if it made none */
};

/* What a case knows of a workload that runs in phases. */
struct spe_phases {
	void *context;
	/* Finds the phase that has this PC. It is called once for each record, in order. */
	bool (*find)(void *context, int32_t cpu, uint64_t pc, struct spe_phase *phase);
	/* Adds each of the reads, under this conversion, with the markers around it. */
	void (*add_reads)(void *context, const struct time_conv *conv, struct timing *timing);
	const struct cpus *cpus;
	struct time_conv page; /* as the mmap page had it */
	int64_t allowance_ns;
	unsigned int suspects; /* of a wrong timestamp */
	bool timestamps_asked; /* perf opened every SPE event with ts_enable */
	bool is_filtered;      /* a filter may rightly have left the workload out */
};

struct spe_markers;

struct spe_markers *spe_markers_new(const struct recording *recording,
				    const struct spe_phases *phases);
void spe_markers_free(struct spe_markers *markers);
void spe_markers_add(struct spe_markers *markers, const struct spe_sample *sample);
/* After the last record, and before the two below. */
void spe_markers_finish(struct spe_markers *markers);
void spe_markers_judge(const struct spe_markers *markers, struct result *result);
/* Narrows a failure's interval, if that is to hold the error on both sides of steps back. */
void spe_markers_size_disorder(const struct spe_markers *markers, struct result *result);
