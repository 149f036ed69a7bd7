// SPDX-License-Identifier: GPL-2.0
/* The judge of stat-exclude-*, on made-up counts. */
#include <criterion/criterion.h>

#include "api/case.h"
#include "cases/facts.h"

#define HOST 5000000
#define GUEST 7000000

/* Two CPUs with three steps each, in which the host's count is wrong by these amounts. */
static const char *outcome(const int64_t errors[6])
{
	static const struct table_type steps = { "steps", "cpu host guest count",
						 4 * sizeof(int64_t) };
	struct evidence *evidence = evidence_in_memory();
	struct table *table = table_create(evidence, &steps);
	AUTO_RESULT struct result result = { 0 };
	struct error error;

	fact_set(evidence, "exclude_host", false);
	fact_set_cpus(evidence, &(struct cpus){ { 3 } });
	for (int i = 0; i < 6; i++)
		table_add(table, (int64_t[]){ i / 3, HOST, GUEST, HOST + errors[i] });
	cr_assert(!evidence_finish(evidence, &error));
	result_init(&result, "stat-exclude-guest", LIVE_BOUND_NS);
	case_judge(case_find(result.name), evidence, &result);
	evidence_free(evidence);
	return status_name(result.status);
}

#define expect(status, ...) cr_expect_str_eq(outcome((int64_t[6]){ __VA_ARGS__ }), status)

Test(stat_cases, noise_may_add_to_counts_but_takes_from_none)
{
	expect("pass", 104, 104, 20000, -50, 104, 104);
	expect("skip", 104, GUEST, 104, 104, 104, 104);
	expect("pass", 104, 104, 104, 28000, 28000, 28000);
	expect("skip", 104, 104, 104, 90000, 90000, 90000);
	expect("fail", 104, 104, 104, GUEST / 5, GUEST, GUEST);
	expect("fail", 104, 104, 104, 104, -10000, 104);
}
