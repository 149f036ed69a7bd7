/*
 * Every stamped record of each CPU, in the order of the trace. SPE samples one operation at a time,
 * so a record of no phase still lies between the markers of the phases' records on either side.
 */
#pragma once

#include "judge/timing.h"
#include "trace/spe_walk.h"

struct sequence;

struct sequence *sequence_new(void);
void sequence_free(struct sequence *sequence);
/* The observation has the markers of the record's phase, or is open on both sides. */
void sequence_add(struct sequence *sequence, const struct observation *seen, bool is_of_phase,
		  const struct aux_window *window);
/* After the last record: tells the time judge what could hide in those of no phase. */
void sequence_finish(struct sequence *sequence, struct timing *timing);
/* After that: narrows a failure's interval, if it is to hold the error on both sides of steps back.
 */
void sequence_size_disorder(const struct sequence *sequence, struct result *result);
