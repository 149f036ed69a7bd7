// SPDX-License-Identifier: GPL-2.0
/*
 * --target qemu: runs the cases in one guest or several. A guest that is done with its case asks
 * for the next, and another is booted when a case takes one down.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/case.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/units.h"
#include "explore/search.h"
#include "run/runner.h"
#include "run/stream.h"
#include "runners/qemu/boot.h"
#include "runners/qemu/coverage.h"
#include "runners/qemu/host.h"
#include "runners/qemu/shell.h"

#define DOCTOR_TIMEOUT_NS (600 * NS_PER_S)
#define MAX_CONSOLE_SIZE (256 << 20)
#define BOOT_TIMEOUT_NS (180 * NS_PER_S)
/* With exact timing the guest's second is 1e9 instructions, however long they take us. */
#define EXACT_SLOWDOWN 20

/* The place of one guest at a time. */
struct shard {
	struct shards *all;
	char *console_path;
	struct boot boot;
	bool on_host;
	struct strlist cases; /* all that this boot was given; empty between boots */
};

struct shards {
	struct session *session;
	const struct guest *guest;
	struct shard *items;
	struct receiver *receivers; /* one for each */
	size_t count;
};

static void describe(struct session *session, const struct guest *guest)
{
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
	session->target_extra = guest_description(guest);
}

static bool is_taken(const struct shards *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (strlist_has(&all->items[i].cases, name))
			return true;
	return false;
}

static bool runs_on_host(const struct guest *guest, const char *name)
{
	const struct case_type *type = case_find(name);

	return guest->machine.is_nested && type && type->needs & NEED_KVM;
}

/* Gives the shard the next case that it can run. Its first decides where it runs. */
static const char *take_case(void *context)
{
	AUTO_STRLIST struct strlist pending = { 0 };
	struct shard *shard = context;

	session_pending(shard->all->session, &pending);
	for (size_t i = 0; i < pending.count; i++) {
		bool on_host = runs_on_host(shard->all->guest, pending.items[i]);

		if (is_taken(shard->all, pending.items[i]) ||
		    (shard->cases.count && on_host != shard->on_host))
			continue;
		shard->on_host = on_host;
		strlist_add(&shard->cases, pending.items[i]);
		return shard->cases.items[shard->cases.count - 1];
	}
	return NULL;
}

static char *agent_job(const struct shard *shard)
{
	AUTO_STRLIST struct strlist argv = { 0 };
	AUTO_FREE char *line = NULL;

	strlist_add(&argv, "perfproof");
	stream_agent_arguments(shard->all->session->options, &argv);
	strlist_addf(&argv, "--slowdown=%" PRId64, guest_slowdown(shard->all->guest));
	strlist_add_all(&argv, "--intrusive", shard->all->count > 1 ? "--ask" : NULL, NULL);
	strlist_extend(&argv, &shard->cases, 0);
	line = strlist_shell_line(&argv);
	/* An oops that is survived may leave a CPU stuck on a lock, while another still answers. */
	return xasprintf(
		"echo 1 >/proc/sys/kernel/panic_on_oops\nspeed_up_perf\nopen_port\n%s <&3 >&3 3>&-\n",
		line);
}

/* Boots a guest there, if any case is left. */
static int start_shard(struct shards *all, size_t index, struct error *error)
{
	struct shard *shard = &all->items[index];
	int64_t slowdown = guest_slowdown(all->guest);
	AUTO_FREE char *job = NULL;

	if (all->session->search && search_has_work(all->session->search))
		strlist_add(&shard->cases, SEARCH_CASE);
	while (!all->session->search && take_case(shard) && all->count == 1)
		;
	if (!shard->cases.count)
		return 0;
	job = agent_job(shard);
	shard->boot = (struct boot){ .console_path = shard->console_path };
	if (guest_boot(all->guest, &(struct launch){ job, .on_host = shard->on_host }, &shard->boot,
		       error)) {
		strlist_free(&shard->cases);
		return -1;
	}
	receiver_open(&all->receivers[index], all->session,
		      &(struct stream_link){
			      .from_agent = shard->boot.port,
			      .to_agent = shard->boot.port,
			      .start_timeout_ns = BOOT_TIMEOUT_NS * slowdown,
			      .slowdown = all->session->options->free_timing ? 1 : EXACT_SLOWDOWN,
			      .more = take_case,
			      .context = shard });
	return 0;
}

static const char *why_lost(const char *console)
{
	return strstr(console, "Kernel panic") ? "the guest's kernel panicked"
					       : "the guest hung or stopped";
}

static int end_lost_program(struct search *search, const void *worker, const char *console,
			    struct error *error)
{
	const char *oops = console_oops(console);
	AUTO_FREE char *why = xasprintf("%.*s", (int)strcspn(oops ?: why_lost(console), "\n"),
					oops ?: why_lost(console));

	return search_lose(search, worker, why, oops, console, error);
}

/* An oops fails its case even if it is fatal, so that it can be bisected. Other ends are errors. */
static int end_lost_case(struct session *session, const char *name, const char *console,
			 struct error *error)
{
	const char *oops = console_oops(console);
	struct result result;

	if (!oops)
		return session_abandon(session, name, why_lost(console), console, error);
	result_init(&result, name, session->options->bound_ns);
	result.count_bound = session->options->count_bound;
	result_fail(&result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL, "the kernel crashed: %.*s",
		    (int)strcspn(oops, "\n"), oops);
	result.kernel_log = xstrdup(console);
	return session_result(session, &result, error);
}

static char *stop_shard(struct shard *shard)
{
	strlist_free(&shard->cases);
	return guest_halt(&shard->boot);
}

