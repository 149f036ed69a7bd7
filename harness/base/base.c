// SPDX-License-Identifier: GPL-2.0
#include "base/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int error_errno(void)
{
	return errno;
}

void error_format(struct error *error, int errno_value, const char *format, ...)
{
	struct error fresh;
	va_list args;

	va_start(args, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	va_end(args);
	if (errno_value) {
		size_t used = strlen(fresh.text);

		snprintf(fresh.text + used, sizeof(fresh.text) - used, ": %s",
			 strerror(errno_value));
		errno = errno_value;
	}
	memcpy(error->text, fresh.text, strlen(fresh.text) + 1);
}

void *allocated(void *memory)
{
	if (!memory) {
		fputs("perfproof: out of memory\n", stderr);
		exit(EXIT_BROKEN);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *string)
{
	return allocated(strdup(string));
}

char *xasprintf(const char *format, ...)
{
	char *string;
	va_list args;

	va_start(args, format);
	if (vasprintf(&string, format, args) < 0)
		string = NULL;
	va_end(args);
	return allocated(string);
}

void *grow_by_one(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
	return value ^ (value >> 31);
}

uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high)
{
	uint64_t span = high - low + 1;

	return span ? low + random_next(state) % span : random_next(state);
}

void free_pointer(const void *address)
{
	free(*(void *const *)address);
}

int compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

int compare_u64s(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
