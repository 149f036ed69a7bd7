/* SPDX-License-Identifier: GPL-2.0 */
/* For the reader: builds up what is known of a recording from its attrs, features and records. */
#pragma once

#include "perfdata/cursor.h"
#include "perfdata/recording.h"

#define MAX_EVENTS 16384
#define MAX_IDS (1 << 20)
#define MAX_ATTR_SIZE 4096 /* the kernel's own limit, with small pages */
#define MAX_FEATURE_SIZE (16 << 20)

struct recorded_event *recording_add_event(struct recording *recording, const uint8_t *attr,
					   size_t size, struct error *error);
int recording_add_ids(struct recording *recording, struct recorded_event *event, const uint8_t *ids,
		      size_t count, struct error *error);
/* Takes the body of an ID_INDEX record. */
int recording_place_ids(struct recording *recording, struct cursor body, struct error *error);
void recording_rename_event(struct recording *recording, size_t index, const uint8_t *name,
			    size_t size);
void recording_warn(struct recording *recording, const char *format, ...) PRINTF(2, 3);
void recording_free(struct recording *recording);

bool feature_is_wanted(uint64_t bit);
/* A damaged feature costs only a warning, since no verdict rests on one alone. */
void recording_add_feature(struct recording *recording, uint64_t bit, const uint8_t *bytes,
			   size_t size);
