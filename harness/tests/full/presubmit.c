// SPDX-License-Identifier: GPL-2.0
/* --kernel DIR, --perf tree and --bisect, on real edits to Debian's source trees. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "api/results.h"
#include "base/places.h"
#include "base/process.h"
#include "runners/qemu/kernel.h"
#include "tests/support/scratch.h"

/* Kept between runs, so that its build in the cache is too. */
#define TREE "build/trees/6.1"
#define NEWEST_TREE "build/trees/newest"
#define LARGE_PAGES "build/trees/64k-pages"
#define GIT "git -C " TREE " -c user.name=test -c user.email=test@localhost "

#define ARCH_PMU "arch/arm64/kernel/perf_event.c"
#define PMU_DRIVER "drivers/perf/arm_pmu.c"
#define SPE_DRIVER "drivers/perf/arm_spe_pmu.c"
#define SPE_TOOL "tools/perf/util/arm-spe.c"
#define OLD_TIME_OFFSET "s/time_offset = userpg->time_zero - now/time_offset = -now/"

#define must(...) cr_assert_eq(scratch_shell(__VA_ARGS__), 0, "%s", scratch_output())
#define expect_output(part) cr_expect(strstr(scratch_output(), part), "%s", scratch_output())

static struct results results;

/* Git tracks only the files that are edited here, which spares it reading 80,000 others. */
static void fresh_tree(void)
{
	struct cache cache = { 0 };
	struct kernel kernel;
	struct error error;

	scratch_make();
	cache.dir = place_cache(&error);
	cr_assert(cache.dir && !kernel_prepare(&kernel, &cache, "6.1", NULL, &error), "%s",
		  error.text);
	setenv("TARBALL", kernel.tarball, 1);
	must("mkdir -p " TREE "; [ -e " TREE "/.git ] || {\n"
	     "tar -xf \"$TARBALL\" -C " TREE " --strip-components=1\n" GIT "init -q\n" GIT
	     "add -f " ARCH_PMU " " PMU_DRIVER " " SPE_DRIVER " " SPE_TOOL "\n" GIT
	     "commit -qm stock; " GIT "tag stock; }\n" GIT "bisect reset; " GIT
	     "checkout -qf stock");
	kernel_free(&kernel);
	cache_close(&cache);
}

TestSuite(presubmit, .init = fresh_tree, .fini = scratch_remove);

static void edit(const char *file, const char *sed_script)
{
	must("cp " TREE "/%s $T/before; sed -i '%s' " TREE "/%s; ! cmp -s $T/before " TREE "/%s",
	     file, sed_script, file, file);
}

static void run(const char *arguments, int code)
{
	int64_t start_ns = monotonic_ns();
	struct error error;

	cr_assert_eq(scratch_shell("build/perfproof run -o $T/out --force %s", arguments), code,
		     "%s", scratch_output());
	progress("perfproof run %s: %d s", arguments,
		 (int)((monotonic_ns() - start_ns) / NS_PER_S));
	cr_assert_eq(results_load(&results, scratch_path("out"), &error), 0, "%s", error.text);
}

static const struct result *expect_status(const char *name, enum status status)
{
	const struct result *result = results_find(&results, name);

	cr_assert(result && result->status == status, "%s: %s", name, scratch_output());
	return result;
}

static void expect_failure(const char *name, const char *diagnosis, unsigned int suspect)
{
	const struct result *result = expect_status(name, STATUS_FAIL);

	cr_expect_str_eq(result->diagnosis, diagnosis, "%s", scratch_output());
	cr_expect(result->suspects & suspect, "%s", scratch_output());
}

Test(presubmit, a_stock_tree_passes_and_is_not_written_to)
{
	must("touch $T/start");
	run("--kernel " TREE, EXIT_PASSED);
	expect_status("spe-alignment", STATUS_PASS);
	must("find " TREE "/ -name .git -prune -o -newer $T/start -print");
	cr_expect_str_empty(scratch_output());
}

Test(presubmit, a_finished_build_is_used_and_a_lacking_option_is_named)
{
	run("clock-time-zero --kernel " TREE, EXIT_PASSED);
	must("cp -a \"$("
	     "for b in \"${PERFPROOF_CACHE:-.cache}\"/tree-*/kernel; do [ ! \"$b/source\" -ef " TREE
	     " ] || echo \"$b\"; done)\" $T/build");
	run("spe-alignment --kernel $T/build", EXIT_PASSED);
	must("sed -i /CONFIG_VIRTIO_CONSOLE=/d $T/build/.config");
	run("spe-alignment --kernel $T/build", EXIT_BROKEN);
	expect_output("needs CONFIG_VIRTIO_CONSOLE");
}

Test(presubmit, pages_of_64_kib_and_a_perf_by_its_path)
{
	must("mkdir -p " LARGE_PAGES "; out=$PWD/" LARGE_PAGES "; unset MAKEFLAGS\n"
	     "{ cat runners/qemu/kernel.config; echo CONFIG_ARM64_64K_PAGES=y; } >$T/wanted\n"
	     "kbuild() { make -sj$(nproc) -C " TREE
	     " O=\"$out\" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \"$@\"; }\n"
	     "kbuild KCONFIG_ALLCONFIG=$T/wanted allnoconfig; kbuild LOCALVERSION= Image modules\n"
	     "grep -q 64K_PAGES=y \"$out/.config\"\n"
	     "build/tools/guest --no-models -o $T/own -c 'cp /usr/bin/perf .'; chmod +x $T/own/perf");
	run("--kernel " LARGE_PAGES " --perf $T/own/perf --require 'spe-*' --require 'etm-*'",
	    EXIT_PASSED);
	expect_status("period-lost", STATUS_PASS);
}

