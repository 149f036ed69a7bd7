/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict on whether a recording's AUX records and trace bytes cover each other. */
#pragma once

#include "api/result.h"
#include "base/units.h"
#include "perfdata/aux_coverage.h"
#include "perfdata/recording.h"

/*
 * Call it after the verdict on the trace that is there. What is missing or repeated without an
 * explanation takes the place of a pass or of an inconclusive verdict; all else becomes a note.
 */
void judge_completeness(const struct recording *recording, const struct aux_coverage *coverage,
			struct result *result);
/* Adds a sentence for each unexplained mismatch. */
void completeness_warnings(const struct aux_coverage *coverage, struct strlist *warnings);
