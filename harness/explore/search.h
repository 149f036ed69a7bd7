/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The search: it hands out programs, judges their logs, and confirms, shrinks and names what breaks
 * a limit. It runs no program itself, so it can sit on the host and outlive a guest. Each of
 * several targets is a worker, which is known by any address of its own.
 */
#pragma once

#include "explore/finding.h"

#define SEARCH_CASE "explore-programs"
#define UNCONFIRMED_NAME "explore-unconfirmed"

/* What to do about the known defects. */
enum known_use {
	KNOWN_FIND,   /* nothing until the generator comes upon them, as if they were new */
	KNOWN_REPORT, /* try each one's own program first, and avoid those that fail */
	KNOWN_AVOID,  /* avoid them all, as other cases test them */
};

struct search_options {
	uint64_t seed;
	int64_t programs, duration_ns; /* it ends at whichever comes first; 0 is no limit */
	enum known_use known;
	bool may_sleep_long, ends_at_finding;

	void *context;
	/* Hears of each finding once. A name is not used twice. */
	int (*report)(void *context, const struct finding_logs *finding, struct error *error);
	/* If set, it hears of each new program that broke no limit. */
	void (*passed)(void *context, const struct trial *trial);
};

struct search_totals {
	uint64_t programs, sound_programs; /* new ones, and those of them that broke no limit */
	uint64_t runs, findings, unconfirmed;
	uint64_t operations, refused;
	uint64_t plain_programs;	/* with no hotplug, exec or trace */
	int64_t plain_ns;		/* from handing those out to having judged them */
	struct model_coverage coverage; /* of the programs that broke no limit */
};

struct search *search_new(const struct search_options *options) ALLOCATES;
void search_free(struct search *search);
const struct search_totals *search_totals(const struct search *search);
/* What the first worker offered, or NULL. */
const struct offer *search_offer(const struct search *search);
/* From 0 to 1. */
double search_progress(const struct search *search);

/* Whether a new worker would get a program. */
bool search_has_work(const struct search *search);
/* A worker begins with this. The duration runs from the first. */
int search_join(struct search *search, const void *address, const struct offer *offer,
		struct error *error);
/* The worker's next program, which lasts until its log is taken; or NULL when it is done. */
const struct program *search_next(struct search *search, const void *address);
/* With what the kernel complained of meanwhile, and its log; or two NULLs. */
int search_take(struct search *search, const void *address, const struct trial *trial,
		const char *complaint, const char *kernel_log, struct error *error);
/* Reports the programs that broke a limit only once, if there were any, as UNCONFIRMED_NAME. */
int search_finish(struct search *search, struct error *error);
/* Whether the worker has a program and has not given its log. */
bool search_awaits(const struct search *search, const void *address);
/* The worker died in its program. It may join again. */
int search_lose(struct search *search, const void *address, const char *why, bool is_oops,
		const char *kernel_log, struct error *error);