Test(presubmit, time_offset_without_the_epoch)
{
	edit(ARCH_PMU, OLD_TIME_OFFSET);
	run("clock-time-offset clock-time-zero --kernel " TREE, EXIT_FAILED);
	expect_failure("clock-time-offset", "offset", SUSPECT_KERNEL);
	expect_status("clock-time-zero", STATUS_PASS);
}

Test(presubmit, the_spe_driver_leaves_timestamps_off)
{
	edit(SPE_DRIVER, "/<< SYS_PMSCR_EL1_TS_SHIFT/d");
	run("spe-alignment --kernel " TREE, EXIT_FAILED);
	expect_failure("spe-alignment", "missing", SUSPECT_KERNEL);
}

Test(presubmit, the_pmu_driver_scales_sampling_events)
{
	edit(PMU_DRIVER,
	     "s/local64_add(delta, /local64_add(is_sampling_event(event) ? 4 * delta : delta, /");
	run("period-sum-cycles --kernel " TREE, EXIT_FAILED);
	expect_failure("period-sum-cycles", "scaled", SUSPECT_KERNEL);
}

Test(presubmit, the_perf_tool_ignores_time_zero)
{
	run("'*-perf-*' --kernel " TREE " --perf tree", EXIT_PASSED);
	edit(SPE_TOOL, "s/tc.time_zero = tc->time_zero/tc.time_zero = 0/");
	run("spe-alignment spe-perf-script --kernel " TREE " --perf tree", EXIT_FAILED);
	expect_failure("spe-perf-script", "offset", SUSPECT_PERF);
	expect_status("spe-alignment", STATUS_PASS);
}

Test(presubmit, a_model_that_does_not_compile_costs_only_its_cases)
{
	edit(SPE_DRIVER, "$a int broken = no_such_name;");
	run("spe-alignment clock-time-zero --kernel " TREE, EXIT_BROKEN);
	expect_status("spe-alignment", STATUS_ERROR);
	must("grep -q no_such_name $T/out/results.json");
	expect_status("clock-time-zero", STATUS_PASS);
}

Test(presubmit, a_fatal_bug_in_the_driver_fails_its_case)
{
	edit(SPE_DRIVER, "s/^\tirq_work_run();/BUG();/");
	run("spe-truncation period-sum-cycles --kernel " TREE, EXIT_FAILED);
	expect_failure("spe-truncation", "kernel-warning", SUSPECT_KERNEL);
	expect_output("arm_spe_pmu_irq_handler");
	expect_status("period-sum-cycles", STATUS_PASS);
}

static void commit(const char *subject, const char *file, const char *sed_script)
{
	edit(file, sed_script);
	must(GIT "commit -qam '%s'", subject);
}

Test(presubmit, git_bisect_finds_the_commit_past_one_that_does_not_build)
{
	commit("harmless", PMU_DRIVER, "$a /* one */");
	commit("harmless", PMU_DRIVER, "$a /* two */");
	commit("does not build", PMU_DRIVER, "$a broken");
	commit("builds again", PMU_DRIVER, "$d");
	commit("planted", ARCH_PMU, OLD_TIME_OFFSET);
	commit("harmless", PMU_DRIVER, "$a /* three */");
	must(GIT
	     "bisect start HEAD stock\n" GIT
	     "bisect run \"$PWD/build/perfproof\" run clock-time-offset --kernel . --bisect -o $T/out --force\n" GIT
	     "bisect log");
	cr_expect_eq(scratch_shell(GIT "bisect log | grep '^# skip: .*does not build'"), 0);
	cr_expect_eq(scratch_shell(GIT "bisect log | grep '^# first bad commit: .*planted'"), 0);
}

Test(presubmit, the_models_run_on_the_newest_source)
{
	must("[ -e " NEWEST_TREE "/Makefile ] || {\n"
	     ". runners/qemu/scripts/debian.sh\n"
	     "(cd $T; debian_lists sid\n"
	     "apt-get download $(apt-cache pkgnames linux-source- | sort -V | tail -n 1))\n"
	     "mkdir -p " NEWEST_TREE "\n"
	     "dpkg-deb --fsys-tarfile $T/*.deb | tar -xO --wildcards '*/linux-source-*.tar.xz' | tar -xJ -C " NEWEST_TREE
	     " --strip-components=1; }");
	run("--kernel " NEWEST_TREE, EXIT_PASSED);
	expect_status("spe-truncation", STATUS_PASS);
	expect_status("spe-alignment", STATUS_PASS);
}

Test(presubmit, a_tree_with_lockdep_and_kasan)
{
	run("--kernel " TREE " --config lockdep --config kasan", EXIT_PASSED);
	expect_status("period-sum-cycles", STATUS_PASS);
}