/* It gives STREAM_COMPLETE also for a guest that was lost, once that case has its result. */
static enum stream_end end_shard(struct shards *all, size_t index, struct error *error)
{
	AUTO(receiver_close) struct receiver ended = all->receivers[index];
	AUTO_FREE char *console = stop_shard(&all->items[index]);
	struct search *search = all->session->search;

	all->receivers[index] = (struct receiver){ .end = STREAM_COMPLETE };
	*error = ended.why;
	if (ended.end == STREAM_LOST && ended.running)
		return end_lost_case(all->session, ended.running, console, error) ? STREAM_FAILED
										  : STREAM_COMPLETE;
	if (ended.end == STREAM_LOST && search && search_awaits(search, &all->receivers[index]))
		return end_lost_program(search, &all->receivers[index], console, error)
			       ? STREAM_FAILED
			       : STREAM_COMPLETE;
	if (ended.end != STREAM_LOST && ended.end != STREAM_NO_START)
		return ended.end;
	error_format(error, 0, "the guest %s (%s). From %s:\n%s",
		     ended.end == STREAM_LOST ? "died outside any case" : "did not boot",
		     ended.why.text, all->items[0].console_path, *console ? console : "(nothing)");
	return STREAM_NO_START;
}

static enum stream_end run_shards(struct shards *all, struct error *error)
{
	enum stream_end end = STREAM_COMPLETE;

	while (end == STREAM_COMPLETE) {
		bool is_busy = false;

		for (size_t i = 0; i < all->count; i++) {
			if (!all->items[i].cases.count && start_shard(all, i, error))
				return STREAM_FAILED;
			is_busy |= all->items[i].cases.count > 0;
		}
		if (!is_busy)
			break;
		end = end_shard(all, receivers_run(all->receivers, all->count) - all->receivers,
				error);
	}
	return end;
}

/* The consoles of the other guests go behind the first's. */
static void append_console(const char *first, const char *other)
{
	AUTO_FD int fd = open(first, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	size_t size = 0;
	AUTO_FREE char *log = file_read(other, MAX_CONSOLE_SIZE, &size, &(struct error){ "" });

	if (log && !write_all(fd, log, size))
		unlink(other);
}

static size_t shard_count(const struct session *session, const struct guest *guest)
{
	const struct options *options = session->options;
	int64_t threads = options->free_timing ? guest->machine.cpu_count : 1;
	size_t room = options->jobs ?: host_room(threads, guest->machine.memory_mib);

	return session->search ? room : MIN(room, session->cases.count - session->results.count);
}

static enum stream_end run_guest(struct session *session, const struct guest *guest,
				 struct error *error)
{
	size_t count = shard_count(session, guest);
	AUTO_FREE struct shard *items = xcalloc(count, sizeof(*items));
	AUTO_FREE struct receiver *receivers = xcalloc(count, sizeof(*receivers));
	struct shards all = { session, guest, items, receivers, count };
	enum stream_end end;

	describe(session, guest);
	if (kernel_is_debug(&guest->kernel) && session->options->bound_ns <= LIVE_BOUND_NS)
		progress(
			"this kernel checks itself, so the cases that judge time may be inconclusive; --bound 50us suits it");
	progress_step("booting Linux %s in QEMU%s", guest->kernel.release,
		      count > 1 ? show_text(", %zu guests", count).text : "");
	for (size_t i = 0; i < count; i++) {
		items[i].all = &all;
		items[i].console_path = xasprintf("%s/" CONSOLE_FILE "%s", session->results.dir,
						  i ? show_text(".%zu", i + 1).text : "");
		receivers[i].end = STREAM_COMPLETE;
	}
	end = run_shards(&all, error);
	for (size_t i = count; i--;) {
		if (items[i].cases.count)
			free(stop_shard(&items[i]));
		/* Its case was not at fault, so it is left for another boot or for --resume. */
		if (receivers[i].running &&
		    session_withdraw(session, receivers[i].running, &(struct error){ "" }))
			end = STREAM_FAILED;
		receiver_close(&receivers[i]);
		if (i)
			append_console(items[0].console_path, items[i].console_path);
		free(items[i].console_path);
	}
	return end;
}

static int check(const struct options *options, struct error *error)
{
	return guest_check(options, error) ?: host_check_boot(options->kvm, error);
}

static int run(struct session *session, struct error *error)
{
	static const struct guest_extras none;
	enum stream_end end = STREAM_FAILED;
	struct guest guest;
	bool again = !guest_prepare(&guest, session->options, &none, error);

	while (again) {
		end = run_guest(session, &guest, error);
		again = end == STREAM_NO_START && guest_fix(&guest, error);
	}
	guest_free(&guest);
	return end == STREAM_COMPLETE ? 0 : -1;
}

static int doctor(const struct options *options, struct error *error)
{
	static const struct guest_extras none;
	AUTO(guest_free) struct guest guest = { 0 };
	AUTO_TEMPORARY char *dir = dir_temporary(error);
	AUTO_STRLIST struct strlist words = { 0 };
	AUTO_FREE char *script = NULL;

	strlist_add_all(&words, "perfproof", "doctor", "--intrusive", NULL);
	if (options->cpus)
		strlist_addf(&words, "--cpus=%s", options->cpus);
	script = strlist_shell_line(&words);
	if (!dir || guest_prepare(&guest, options, &none, error))
		return -1;
	return shell_run(&guest, &(struct shell){ script, dir, .timeout_ns = DOCTOR_TIMEOUT_NS },
			 error);
}

RUNNER(qemu) = {
	.name = "qemu",
	.check = check,
	.run = run,
	.doctor = doctor,
};
