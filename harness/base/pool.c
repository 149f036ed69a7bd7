// SPDX-License-Identifier: GPL-2.0
#include "base/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

static void start(const struct pool *pool, struct job *job)
{
	int ends[2];

	job->code = job->output = -1;
	if (interrupted()) {
		job->pid = fail(&job->ending, "interrupted");
	} else if (pipe2(ends, O_CLOEXEC)) {
		job->pid = fail_errno(&job->ending, "cannot start %s", job->argv.items[0]);
	} else {
		struct child_io io = { .out = pool->with_stdout ? ends[1] : 0, .err = ends[1] };

		job->pid = process_start(&job->argv, io, &job->ending);
		job->output = ends[0];
		close(ends[1]);
	}
	strlist_free(&job->argv);
}

/* Returns whether its output is still open. */
static bool pass_on(const struct pool *pool, struct job *job)
{
	char block[4096];
	ssize_t got = TEMP_FAILURE_RETRY(read(job->output, block, sizeof(block)));

	if (got <= 0 && job->line.length)
		pool->line(job, text_get(&job->line));
	for (ssize_t i = 0; i < got; i++) {
		if (block[i] != '\n') {
			text_add(&job->line, "%c", block[i]);
			continue;
		}
		pool->line(job, text_get(&job->line));
		text_free(&job->line);
	}
	return got > 0;
}

static void finish(const struct pool *pool, struct job *job)
{
	int status;

	fd_close(&job->output);
	job->output = -1;
	text_free(&job->line);
	if (job->pid > 0 && TEMP_FAILURE_RETRY(waitpid(job->pid, &status, 0)) > 0) {
		AUTO_FREE char *ending = process_describe(status);

		job->code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
		error_format(&job->ending, 0, "it %s", ending);
	}
	pool->ended(job);
}

void pool_run(const struct pool *pool, struct job *jobs, size_t count)
{
	AUTO_FREE struct pollfd *watched = xcalloc(count, sizeof(*watched));
	size_t started = 0, ended = 0;
	bool is_stopping = false;

	while (ended < count) {
		bool must_stop = interrupted() && !is_stopping;

		while (started < count && started - ended < pool->at_once) {
			start(pool, &jobs[started]);
			if (jobs[started++].output < 0) {
				finish(pool, &jobs[started - 1]);
				ended++;
			}
		}
		for (size_t i = 0; i < started; i++) {
			watched[i] = (struct pollfd){ .fd = jobs[i].output, .events = POLLIN };
			if (must_stop && jobs[i].output >= 0 && jobs[i].pid > 0)
				kill(jobs[i].pid, SIGTERM);
		}
		is_stopping |= must_stop;
		poll(watched, started, ended < count ? 1000 : 0);
		for (size_t i = 0; i < started; i++) {
			if (watched[i].revents && !pass_on(pool, &jobs[i])) {
				finish(pool, &jobs[i]);
				ended++;
			}
		}
	}
}
