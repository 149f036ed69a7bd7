// SPDX-License-Identifier: GPL-2.0
/* bundle and replay, called in this process so that the sanitizers see them. */
#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>

#include "api/case.h"
#include "base/files.h"
#include "bundle/archive.h"
#include "bundle/bundle.h"
#include "bundle/cut.h"
#include "check/time/timing.h"
#include "check/time/timing_state.h"
#include "perfdata/reader.h"
#include "tests/support/analysis.h"
#include "tests/support/assert_text.h"
#include "tests/support/sample_runs.h"
#include "tests/support/scratch.h"
#include "tests/support/synth_run.h"

#define PROGRAM "build/perfproof"
#define RECORDS 30000 /* on each CPU: about 3 MB in all */
#define SECRET_ADDRESS UINT64_C(0xffff800008c0ffee)

static struct error error;
static char *paths[16];
static size_t path_count;

static void end(void)
{
	while (path_count)
		free(paths[--path_count]);
	scratch_remove();
}

TestSuite(bundle, .init = scratch_make, .fini = end);

/* As scratch_path(), but it lasts. */
static const char *at(const char *name)
{
	for (size_t i = 0; i < path_count; i++)
		if (!strcmp(paths[i], scratch_path(name)))
			return paths[i];
	return paths[path_count++] = xstrdup(scratch_path(name));
}

static void record_and_analyze(struct synth_run run, enum recording_form form)
{
	FILE *out = fopen(at("perf.data"), "we");
	struct synth *synth = synth_to(out, form);

	synth_run(synth, run);
	synth_free(synth);
	fclose(out);
	assert_exit(1, PROGRAM " analyze $T/perf.data -o $T/out --force");
}

/* Leaves b.tar, and b/ unpacked. */
static int make(const char *glob, const char *redact)
{
	struct bundle_options options = { .force = true };
	FILE *listing = fopen(at("listing"), "we");
	int status;

	strlist_add_all(&options.cases, glob, NULL);
	strlist_add_all(&options.redact, redact, NULL);
	status = bundle_make(at("out"), at("b.tar"), &options, listing, &error);
	fclose(listing);
	strlist_free(&options.cases);
	strlist_free(&options.redact);
	if (!status)
		assert_exit(0, "cd $T && rm -rf b && tar xf b.tar && cmp listing b/README.txt");
	return status;
}

static int replay(struct results *results)
{
	return bundle_replay(at("b.tar"), &(struct strlist){ 0 }, results, &error);
}

static void assert_stands(const char *diagnosis)
{
	struct results again;

	cr_assert(!replay(&again), "%s", error.text);
	cr_assert_eq(again.count, 1);
	cr_assert_str_eq(again.items->diagnosis, diagnosis, "%s", again.items->reason);
	assert_has(again.items->notes.items[0], "the verdict stands");
	cr_assert_eq(results_exit_code(&again), EXIT_FAILED);
	results_free(&again);
}

/* As a sender might, after an edit. */
static void repack(const char *edit)
{
	assert_exit(0,
		    "cd $T/b && %s && rm SHA256SUMS && sha256sum $(find * -type f) >../sums && "
		    "mv ../sums SHA256SUMS && cd .. && tar cf b.tar b",
		    edit);
}

