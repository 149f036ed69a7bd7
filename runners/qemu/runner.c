// SPDX-License-Identifier: GPL-2.0
/* --target qemu: runs the cases in a guest, and boots another when one of them takes it down. */
#include <string.h>

#include "base/progress.h"
#include "run/runner.h"
#include "run/stream.h"
#include "runners/qemu/coverage.h"

#define CONSOLE_FILE "console.log"
#define BOOT_TIMEOUT_NS (180 * NS_PER_S)
/* With exact timing the guest's second is 1e9 instructions, however long they take us. */
#define EXACT_SLOWDOWN 20

static void describe(struct session *session, const struct guest *guest)
{
	const struct options *options = session->options;

	session->offer.provided = guest_provides(guest);
	strlist_free(&session->offer.decidable);
	guest_decidable_cases(guest, &session->offer.decidable);
	for (size_t i = 0; i < guest->modelled_count; i++) {
		const struct hardware *hardware = &guest->modelled[i];
		unsigned int need = need_from_name(hardware->need);

		if (need && hardware->trouble && !session->offer.broken[__builtin_ctz(need)])
			session->offer.broken[__builtin_ctz(need)] = xstrdup(hardware->trouble);
	}
	json_decref(session->target_extra);
	session->target_extra = json_pack(
		"{sbsssI}", "emulated", true, "timing", options->free_timing ? "free" : "exact",
		"counter_hz",
		(json_int_t)(options->counter_hz ? options->counter_hz : DEFAULT_COUNTER_HZ));
	if (options->faults.count)
		json_object_set_new(session->target_extra, "faults",
				    strlist_to_json(&options->faults));
	if (options->quirks.count)
		json_object_set_new(session->target_extra, "quirks",
				    strlist_to_json(&options->quirks));
}

static char *agent_job(const struct session *session)
{
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_FREE char *line = NULL;

	strlist_add(&argv, "perfproof");
	session_agent_arguments(session, &argv);
	strlist_add(&argv, "--intrusive");
	line = strlist_shell_line(&argv);
	return xasprintf("open_port\n%s <&3 >&3 3>&-\n", line);
}

static bool cases_remain(const struct session *session)
{
	AUTO_STRLIST struct strlist names = { 0 };

	session_pending(session, &names);
	return names.count;
}

/* An oops fails its case even if it is fatal, so that it can be bisected. Any other end is an
 * error. */
static int end_lost_case(struct session *session, const char *console, struct error *error)
{
	const char *oops = console_oops(console);
	struct result result;

	if (!oops)
		return session_abandon(session,
				       strstr(console, "Kernel panic")
					       ? "the guest's kernel panicked"
					       : "the guest hung or stopped",
				       console, error);
	result_init(&result, session->running, session->options->bound_ns);
	result.count_bound = session->options->count_bound;
	result_fail(&result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL, "the kernel crashed: %.*s",
		    (int)strcspn(oops, "\n"), oops);
	result.kernel_log = xstrdup(console);
	return session_result(session, &result, error);
}

/* One boot. It ends as STREAM_LOST only when the case that was running has its result. */
static enum stream_end run_boot(struct session *session, const struct guest *guest,
				const char *console_path, struct error *error)
{
	AUTO_FREE char *job = agent_job(session), *console = NULL;
	enum stream_end end;
	struct boot boot;
	int status = guest_boot(guest, job, console_path, &boot, error);

	if (status)
		return STREAM_FAILED;
	end = stream_receive(session,
			     &(struct stream_link){ .from_agent = boot.port,
						    .to_agent = -1,
						    .start_timeout_ns = BOOT_TIMEOUT_NS,
						    .slowdown = session->options->free_timing
									? 1
									: EXACT_SLOWDOWN },
			     error);
	console = guest_halt(&boot);
	if (end == STREAM_LOST && session->running) {
		if (end_lost_case(session, console, error))
			end = STREAM_FAILED;
	} else if (end == STREAM_LOST || end == STREAM_NO_START) {
		error_format(error, 0, "the guest %s (%s). From %s:\n%s",
			     end == STREAM_LOST ? "died outside any case" : "did not boot",
			     error->text, console_path, *console ? console : "(nothing)");
		end = STREAM_NO_START;
	}
	return end;
}

static int run(struct session *session, struct error *error)
{
	AUTO_FREE char *console_path = xasprintf("%s/" CONSOLE_FILE, session->results.dir);
	static const struct guest_extras none;
	enum stream_end end = STREAM_FAILED;
	struct guest guest;
	bool again = !guest_prepare(&guest, session->options, &none, error);

	while (again) {
		describe(session, &guest);
		progress_step("booting Linux %s in QEMU", guest.kernel.release);
		end = run_boot(session, &guest, console_path, error);
		if (end == STREAM_LOST && !cases_remain(session))
			end = STREAM_COMPLETE;
		again = end == STREAM_LOST || (end == STREAM_NO_START && guest_fix(&guest, error));
	}
	guest_free(&guest);
	return end == STREAM_COMPLETE ? 0 : -1;
}

RUNNER(qemu) = {
	.name = "qemu",
	.check = guest_check,
	.run = run,
};
