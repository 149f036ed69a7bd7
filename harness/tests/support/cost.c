// SPDX-License-Identifier: GPL-2.0
#include "tests/support/cost.h"

#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/process.h"

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int measure_once(const struct strlist *argv, int code, struct cost *cost,
			struct error *error)
{
	int64_t start_ns = monotonic_ns();
	pid_t pid = process_start(argv, (struct child_io){ 0 }, error);
	struct rusage usage;
	int status;

	if (pid < 0)
		return -1;
	if (wait4(pid, &status, 0, &usage) != pid || status != W_EXITCODE(code, 0)) {
		AUTO_FREE char *line = strlist_shell_line(argv);

		return fail(error, "%s did not exit with %d", line, code);
	}
	cost->wall_s = MIN(cost->wall_s, (double)(monotonic_ns() - start_ns) / 1e9);
	cost->cpu_s = MIN(cost->cpu_s, seconds(usage.ru_utime) + seconds(usage.ru_stime));
	cost->memory_mib = MAX(cost->memory_mib, (double)usage.ru_maxrss / 1024);
	return 0;
}

int measure_cost(struct cost *cost, int runs, int code, struct error *error, ...)
{
	AUTO_STRLIST struct strlist argv = { 0 };
	va_list words;

	va_start(words, error);
	for (const char *word; (word = va_arg(words, const char *));)
		strlist_add(&argv, word);
	va_end(words);
	*cost = (struct cost){ .cpu_s = 1e9, .wall_s = 1e9 };
	while (runs--)
		if (measure_once(&argv, code, cost, error))
			return -1;
	return 0;
}
