// SPDX-License-Identifier: GPL-2.0
/* The HTML report as headless Chromium parses it and lays it out. */
#include <criterion/criterion.h>

#include "tests/support/assert_text.h"
#include "tests/support/scratch.h"
#include "tests/support/synth_run.h"

#define COMM "<i id=x>a</i>&"
#define ATTACK "</title></svg><img id=x src=x onerror=\"document.title='ran'\">"

TestSuite(browser, .init = scratch_make, .fini = scratch_remove);

static void analyze(struct synth_run run, int code)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .sample_type = SYNTH_ID_FIELDS };
	const struct {
		uint32_t pid, tid;
		char comm[16];
	} comm = { 500, 500, COMM };
	FILE *out = fopen(scratch_path("<b id=x>"), "we");
	struct synth *synth = synth_to(out, FORM_FILE);

	synth_event(synth, ATTACK, &attr, 900, 1);
	synth_run(synth, run);
	synth_record(synth, PERF_RECORD_COMM, 0, &comm, sizeof(comm),
		     &(struct origin){ 900, 0, 500, 1 });
	synth_free(synth);
	fclose(out);
	assert_exit(code, "build/perfproof analyze \"$T/<b id=x>\" -o $T/out --force --format html "
			  ">$T/page.html");
}

/* Without its policy against scripts, so that the escaping stands alone and our probe can run. */
static const char *probe(int width_px)
{
	assert_exit(
		0,
		"{ grep -v Content-Security-Policy $T/page.html; echo '<script>';"
		"  cat harness/tests/full/browser_probe.js; echo '</script>'; } >$T/probed.html\n"
		"reports/html/chromium.sh --window-size=%d,900 --dump-dom file://$T/probed.html |"
		" sed -n 's/.*<title>\\(.*\\)<.title>.*/\\1/p' | head -n 1",
		width_px);
	assert_has(scratch_output(), "foreign=0 fetched=0 clipped=0 sideways=0");
	return scratch_output();
}

Test(browser, each_fault_has_its_own_shape_on_the_screen)
{
	static const struct {
		struct synth_run run;
		const char *shapes;
	} faults[] = {
		{ { .seed = 1 }, "shapes=zero,zero " },
		{ { .skew_ns = 50000 }, "shapes=flat,flat " },
		{ { .drift_ppm = 3000 }, "shapes=slope,slope " },
		{ { .step_ns = 80000 }, "shapes=step,step " },
		{ { .cpu_skew_ns = 200000 }, "shapes=zero,flat " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		analyze(faults[i].run, i > 0);
		probe(i % 2 ? 1100 : 500);
		assert_has(scratch_output(), faults[i].shapes);
		assert_has(scratch_output(), i ? "verdict=✗" : "verdict=✓");
	}
}

Test(browser, markup_in_a_comm_stays_text)
{
	analyze((struct synth_run){ .skew_ns = 50000 }, 1);
	/* No check of a recording quotes a comm, but a kernel warning in a run does. */
	assert_exit(
		1,
		"sed -i 's,\"diagnosis\",\"kernel_log\": \"Comm: %s\"\\, &,' $T/out/results.json\n"
		"build/perfproof report $T/out --format html >$T/page.html",
		"<i id=x>a</i>\\&");
	probe(1100);
	assert_has(scratch_output(), "quoted=2");
}
