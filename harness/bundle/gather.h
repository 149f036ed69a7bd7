/* SPDX-License-Identifier: GPL-2.0 */
/* Puts one failure's evidence into a bundle: as little of it as gives the same verdict. */
#pragma once

#include "api/defect.h"
#include "bundle/redact.h"
#include "bundle/verdict.h"

/* The recording of a failure that `analyze` found. */
#define BUNDLED_RECORDING "perf.data"

struct gathered {
	bool replays; /* judged again, it gives the same verdict */
	bool is_cut;
	bool is_withheld; /* a recording is left out, as its secrets could not be */
	uint64_t whole_bytes, kept_bytes;
	const struct defect *defect; /* whose signature the judge sees in it, or NULL */
};

/* The path is a case's directory or a recording; the output directory must not exist yet. */
int gather_evidence(const struct result *stored, enum judged_by judge, const char *path,
		    const char *dir, const struct redaction *redaction, struct gathered *gathered,
		    struct error *error);
/* Learns the host name and the command line of each recording at such a path. */
void gather_secrets(enum judged_by judge, const char *path, struct redaction *redaction);
