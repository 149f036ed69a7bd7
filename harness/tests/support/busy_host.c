// SPDX-License-Identifier: GPL-2.0
#include "tests/support/busy_host.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/process.h"

void keep_host_busy(void)
{
	const char *asked = getenv("NOISY_SPINNERS");
	AUTO_STRLIST struct strlist argv = { 0 };
	struct error error;

	strlist_add_all(&argv, "sh", "-c", "while :; do :; done", NULL);
	for (long i = asked ? strtol(asked, NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN); i > 0; i--) {
		if (process_start(&argv, (struct child_io){ 0 }, &error) > 0)
			continue;
		progress("%s", error.text);
		exit(EXIT_BROKEN);
	}
}
