// SPDX-License-Identifier: GPL-2.0
/* bench PERFPROOF SCRATCH_FILE: holds analyze and repair to their promises of speed and memory. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/cost.h"
#include "tests/support/synth_profile.h"
#include "tests/support/synth_run.h"

#define RUNS 5
#define CPUS 4
#define MIN_SPEEDUP_OVER_SAMPLES 20
#define MIN_SPEEDUP_OVER_DECODE 2
#define MAX_MEMORY_MIB 64
#define MAX_TIMES_PERF_STATS 1.5
#define MAX_TIMES_ANALYZE_AND_COPY 3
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

static int end_file(struct synth *synth, FILE *out, double *megabytes, struct error *error)
{
	synth_free(synth);
	*megabytes = (double)ftello(out) / 1e6;
	return fclose(out) ? fail_errno(error, "cannot write the recording") : 0;
}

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
	return end_file(synth, out, megabytes, error);
}

static int measure_ours(const char *program, const char *path, struct cost *cost,
			struct error *error)
{
	return measure_cost(cost, RUNS, 0, error, program, "analyze", path, NULL);
}

static int measure_perf(const char *path, struct cost *samples, struct cost *decode,
			struct error *error)
{
	return measure_cost(samples, 1, 0, error, "perf", "script", "-i", path, "--itrace=i1i",
			    "--ns", "-F", "cpu,time,ip", NULL)
		       ?: measure_cost(decode, RUNS, 0, error, "perf", "script", "-i", path,
				       "--itrace=e", NULL);
}

/* Returns how many promises were broken, or -1. */
static int bench_spe(const char *program, const char *path, struct error *error)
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

/* About 1 GB each. Short call chains make the most samples of that, and so the most work. */
static const struct synth_profile profiles[] = {
	{ .cpus = CPUS, .slices = 75000, .chain_depth = 32, .no_switches = true },
	{ .cpus = CPUS, .slices = 200000, .chain_depth = 8, .no_switches = true },
	{ .cpus = CPUS, .slices = 115000, .chain_depth = 16, .is_timer = true, .is_noisy = true },
};

static int bench_profiles(const char *program, const char *path, struct error *error)
{
	struct cost ours, perf;
	int broken = 0;

	printf("\n%-28s %5s  %17s  %s\n", "wall time", "MB", "perfproof analyze",
	       "perf report --stats");
	for (const struct synth_profile *profile = profiles;
	     profile < profiles + ARRAY_SIZE(profiles); profile++) {
		FILE *out = fopen(path, "w");
		struct synth *synth;
		double megabytes;
		bool holds;

		if (!out)
			return fail_errno(error, "cannot create %s", path);
		synth = synth_to(out, FORM_FILE);
		synth_profile(synth, *profile);
		if (end_file(synth, out, &megabytes, error) ||
		    measure_ours(program, path, &ours, error) ||
		    measure_cost(&perf, RUNS, 0, error, "perf", "report", "--stats", "-i", path,
				 NULL))
			return -1;
		holds = ours.wall_s <= MAX_TIMES_PERF_STATS * perf.wall_s &&
			ours.memory_mib <= MAX_MEMORY_MIB;
		printf("chains of %2d%-16s %5.0f  %6.3f s %4.0f MiB  %6.3f s; ours takes %.2f times that%s\n",
		       (int)profile->chain_depth, profile->no_switches ? "" : ", with switches",
		       megabytes, ours.wall_s, ours.memory_mib, perf.wall_s,
		       ours.wall_s / perf.wall_s, holds ? "" : "  FAILED");
		broken += !holds;
	}
	return broken;
}

static const struct shape faults[] = {
	{ "offset, -a",
	  { .records = 1400000, .system_wide = true, .skew_ns = 214 * NS_PER_S },
	  false },
	{ "one CPU, per task",
	  { .layout = SYNTH_PADDED, .records = 800000, .cpu_skew_ns = NS_PER_MS },
	  false },
	{ "drift, -a", { .records = 1400000, .system_wide = true, .drift_ppm = 500 }, false },
	{ "raw ticks, -a", { .records = 1400000, .system_wide = true, .raw_ticks = true }, false },
	{ "step, -a", { .records = 1400000, .system_wide = true, .step_ns = NS_PER_MS }, false },
	{ "step, per task", { .records = 1400000, .step_ns = NS_PER_MS }, false },
};

static int bench_repair(const char *program, const char *path, const char *copy,
			struct error *error)
{
	struct cost analyze, cp, repair;
	double megabytes, times;
	int broken = 0;

	printf("\n%-17s %5s  %17s  %8s  %8s\n", "wall time", "MB", "perfproof repair", "analyze",
	       "cp");
	for (const struct shape *fault = faults; fault < faults + ARRAY_SIZE(faults); fault++) {
		bool holds;

		if (generate(path, fault->run, &megabytes, error) ||
		    measure_cost(&analyze, RUNS, EXIT_FAILED, error, program, "analyze", path,
				 NULL) ||
		    measure_cost(&cp, RUNS, 0, error, "cp", "--remove-destination", path, copy,
				 NULL) ||
		    measure_cost(&repair, RUNS, 0, error, program, "repair", path, "-o", copy,
				 "--force", NULL))
			return -1;
		times = repair.wall_s / (analyze.wall_s + cp.wall_s);
		holds = times <= MAX_TIMES_ANALYZE_AND_COPY && repair.memory_mib <= MAX_MEMORY_MIB;
		printf("%-17s %5.0f  %6.3f s %4.0f MiB  %6.3f s  %6.3f s; it takes %.2f times both%s\n",
		       fault->name, megabytes, repair.wall_s, repair.memory_mib, analyze.wall_s,
		       cp.wall_s, times, holds ? "" : "  FAILED");
		broken += !holds;
	}
	return broken;
}

static int bench(const char *program, const char *path, struct error *error)
{
	AUTO_FREE char *copy = xasprintf("%s.copy", path);
	int spe = bench_spe(program, path, error);
	int ordinary = spe < 0 ? -1 : bench_profiles(program, path, error);
	int repairs = ordinary < 0 ? -1 : bench_repair(program, path, copy, error);

	unlink(copy);
	return repairs < 0 ? -1 : spe + ordinary + repairs;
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
