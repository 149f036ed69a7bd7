/* SPDX-License-Identifier: GPL-2.0 */
/* Writes an initramfs: an uncompressed "newc" cpio archive, in which a later entry wins. */
#pragma once

#include "base/base.h"

struct initramfs {
	int fd;
	uint32_t entries;
	bool failed; /* after which nothing more is written */
	struct error *error;
};

/* Starts one in memory, with the directories that every guest has. Names have no leading slash. */
void initramfs_begin(struct initramfs *archive, struct error *error);
void initramfs_add_text(struct initramfs *archive, const char *name, const char *text);
void initramfs_add_program(struct initramfs *archive, const char *name, const char *path);
/* What a directory holds, laid over the root. */
void initramfs_add_tree(struct initramfs *archive, const char *dir);
/* Its descriptor, or -1 with the first error. */
int initramfs_end(struct initramfs *archive);
