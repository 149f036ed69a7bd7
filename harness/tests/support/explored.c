// SPDX-License-Identifier: GPL-2.0
#include "tests/support/explored.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/scratch.h"

int explore_in_scratch(const char *flags, struct results *results)
{
	int code =
		scratch_shell("build/perfproof explore --target qemu --force -o $T/out %s", flags);

	return results_load(results, scratch_path("out"), &(struct error){ "" }) ? -1 : code;
}

int run_reproducers(const char *guest_flags)
{
	return scratch_shell(
		"rm -rf $T/overlay $T/shell; mkdir -p $T/overlay/found\n"
		"for file in $T/out/*/reproducer.c; do dir=${file%%/*}\n"
		"  aarch64-linux-gnu-gcc -O2 -pthread -static -Wall -Werror -o $T/overlay/found/${dir##*/} $file\n"
		"done\n"
		"build/tools/guest --no-perf %s --overlay $T/overlay -o $T/shell -c "
		"'cd /found; for name in *; do code=0; ./$name || code=$?; echo \"$name $code\"; done'",
		guest_flags);
}

int reproducer_code(const char *lines, const char *name)
{
	AUTO_FREE char *start = xasprintf("\n%s ", name);
	const char *line = strstr(lines, start);

	return line ? (int)strtol(line + strlen(start), NULL, 10) : -1;
}
