// SPDX-License-Identifier: GPL-2.0
/* build/tools/fake-lab RUN DIR BOARDS NIGHTS: copies a run as a lab's history, to time a report. */
#include "base/units.h"
#include "reports/numbers.h"
#include "tests/support/sample_runs.h"

/* Every case fails one night in fifty on a board of its own, and one board's intervals grow. */
static void vary(struct results *results, int64_t board, int64_t night, uint64_t *seed)
{
	for (size_t i = 0; i < results->count; i++) {
		struct result *result = &results->items[i];
		double scale = 1 + (double)random_between(seed, 0, 100) / 500;

		if (board == 3 && i < 2)
			scale += (double)night / 30;
		if (result->has_error_ns) {
			result->measurement.low *= scale;
			result->measurement.high *= scale;
		}
		if (board == (int64_t)i && !random_between(seed, 0, 49))
			result_fail(result, DIAGNOSIS_SPIKE, SUSPECT_HARDWARE, "a made-up failure");
	}
}

static int copy_run(const char *run, const char *root, int64_t boards, int64_t nights,
		    struct error *error)
{
	uint64_t seed = 1;

	for (int64_t i = 0; i < boards * nights; i++) {
		int64_t board = i % boards, night = i / boards;
		struct results results;

		if (results_load(&results, run, error))
			return -1;
		json_object_update_new(
			results.run,
			json_pack("{so ss}", "board", json_sprintf("board-%d", (int)board + 1),
				  "started", show_utc(FIRST_NIGHT_S + night * NIGHT_S).text));
		vary(&results, board, night, &seed);
		sample_save(&results, root, (int)night);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error error = { "usage: fake-lab RUN DIR BOARDS NIGHTS" };
	int64_t boards, nights;

	if (argc == 5 && !parse_integer(argv[3], 1, 10000, &boards, &error) &&
	    !parse_integer(argv[4], 1, 10000, &nights, &error) &&
	    !copy_run(argv[1], argv[2], boards, nights, &error))
		return 0;
	progress("%s", error.text);
	return EXIT_BROKEN;
}