Test(bundle, a_cut_recording_is_small_and_replays_to_the_same_diagnosis)
{
	static const struct {
		const char *check, *diagnosis;
		struct synth_run run;
	} faults[] = {
		{ "spe-alignment", "offset", { .skew_ns = 50000 } },
		{ "spe-alignment", "offset", { .skew_ns = -50000, .system_wide = true } },
		{ "spe-alignment", "offset", { .skew_ns = 50000, .snapshot_bytes = 32768 } },
		{ "spe-alignment", "drift", { .drift_ppm = 500, .layout = SYNTH_UNKNOWN } },
		{ "spe-alignment", "step", { .step_ns = 80000, .trace_first = true } },
		{ "spe-alignment", "cpu-offset", { .cpu_skew_ns = 200000 } },
		{ "spe-order", "zero", { .zero = true } },
		{ "spe-context", "wrong-task", { .wrong_context = true } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct synth_run run = faults[i].run;

		run.records = RECORDS;
		record_and_analyze(run, i % 2 ? FORM_PIPE : FORM_FILE);
		cr_assert(!make(faults[i].check, NULL), "%s", error.text);
		/* Too few wrong ids look like a pid namespace, so that cut must grow. */
		cr_assert_eq(file_bytes(at("b.tar")) > 400000, run.wrong_context, "fault %zu", i);
		assert_stands(faults[i].diagnosis);
		assert_exit(0, "! expand $T/b/README.txt $T/b/*/mail.txt | grep '.\\{73\\}'");
	}
}

static void collect(void *context, const struct spe_sample *sample)
{
	text_add(context, "%d %llx %llx %llx %llx\n", sample->cpu,
		 (unsigned long long)sample->record->ticks, (unsigned long long)sample->record->pc,
		 (unsigned long long)sample->aux_rec->after_ns,
		 (unsigned long long)sample->aux_rec->before_ns);
}

static void list_samples(const char *recording, const char *name)
{
	FILE *in = fopen(at(recording), "re");
	struct text lines = { 0 };

	cr_assert(!spe_walk(in, collect, &lines, NULL, &error), "%s", error.text);
	fclose(in);
	cr_assert(!file_replace(at(name), text_get(&lines), lines.length, &error));
	text_free(&lines);
}

Test(bundle, a_cut_invents_nothing_and_keeps_the_measurement)
{
	struct results whole, again;

	record_and_analyze((struct synth_run){ .records = 6000, .skew_ns = 50000 }, FORM_FILE);
	cr_assert(!make(NULL, NULL), "%s", error.text);
	list_samples("perf.data", "whole");
	list_samples("b/spe-alignment/perf.data", "cut");
	assert_exit(0, "test -s $T/cut && ! grep -vxFf $T/whole $T/cut");
	cr_assert(!results_load(&whole, at("out"), &error) && !replay(&again));
	cr_assert(again.items->samples < 1200);
	/* Its first timestamp may bind most tightly and yet not count, as it could be right. */
	for (size_t i = 0; i < 2; i++) {
		int64_t more_ns = again.items->error_ns[i] -
				  results_find(&whole, "spe-alignment")->error_ns[i];

		cr_assert((i ? more_ns >= 0 : more_ns <= 0) && llabs(more_ns) <= 500, "%s",
			  again.items->reason);
	}
	results_free(&whole);
	results_free(&again);
}

Test(bundle, replay_judges_the_evidence_and_not_the_stored_verdict)
{
	struct results again;
	FILE *out;
	struct synth *synth;

	record_and_analyze((struct synth_run){ .skew_ns = 50000 }, FORM_FILE);
	cr_assert(!make(NULL, NULL), "%s", error.text);
	out = fopen(at("b/spe-alignment/perf.data"), "we");
	synth = synth_to(out, FORM_FILE);
	synth_run(synth, (struct synth_run){ 0 });
	synth_free(synth);
	fclose(out);
	repack("true");
	cr_assert(!replay(&again), "%s", error.text);
	cr_assert_eq(again.items->status, STATUS_PASS);
	assert_has(again.items->notes.items[0], "does NOT stand");
	results_free(&again);

	repack("sed -i 's,\"spe-alignment,\"../x,' bundle.json");
	cr_assert(replay(&again));
	assert_has(error.text, "which is no failure");
	repack("sed -i 's/\"format\": 1/\"format\": 2/' bundle.json");
	assert_exit(99, PROGRAM " replay $T/b.tar");
	assert_has(scratch_output(), "needs a newer perfproof");
}

/* A faulty recording, with a secret in each place that perf has for one. */
static void record_secrets(void)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.sample_type =
			SYNTH_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN,
	};
	const struct {
		uint32_t pid, tid;
		char comm[16];
	} comm = { 7, 7, "secret-comm" };
	const struct origin origin = { 900, 0, 7, 1 };
	FILE *out = fopen(at("secret-path.data"), "we");
	struct synth *synth = synth_to(out, FORM_PIPE);

	synth_event(synth, "faults", &attr, origin.id, 1);
	synth_run(synth, (struct synth_run){ .records = 500, .skew_ns = 50000 });
	synth_text_feature(synth, FEATURE_HOSTNAME, "secret-host");
	synth_text_feature(synth, FEATURE_CMDLINE, "perf record -- secret-job");
	synth_record(synth, PERF_RECORD_COMM, 0, &comm, sizeof(comm), &origin);
	synth_sample(synth, &(struct sample){ .id = origin.id,
					      .time_ns = 2,
					      .ip = SECRET_ADDRESS,
					      .addr = SECRET_ADDRESS });
	synth_free(synth);
	fclose(out);
	assert_exit(1, PROGRAM " analyze $T/secret-path.data -o $T/out");
	assert_exit(0,
		    "printf 'secret-host: pc ffff800008c0ffee\nKernel command line: secret-boot\n' "
		    ">$T/out/console.log");
}

