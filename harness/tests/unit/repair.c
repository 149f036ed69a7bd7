// SPDX-License-Identifier: GPL-2.0
/* perfproof repair. A synthetic recording has a twin with no fault, which gives the true times. */
#include <criterion/criterion.h>

#include "base/files.h"
#include "repair/repair.h"
#include "tests/support/analysis.h"
#include "tests/support/assert_text.h"
#include "tests/support/synth_run.h"

#define RUN(...) ((struct synth_run){ __VA_ARGS__ })
#define REPAIR "build/perfproof repair "
#define LATE "fixtures/recordings/spe-late.data"
#define MOST_CPUS 4
#define RECORDS 1500
#define TICK_NS 40

TestSuite(repair, .init = scratch_make, .fini = scratch_remove);

static FILE *record(const char *name, struct synth_run run)
{
	FILE *stream = fopen(scratch_path(name), "w+");
	struct synth *synth = synth_to(stream, run.seed % 3 == 1 ? FORM_PIPE : FORM_FILE);

	run.records = run.records ?: RECORDS;
	synth_run(synth, run);
	synth_free(synth);
	fflush(stream);
	return stream;
}

struct times {
	uint64_t ns[MOST_CPUS][RECORDS];
	size_t counts[MOST_CPUS];
};

static void add_time(void *context, const struct spe_sample *sample)
{
	struct times *times = context;

	cr_assert_lt(times->counts[sample->cpu], RECORDS);
	times->ns[sample->cpu][times->counts[sample->cpu]++] = sample->time_ns;
}

static struct times *read_times(FILE *stream)
{
	struct times *times = xcalloc(1, sizeof(*times));
	struct error error;

	rewind(stream);
	cr_assert(!spe_walk(stream, add_time, times, NULL, &error), "%s", error.text);
	return times;
}

static int64_t worst_error_ns(FILE *copy, struct synth_run run)
{
	AUTO_STREAM FILE *twin = NULL;
	AUTO_FREE struct times *ours = read_times(copy), *truth = NULL;
	int64_t worst_ns = 0;

	run.skew_ns = run.drift_ppm = run.cpu_skew_ns = run.step_ns = 0;
	run.raw_ticks = run.no_epoch = run.no_time_conv = false;
	twin = record("twin", run);
	truth = read_times(twin);
	cr_assert(truth->counts[0] && !memcmp(ours->counts, truth->counts, sizeof(ours->counts)));
	for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
		for (size_t i = 0; i < ours->counts[cpu]; i++)
			worst_ns = MAX(worst_ns,
				       llabs((int64_t)(ours->ns[cpu][i] - truth->ns[cpu][i])));
	return worst_ns;
}

/* The copy must pass, and every time in it must be true to within the remainder, which it returns.
 */
static int64_t expect_repair(struct synth_run run, const char *change)
{
	const struct analyze_options options = { .bound_ns = 10 * NS_PER_MS };
	AUTO_STREAM FILE *original = record("original", run),
			 *copy = fopen(scratch_path("copy"), "w+");
	AUTO(repair_report_free) struct repair_report report = { 0 };
	AUTO(analysis_free) struct analysis analysis = { 0 };
	AUTO_FREE char *said = NULL;
	struct error error;
	int64_t error_ns;

	rewind(original);
	cr_assert(!repair(original, "original", copy, &report, &error), "seed %d: %s",
		  (int)run.seed, error.text);
	said = strlist_join(&report.texts, "\n");
	cr_assert(report.is_changed, "seed %d: %s", (int)run.seed, said);
	assert_has(said, change);
	rewind(copy);
	cr_assert(!analyze_stream(copy, &options, &analysis, &error), "%s", error.text);
	for (size_t i = 0; i < analysis.result_count; i++)
		cr_assert_neq(analysis.results[i]->status, STATUS_FAIL, "seed %d: %s",
			      (int)run.seed, analysis.results[i]->reason);
	cr_assert_eq(analysis_find(&analysis, "spe-alignment")->status, STATUS_PASS, "seed %d: %s",
		     (int)run.seed, analysis_find(&analysis, "spe-alignment")->reason);
	error_ns = worst_error_ns(copy, run);
	cr_assert_leq(error_ns, report.remainder_ns + TICK_NS, "seed %d: off by %lld ns:\n%s",
		      (int)run.seed, (long long)error_ns, said);
	return report.remainder_ns;
}

