// SPDX-License-Identifier: GPL-2.0
/* Bundles at full size, and their mails' commands run as a reader would run them. */
#include <criterion/criterion.h>

#include "api/case.h"
#include "api/defect.h"
#include "tests/support/assert_text.h"
#include "tests/support/scratch.h"

#define UNDER_1_MB(file) "test $(stat -c %%s " file ") -lt 1000000\n"

TestSuite(bundle, .init = scratch_make, .fini = scratch_remove);

Test(bundle, a_fault_in_200_mb_travels_in_under_1_mb)
{
	static const char *const faults[][2] = {
		{ "skew_ns=50000", "offset" },
		{ "drift_ppm=20", "drift" },
		{ "step_ns=80000", "step" },
		{ "cpu_skew_ns=200000", "cpu-offset" },
		{ "cpu_skew_ns=200000 cpus=128 records=33000", "cpu-offset" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		assert_exit(0,
			    "build/tools/synth $T/perf.data records=2100000 %s\n"
			    "test $(stat -c %%s $T/perf.data) -ge 200000000",
			    faults[i][0]);
		assert_exit(1,
			    "build/perfproof analyze $T/perf.data -o $T/out --force --format html "
			    ">$T/page.html");
		assert_exit(
			0,
			"build/perfproof bundle $T/out -o $T/b.tar --force; rm $T/perf.data\n" UNDER_1_MB(
				"$T/page.html") UNDER_1_MB("$T/b.tar"));
		assert_exit(1, "build/perfproof replay $T/b.tar --format json >$T/again");
		assert_exit(0, "grep -q 'the verdict stands: the bundle says %s,' $T/again",
			    faults[i][1]);
	}
}

Test(bundle, stock_perf_reads_the_cut_of_a_live_run)
{
	assert_exit(1, "build/perfproof run spe-alignment --fault spe-skew=50000 -o $T/out");
	assert_exit(
		0,
		"build/perfproof bundle $T/out -o $T/b.tar --redact all\n"
		"cd $T; tar xf b.tar; cd b; sha256sum -c SHA256SUMS; grep -q 'was cut from' README.txt\n"
		"perf script -i spe-alignment/perf.data --itrace=i1i | grep -q instructions\n"
		"sed -n '/^  cd /,/^$/p' spe-alignment/mail.txt | sh -e >../shown");
	assert_exit(0, "grep -q ' TS [0-9]' $T/shown; grep -q 'Time Zero' $T/shown");
	assert_exit(1, "build/perfproof replay $T/b.tar");
	assert_has(scratch_output(), "the verdict stands: the bundle says offset");
}

Test(bundle, stock_perf_decodes_every_timestamp_of_a_redacted_coresight_trace)
{
	assert_exit(1, "build/perfproof run etm-timestamps --fault etm-zero -o $T/out");
	assert_exit(
		0,
		"build/perfproof bundle $T/out -o $T/b.tar --redact hosts; tar -C $T -xf $T/b.tar\n"
		"kept=$(perf report -D -i $T/b/etm-timestamps/perf.data | grep -c I_TIMESTAMP)\n"
		"build/perfproof replay $T/b.tar --format json | grep \"\\\"samples\\\": $kept\\b\"");
	assert_exit(1, "build/perfproof replay $T/b.tar");
	assert_exit(0, "build/perfproof bundle $T/out -o $T/b.tar --force --redact addresses\n"
		       "! tar tf $T/b.tar | grep perf.data");
	assert_exit(4, "build/perfproof replay $T/b.tar");
}

/* The case that shows the defect on the default kernel, if it has a mail of its own; or "". */
static struct shown case_of(const struct defect *defect)
{
	AUTO_JSON json_t *target = json_pack("{ss ss}", "kernel", "6.1.0", "perf", "6.1.0");

	for_each_case(type)
		if (defect->subject && match_applies(defect->matches, target, type->name))
			return show_text("%s", type->name);
	return (struct shown){ "" };
}

Test(bundle, each_open_defect_s_mail_reproduces_it_on_an_untouched_kernel)
{
	struct text names = { 0 };

	for_each_registered(struct defect, defect, defects())
		text_add(&names, " %s", case_of(defect).text);
	assert_exit(
		0,
		"build/perfproof run %s -o $T/out\n"
		"build/perfproof bundle $T/out -o $T/b.tar; tar -C $T -xf $T/b.tar\n"
		"cc=$(command -v aarch64-linux-gnu-gcc || echo cc)\n"
		"for name in %s; do\n"
		"  mail=$T/b/$name/mail.txt; to=$T/root/opt/$name; mkdir -p $to\n"
		"  sed '1,/^---8<---/d' $mail | $cc -O2 -pthread -Wall -Werror -static -o $to/reproducer -x c -\n"
		"  sed -n '/^  cc /,/^$/p' $mail | tail -n +2 >$to/steps\n"
		"done",
		names.data, names.data);
	assert_exit(0,
		    "build/tools/guest --no-models --no-perf --overlay $T/root -c '"
		    "for name in %s; do cd /opt/$name; sh steps || echo $name shows it with $?; "
		    "sysctl kernel.perf_event_max_sample_rate=100000; done'",
		    names.data);
	for_each_registered(struct defect, defect, defects()) {
		if (!*case_of(defect).text)
			continue;
		text_free(&names);
		text_add(&names, "%s shows it with 1\n", case_of(defect).text);
		assert_has(scratch_output(), names.data);
	}
	text_free(&names);
}