static void count_kernel_pcs(void *context, const struct spe_sample *sample)
{
	uint64_t pc = sample->record->pc;

	((size_t *)context)[pc == BLANK_ADDRESS] += is_kernel_address(pc);
}

Test(bundle, each_kind_of_secret_leaves_every_file_and_only_when_asked)
{
	static const char *const secrets[][2] = {
		{ "hosts", "secret-host" },
		{ "commands", "secret-job" },
		{ "commands", "secret-comm" },
		{ "commands", "secret-path" },
		{ "commands", "secret-boot" },
		{ "addresses", "800008c0ffee" },
		{ "addresses", "\\xee\\xff\\xc0\\x08" },
	};
	static const char *const kinds[] = { "hosts", "commands", "addresses", "all" };

	record_secrets();
	for (size_t k = 0; k < ARRAY_SIZE(kinds); k++) {
		bool all = !strcmp(kinds[k], "all");
		size_t pcs[2] = { 0 };
		FILE *in;

		cr_assert(!make(NULL, kinds[k]), "%s", error.text);
		assert_stands("offset");
		for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
			cr_assert_eq(
				scratch_shell("LC_ALL=C grep -qaP '%s' $T/b.tar", secrets[i][1]),
				all || !strcmp(kinds[k], secrets[i][0]), "%s under %s",
				secrets[i][1], kinds[k]);
		in = fopen(at("b/spe-alignment/perf.data"), "re");
		cr_assert(!spe_walk(in, count_kernel_pcs, pcs, NULL, &error));
		fclose(in);
		cr_assert(k < 2 ? pcs[0] && !pcs[1] : !pcs[0] && pcs[1], "%s", kinds[k]);
	}
}

struct row {
	uint64_t after_ns, time_ns, before_ns;
};

static const struct table_type rows = { "rows", "after_ns time_ns before_ns", sizeof(struct row) };

static void judge_rows(struct evidence *in, struct result *result)
{
	const struct timing_claim claim = { .subject = "time", .min_samples = 10 };
	struct table *table = table_open(in, &rows);
	struct timing *timing = timing_new();
	struct row row;

	while (table_next(table, &row))
		timing_add(timing, &(struct observation){ 0, row.time_ns / 40, row.time_ns,
							  row.after_ns, row.before_ns, 0 });
	if (result->bound_ns == 777)
		timing_judge(timing, &claim, result);
	timing_free(timing);
}

/* A run of a case that only this test's process knows, and whose judge needs the stored bound. */
static void run_rows(int64_t skew_ns, enum status status)
{
	static const struct case_type type = { "clock-rows", "rows hold", .judge = judge_rows };
	struct evidence *evidence;
	struct results results;
	struct result result;
	struct table *table;
	uint64_t state = 1;

	if (!case_find(type.name))
		registry_add(&case_registry, &type);
	cr_assert(!dir_remove(at("out"), &error) && !dir_make(at("out/clock-rows"), &error));
	evidence = evidence_in_dir(at("out/clock-rows"));
	table = table_create(evidence, &rows);
	for (uint64_t ns = NS_PER_S; ns < 2 * NS_PER_S; ns += 20000)
		table_add(table, &(struct row){ ns - random_between(&state, 50, 900), ns + skew_ns,
						ns + random_between(&state, 50, 900) });
	cr_assert(!evidence_finish(evidence, &error));
	result_init(&result, type.name, 777);
	case_judge(&type, evidence, &result);
	evidence_free(evidence);
	if (result.status == STATUS_PASS && status == STATUS_FAIL)
		result_fail(&result, DIAGNOSIS_KERNEL_WARNING, SUSPECT_KERNEL, "the kernel warned");
	result.status = status;
	sample_run(&results, "board", 0);
	results.dir = xstrdup(at("out"));
	results_add(&results, &result);
	cr_assert(!results_save(&results, &error) &&
		  !detail_save(at("out"), results.items, &error));
	results_free(&results);
}

