// SPDX-License-Identifier: GPL-2.0
/* `perfproof doctor`. */
#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"
#include "cli/doctor_boards.h"
#include "cli/options.h"
#include "live/sampling.h"
#include "run/probe.h"
#include "run/runner.h"
#include "runners/qemu/host.h"

static void show(const char *name, bool met, const char *why, const char *fix)
{
	AUTO_FREE char *clean = text_clean(why, true);

	printf("%-4s %-14s %s\n", met ? "yes" : "no", name, clean);
	if (fix)
		printf("%-19s fix: %s\n", "", fix);
}

static void show_sampling(const struct plan *plan)
{
	struct finding finding = probe_sampling(plan);

	show("sampling", finding.met, finding.why, finding.fix);
	free(finding.why);
	free(finding.fix);
}

static void show_needs(const struct plan *plan)
{
	/* Without perf events these cannot be probed, and would give the wrong advice. */
	const unsigned int need_events =
		NEED_USER_TIME | NEED_TIME_ZERO | NEED_CYCLES | NEED_INSTRUCTIONS;

	for (unsigned int need = 1; need < 1U << NEED_COUNT; need <<= 1) {
		const struct finding *finding;

		if (need & (ARM64_NEEDS | NEED_OUTSIDE_CLOCK) && !need_probe(NEED_ARM64, plan)->met)
			continue;
		finding = need_probe(need, plan);
		if (need & need_events && !need_probe(NEED_PERF_EVENTS, plan)->met)
			printf("%-4s %-14s not known until perf events are allowed\n", "?",
			       need_name(need));
		else
			show(need_name(need), finding->met, finding->why, finding->fix);
		if (need == NEED_CYCLES && finding->met)
			show_sampling(plan);
	}
}

static bool show_emulator(void)
{
	struct error error;
	bool ready = !host_check(HOST_BOOTS | HOST_PREPARES, &error);

	show("qemu", ready,
	     ready ? "--target qemu can run the cases on modelled hardware" : error.text, NULL);
	return ready;
}

static size_t show_cases(const struct plan *plan)
{
	size_t runnable = 0;

	putchar('\n');
	for_each_case(type) {
		AUTO_RESULT struct result result = { 0 };

		result_init(&result, type->name, 0);
		if (!case_cannot_run(type, plan, &result))
			runnable++;
		else if (!result.unmet || need_from_name(result.unmet) != NEED_ARM64)
			printf("skip %-30s %s\n", result.name,
			       result.unmet ? show_text("needs '%s', above", result.unmet).text
					    : result.reason);
	}
	printf("%zu of %zu cases can run on this machine itself.\n", runnable, case_registry.count);
	return runnable;
}

static int examine_here(const struct options *options, struct error *error)
{
	struct plan plan;
	bool emulator;
	int code;

	if (plan_from_options(&plan, options, error))
		return -1;
	show_needs(&plan);
	emulator = !need_probe(NEED_ARM64, &plan)->met && show_emulator();
	code = show_cases(&plan) || emulator ? EXIT_PASSED : EXIT_NOTHING_CHECKED;
	if (emulator)
		puts("`perfproof run` will run them in QEMU.");
	return code;
}

static int run(const struct arguments *arguments, struct error *error)
{
	AUTO(options_free) struct options options = { 0 };
	bool names_a_target = guest_flag_given(arguments) || flag_given(arguments, "target");
	const struct runner *runner;

	if (several_boards_given(arguments))
		return doctor_boards(arguments, error);
	if (options_parse(&options, arguments, error))
		return -1;
	runner = runner_find(names_a_target ? options.target : "local", error);
	if (!runner || (runner->check && runner->check(&options, error)))
		return -1;
	if (!runner->doctor)
		return examine_here(&options, error);
	interrupts_catch();
	return runner->doctor(&options, error);
}

static const struct flag flags[] = {
	{ "target", "TARGET", "local (the default), qemu or ssh:HOST; may be repeated", 0 },
	{ "boards", "FILE", "a list of targets, as for `run`", 0 },
	MACHINE_FLAGS,
	SEND_PERF_FLAG,
	GUEST_FLAGS,
	{ 0 },
};

COMMAND(doctor) = {
	.name = "doctor",
	.summary = "say what this machine or a board can test, and how to fix what it cannot",
	.flags = flags,
	.examples = "perfproof doctor\n"
		    "perfproof doctor --target ssh:root@juno\n"
		    "perfproof doctor --boards boards.txt",
	.run = run,
};
