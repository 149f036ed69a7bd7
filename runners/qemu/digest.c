// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/digest.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

static void add_word(uint64_t *digest, uint64_t word)
{
	uint64_t state = *digest ^ word;

	*digest = random_next(&state);
}

static void add_bytes(uint64_t *digest, const char *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, bytes + at, MIN(sizeof(word), size - at));
		add_word(digest, word);
	}
	add_word(digest, size);
}

void digest_text(uint64_t *digest, const char *text)
{
	add_bytes(digest, text, strlen(text));
}

static void add_content(uint64_t *digest, const char *path)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[1 << 16];
	ssize_t got;

	while (fd >= 0 && (got = read(fd, block, sizeof(block))) > 0)
		add_bytes(digest, block, got);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the directories, with no link followed */
void digest_path(uint64_t *digest, const char *path, enum digest_depth depth)
{
	AUTO_STRLIST struct strlist names = { 0 };
	struct stat status = { 0 };
	struct error ignored;

	lstat(path, &status);
	add_word(digest, status.st_mode & S_IFMT);
	if (S_ISREG(status.st_mode) && depth == DIGEST_CONTENT)
		add_content(digest, path);
	else if (S_ISREG(status.st_mode))
		add_word(digest, status.st_size);
	else if (S_ISDIR(status.st_mode))
		dir_list(path, &names, &ignored);

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *inner = xasprintf("%s/%s", path, name);

		if (name[0] != '.') {
			digest_text(digest, name);
			if (depth == DIGEST_CONTENT || strcmp(name, "bulk"))
				digest_path(digest, inner, depth);
		}
	}
}
