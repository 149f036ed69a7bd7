/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of a guest, each made once by a script of runners/qemu/scripts and kept in a directory
 * named after everything that went into it. A part appears whole or not at all, under a lock, and
 * one that no longer matches its checksum is made again.
 */
#pragma once

#include "base/strlist.h"

struct cache {
	char *dir;
	struct strlist used; /* the directories of the parts that it gave */
};

struct recipe {
	const char *name;	      /* begins the directory's name: "kernel-6.1" */
	const char *action;	      /* "fetching Debian's Linux 6.1" */
	const char *script;	      /* run in the new, empty directory */
	struct strlist arguments;     /* these and the script decide which part it is... */
	const struct strlist *inputs; /* ...or, if given, these texts and the script do */
};

/* The part's directory, for the caller to free. It frees the recipe's arguments. */
char *cache_get(struct cache *cache, struct recipe *recipe, struct error *error);

/* Locks NAME against other runs until the descriptor is closed. */
int cache_lock(const struct cache *cache, const char *name, const char *action,
	       struct error *error);
/*
 * cache_get() checks only names and sizes. After a failure, this checks every byte of the parts
 * that it gave, and says whether any is damaged. Those are made again when next asked for.
 */
bool cache_find_damage(const struct cache *cache);
/* Also removes the parts that no run has used for 30 days. */
void cache_close(struct cache *cache);
