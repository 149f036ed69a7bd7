/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bundle's container: a ustar archive of one directory, which holds plain files and one level of
 * directories of them, and a SHA256SUMS that covers every file. Anything else is refused.
 */
#pragma once

#include <stdio.h>

#include "base/strlist.h"

#define SUMS_FILE "SHA256SUMS"
#define ARCHIVE_MAX_BYTES (UINT64_C(4) << 30)
#define ARCHIVE_MAX_MEMBERS 4096

/* Adds the paths of the directory's files, relative to it and sorted. */
int archive_list(const char *dir, struct strlist *paths, struct error *error);
/* Writes SHA256SUMS into the directory, and then the directory to the stream under the name top. */
int archive_pack(const char *dir, const char *top, FILE *out, struct error *error);
/* Into an empty directory, without the top one. It fails unless every checksum holds. */
int archive_unpack(FILE *in, const char *dir, struct error *error);

/* Whether a path from outside is one or two plain names. */
bool path_is_inside(const char *path);
/* 0 for a file that is not there. */
uint64_t file_bytes(const char *path);
/* Copies exactly that many bytes. The name is for the error. */
int stream_copy(FILE *in, FILE *out, uint64_t bytes, const char *name, struct error *error);
