/* SPDX-License-Identifier: GPL-2.0 */
/* Known failures: --expect. fixtures/expectations/README.md has the file's format. */
#pragma once

#include "api/result.h"

struct expectations;

/* With no path, the built-in set, which the path "default" also names. */
struct expectations *expectations_load(const struct strlist *paths, struct error *error);
struct expectations *expectations_parse(const char *name, const char *text, struct error *error);
void expectations_free(struct expectations *set);
/* The entries for any of those cases (NULL: for all), as an array of lines, for a run to store; and
 * back. */
json_t *expectations_to_json(const struct expectations *set, const struct strlist *names);
struct expectations *expectations_from_json(const json_t *lines, struct error *error);
/*
 * Makes a known failure an xfail, and a pass where one was expected an xpass. It first undoes what
 * any other set made of the result.
 */
void expectations_apply(const struct expectations *set, const json_t *target,
			struct result *result);