Test(bundle, a_run_s_table_is_cut_and_judged_with_the_stored_bound)
{
	run_rows(5000, STATUS_XFAIL);
	assert_exit(0, "echo private >$T/private && ln -s $T/private $T/out/clock-rows/link");
	cr_assert(!make(NULL, NULL), "%s", error.text);
	cr_assert(file_bytes(at("b/clock-rows/rows.tsv")) < 50000);
	cr_assert(!file_exists(at("b/clock-rows/link")));
	assert_stands("offset");
	assert_exit(0, "cat $T/b/clock-rows/mail.txt");
	assert_has(scratch_output(),
		   "Wrong times:  50,000 of 50,000 comparisons with reference times prove\n"
		   "                an error (100%)\n  Failure rate: 1 of 1 run\n");
	assert_has(scratch_output(), "  perfproof run clock-rows\n");
}

Test(bundle, a_failure_that_no_judge_sees_is_not_replayed_as_a_pass)
{
	struct results again;

	run_rows(0, STATUS_FAIL);
	cr_assert(!make(NULL, NULL) && !replay(&again), "%s", error.text);
	cr_assert_eq(results_exit_code(&again), EXIT_NOTHING_CHECKED);
	results_free(&again);
}

Test(bundle, what_cannot_be_bundled_is_refused_and_leaves_no_file)
{
	run_rows(0, STATUS_PASS);
	cr_assert(make(NULL, NULL));
	assert_has(error.text, "no check failed");
	assert_exit(0, "rm -r $T/out");
	record_and_analyze((struct synth_run){ .skew_ns = 50000 }, FORM_FILE);
	cr_assert(make("etm-*", NULL));
	assert_has(error.text, "matches 'etm-*'");
	assert_exit(99, PROGRAM " bundle $T/out -o $T/perf.data");
	assert_has(scratch_output(), "--force replaces it");
	assert_exit(0, "truncate -s 3000 $T/perf.data");
	cr_assert(make(NULL, NULL));
	assert_has(error.text, "perf.data");
	assert_exit(0, "rm $T/perf.data");
	cr_assert(make(NULL, NULL));
	assert_has(error.text, "No such file");
	assert_exit(0, "! ls $T | grep b.tar");
}

/* Samples, the sum of their periods, and how many of their addresses are the kernel's. */
static void read_totals(const char *path, uint64_t totals[3])
{
	struct reader *reader = reader_open(path, &error);
	const struct record *record;
	int status;

	cr_assert(reader, "%s: %s", path, error.text);
	while ((status = reader_next(reader, &record, &error)) > 0)
		totals[2] +=
			is_kernel_address(record->sample.ip) && record->sample.ip != BLANK_ADDRESS;
	cr_assert(!status, "%s: %s", path, error.text);
	totals[0] = reader_recording(reader)->samples;
	totals[1] = reader_recording(reader)->period_sum;
	reader_close(reader);
}

Test(bundle, public_recordings_keep_their_totals_when_redacted)
{
	const struct redaction all = { .secrets =
					       SECRET_HOSTS | SECRET_COMMANDS | SECRET_ADDRESSES };
	uint64_t hidden = 0;
	glob_t found;

	if (glob("../shared/corpus/[!e]*.data", 0, NULL, &found))
		cr_skip_test("no ../shared/corpus");
	for (char **path = found.gl_pathv; *path; path++) {
		int status =
			cut_recording(&(struct cut){ .redaction = &all }, *path, at("cut"), &error);
		uint64_t before[3] = { 0 }, after[3] = { 0 };

		cr_assert_eq(status, strstr(*path, "intelpt") ? CUT_WITHHELD : 0, "%s", *path);
		if (status)
			continue;
		read_totals(*path, before);
		read_totals(at("cut"), after);
		cr_assert(before[0] == after[0] && before[1] == after[1] && !after[2], "%s", *path);
		hidden += before[2];
	}
	cr_assert(hidden);
	globfree(&found);
}
