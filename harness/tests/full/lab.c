// SPDX-License-Identifier: GPL-2.0
/* Boards that die, disks that fill, and Debian's own LAVA. */
#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>

#include "api/case.h"
#include "base/process.h"
#include "run/journal.h"
#include "tests/support/assert_text.h"
#include "tests/support/guest_board.h"

#define KILLS 20
#define RUN_CASES 4
#define SMALL_BOARD "--no-perf --no-models"
#define RUN                                                                          \
	PERFPROOF_SSH                                                                \
	" run clock-time-offset clock-time-zero period-lost period-sum-page-faults " \
	"--bound 1ms --target ssh:127.0.0.1:%d -o $T/out"

TestSuite(lab, .init = scratch_make, .fini = scratch_remove);

static pid_t boot(int port)
{
	pid_t board = board_boot(port, SMALL_BOARD);

	cr_assert(board_await(port), "%s", scratch_output());
	return board;
}

static void load(struct results *results)
{
	char *dir = xstrdup(scratch_path("out"));
	struct error error;

	cr_assert_eq(run_load(results, dir, &error), 0, "%s", error.text);
	free(dir);
}

/* Resumes, and gives how many cases had ended before. */
static size_t resume_and_check(int port)
{
	struct results before, after;
	size_t finished = 0, errors = 0;

	load(&before);
	/* What the user saw end must be there, and its evidence must not change. */
	scratch_shell("grep -cE '^\\[.*: (pass|skip)$' $T/progress");
	for (size_t i = 0; i < before.count; i++)
		finished += before.items[i].status != STATUS_ERROR;
	cr_assert_eq(finished, strtoul(scratch_output(), NULL, 10));
	assert_exit(0, "sed -nE 's/^\\[.* (.*): pass$/\\1/p' $T/progress | while read -r name; do "
		       "sha256sum $T/out/$name/* || exit; done >$T/sums");

	scratch_shell(RUN " --resume", port);
	load(&after);
	cr_assert_eq(after.count, RUN_CASES);
	for (size_t i = 0; i < after.count; i++) {
		const struct result *old = results_find(&before, after.items[i].name)
						   ?: results_find(&before, BOARD_DOWN);
		json_t *was = result_to_json(old), *is = result_to_json(&after.items[i]);

		if (starts_with(old->reason, NOT_RUN_LEAD) ||
		    strlist_has(&old->not_run, after.items[i].name))
			cr_assert(after.items[i].status == STATUS_PASS ||
					  after.items[i].status == STATUS_SKIP,
				  "%s: %s", old->name, after.items[i].reason);
		else
			cr_assert(json_equal(was, is), "%s changed", old->name);
		errors += after.items[i].status == STATUS_ERROR;
		json_decref(was);
		json_decref(is);
	}
	cr_assert_leq(errors, 1);
	assert_exit(0, "[ ! -s $T/sums ] || sha256sum -c $T/sums");
	results_free(&before);
	results_free(&after);
	return finished;
}

Test(lab, twenty_killed_guests_lose_no_finished_result)
{
	int port = port_find(), kills = 0, after_a_result = 0;
	pid_t board = boot(port);
	int64_t start_ns = monotonic_ns(), length_ns;
	uint64_t seed = 7;

	assert_exit(0, RUN, port);
	length_ns = monotonic_ns() - start_ns;
	while (kills < KILLS) {
		/* With none begun, the program is still being copied or started. */
		int begun = (int)random_between(&seed, 0, RUN_CASES);
		int64_t wait_ns = (int64_t)random_between(&seed, 0, length_ns / (2 * RUN_CASES));
		size_t finished;
		int status;
		pid_t run;

		assert_exit(0, "rm -r $T/out");
		run = scratch_start("exec " RUN " 2>$T/progress", port);
		cr_assert(scratch_await(300, "[ $(grep -c begin $T/out/journal.jsonl) -ge %d ]",
					begun));
		sleep_ns(wait_ns);
		kill_and_wait(board);
		cr_assert_eq(process_wait(run, 300 * NS_PER_S, &status, &(struct error){ "" }), 0);
		board = boot(port);
		finished = resume_and_check(port);
		/* A run that had already ended does not count. */
		if (!status)
			continue;
		after_a_result += finished > 0;
		progress("kill %d came after %zu results", ++kills, finished);
	}
	cr_assert_geq(after_a_result, 3, "the kills all came too early to show anything");
	kill_and_wait(board);
}

Test(lab, a_panic_costs_only_the_running_case)
{
	int port = port_find();
	pid_t board = boot(port);
	pid_t run = scratch_start("exec " RUN " --duration 3s 2>$T/progress", port);
	struct results results;

	cr_assert(scratch_await(300, "[ $(grep -c begin $T/out/journal.jsonl) -ge 2 ]"));
	scratch_shell(BOARD_SSH " 'echo c >/proc/sysrq-trigger'", port);
	cr_assert_eq(process_wait(run, 300 * NS_PER_S, &(int){ 0 }, &(struct error){ "" }), 0);
	assert_exit(0, "grep 'Kernel panic' $T/boards/%d/console.log", port);
	kill_and_wait(board);
	board = boot(port);
	assert_exit(99, RUN " --duration 3s --resume", port);
	load(&results);
	for (size_t i = 0; i < results.count; i++)
		cr_expect_eq(results.items[i].status == STATUS_ERROR, i == 1, "%s",
			     scratch_output());
	assert_has(results.items[1].reason, "lost the board");
	results_free(&results);
	kill_and_wait(board);
}

