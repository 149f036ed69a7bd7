// SPDX-License-Identifier: GPL-2.0
/* The QEMU runner's parts that need no guest and no mirror. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "runners/qemu/guest.h"
#include "runners/qemu/script.h"
#include "tests/support/scratch.h"

TestSuite(qemu, .init = scratch_make, .fini = scratch_remove);

static struct error error;

#define expect_text(text, part) cr_expect(strstr(text, part), "'%s' is not in: %s", part, text)

Test(qemu, injections_take_values_and_refuse_nonsense)
{
	static const struct {
		const char *text;
		int64_t value;
		const char *refusal;
	} rows[] = {
		{ "spe-zero", .value = 1 },
		{ "spe-zero=0", .value = 0 },
		{ "spe-skew", .value = 50000 },
		{ "spe-skew=-5000", .value = -5000 },
		{ "spe-skew=213982967020", .value = 213982967020 },
		{ "spe-rate=0", .value = 0 },
		{ "spe-rate=1", .refusal = "--fault spe-rate" },
		{ "spe-zero=2", .refusal = "--fault spe-zero" },
		{ "spe-skew=", .refusal = "--fault spe-skew" },
		{ "spe-skew=5 zero=1", .refusal = "--fault spe-skew" },
		{ "spe-skwe", .refusal = "spe-skew" },
		{ "spe-padding", .refusal = "use --quirk" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		int64_t value = -1;
		bool taken = injection_parse(INJECT_FAULT, rows[i].text, &value, &error);

		cr_assert_eq(taken, !rows[i].refusal, "%s", rows[i].text);
		if (taken)
			cr_expect_eq(value, rows[i].value, "%s", rows[i].text);
		else
			expect_text(error.text, rows[i].refusal);
	}
}

/* The kernel loads a module in spite of an unknown parameter, so a fault could go missing. */
Test(qemu, every_injection_names_a_parameter_of_its_module)
{
	for (enum injection_kind kind = INJECT_FAULT; kind <= INJECT_QUIRK; kind++)
		for_each_registered(struct injection, injection, injections(kind)) {
			cr_expect_eq(
				scratch_shell(
					"grep -rqE '(PARAMETER|module_param[a-z_]*)\\(%s[,)]' fixtures/model/%s",
					injection->parameter, injection->model->name),
				0, "%s", injection->name);
		}
}

Test(qemu, a_lacking_option_is_named)
{
	char config[] = "#\nCONFIG_A=y\nCONFIG_B=m\n# CONFIG_C is not set\nCONFIG_DD=y\n",
	     build[] = "x";
	struct kernel kernel = { .config = config, .build = build };
	struct strlist options = { 0 };

	strlist_add_all(&options, "A", "A=y", "B", "B!=y", "C!=y", NULL);
	cr_expect_eq(kernel_has_options(&kernel, &options, &error), 0);
	strlist_add_all(&options, "A!=y", "B=y", "C", "D", NULL);
	cr_assert_eq(kernel_has_options(&kernel, &options, &error), -1);
	cr_expect_str_eq(
		error.text,
		"the kernel in x needs CONFIG_A as m or unset, CONFIG_B=y, CONFIG_C, CONFIG_D");
	strlist_free(&options);
}

Test(qemu, versions_compare_as_numbers)
{
	char old[] = "5.10.0-32-arm64", new[] = "6.12.122+deb12-arm64";

	cr_expect(!kernel_since(&(struct kernel){ .release = old }, "6.1"));
	cr_expect(kernel_since(&(struct kernel){ .release = old }, "5.9"));
	cr_expect(kernel_since(&(struct kernel){ .release = new }, "6.2"));
	cr_expect(!kernel_since(&(struct kernel){ .release = new }, "6.13"));
}

static const char *refusal(const char *kernel, const char *perf)
{
	return guest_check(&(struct options){ .kernel = kernel, .perf = perf }, &error) ? error.text
											: "none";
}

Test(qemu, a_wrong_kernel_or_perf_is_refused_with_the_cause)
{
	expect_text(refusal("6.2", NULL), "not 5.10, 6.1, 6.12 or latest");
	expect_text(refusal("6.1", "tree"), "needs --kernel DIR");
	expect_text(refusal(NULL, "Makefile"), "not an arm64 program");
	expect_text(refusal(NULL, "6.2"), "cannot be read");
	scratch_shell(
		"cd $T; mkdir -p s/arch/arm64 b/arch/arm64/boot; touch s/Makefile s/arch/arm64/Kconfig b/.config");
	expect_text(refusal(scratch_path("s"), "tree"), "none");
	expect_text(refusal(scratch_path("b"), NULL), "no arch/arm64/boot/Image");
	scratch_shell("cd $T; touch b/arch/arm64/boot/Image s/.config");
	expect_text(refusal(scratch_path("s"), NULL), "configured in place");
	expect_text(refusal(scratch_path("b"), NULL), "leads to no tree");
	scratch_shell("ln -s ../s $T/b/source");
	expect_text(refusal(scratch_path("b"), NULL), "none");
}

static void expect_excerpt(const char *log, const char *landmark, const char *wanted)
{
	char *excerpt = log_excerpt(log, landmark ? strstr(log, landmark) : NULL, 2);

	cr_expect_str_eq(excerpt, wanted);
	free(excerpt);
}

