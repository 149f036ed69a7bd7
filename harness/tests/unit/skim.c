// SPDX-License-Identifier: GPL-2.0
/* results_skim() against results_load(). */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch.h"

TestSuite(skim, .init = scratch_make, .fini = scratch_remove);

static void assert_same(const struct result *a, const struct result *b, const char *text)
{
	cr_assert(same_text(a->name, b->name) && a->status == b->status &&
			  same_text(a->diagnosis, b->diagnosis) && same_text(a->unmet, b->unmet) &&
			  same_text(a->defect, b->defect) && a->anomaly == b->anomaly &&
			  a->inconclusive == b->inconclusive && a->failures == b->failures &&
			  result_verdicts(a) == result_verdicts(b) &&
			  a->measurement.low == b->measurement.low &&
			  a->measurement.high == b->measurement.high &&
			  a->error_ns[1] == b->error_ns[1],
		  "%s in %s", a->name, text);
}

/* Says whether both could read it. */
static bool compare(const char *text, size_t size)
{
	AUTO_RESULTS struct results skimmed = { 0 }, loaded = { 0 };
	FILE *out = fopen(scratch_path(RESULTS_FILE), "we");

	fwrite(text, 1, size, out);
	fclose(out);
	if (!results_skim(&skimmed, getenv("T")) ||
	    results_load(&loaded, getenv("T"), &(struct error){ "" }))
		return false;
	cr_assert_eq(skimmed.count, loaded.count);
	for (size_t i = 0; i < loaded.count; i++)
		assert_same(&skimmed.items[i], &loaded.items[i], text);
	cr_assert(json_equal(json_object_get(skimmed.run, "board"),
			     json_object_get(loaded.run, "board")) ||
		  !json_object_get(loaded.run, "board"));
	return true;
}

static char *mixed_text(size_t style)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_JSON json_t *document = NULL;

	sample_mixed_run(&results);
	result_note(&results.items[0], "\"status\": \"fail\" ] } \\");
	results.items[1].runs = 20;
	results.items[1].failures = 3;
	results.items[1].undecided = 2;
	result_anomaly(&results.items[2], "odd");
	document = results_to_json(&results);
	return json_encode(document, style);
}

Test(skim, it_agrees_with_the_full_reader_on_any_layout_and_on_the_first_release)
{
	size_t size;
	AUTO_FREE char *old = file_read("fixtures/recordings/format-1/run/" RESULTS_FILE,
					JSON_LIMIT, &size, &(struct error){ "" });
	const size_t styles[] = { JSON_COMPACT,
				  JSON_INDENT(4) | JSON_SORT_KEYS | JSON_ENSURE_ASCII };

	cr_assert(compare(old, size));
	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		AUTO_FREE char *text = mixed_text(styles[i]);

		cr_assert(compare(text, strlen(text)));
	}
}

Test(skim, a_file_that_is_cut_is_refused_and_a_changed_byte_never_makes_them_differ)
{
	AUTO_FREE char *text = mixed_text(JSON_COMPACT);
	size_t size = strlen(text);
	struct results skimmed;
	uint64_t seed = 1;

	for (size_t cut = 0; cut + 1 < size; cut += 7) {
		compare(text, cut);
		cr_assert_not(results_skim(&skimmed, getenv("T")), "cut at %zu", cut);
	}
	for (int i = 0; i < 1500; i++) {
		size_t at = random_between(&seed, 0, size - 1);
		char was = text[at];

		text[at] = "\"\\{}[],:0a \0"[random_between(&seed, 0, 11)];
		compare(text, size);
		text[at] = was;
	}
}
