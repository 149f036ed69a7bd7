/* SPDX-License-Identifier: GPL-2.0 */
/* What every file uses: small macros, errors that carry their cause, and allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* 2 and 3 are never used: kselftest reads them as XFAIL and XPASS. */
enum exit_code {
	EXIT_PASSED = 0,
	EXIT_FAILED = 1,
	EXIT_NOTHING_CHECKED = 4,
	EXIT_BROKEN = 99,
};

/* Why a call failed, in words for the user. Room enough for a console's tail. */
struct error {
	char text[4096];
};

void error_format(struct error *error, int errno_value, const char *format, ...) PRINTF(3, 4);
int error_errno(void);

/* Both are -1, for `return fail(...)`. The arguments may include error->text, to add context. */
#define fail(error, ...) (error_format(error, 0, __VA_ARGS__), -1)
#define fail_errno(error, ...) (error_format(error, error_errno(), __VA_ARGS__), -1)

/* One line on standard error: progress, or a warning. */
void progress(const char *format, ...) PRINTF(1, 2);

/* These exit with EXIT_BROKEN when memory runs out. */
#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))
void *allocated(void *memory) ALLOCATES;
void *xcalloc(size_t count, size_t size) ALLOCATES;
void *xreallocarray(void *old, size_t count, size_t size) ALLOCATES;
char *xstrdup(const char *string) ALLOCATES;
char *xasprintf(const char *format, ...) PRINTF(1, 2) ALLOCATES;

/* Makes room for one more element in an array that only this function has ever sized. */
void *grow_by_one(void *array, size_t count, size_t size) ALLOCATES;

/* Appends a zeroed element and yields its address. */
#define APPEND(array, count) \
	((array) = grow_by_one(array, count, sizeof(*(array))), &(array)[(count)++])

/* splitmix64: seeded, and the same on every machine. */
uint64_t random_next(uint64_t *state);
/* From low to high, both included. */
uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high);

/* Before a declaration: calls the function with the variable's address when its scope ends. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointer)
void free_pointer(const void *address);

/* For qsort(): below, at or above 0 as the first is below, at or above the second. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
int compare_doubles(const void *left, const void *right);
int compare_u64s(const void *left, const void *right);

/* In a sorted array, the first index for which `is_below`, an expression of `at`, is false. */
#define LOWER_BOUND(at, count, is_below)                    \
	({                                                  \
		size_t low = 0, high = (count);             \
                                                            \
		while (low < high) {                        \
			size_t at = low + (high - low) / 2; \
                                                            \
			if (is_below)                       \
				low = (at) + 1;             \
			else                                \
				high = (at);                \
		}                                           \
		low;                                        \
	})
