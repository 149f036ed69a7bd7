// SPDX-License-Identifier: GPL-2.0
/* The agent's side of a stream. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "run/programs.h"
#include "run/stream.h"

struct sender {
	int fd;
	char *dir;
};

static int send_line(const struct sender *sender, json_t *entry, struct error *error)
{
	AUTO_FREE char *line = json_encode(entry, JSON_COMPACT);
	int status = 0;

	if (!line)
		status = fail(error, "cannot encode a message to the host");
	else if (write_all(sender->fd, line, strlen(line)))
		status = fail_errno(error, "the link to the host was lost");
	json_decref(entry);
	return status;
}

static int send_file(const struct sender *sender, const char *path, const char *name,
		     struct error *error)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	static char block[1 << 16];
	struct stat about;
	int status = 0;

	if (fd < 0)
		return fail_errno(error, "cannot read %s", path);
	if (fstat(fd, &about) || !S_ISREG(about.st_mode))
		return 0;
	status = send_line(sender,
			   json_pack("{ss sI}", "file", name, "size", (json_int_t)about.st_size),
			   error);
	for (off_t left = about.st_size; !status && left > 0;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, MIN(left, (off_t)sizeof(block))));

		if (got <= 0 || write_all(sender->fd, block, got))
			status = fail_errno(error, "cannot send %s", path);
		left -= got;
	}
	return status;
}

static int on_target(void *sender, json_t *target, struct error *error)
{
	return send_line(sender, json_pack("{sO}", "target", target), error);
}

static int on_begin(void *sender, const char *name, int64_t timeout_s, struct error *error)
{
	return send_line(sender,
			 json_pack("{ss sI}", "begin", name, "timeout_s", (json_int_t)timeout_s),
			 error);
}

static int on_result(void *context, struct result *result, struct error *error)
{
	const struct sender *sender = context;
	AUTO_FREE char *dir = xasprintf("%s/%s", sender->dir, result->name);
	AUTO_STRLIST struct strlist names = { 0 };
	int status = file_exists(dir) ? dir_list(dir, &names, error) : 0;

	for (size_t i = 0; !status && i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		if (name_is_plain(names.items[i]))
			status = send_file(sender, path, names.items[i], error);
	}
	if (!status)
		status = send_line(sender, json_pack("{so}", "result", result_to_json(result)),
				   error);
	if (!status)
		status = dir_remove(dir, error);
	result_free(result);
	return status;
}

static int on_warning(void *sender, const char *warning, struct error *error)
{
	return send_line(sender, json_pack("{so}", "warning", json_text(warning)), error);
}

static int ask_for_more(void *sender, struct strlist *names, struct error *error)
{
	AUTO_FREE char *line = NULL;

	if (send_line(sender, json_pack("{sb}", "more", true), error))
		return -1;
	if (getline(&line, &(size_t){ 0 }, stdin) < 0)
		return fail(error, "the link to the host was lost");
	if (*text_trim(line))
		strlist_add(names, line);
	return 0;
}

static int take_program(struct program *next, struct error *error)
{
	if (fread(next, offsetof(struct program, ops), 1, stdin) != 1 || next->count > MAX_OPS ||
	    fread(next->ops, sizeof(next->ops[0]), next->count, stdin) != next->count)
		return fail(error, "the link to the host was lost");
	return 0;
}

static int send_bytes(const struct sender *sender, json_t *entry, const void *bytes, size_t size,
		      struct error *error)
{
	if (send_line(sender, entry, error))
		return -1;
	return write_all(sender->fd, bytes, size)
		       ? fail_errno(error, "the link to the host was lost")
		       : 0;
}

static int on_join(void *sender, const struct offer *offer, struct program *next,
		   struct error *error)
{
	return send_bytes(sender, json_pack("{sI}", "offer", (json_int_t)sizeof(*offer)), offer,
			  sizeof(*offer), error)
		       ?: take_program(next, error);
}

static int on_trade(void *sender, const struct trial *trial, const struct kernel_news *news,
		    struct program *next, struct error *error)
{
	json_t *entry = json_pack("{sI}", "trial", (json_int_t)trial_size(trial));

	if (news->complaint) {
		json_object_set_new(entry, "complaint", json_text(news->complaint));
		json_object_set_new(entry, "kernel_log", json_text(text_get(&news->log)));
	}
	return send_bytes(sender, entry, trial, trial_size(trial), error)
		       ?: take_program(next, error);
}

int stream_send(const struct options *options, const struct strlist *names, int fd, bool asks,
		struct error *error)
{
	static const char greeting[] = "\n" STREAM_GREETING "\n";
	struct sender sender = { .fd = fd };
	struct error ignored;
	int status = -1;

	if (write_all(fd, greeting, strlen(greeting)))
		return fail_errno(error, "cannot reach the host");
	if (options->explores) {
		status = serve_programs(
			options, &(struct program_source){ &sender, on_target, on_join, on_trade },
			error);
	} else if ((sender.dir = dir_temporary(error))) {
		const struct sink sink = { &sender,    sender.dir,
					   fd,	       on_target,
					   on_begin,   on_result,
					   on_warning, asks ? ask_for_more : NULL };

		status = execute_cases(options, names, &sink, error);
		dir_discard(&sender.dir);
	}
	if (!status)
		return send_line(&sender, json_pack("{sb}", "end", true), error);
	send_line(&sender, json_pack("{so}", "trouble", json_text(error->text)), &ignored);
	return -1;
}
