// SPDX-License-Identifier: GPL-2.0
/* build/tools/guest: `perfproof shell` with a time limit, where --machine may be for QEMU's -M. */
#include <string.h>

#include "cli/command.h"
#include "runners/qemu/machines.h"

#define MACHINE_FLAG "--machine"

static void add_machine(struct strlist *words, const char *value)
{
	strlist_addf(words, "--%smachine=%s", registry_find(machines(), value, NULL) ? "" : "qemu-",
		     value);
}

int main(int argc, char **argv)
{
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_all(&words, argv[0], "shell", "--timeout=10m", NULL);
	for (int i = 1; i < argc; i++) {
		if (starts_with(argv[i], MACHINE_FLAG "="))
			add_machine(&words, argv[i] + strlen(MACHINE_FLAG "="));
		else if (!strcmp(argv[i], MACHINE_FLAG) && i + 1 < argc)
			add_machine(&words, argv[++i]);
		else
			strlist_add(&words, argv[i]);
	}
	return command_main((int)words.count, words.items);
}
