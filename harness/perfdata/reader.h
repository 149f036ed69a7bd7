/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a perf.data of any form, in one pass and in bounded memory. Records come in the order of
 * the file: by time within one ring buffer, give or take, and in no order across buffers.
 */
#pragma once

#include <stdio.h>

#include "perfdata/recording.h"

struct reader;

/* A file, a directory, or "-". Errors give the byte offset and the cause, but not the path. */
struct reader *reader_open(const char *path, struct error *error);
/* From the start of a stream that can seek, else from where it is. The caller closes it. */
struct reader *reader_from_stream(FILE *stream, struct error *error);
/* It may be NULL. */
void reader_close(struct reader *reader);
void reader_release(struct reader *const *reader);
#define AUTO_READER AUTO(reader_release)

const struct recording *reader_recording(const struct reader *reader);
/*
 * Returns 1 with the next record, 0 at the end, or -1. Compressed records come unpacked, without
 * their containers. A recording that is cut off ends early, with is_cut and a warning.
 */
int reader_next(struct reader *reader, const struct record **record, struct error *error);
/*
 * Returns 1 with the next chunk of the last record's payload, valid until the next call; 0 after
 * the last; or -1. Whatever is not asked for is skipped.
 */
int reader_payload(struct reader *reader, const uint8_t **bytes, size_t *size, struct error *error);
/* Bytes read so far, and in all; the total is 0 for a pipe. */
void reader_position(const struct reader *reader, uint64_t *done, uint64_t *total);