Test(lab, a_killed_host_leaves_nothing_running_on_the_board)
{
	int port = port_find();
	pid_t board = boot(port);
	pid_t run = scratch_start("exec " RUN " --duration 10m", port);

	cr_assert(scratch_await(300, "grep -q begin $T/out/journal.jsonl"));
	kill(run, SIGKILL);
	cr_assert(scratch_await(
			  60, BOARD_SSH " '{ ps; ls /tmp; } >/seen; ! grep [p]erfproof-ssh /seen'",
			  port),
		  "%s", scratch_output());
	kill_and_wait(run);
	kill_and_wait(board);
}

Test(lab, a_kernel_warning_on_a_board_fails_the_running_case)
{
	int port = port_find();
	pid_t board = boot(port);
	pid_t run = scratch_start("exec " RUN " --duration 3s", port);

	cr_assert(scratch_await(300, "[ $(grep -c begin $T/out/journal.jsonl) -ge 2 ]"));
	/* 512 is TAINT_WARN. */
	assert_exit(0, BOARD_SSH " 'echo 512 >/proc/sys/kernel/tainted'", port);
	cr_assert_eq(process_wait(run, 300 * NS_PER_S, &(int){ 0 }, &(struct error){ "" }), 0);
	assert_exit(1, "build/perfproof report $T/out");
	assert_has(scratch_output(), "# diagnosis: kernel-warning\n");
	assert_has(scratch_output(), " fail:1 ");
	kill_and_wait(board);
}

Test(lab, a_full_disk_on_the_board_is_named_and_left_tidy)
{
	int port = port_find();
	pid_t board = boot(port);

	assert_exit(0, BOARD_SSH " mount -t tmpfs -o size=256k tmpfs /tmp", port);
	assert_exit(99, RUN, port);
	assert_has(scratch_output(), "cannot copy the program to /tmp");
	assert_exit(0, BOARD_SSH " 'ls -A /tmp; mount -o remount,size=64m,noexec /tmp'", port);
	cr_assert_str_empty(scratch_output());
	assert_exit(0, RUN " --resume", port);
	kill_and_wait(board);
}

Test(lab, a_full_disk_under_the_journal_loses_nothing)
{
	scratch_write(
		"job.sh",
		"mkdir /small && mount -t tmpfs -o size=32m tmpfs /small\n"
		"run='perfproof run clock-time-* period-sum-page-faults --bound 1ms --duration 1s -o /small/run'\n"
		"$run >/dev/null 2>&1 &\n"
		"until grep -qs '\"result\"' /small/run/journal.jsonl; do sleep 0.05; done\n"
		"grep '\"result\"' /small/run/journal.jsonl | head -n 1 >first\n"
		"cat /dev/zero >/small/filler 2>/dev/null\n"
		"wait $!; echo \"full: $?\"\n"
		"perfproof report /small/run | grep -E '^(not )?ok'\n"
		"rm /small/filler\n"
		"$run --resume 2>/dev/null | grep -E '^(not )?ok' | sed 's/^/resumed: /'\n"
		"echo errors: $(grep -c '\"status\": \"error' /small/run/results.json)\n"
		"grep -qFf first /small/run/journal.jsonl\n");
	assert_exit(0, "build/tools/guest " SMALL_BOARD " $T/job.sh");
	assert_has(scratch_output(), "full: 99\nok 1 ");
	assert_has(scratch_output(), "\nresumed: ok 1 ");
	assert_has(scratch_output(), " period-sum-page-faults\nerrors: 1\n");
}

Test(lab, the_jobs_pass_the_strict_schema_of_lava)
{
	assert_exit(0, "runners/lava/debian-lava.sh share/lava-common/lava-schema.py job --strict "
		       "runners/lava/qemu-job.yaml runners/lava/board-job.yaml");
}

/* The line on which LAVA records a case's result. */
static char *recorded(const char *name)
{
	char *key = xasprintf("{\"case\": \"%s\", \"definition\": \"0_perfproof\"", name);
	const char *line = strstr(scratch_output(), key);

	cr_assert(line, "LAVA did not record %s:\n%s", name, scratch_output());
	cr_assert_null(strstr(line + 1, key), "LAVA recorded %s twice", name);
	free(key);
	return xasprintf("%.*s", (int)strcspn(line, "\n"), line);
}

Test(lab, lava_runs_the_qemu_job_and_records_every_case)
{
	assert_exit(
		0,
		"env -u MAKEFLAGS make lava-guest LAVA_GUEST=$T/guest ARGS='--fault time-offset-epoch'");
	assert_exit(
		0,
		"runners/lava/run-job.sh $T/guest $T/job 2>$T/log || { tail -n 30 $T/log; exit 1; }; "
		"grep '\"lvl\": \"results\"' $T/log");
	for (size_t i = 0; i < case_registry.count; i++) {
		char *line = recorded(case_at(i)->name);

		assert_has(line, "\"set\": \"modelled-spe");
		if (!strcmp(case_at(i)->name, "clock-time-offset"))
			assert_has(line, "\"result\": \"fail\"");
		if (!strcmp(case_at(i)->name, "spe-alignment"))
			assert_has(line, "\"result\": \"pass\"");
		if (!strstr(line, "\"result\": \"skip\""))
			cr_expect(strstr(line, "\"measurement\": "), "no measurement: %s", line);
		free(line);
	}
	assert_has(recorded("perfproof-run"), "\"result\": \"fail\"");
}
