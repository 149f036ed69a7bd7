// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as a recording, through repair; and the copy, or else they, through the summary. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "check/recordings.h"
#include "repair/repair.h"
#include "reports/summary.h"
#include "tests/fuzz/target.h"

static FILE *memory_file(void)
{
	return allocated(fdopen(memfd_create("fuzz", MFD_CLOEXEC), "w+"));
}

static bool holds(FILE *stream, const uint8_t *bytes, size_t size)
{
	AUTO_FREE uint8_t *read = xcalloc(size + 1, 1);

	return pread(fileno(stream), read, size + 1, 0) == (ssize_t)size &&
	       !memcmp(read, bytes, size);
}

/* Returns whether it can be read, and is marked as repaired. */
static bool summarise(FILE *stream)
{
	const struct analyze_options options = { .bound_ns = FILE_BOUND_NS };
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fileno(stream));
	AUTO_STRLIST struct strlist lines = { 0 };
	struct results results;
	struct error error;
	bool is_marked;

	results_init(&results, &(struct strlist){ 0 });
	is_marked = !analyze_path(path, 0, &options, &results, &error) &&
		    json_object_get(json_array_get(results.recordings, 0), "repaired");
	summary_lines(&results, &lines);
	results_free(&results);
	return is_marked;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_STREAM FILE *original = memory_file(), *copy = memory_file();
	AUTO(repair_report_free) struct repair_report report = { 0 };
	struct error error;

	if (pwrite(fileno(original), bytes, size, 0) != (ssize_t)size)
		abort();
	if (repair(original, "perf.data", copy, &report, &error))
		summarise(original);
	else if (report.is_changed ? !summarise(copy) : !holds(copy, bytes, size))
		abort();
	else if (!report.is_changed)
		summarise(copy);
	if (!holds(original, bytes, size))
		abort();
	return 0;
}
