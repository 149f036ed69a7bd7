// SPDX-License-Identifier: GPL-2.0
#include "bundle/archive.h"

#include <inttypes.h>
#include <libgen.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tar.h>
#include <time.h>

#include "base/files.h"

#define BLOCK 512
#define SUMS_LIMIT (4 << 20)
#define EXTENDED_LIMIT (64 << 10)

/* Types of header that tar.h lacks. */
#define PAX_NEXT 'x'
#define PAX_GLOBAL 'g'
#define GNU_LONG_NAME 'L'

/* POSIX.1-1988. */
struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
	char type, link[100], magic[6], version[2], owner[64], device[16], prefix[155], unused[12];
};

_Static_assert(sizeof(struct tar_header) == BLOCK, "a header is one block");

static const char zeros[2 * BLOCK];

bool path_is_inside(const char *path)
{
	AUTO_FREE char *first = xstrdup(path);
	char *second = strchr(first, '/');

	if (second)
		*second++ = '\0';
	return name_is_plain(first) && (!second || name_is_plain(second));
}

uint64_t file_bytes(const char *path)
{
	struct stat about;

	return stat(path, &about) ? 0 : (uint64_t)about.st_size;
}

int stream_copy(FILE *in, FILE *out, uint64_t bytes, const char *name, struct error *error)
{
	char chunk[1 << 16];

	while (bytes) {
		size_t size = MIN(bytes, sizeof(chunk));

		if (fread(chunk, size, 1, in) != 1)
			return ferror(in) ? fail_errno(error, "cannot read %s", name)
					  : fail(error, "%s is cut short", name);
		if (fwrite(chunk, size, 1, out) != 1)
			return fail_errno(error, "cannot write %s", name);
		bytes -= size;
	}
	return 0;
}

int archive_list(const char *dir, struct strlist *paths, struct error *error)
{
	AUTO_STRLIST struct strlist names = { 0 };
	int status = dir_list(dir, &names, error);

	for (size_t i = 0; !status && i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
		AUTO_STRLIST struct strlist inner = { 0 };
		struct stat about;

		if (!lstat(path, &about) && S_ISDIR(about.st_mode))
			status = dir_list(path, &inner, error);
		else
			strlist_add(paths, names.items[i]);
		for (size_t j = 0; j < inner.count; j++)
			strlist_addf(paths, "%s/%s", names.items[i], inner.items[j]);
	}
	return status;
}

/* The lines that sha256sum would print for the directory's files, SHA256SUMS itself aside. */
static int sum_lines(const char *dir, struct strlist *lines, struct error *error)
{
	AUTO_STRLIST struct strlist paths = { 0 };
	int status = archive_list(dir, &paths, error);

	for (size_t i = 0; !status && i < paths.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, paths.items[i]);
		char digest[SHA256_DIGEST_STRING_LENGTH];

		if (!SHA256File(path, digest))
			status = fail_errno(error, "cannot read %s", path);
		else if (strcmp(paths.items[i], SUMS_FILE))
			strlist_addf(lines, "%s  %s", digest, paths.items[i]);
	}
	return status;
}

static unsigned int header_sum(struct tar_header header)
{
	unsigned int sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < BLOCK; i++)
		sum += ((const unsigned char *)&header)[i];
	return sum;
}

static size_t padding(uint64_t bytes)
{
	return -bytes % BLOCK;
}

static int pack_file(const char *dir, const char *top, const char *name, FILE *out, uint64_t *total,
		     struct error *error)
{
	struct tar_header header = { .mode = "0000644",
				     .uid = "0000000",
				     .gid = "0000000",
				     .type = REGTYPE,
				     .magic = TMAGIC,
				     .version = { '0', '0' } };
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	uint64_t bytes = file_bytes(path);
	AUTO_STREAM FILE *in = fopen(path, "re");
	int status;

	if (!in)
		return fail_errno(error, "cannot read %s", name);
	*total += bytes;
	if (*total > ARCHIVE_MAX_BYTES || bytes > ARCHIVE_MAX_BYTES)
		return fail(error, "%s takes the bundle past its limit of %" PRIu64 " GiB", name,
			    ARCHIVE_MAX_BYTES >> 30);
	if (strlen(name) > sizeof(header.name) || strlen(top) > sizeof(header.prefix))
		return fail(error, "the path %s/%s is too long for a tar archive", top, name);
	memcpy(header.name, name, strlen(name));
	memcpy(header.prefix, top, strlen(top));
	snprintf(header.size, sizeof(header.size), "%011" PRIo64, bytes);
	snprintf(header.mtime, sizeof(header.mtime), "%011" PRIo32, (uint32_t)time(NULL));
	snprintf(header.checksum, sizeof(header.checksum), "%06o", header_sum(header));
	fwrite(&header, BLOCK, 1, out);
	status = stream_copy(in, out, bytes, name, error);
	fwrite(zeros, 1, padding(bytes), out);
	return status;
}

