// SPDX-License-Identifier: GPL-2.0
#include "bundle/archive.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "tests/support/scratch.h"

static struct error error;

/* Runs it in the test's own directory. */
static int shell(const char *script)
{
	return scratch_shell("cd $T; %s", script);
}

/* Leaves b.tar, and b/ as stock tar unpacks it. */
static void pack(void)
{
	FILE *out;

	scratch_make();
	cr_assert(!shell(
		"mkdir -p in/case; echo one >in/a.txt; : >in/empty; seq 900 >in/case/b.tsv"));
	out = fopen(scratch_path("b.tar"), "we");
	cr_assert(!archive_pack(scratch_path("in"), "b", out, &error), "%s", error.text);
	fclose(out);
	cr_assert(!shell("tar xf b.tar"));
}

TestSuite(archive, .init = pack, .fini = scratch_remove);

static int unpack_stream(FILE *in)
{
	char *dir = xstrdup(scratch_path("deep/out"));
	int status;

	cr_assert(!dir_remove(dir, &error) && !dir_make(dir, &error));
	status = archive_unpack(in, dir, &error);
	fclose(in);
	free(dir);
	return status;
}

static int unpack(void)
{
	char *path = xstrdup(scratch_path("b.tar"));
	FILE *in = fopen(path, "re");

	free(path);
	return unpack_stream(in);
}

Test(archive, stock_tools_and_we_read_each_other)
{
	cr_assert(!shell("diff -r in b; cd b; sha256sum --strict -c SHA256SUMS; "
			 "test $(wc -l <SHA256SUMS) = 3"));
	cr_assert(!unpack(), "%s", error.text);
	cr_assert(!shell("diff -r in deep/out; tar cf b.tar b"));
	cr_assert(!unpack(), "%s", error.text);
}

Test(archive, damage_and_escapes_are_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "echo two >b/a.txt; tar cf b.tar b", "a.txt is missing, or does not match" },
		{ "rm b/case/b.tsv; tar cf b.tar b", "case/b.tsv is missing" },
		{ ": >b/extra; tar cf b.tar b", "extra has no checksum" },
		{ "rm b/SHA256SUMS; tar cf b.tar b", "no SHA256SUMS" },
		{ "tar cf b.tar b; tar rf b.tar b/a.txt", "holds a.txt twice" },
		{ "ln -s a.txt b/link; tar cf b.tar b", "not a plain file" },
		{ "ln b/a.txt b/link; tar cf b.tar b", "not a plain file" },
		{ "mkfifo b/pipe; tar cf b.tar b", "not a plain file" },
		{ "mkdir b/case/deeper; : >b/case/deeper/x; tar cf b.tar b", "leaves the bundle" },
		{ "tar cPf b.tar --transform s,a.txt,../escaped, b", "leaves the bundle" },
		{ "tar cPf b.tar --transform s,b/a.txt,../escaped, b/a.txt", "leaves the bundle" },
		{ "tar cPf b.tar --transform \"s,b/a.txt,$PWD/escaped,\" b", "leaves the bundle" },
		{ "tar cf b.tar b in", "leaves the bundle" },
		{ "tar cf b.tar b; tar cf - in >>b.tar", "follows the end" },
		{ "tar czf b.tar b", "not a tar archive" },
		{ ": >b.tar", "not a tar archive" },
		{ "truncate -s 5G b/big; tar cf - b/big | head -c 1024 >b.tar", "limit of 4 GiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cr_assert(!shell("rm -r b; cp -r in b") && !shell(cases[i][0]), "%s", cases[i][0]);
		cr_assert(unpack() && strstr(error.text, cases[i][1]), "%s: %s", cases[i][0],
			  error.text);
		cr_assert(!shell("test -z \"$(find . -name escaped)\""));
	}
}

Test(archive, no_cut_or_flipped_bit_changes_what_comes_out)
{
	char *path = xstrdup(scratch_path("b.tar"));
	size_t size, refused = 0;
	char *bytes = file_read(path, 1 << 20, &size, &error);

	for (size_t at = 1; at < size - 512; at += 97)
		cr_assert(unpack_stream(fmemopen(bytes, at, "r")), "cut at %zu", at);
	for (size_t at = 0; at < size; at += 101) {
		bytes[at] ^= 4;
		if (unpack_stream(fmemopen(bytes, size, "r")))
			refused++;
		else
			cr_assert(!shell("diff -r in deep/out"), "flipped at %zu", at);
		bytes[at] ^= 4;
	}
	cr_assert(refused > size / 101 / 2, "only padding may be flipped unnoticed");
	free(bytes);
	free(path);
}

Test(archive, it_may_be_repacked_in_any_of_tar_s_formats)
{
	static const char *const repacks[] = {
		"tar --format=posix -cf b.tar b",
		"tar --format=posix --pax-option=comment=global -cf b.tar ./b",
		"long=$(printf %0120d 0); cp -r b $long; tar --format=posix -cf b.tar $long",
		"tar --format=gnu -cf b.tar 0*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(repacks); i++) {
		cr_assert(!shell(repacks[i]), "%s", scratch_output());
		cr_assert(!unpack(), "%s: %s", repacks[i], error.text);
		cr_assert(!shell("diff -r in deep/out"));
	}
	cr_assert(!shell("tar --format=posix --pax-option=path:=../x -cf b.tar b/a.txt"));
	cr_assert(unpack() && strstr(error.text, "leaves the bundle"), "%s", error.text);
}