Test(repair, each_shape_is_named_and_leaves_microseconds)
{
	static const struct {
		struct synth_run run;
		const char *change;
	} shapes[] = {
		{ { .skew_ns = 213980 * NS_PER_MS },
		  "time_zero in TIME_CONV now moves SPE time by -213.9" },
		{ { .skew_ns = -50000 }, "now moves SPE time by +" },
		{ { .no_epoch = true }, "now moves SPE time by -" },
		{ { .raw_ticks = true }, "MHz, not 1000 MHz" },
		{ { .no_time_conv = true }, "it now has a TIME_CONV record" },
		{ { .drift_ppm = 5000 }, "a counter of 25.12" },
		{ { .step_ns = 3 * NS_PER_MS }, "on CPUs 0-1 after a step were moved by" },
		{ { .step_ns = -3 * NS_PER_MS }, "on CPUs 0-1 after a step were moved by" },
		{ { .cpu_skew_ns = 400000 }, "the timestamps on CPU 1 were moved by -" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		cr_assert_lt(expect_repair(shapes[i].run, shapes[i].change), 10 * NS_PER_US, "%zu",
			     i);
}

static int64_t random_size(uint64_t *random, int64_t least, int most_doublings)
{
	int64_t size = (int64_t)random_between(random, least, 2 * least)
		       << random_between(random, 0, most_doublings);

	return random_next(random) & 1 ? size : -size;
}

Test(repair, the_remainder_holds_for_any_size_in_any_mode)
{
	for (uint64_t seed = 0; seed < 60; seed++) {
		uint64_t random = seed, mode = random_next(&random);
		struct synth_run run = { .seed = seed,
					 .cpus = 2 + (mode >> 8) % 3,
					 .layout = (mode >> 16) % 4,
					 .system_wide = mode & 1,
					 .no_context = (mode & 6) == 6,
					 .trace_first = (mode & 24) == 24,
					 .auxtrace_bytes = 4096 };
		int64_t size_ns = random_size(&random, 200 * NS_PER_US, 12);

		if (seed % 5 == 0 || (mode & 96) == 96)
			run.skew_ns = random_size(&random, 200 * NS_PER_US, 12);
		run.cpu_skew_ns = seed % 5 == 1 ? size_ns : 0;
		run.step_ns = seed % 5 == 2 ? size_ns : 0;
		run.drift_ppm = seed % 5 == 3 ? random_size(&random, 8000, 4) : 0;
		run.raw_ticks = seed % 5 == 4;
		expect_repair(run, "may still be off by up to");
	}
}

/* As perf record -a writes. Raw ticks then fit under an offset too, and at the wrong rate. */
Test(repair, raw_ticks_in_one_aux_record_for_each_cpu_are_stretched)
{
	for (uint64_t seed = 0; seed < 6; seed++)
		expect_repair(RUN(.seed = seed, .raw_ticks = true, .system_wide = true,
				  .auxtrace_bytes = 1 << 20),
			      "MHz, not 1000 MHz");
}

Test(repair, snapshots_that_begin_in_mid_record_are_repaired)
{
	expect_repair(RUN(.snapshot_bytes = 8192, .skew_ns = NS_PER_S), "time_zero");
	expect_repair(RUN(.snapshot_bytes = 8192, .cpu_skew_ns = NS_PER_S), "on CPU 1");
	expect_repair(RUN(.snapshot_bytes = 8192, .step_ns = -NS_PER_S), "after a step");
}

Test(repair, a_file_with_no_error_gives_an_exact_copy)
{
	assert_exit(
		0,
		"for name in spe-truncated spe-snapshots; do\n" REPAIR
		"fixtures/recordings/$name.data -o $T/$name; cmp fixtures/recordings/$name.data $T/$name\n"
		"done");
	assert_has(scratch_output(), "an exact copy");
	assert_exit(0,
		    REPAIR LATE " -o $T/once; " REPAIR "$T/once -o $T/twice; cmp $T/once $T/twice");
}

Test(repair, the_copy_is_marked_for_analyze_and_in_a_bundle)
{
	assert_exit(0, "cp " LATE " $T/late; " REPAIR "$T/late -o $T/copy; cmp " LATE " $T/late");
	assert_has(scratch_output(), "which is marked as repaired");
	assert_exit(0, "build/perfproof analyze $T/copy --bound 2ms --require spe-alignment");
	assert_has(scratch_output(), "repaired");
	assert_has(scratch_output(), "time_zero in TIME_CONV now moves SPE time by");
	assert_exit(1, "build/perfproof analyze $T/copy --require etm-decode -o $T/out");
	assert_exit(0, "build/perfproof bundle $T/out -o $T/bundle.tar.zst");
	assert_exit(1, "build/perfproof replay $T/bundle.tar.zst");
	assert_has(scratch_output(), "time_zero in TIME_CONV now moves SPE time by");
}

static void expect_refusal(struct synth_run run, const char *why)
{
	fclose(record("bad", run));
	assert_exit(EXIT_BROKEN, REPAIR "$T/bad -o $T/copy");
	assert_has(scratch_output(), why);
	assert_exit(0, "! ls $T/copy*");
}

Test(repair, what_cannot_be_repaired_is_refused_with_the_way_on_and_leaves_no_file)
{
	expect_refusal(RUN(.zero = true), "3,000 of 3,000 SPE timestamps are 0");
	expect_refusal(RUN(.zero = true), "perf report --itrace=Zi1i -i /");
	expect_refusal(RUN(.stuck = true), "holds no times");
	expect_refusal(RUN(.spike_ns = 5 * NS_PER_MS), "no offset, drift or single step fits");
	expect_refusal(RUN(.step_ns = NS_PER_S, .drift_ppm = 90000), "cannot be repaired");
	expect_refusal(RUN(.wrong_context = true, .system_wide = true), "spe-context fails");
}

Test(repair, neither_the_original_nor_another_file_is_lost)
{
	assert_exit(0, "cp " LATE " $T/a; ln $T/a $T/hard; ln -s a $T/soft; echo mine >$T/other");
	assert_exit(EXIT_BROKEN, REPAIR "$T/a -o $T/hard --force");
	assert_has(scratch_output(), "is the original");
	assert_exit(EXIT_BROKEN, REPAIR "$T/a -o $T/soft --force");
	assert_exit(EXIT_BROKEN, REPAIR "$T/a -o $T/other");
	assert_has(scratch_output(), "--force");
	assert_exit(EXIT_BROKEN, REPAIR "Makefile -o $T/other --force");
	assert_has(scratch_output(), "it is not a perf.data");
	assert_exit(EXIT_BROKEN, REPAIR "$T/a -o $T/missing/copy");
	assert_has(scratch_output(), "cannot write");
	assert_exit(EXIT_BROKEN, REPAIR "$T/a");
	assert_has(scratch_output(), "-o FILE");
	assert_exit(0,
		    "cmp " LATE " $T/a; grep -x mine $T/other; " REPAIR "$T/a -o $T/other --force");
}
