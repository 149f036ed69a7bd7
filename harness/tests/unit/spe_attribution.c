// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>

#include "api/case.h"
#include "cases/spe/script.h"
#include "live/workload/tasks.h"
#include "tests/support/synth_run.h"

/* The child's lines as perf script prints them before its exec. The trace itself is healthy. */
static void expect_verdict(const char *comm, int tid, const char *verdict)
{
	struct evidence *evidence = evidence_in_memory();
	struct table *table = table_create(evidence, &task_table);
	struct synth *synth = synth_to(evidence_create(evidence, PERF_DATA), FORM_PIPE);
	FILE *script = evidence_create(evidence, SCRIPT_FILE);
	struct result result;
	struct error error;

	synth_run(synth, (struct synth_run){ .system_wide = true, .records = 500 });
	synth_free(synth);
	for (uint64_t role = 0; role < ROLE_COUNT; role++)
		table_add(table,
			  &(struct task_row){ 1, 0x900000 + 0x100 * role, role ? 71 : 70, role });
	for (int i = 0; i < 10; i++)
		fprintf(script,
			"       pp-parent    70 [001]  900004\n"
			"%16s %5d [001]  900104\n"
			"       pp-execed    71 [001]  900204\n"
			"  a [1] stranger     9 [000]  900204\n",
			comm, tid);
	cr_assert_eq(evidence_finish(evidence, &error), 0);
	result_init(&result, "spe-attribution", LIVE_BOUND_NS);
	case_judge(case_find("spe-attribution"), evidence, &result);
	cr_assert_str_eq(result.status == STATUS_FAIL ? result.diagnosis
						      : status_name(result.status),
			 verdict, "%s", result.reason);
	cr_assert_eq(result.suspects, result.status == STATUS_FAIL ? SUSPECT_PERF : 0);
	result_free(&result);
	evidence_free(evidence);
}

Test(spe_attribution, perf_is_blamed_for_what_it_misnames_in_a_healthy_trace)
{
	expect_verdict("pp-forked", 71, "pass");
	expect_verdict("pp-execed", 71, "wrong-comm");
	expect_verdict(":-1", -1, "wrong-task");
}
