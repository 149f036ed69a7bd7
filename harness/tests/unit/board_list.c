// SPDX-License-Identifier: GPL-2.0
#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/ssh_address.h"
#include "cli/board_list.h"
#include "tests/support/assert_text.h"
#include "tests/support/scratch_jobs.h"

static const struct flag run_flags[] = {
	{ "expect", "FILE", "", 0 },  { "require", "GLOB", "", 0 }, { "spe-terms", "TERMS", "", 0 },
	{ "intrusive", NULL, "", 0 }, { "output", "DIR", "", 'o' }, { 0 },
};

static struct board_list list;
static struct error error;

static void begin(void)
{
	scratch_make();
	scratch_write("juno fails.txt", "");
}

static void end(void)
{
	board_list_free(&list);
	scratch_remove();
}

TestSuite(board_list, .init = begin, .fini = end);

static int read_list(const char *text)
{
	char *path = xstrdup(scratch_path("boards.txt"));
	int status;

	board_list_free(&list);
	scratch_write("boards.txt", text);
	status = board_list_read(&list, path, run_flags, &error);
	free(path);
	return status;
}

Test(board_list, reads_the_same_however_it_is_typed)
{
	static const char *const spellings[] = {
		"ssh:root@juno:22 name=j expect=\"juno fails.txt\" spe-terms=a=1 intrusive\nqemu\n",
		"\xef\xbb\xbf# lab\r\n\r\n\tSSH:root@juno:22\tName = j  EXPECT \"juno fails.txt\" "
		"Spe-Terms=a=1 Intrusive  \r\nQEMU # spare",
		"root@juno:22 --name j --expect \"juno fails.txt\" --spe-terms a=1 --intrusive\nqemu",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		cr_assert_eq(read_list(spellings[i]), 0, "%s", error.text);
		cr_assert_eq(list.count, 2);
		cr_assert_str_eq(list.boards[0].name, "j");
		cr_assert_str_eq(list.boards[0].target, "ssh:root@juno:22");
		cr_assert_eq(list.boards[0].flags.count, 3);
		assert_has(list.boards[0].flags.items[0], scratch_path("juno fails.txt"));
		cr_assert_str_eq(list.boards[0].flags.items[1], "--spe-terms=a=1");
		cr_assert_str_eq(list.boards[0].flags.items[2], "--intrusive");
		cr_assert_str_eq(list.boards[1].name, "qemu");
	}
}

Test(board_list, a_board_can_keep_the_built_in_expectations)
{
	cr_assert_eq(read_list("juno expect=\"juno fails.txt\" expect=default"), 0, "%s",
		     error.text);
	cr_assert_eq(list.boards[0].flags.count, 2);
	cr_assert_str_eq(list.boards[0].flags.items[1], "--expect=default");
}

Test(board_list, a_mistake_gets_its_line_and_a_suggestion)
{
	static const char *const rows[][2] = {
		{ "a\n\nb expcet=x\n",
		  "boards.txt:3: unknown keyword 'expcet'; did you mean 'expect'?" },
		{ "a cases=clock-time-zeor", "did you mean 'clock-time-zero'?" },
		{ "a require=clock-time-zeor", "did you mean 'clock-time-zero'?" },
		{ "shh:juno", "boards.txt:1: unknown target 'shh'; did you mean 'ssh'?" },
		{ "a expect=none.txt", "none.txt: No such file" },
		{ "a expect", "expect needs a value" },
		{ "a intrusive=no", "intrusive takes no value" },
		{ "a output=x", "unknown keyword 'output'" },
		{ "a name=../x", "may hold only" },
		{ "root@a\nadmin@A", "boards.txt:2: two boards are called A" },
		{ "-oProxyCommand=x", "no dash first" },
		{ "# nothing\n", "lists no board" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		cr_assert_eq(read_list(rows[i][0]), -1, "%s", rows[i][0]);
		assert_has(error.text, rows[i][1]);
	}
}

Test(board_list, ssh_addresses)
{
	static const struct {
		const char *target, *destination, *board;
		int port;
	} good[] = {
		{ "ssh:juno", "juno", "juno", 0 },
		{ "ssh:root@10.0.0.2:2222", "root@10.0.0.2", "10.0.0.2-2222", 2222 },
		{ "ssh://me@juno:22", "me@juno", "juno-22", 22 },
		{ "ssh:fe80::1%eth0", "fe80::1%eth0", "fe80__1_eth0", 0 },
		{ "ssh:root@[::1]:22", "root@::1", "__1-22", 22 },
	};
	static const char *const bad[] = {
		"ssh",	    "ssh:",	"ssh:-oProxyCommand=x", "ssh:me@-x", "ssh:-l@x",
		"ssh:a b",  "ssh:a;b",	"ssh:$(x)@a",		"ssh:a:0",   "ssh:a:x",
		"ssh:a\nb", "ssh:[::1", "ssh:[-x]:22",		"ssh:@a",
	};
	struct ssh_address address;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		cr_assert_eq(ssh_address_parse(good[i].target, &address, &error), 0, "%s",
			     error.text);
		cr_expect_str_eq(address.destination, good[i].destination);
		cr_expect_str_eq(address.board, good[i].board);
		cr_expect_eq(address.port, good[i].port);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		cr_expect_eq(ssh_address_parse(bad[i], &address, &error), -1, "%s", bad[i]);
}
