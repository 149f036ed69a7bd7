// SPDX-License-Identifier: GPL-2.0
/* bench PERFPROOF SCRATCH_FILE: holds analyze to its promises of speed and memory. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "tests/support/synth_run.h"

#define RUNS 5
#define CPUS 4
#define MIN_SPEEDUP_OVER_SAMPLES 20
#define MIN_SPEEDUP_OVER_DECODE 2
#define MAX_MEMORY_MIB 64
#define LARGER 10
#define MAX_GROWTH (1.5 * LARGER)

struct shape {
	const char *name;
	struct synth_run run;
	bool is_worst_case; /* held only to the lesser target */
};

/* Each is a little over 200 MB. */
static const struct shape shapes[] = {
	{ "compact, -a",
	  { .layout = SYNTH_COMPACT, .records = 1400000, .system_wide = true },
	  false },
	{ "padded, -a", { .layout = SYNTH_PADDED, .records = 800000, .system_wide = true }, false },
	{ "padded, per task", { .layout = SYNTH_PADDED, .records = 800000 }, false },
	{ "shuffled, -a",
	  { .layout = SYNTH_SHUFFLED, .records = 1200000, .system_wide = true },
	  true },
};

struct cost {
	double cpu_s, memory_mib;
};

static int generate(const char *path, struct synth_run run, double *megabytes, struct error *error)
{
	FILE *out = fopen(path, "w");
	struct synth *synth;

	if (!out)
		return fail_errno(error, "cannot create %s", path);
	run.cpus = CPUS;
	run.turn_records = 200;
	run.spacing_ns = 2 * NS_PER_US;
	run.auxtrace_bytes = 2 << 20;
	synth = synth_to(out, FORM_FILE);
	synth_run(synth, run);
	synth_free(synth);
	*megabytes = (double)ftello(out) / 1e6;
	return fclose(out) ? fail_errno(error, "cannot write %s", path) : 0;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The least CPU time of some runs, which a busy machine disturbs less than it does the clock. */
static int measure(struct strlist *argv, int runs, struct cost *cost, struct error *error)
{
	int status = 0;

	*cost = (struct cost){ .cpu_s = 1e9 };
	while (runs-- && !status) {
		pid_t pid = process_start(argv, (struct child_io){ 0 }, error);
		struct rusage usage = { 0 };
		int exit_status;

		if (pid < 0)
			status = -1;
		else if (wait4(pid, &exit_status, 0, &usage) != pid || exit_status)
			status = fail(error, "%s %s failed", argv->items[0], argv->items[1]);
		cost->cpu_s = MIN(cost->cpu_s, seconds(usage.ru_utime) + seconds(usage.ru_stime));
		cost->memory_mib = MAX(cost->memory_mib, (double)usage.ru_maxrss / 1024);
	}
	strlist_free(argv);
	return status;
}

static int measure_ours(const char *program, const char *path, struct cost *cost,
			struct error *error)
{
	struct strlist argv = { 0 };

	strlist_add_all(&argv, program, "analyze", path, NULL);
	return measure(&argv, RUNS, cost, error);
}

static int measure_perf(const char *path, struct cost *samples, struct cost *decode,
			struct error *error)
{
	struct strlist full = { 0 }, bare = { 0 };

	strlist_add_all(&full, "perf", "script", "-i", path, "--itrace=i1i", "--ns", "-F",
			"cpu,time,ip", NULL);
	if (measure(&full, 1, samples, error))
		return -1;
	strlist_add_all(&bare, "perf", "script", "-i", path, "--itrace=e", NULL);
	return measure(&bare, RUNS, decode, error);
}

/* Returns how many promises were broken, or -1. */
static int bench(const char *program, const char *path, struct error *error)
{
	struct synth_run larger = shapes[0].run;
	struct cost ours, first = { 0 }, samples, decode;
	double megabytes;
	int broken = 0;

	printf("%-17s %5s  %17s  %17s  %25s\n", "CPU time", "MB", "perfproof analyze",
	       "--itrace=i1i", "--itrace=e");
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		bool holds;

		if (generate(path, shapes[i].run, &megabytes, error) ||
		    measure_ours(program, path, &ours, error) ||
		    measure_perf(path, &samples, &decode, error))
			return -1;
		holds = (shapes[i].is_worst_case ||
			 samples.cpu_s >= MIN_SPEEDUP_OVER_SAMPLES * ours.cpu_s) &&
			decode.cpu_s >= MIN_SPEEDUP_OVER_DECODE * ours.cpu_s &&
			ours.memory_mib <= MAX_MEMORY_MIB;
		printf("%-17s %5.0f  %6.3f s %4.0f MiB  %8.2f s %5.0fx  %7.3f s %5.1fx %4.0f MiB%s\n",
		       shapes[i].name, megabytes, ours.cpu_s, ours.memory_mib, samples.cpu_s,
		       samples.cpu_s / ours.cpu_s, decode.cpu_s, decode.cpu_s / ours.cpu_s,
		       decode.memory_mib,
		       !holds			 ? "  FAILED"
		       : shapes[i].is_worst_case ? "  (worst case)"
						 : "");
		fflush(stdout);
		broken += !holds;
		if (!i)
			first = ours;
	}
	larger.records *= LARGER;
	if (generate(path, larger, &megabytes, error) || measure_ours(program, path, &ours, error))
		return -1;
	broken += ours.cpu_s > MAX_GROWTH * first.cpu_s || ours.memory_mib > MAX_MEMORY_MIB;
	printf("%-17s %5.0f  %6.3f s %4.0f MiB  (%.1f times as long for %d times the size)\n",
	       shapes[0].name, megabytes, ours.cpu_s, ours.memory_mib, ours.cpu_s / first.cpu_s,
	       LARGER);
	return broken;
}

int main(int argc, char **argv)
{
	struct error error;
	int broken;

	if (argc != 3) {
		progress("usage: bench PERFPROOF SCRATCH_FILE");
		return EXIT_BROKEN;
	}
	broken = bench(argv[1], argv[2], &error);
	unlink(argv[2]);
	if (broken < 0)
		progress("bench: %s", error.text);
	else if (broken)
		progress("bench: %d of its targets were missed", broken);
	return broken < 0 ? EXIT_BROKEN : broken > 0;
}
