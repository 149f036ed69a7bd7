// SPDX-License-Identifier: GPL-2.0
#include "tests/matrix/mutate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "base/units.h"
#include "cases/facts.h"
#include "cases/spe/script.h"

struct mutation {
	const char *name;
	/* What perf would print for an SPE sample at this time. */
	uint64_t (*print)(const struct time_conv *conv, uint64_t time_ns);
	bool held_back;			/* until every software event is out */
	void (*edit)(const char *path); /* in place of those: of each file that perf wrote */
};

static uint64_t unchanged(const struct time_conv *conv, uint64_t time_ns)
{
	(void)conv;
	return time_ns;
}

static uint64_t without_epoch(const struct time_conv *conv, uint64_t time_ns)
{
	return time_ns - conv->zero;
}

static uint64_t as_ticks(const struct time_conv *conv, uint64_t time_ns)
{
	unsigned __int128 scaled = (unsigned __int128)(time_ns - conv->zero) << conv->shift;

	return (uint64_t)((scaled + conv->mult - 1) / conv->mult);
}

/* An old TIME_CONV read as a new one takes time_cycles and time_mask from the next record. */
static uint64_t with_stray_mask(const struct time_conv *conv, uint64_t time_ns)
{
	struct time_conv misread = *conv;

	misread.cycles = UINT64_C(0x38000000000045);
	misread.mask = 2;
	return ticks_to_ns(&misread, as_ticks(conv, time_ns));
}

/* What perf printed ends halfway. */
static void stop_early(const char *path)
{
	struct stat status;

	if (strstr(path, ".txt") && !stat(path, &status) && truncate(path, status.st_size / 2))
		perror(path);
}

/* The first attr's config has each bit wrong, whose place the file's header gives. */
static void invert_config(const char *path)
{
	AUTO_FD int fd = strstr(path, ".data") ? open(path, O_RDWR | O_CLOEXEC) : -1;
	uint64_t place, config;

	if (fd < 0 || pread(fd, &place, sizeof(place), 24) < 0)
		return;
	place += offsetof(struct perf_event_attr, config);
	if (pread(fd, &config, sizeof(config), (off_t)place) < 0 ||
	    pwrite(fd, &(uint64_t){ ~config }, sizeof(config), (off_t)place) < 0)
		perror(path);
}

static const struct mutation mutations[] = {
	{ "perf-ignores-time-zero", .print = without_epoch },
	{ "perf-prints-ticks", .print = as_ticks },
	{ "perf-overreads-time-conv", .print = with_stray_mask },
	{ "perf-decodes-at-exit", unchanged, .held_back = true },
	{ "perf-stops-early", .edit = stop_early },
	{ "perf-inverts-config", .edit = invert_config },
};

static void rewrite_script(struct evidence *evidence, const struct mutation *mutation)
{
	FILE *stream = evidence_open(evidence, SCRIPT_FILE);
	struct time_conv conv = fact_conv(evidence);
	struct text parts[2] = { 0 };
	struct script_line line;

	while (stream && script_next(stream, &line))
		text_add(&parts[line.is_trace && mutation->held_back],
			 "[%03d] %s: %s: %" PRIx64 "\n", line.cpu,
			 show_timestamp(line.is_trace ? mutation->print(&conv, line.time_ns)
						      : line.time_ns)
				 .text,
			 line.is_trace ? "instructions" : "page-faults", line.pc);
	stream = evidence_create(evidence, SCRIPT_FILE);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (stream)
			fputs(text_get(&parts[i]), stream);
		text_free(&parts[i]);
	}
}

static void edit_files(const char *dir, const struct mutation *mutation)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct error ignored;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		mutation->edit(path);
	}
}

static int mutate_one(const struct mutation *mutation, const char *parent, struct result *result,
		      struct error *error)
{
	const struct case_type *type = case_find(result->name);
	char *dir = xasprintf("%s/%s", parent, result->name);
	struct evidence *evidence = evidence_in_dir(dir);
	int status = 0;

	if (result->status == STATUS_PASS) {
		if (mutation->edit)
			edit_files(dir, mutation);
		else
			rewrite_script(evidence, mutation);
		status = evidence_finish(evidence, error);
		result_free(result);
		result_init(result, type->name, LIVE_BOUND_NS);
		case_judge(type, evidence, result);
	} else {
		status = fail(error, "%s has no healthy evidence to change", result->name);
	}
	evidence_free(evidence);
	free(dir);
	return status;
}

int mutate_and_judge(const char *mutation, struct results *results, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(mutations); i++) {
		if (strcmp(mutations[i].name, mutation))
			continue;
		for (size_t j = 0; j < results->count; j++)
			if (mutate_one(&mutations[i], results->dir, &results->items[j], error))
				return -1;
		return 0;
	}
	return fail(error, "there is no mutation %s", mutation);
}
