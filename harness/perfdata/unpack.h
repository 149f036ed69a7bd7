/* SPDX-License-Identifier: GPL-2.0 */
/* The records inside COMPRESSED records: one zstd stream a file, cut without regard to them. */
#pragma once

#include "perfdata/record.h"

struct unpacker;

struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);
/* The container's bytes must stay in place until unpacker_next() gives 0. */
int unpacker_feed(struct unpacker *unpacker, const struct record *container, struct error *error);
/* Returns 1 with a whole record, 0 when the next container is needed, or -1. */
int unpacker_next(struct unpacker *unpacker, const uint8_t **bytes, struct error *error);
bool unpacker_is_in_mid_record(const struct unpacker *unpacker);
