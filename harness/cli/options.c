// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "api/case.h"

#define MAX_REPEAT 1000000
#define MAX_JOBS 256
/* The limit of QEMU's virt machine. */
#define MAX_GUEST_CPUS 512
/* Of 2,048. */
#define MAX_APPEND_LENGTH 1500

#ifdef __aarch64__
#define DEFAULT_TARGET "local"
#else
#define DEFAULT_TARGET "qemu"
#endif

const char *guest_flag_given(const struct arguments *arguments)
{
	static const struct flag flags[] = { GUEST_FLAGS };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flag_given(arguments, flags[i].name))
			return flags[i].name;
	return NULL;
}

bool several_boards_given(const struct arguments *arguments)
{
	AUTO_STRLIST struct strlist targets = { 0 };

	flag_values(arguments, "target", &targets);
	return targets.count > 1 || flag_given(arguments, "boards");
}

static const char *flag_that_needs_qemu(const struct arguments *arguments)
{
	const char *flag = guest_flag_given(arguments), *perf = flag_value(arguments, "perf");

	if (flag)
		return flag;
	/* Anything else names a program on the target. */
	if (perf && (!strcmp(perf, "tree") || !strcmp(perf, "latest") ||
		     !perf[strspn(perf, "0123456789.")]))
		return "perf with a version";
	return NULL;
}

static int parse_target(struct options *options, const struct arguments *arguments,
			struct error *error)
{
	const char *emulated = flag_that_needs_qemu(arguments);

	options->target = flag_value(arguments, "target");
	if (!options->target && emulated)
		options->target = "qemu";
	if (!options->target)
		options->target = DEFAULT_TARGET;
	if (emulated && strcmp(options->target, "qemu"))
		return fail(error, "--%s works only in QEMU, not with --target %s", emulated,
			    options->target);
	return 0;
}

static int parse_guest(struct options *options, const struct arguments *arguments,
		       struct error *error)
{
	options->machine = flag_value(arguments, "machine");
	options->kernel = flag_value(arguments, "kernel");
	options->cpu_model = flag_value(arguments, "cpu");
	options->append = flag_value(arguments, "append");
	flag_values(arguments, "config", &options->configs);
	flag_values(arguments, "fault", &options->faults);
	flag_values(arguments, "quirk", &options->quirks);
	if (flag_either(arguments, "timing", "exact", "free", &options->free_timing, error) ||
	    flag_either(arguments, "accel", "tcg", "kvm", &options->kvm, error))
		return -1;
	if (options->kvm && flag_given(arguments, "timing") && !options->free_timing)
		return fail(error, "--timing exact needs emulation, and not --accel kvm");
	options->free_timing |= options->kvm;
	if (options->append && strlen(options->append) > MAX_APPEND_LENGTH)
		return fail(error, "--append: the kernel's command line has room for %d more bytes",
			    MAX_APPEND_LENGTH);
	if (flag_integer(arguments, "counter-hz", 1000000, 1000000000, &options->counter_hz,
			 error) ||
	    flag_integer(arguments, "smp", 1, MAX_GUEST_CPUS, &options->cpu_count, error) ||
	    flag_integer(arguments, "memory", 128, 1 << 20, &options->memory_mib, error))
		return -1;
	return flag_integer(arguments, "jobs", 1, MAX_JOBS, &options->jobs, error);
}

/* "*" names no case in particular, and "etm-*" does. */
static bool names_trace_cases(const struct strlist *globs)
{
	for (size_t i = 0; i < globs->count; i++) {
		unsigned int common = ~0U;

		for_each_case(type)
			if (!fnmatch(globs->items[i], type->name, 0))
				common &= type->needs;
		if (common != ~0U && common & NEED_ETM)
			return true;
	}
	return false;
}

/* The terms go between the slashes of perf's event syntax, and must stay there. */
static int check_spe_terms(const char *terms, struct error *error)
{
	for (const char *at = terms; at && *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_=,", *at))
			return fail(error,
				    "--spe-terms: '%s' is not a list such as jitter=1,period=4096",
				    terms);
	return 0;
}

int flag_count_bound(const struct arguments *arguments, double *share, struct error *error)
{
	*share = DEFAULT_COUNT_BOUND;
	return flag_share(arguments, "count-bound", MIN_COUNT_BOUND, MAX_COUNT_BOUND, share, error);
}

int options_parse(struct options *options, const struct arguments *arguments, struct error *error)
{
	struct cpus cpus;

	*options = (struct options){
		.perf = flag_value(arguments, "perf"),
		.send_perf = flag_value(arguments, "send-perf"),
		.cpus = flag_value(arguments, "cpus"),
		.spe_terms = flag_value(arguments, "spe-terms"),
		.label = flag_value(arguments, "label"),
		.dir = flag_value(arguments, "output"),
		.intrusive = flag_given(arguments, "intrusive"),
		.force = flag_given(arguments, "force"),
		.resume = flag_given(arguments, "resume"),
		.bisect = flag_given(arguments, "bisect"),
		.bound_ns = LIVE_BOUND_NS,
		.repeat = 1,
		.seed = 1,
	};
	strlist_extend(&options->globs, &arguments->operands, 0);
	flag_values(arguments, "expect", &options->expect);
	flag_values(arguments, "require", &options->require);
	options->trace_named =
		names_trace_cases(&options->globs) || names_trace_cases(&options->require);
	if (options->cpus && cpus_parse(options->cpus, &cpus, error))
		return fail(error, "--cpus: %s", error->text);
	if (options->resume && (options->force || !options->dir))
		return fail(error, "--resume needs the run's directory, as -o DIR, and no --force");
	if (parse_target(options, arguments, error) || check_spe_terms(options->spe_terms, error) ||
	    flag_time(arguments, "bound", &options->bound_ns, error) ||
	    flag_count_bound(arguments, &options->count_bound, error) ||
	    flag_time(arguments, "duration", &options->duration_ns, error) ||
	    flag_integer(arguments, "repeat", 1, MAX_REPEAT, &options->repeat, error) ||
	    flag_integer(arguments, "seed", 0, INT64_MAX, &options->seed, error) ||
	    parse_guest(options, arguments, error))
		return -1;
	return 0;
}
