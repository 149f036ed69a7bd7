// SPDX-License-Identifier: GPL-2.0
#include "tests/support/period_guest.h"

#include "tests/support/analysis.h"
#include "tests/support/scratch.h"

int period_guest(const char *kernel, const char *script)
{
	return scratch_shell("build/tools/guest --kernel %s --model count -o $T/out -c '"
			     "set -e; count=/sys/module/perfproof_count/parameters\n"
			     "busy=\"perfproof workload busy 0-1 0\"\n"
			     "record() { perf record -qNB --no-bpf-event -o \"$@\"; }\n%s'",
			     kernel, script);
}

const char *period_mismatch(const char *file, const char *check, const char *diagnosis, double size)
{
	FILE *stream = fopen(scratch_path(file), "re");
	static struct error said;
	struct result result;
	bool matches;

	result_init(&result, check, NS_PER_MS);
	analyze_into(stream, check, &result);
	matches = result.status == STATUS_PASS;
	if (*diagnosis)
		matches = !strcmp(result.diagnosis, diagnosis) && result.measurement.low <= size &&
			  size <= result.measurement.high;
	error_format(&said, 0, "%s: %s", file, result.reason);
	result_free(&result);
	if (stream)
		fclose(stream);
	return matches ? NULL : said.text;
}