int archive_pack(const char *dir, const char *top, FILE *out, struct error *error)
{
	AUTO_FREE char *sums_path = xasprintf("%s/" SUMS_FILE, dir);
	AUTO_STRLIST struct strlist lines = { 0 }, paths = { 0 };
	int status = sum_lines(dir, &lines, error);
	AUTO_TEXT struct text sums = { 0 };
	uint64_t total = 0;

	for (size_t i = 0; i < lines.count; i++)
		text_add(&sums, "%s\n", lines.items[i]);
	if (status || file_replace(sums_path, text_get(&sums), sums.length, error) ||
	    archive_list(dir, &paths, error))
		status = -1;
	else if (paths.count > ARCHIVE_MAX_MEMBERS)
		status = fail(error, "a bundle holds at most %d files", ARCHIVE_MAX_MEMBERS);
	for (size_t i = 0; !status && i < paths.count; i++)
		status = pack_file(dir, top, paths.items[i], out, &total, error);
	fwrite(zeros, sizeof(zeros), 1, out);
	return status ?: stream_flush(out, "the archive", error);
}

/* UINT64_MAX if it is not one. */
static uint64_t octal(const char *field, size_t size)
{
	uint64_t value = 0;
	size_t i = 0;

	for (; i < size && field[i] >= '0' && field[i] <= '7'; i++)
		value = value * 8 + (uint64_t)(field[i] - '0');
	return i && (i == size || !field[i] || field[i] == ' ') ? value : UINT64_MAX;
}

struct unpacking {
	FILE *in;
	const char *dir;
	bool has_begun;
	char *top;	 /* with its slash; NULL before the first member */
	char *next_path; /* what an extended header calls the next member, or NULL */
	uint64_t total;
};

static int unpack_file(struct unpacking *state, const char *name, uint64_t bytes,
		       struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", state->dir, name);
	AUTO_FREE char *parent = xstrdup(path);
	AUTO_STREAM FILE *out = NULL;
	char skipped[BLOCK];

	if (dir_make(dirname(parent), error))
		return -1;
	if (file_exists(path))
		return fail(error, "it holds %s twice", name);
	out = fopen(path, "wxe");
	if (!out)
		return fail_errno(error, "cannot write %s", path);
	if (stream_copy(state->in, out, bytes, name, error) || stream_flush(out, path, error))
		return -1;
	if (fread(skipped, 1, padding(bytes), state->in) != padding(bytes))
		return fail(error, "%s is cut short", name);
	return 0;
}

static int unpack_member(struct unpacking *state, const struct tar_header *header, char *path,
			 struct error *error)
{
	uint64_t bytes = octal(header->size, sizeof(header->size));
	bool is_dir_entry = header->type == DIRTYPE && !bytes;
	char *name;

	if (!is_dir_entry && header->type != REGTYPE && header->type != AREGTYPE)
		return fail(error, "'%s' is not a plain file", path);
	if (!state->top) {
		AUTO_FREE char *top = xasprintf("%.*s", (int)strcspn(path, "/"), path);

		state->top = name_is_plain(top) ? xasprintf("%s/", top) : NULL;
	}
	if (!state->top || !starts_with(path, state->top))
		return fail(error, "the path '%s' leaves the bundle's directory", path);
	name = path + strlen(state->top);
	if (is_dir_entry && *name && name[strlen(name) - 1] == '/')
		name[strlen(name) - 1] = '\0';
	if ((*name || !is_dir_entry) && !path_is_inside(name))
		return fail(error, "the path '%s' leaves the bundle's directory, or is not plain",
			    path);
	if (bytes > ARCHIVE_MAX_BYTES - state->total)
		return fail(error, "%s takes it past the limit of %" PRIu64 " GiB", name,
			    ARCHIVE_MAX_BYTES >> 30);
	state->total += bytes;
	return is_dir_entry ? 0 : unpack_file(state, name, bytes, error);
}

/*
 * Each record of a pax header reads "LENGTH KEY=VALUE\n". One that would make tar unpack other
 * bytes than we do is refused.
 */
static int take_pax_records(struct unpacking *state, const char *records, size_t size,
			    bool is_global, struct error *error)
{
	for (const char *at = records; at < records + size;) {
		char *key;
		size_t length = strtoul(at, &key, 10);

		if (*key++ != ' ' || length > (size_t)(records + size - at) || at + length <= key ||
		    at[length - 1] != '\n')
			return fail(error, "a pax header of the archive is damaged");
		at += length;
		if (starts_with(key, "size=") || starts_with(key, "GNU.sparse.") ||
		    (is_global && starts_with(key, "path=")))
			return fail(error, "a pax header sets '%.*s'; pack it as plain files",
				    (int)strcspn(key, "="), key);
		if (starts_with(key, "path=")) {
			key += strlen("path=");
			free(state->next_path);
			state->next_path = xasprintf("%.*s", (int)(at - 1 - key), key);
		}
	}
	return 0;
}

