// SPDX-License-Identifier: GPL-2.0
/* Evidence and results, to their stored forms and back. */
#include <criterion/criterion.h>
#include <string.h>

#include "api/evidence.h"
#include "api/result.h"

struct pair {
	int64_t a, b;
};

static const struct table_type pairs = { "pairs", "a b?", sizeof(struct pair) };
static struct error error;

static struct evidence *holding(const char *table)
{
	struct evidence *evidence = evidence_in_memory();

	fputs(table, evidence_create(evidence, "pairs.tsv"));
	cr_assert(!evidence_finish(evidence, &error));
	return evidence;
}

Test(evidence, tables_and_facts_round_trip)
{
	static const struct pair rows[] = { { 0, -1 }, { INT64_MIN, INT64_MAX } };
	struct evidence *evidence = evidence_in_memory();
	struct table *table = table_create(evidence, &pairs);
	struct pair row;

	table_add(table, &rows[0]);
	table_add(table, &rows[1]);
	fact_set(evidence, "least", INT64_MIN);
	cr_assert(!evidence_finish(evidence, &error));
	table = table_open(evidence, &pairs);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		cr_assert(table_next(table, &row) && row.a == rows[i].a && row.b == rows[i].b);
	cr_assert(!table_next(table, &row) && fact(evidence, "least") == INT64_MIN);
	cr_assert_null(evidence_trouble(evidence));
	fact(evidence, "other");
	cr_assert_str_eq(evidence_trouble(evidence), "the evidence lacks the fact other");
	evidence_free(evidence);
}

Test(evidence, columns_may_be_added_and_moved)
{
	struct evidence *evidence = holding("new\ta\n7\t8\n");
	struct pair row;

	cr_assert(table_next(table_open(evidence, &pairs), &row) && row.a == 8 && row.b == 0);
	evidence_free(evidence);
}

Test(evidence, a_damaged_table_is_trouble)
{
	static const char *const tables[][2] = {
		{ "b\n1\n", "pairs.tsv lacks the column a" },
		{ "a\tb\n1\t2\n3\t4", "line 3 of pairs.tsv is damaged" },
		{ "a\tb\n1\tx\n", "line 2 of pairs.tsv is damaged" },
		{ "a\tb\n1\n", "line 2 of pairs.tsv is damaged" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		struct evidence *evidence = holding(tables[i][0]);
		struct table *table = table_open(evidence, &pairs);
		struct pair row;

		while (table_next(table, &row))
			;
		cr_expect_str_eq(evidence_trouble(evidence), tables[i][1]);
		evidence_free(evidence);
	}
}

Test(evidence, a_result_keeps_the_keys_of_the_contract)
{
	struct result result, again;
	json_t *stored, *restored;
	json_int_t low, high, samples;
	const char *status, *diagnosis, *suspect;

	result_init(&result, "spe-alignment", 10000);
	result_fail(&result, DIAGNOSIS_OFFSET, SUSPECT_HARDWARE | SUSPECT_KERNEL, "late\n\xff");
	result_time_error(&result, 48200, 54100);
	result_term(&result, "lost", 3);
	result_note(&result, "a note");
	result.samples = 3962;
	stored = result_to_json(&result);
	cr_assert(!json_unpack(stored, "{ss ss s[II] s[s*] sI}", "status", &status, "diagnosis",
			       &diagnosis, "error_ns", &low, &high, "suspects", &suspect, "samples",
			       &samples));
	cr_assert(!strcmp(status, "fail") && !strcmp(diagnosis, "offset") &&
		  !strcmp(suspect, "hardware"));
	cr_assert(low == 48200 && high == 54100 && samples == 3962);
	cr_assert(!result_from_json(stored, &again, &error));
	restored = result_to_json(&again);
	cr_assert(json_equal(stored, restored));
	json_object_set_new(stored, "name", json_string("../escape"));
	result_free(&again);
	cr_assert(result_from_json(stored, &again, &error));
	json_decref(stored);
	json_decref(restored);
	result_free(&result);
}