Test(qemu, an_excerpt_starts_at_the_cause_or_is_the_tail)
{
	expect_excerpt("a\r\n[1] panic\r\nb\r\nc\r\n", "panic", "[1] panic\nb");
	expect_excerpt("a\nb\n\033c\n", "panic", "b\n\\x1bc");
	expect_excerpt("", NULL, "");
}

Test(qemu, cpio_reads_the_initramfs)
{
	struct initramfs archive;
	int fd;

	scratch_shell("cd $T; mkdir -p in/bin 'in/a b'; printf 12345 >'in/a b/c'; ln -s /x in/l");
	initramfs_begin(&archive, &error);
	initramfs_add_tree(&archive, scratch_path("in"));
	initramfs_add_text(&archive, "etc/t", "678");
	fd = initramfs_end(&archive);
	cr_assert_geq(fd, 0, "%s", error.text);
	scratch_shell(
		"mkdir $T/out; cd $T/out; cpio -i --quiet </proc/%d/fd/%d; cat 'a b/c' etc/t; readlink l bin",
		getpid(), fd);
	cr_expect_str_eq(scratch_output(), "12345678/x\nusr/bin\n");
	close(fd);

	initramfs_begin(&archive, &error);
	initramfs_add_program(&archive, "p", "/no/such/program");
	cr_expect_eq(initramfs_end(&archive), -1);
	expect_text(error.text, "/no/such/program");
}

/* Makes a part from made-up modules, of which a depends on b. Gives the order of loading. */
static char *get_part(struct cache *cache, const char *module)
{
	struct recipe recipe = { .name = "part", .action = "making a part", .script = "stock.sh" };
	char *dir, *order;

	if (!cache->dir)
		cache->dir = xstrdup(scratch_path("cache"));
	strlist_add_all(&recipe.arguments, scratch_path("modules"), module, NULL);
	dir = cache_get(cache, &recipe, &error);
	order = dir ? file_value("%s/order", dir) : NULL;
	free(dir);
	return order;
}

static void expect_whole_part(struct cache *cache)
{
	char *order = get_part(cache, "a");

	cr_assert(order, "%s", error.text);
	cr_expect_str_eq(order, "b\na");
	free(order);
}

static void make_modules(void)
{
	cr_assert_eq(
		scratch_shell(
			"cd $T; mkdir cache modules; printf 'x\\0depends=b\\0' >modules/a.ko; echo b >modules/b.ko"),
		0);
	cr_assert(freopen(scratch_path("progress"), "a", stderr));
	setbuf(stderr, NULL);
}

static void expect_made_times(const char *count)
{
	scratch_shell("grep -c '^making a part' $T/progress");
	cr_expect_str_eq(scratch_output(), count);
}

Test(qemu, a_half_built_or_damaged_part_is_made_again)
{
	struct cache cache = { 0 };

	make_modules();
	expect_whole_part(&cache);
	expect_whole_part(&cache);
	cr_expect(!cache_find_damage(&cache));
	expect_made_times("1\n");

	scratch_shell(
		"cd $T/cache; for p in part-*/; do mv $p ${p%%/}.part; touch ${p%%/}.part/a.ko; done");
	expect_whole_part(&cache);
	scratch_shell("cd $T/cache/part-*/; : >order");
	expect_whole_part(&cache);
	scratch_shell("cd $T/cache/part-*/; printf 'a\\nb\\n' >order");
	cr_expect(cache_find_damage(&cache));
	expect_whole_part(&cache);
	expect_made_times("4\n");
	cache_close(&cache);
}

Test(qemu, a_part_that_fails_leaves_nothing_and_says_why)
{
	struct cache cache = { 0 };

	make_modules();
	cr_assert_null(get_part(&cache, "c"));
	expect_text(error.text, "the kernel has no module c");
	scratch_shell("find $T/cache -mindepth 1 ! -name '*.lock'");
	cr_expect_str_empty(scratch_output());
	cache_close(&cache);
}

Test(qemu, parallel_runs_make_a_part_once)
{
	pid_t runs[6];

	make_modules();
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		runs[i] = fork();
		if (!runs[i]) {
			char *order = get_part(&(struct cache){ 0 }, "a");

			_exit(!order || strcmp(order, "b\na"));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		int status;

		cr_expect(waitpid(runs[i], &status, 0) == runs[i] && !status);
	}
	expect_made_times("1\n");
}

Test(qemu, only_old_parts_are_cleared_out)
{
	struct cache cache = { 0 };

	make_modules();
	expect_whole_part(&cache);
	free(get_part(&cache, "b"));
	scratch_shell("cd $T/cache; mkdir mine; touch -d '31 days ago' mine $(dirname */a.ko)");
	cache_close(&cache);
	scratch_shell("cd $T/cache; ls -d mine; cat */order");
	cr_expect_str_eq(scratch_output(), "mine\nb\n");
}

Test(qemu, a_program_that_was_replaced_still_finds_its_checkout)
{
	cr_expect_eq(
		scratch_shell(
			"mkdir -p $T/build $T/runners/qemu/scripts; cp build/perfproof $T/build\n"
			"exec 3<$T/build/perfproof; rm $T/build/perfproof\n"
			"/proc/self/fd/3 shell --export $T/out"),
		EXIT_BROKEN);
	expect_text(scratch_output(), scratch_path("build/arm64/perfproof is missing"));
}