static int unpack_extended_header(struct unpacking *state, const struct tar_header *header,
				  struct error *error)
{
	uint64_t bytes = octal(header->size, sizeof(header->size));
	AUTO_FREE char *data = xcalloc(EXTENDED_LIMIT + BLOCK, 1);

	if (bytes > EXTENDED_LIMIT)
		return fail(error, "an extended header is longer than %d bytes", EXTENDED_LIMIT);
	if (fread(data, 1, bytes + padding(bytes), state->in) != bytes + padding(bytes))
		return fail(error, "it is cut short");
	data[bytes] = '\0';
	if (header->type != GNU_LONG_NAME)
		return take_pax_records(state, data, bytes, header->type == PAX_GLOBAL, error);
	free(state->next_path);
	state->next_path = xstrdup(data);
	return 0;
}

/* Returns 1 at the end of the archive. */
static int unpack_next(struct unpacking *state, struct error *error)
{
	struct tar_header header = { 0 };
	size_t got = fread(&header, 1, BLOCK, state->in);
	bool has_prefix = !memcmp(header.magic, TMAGIC, TMAGLEN) && *header.prefix;
	AUTO_FREE char *path = NULL;

	if (ferror(state->in))
		return fail_errno(error, "cannot read it");
	if (!state->has_begun && (got < BLOCK || memcmp(header.magic, TMAGIC, strlen(TMAGIC))))
		return fail(
			error,
			"it is not a tar archive (unpack a compressed bundle first; for a perf.data, use `perfproof analyze`)");
	if (got < BLOCK)
		return fail(error, "it is cut short");
	if (!memcmp(&header, zeros, BLOCK))
		return 1;
	if (octal(header.checksum, sizeof(header.checksum)) != header_sum(header))
		return fail(error, "a header of the archive is damaged");
	state->has_begun = true;
	if (header.type == PAX_NEXT || header.type == PAX_GLOBAL || header.type == GNU_LONG_NAME)
		return unpack_extended_header(state, &header, error);
	path = state->next_path
		       ?: xasprintf("%.*s%s%.*s", has_prefix ? (int)sizeof(header.prefix) : 0,
				    header.prefix, has_prefix ? "/" : "", (int)sizeof(header.name),
				    header.name);
	state->next_path = NULL;
	return unpack_member(state, &header, path + (starts_with(path, "./") ? 2 : 0), error);
}

static const char *name_in(const char *sum_line)
{
	const char *gap = strstr(sum_line, "  ");

	return gap ? gap + 2 : sum_line;
}

static int check_sums(const char *dir, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/" SUMS_FILE, dir), *text = NULL;
	char *rest, *line;
	AUTO_STRLIST struct strlist actual = { 0 }, stated = { 0 };
	int status = 0;

	if (!file_exists(path))
		status = fail(error, "it has no " SUMS_FILE);
	else if (!(text = file_read(path, SUMS_LIMIT, NULL, error)) ||
		 sum_lines(dir, &actual, error))
		status = -1;
	for (rest = text; !status && (line = strsep(&rest, "\n"));) {
		if (*line && (!strlist_has(&actual, line) || strlist_has(&stated, line)))
			status = fail(error, "%.200s is missing, or does not match its checksum",
				      name_in(line));
		else if (*line)
			strlist_add(&stated, line);
	}
	for (size_t i = 0; !status && i < actual.count; i++)
		if (!strlist_has(&stated, actual.items[i]))
			status = fail(error, "%s has no checksum", name_in(actual.items[i]));
	return status;
}

/* tar -i would show what follows the end, and no checksum would have covered it. */
static int check_end(FILE *in, struct error *error)
{
	int byte;

	for (size_t count = 0; (byte = fgetc(in)) != EOF; count++)
		if (byte || count > SUMS_LIMIT)
			return fail(error, "something follows the end of the archive");
	return 0;
}

int archive_unpack(FILE *in, const char *dir, struct error *error)
{
	struct unpacking state = { .in = in, .dir = dir };
	int status = 0;

	/* Repacked by tar, it has an entry for each directory too, and maybe a header before each.
	 */
	for (int members = 0; !status; members++)
		status = members > 4 * ARCHIVE_MAX_MEMBERS
				 ? fail(error, "it has more than %d files", ARCHIVE_MAX_MEMBERS)
				 : unpack_next(&state, error);
	free(state.top);
	free(state.next_path);
	return status < 0 || check_end(in, error) ? -1 : check_sums(dir, error);
}
