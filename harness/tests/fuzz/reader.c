// SPDX-License-Identifier: GPL-2.0
/* Any bytes, as a recording, through the reader and every check. */
#include <stdlib.h>

#include "check/analyze.h"
#include "tests/fuzz/target.h"
#include "tests/support/analysis.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const struct analyze_options options = { .bound_ns = NS_PER_MS };
	FILE *stream = size ? fmemopen((void *)bytes, size, "r") : NULL;
	struct analysis analysis;
	struct error error;

	if (!stream)
		return 0;
	if (analyze_stream(stream, &options, &analysis, &error) && !strstr(error.text, "at byte "))
		abort();
	for (size_t i = 0; i < analysis.result_count; i++)
		if (!analysis.results[i]->reason)
			abort();
	analysis_free(&analysis);
	fclose(stream);
	return 0;
}
