// SPDX-License-Identifier: GPL-2.0
#include "reports/html/link.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

char *link_to(const char *from_dir, const char *dir, const char *name)
{
	AUTO_FREE char *base = realpath(from_dir, NULL);
	/* A run may be a single file, such as a console's log. */
	AUTO_FREE char *path = is_dir(dir) ? xasprintf("%s/%s", dir, name) : xstrdup(dir);
	AUTO_FREE char *to = realpath(path, NULL), *from = NULL;
	struct text url = { 0 };
	size_t shared = 0;

	if (!base || !to)
		return NULL;
	from = xasprintf("%s%s", base, base[1] ? "/" : "");
	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		shared = from[i] == '/' ? i + 1 : shared;
	for (const char *at = from + shared; (at = strchr(at, '/')); at++)
		text_add(&url, "../");
	for (const unsigned char *at = (const unsigned char *)to + shared; *at; at++) {
		if (isalnum(*at) || strchr("/._-", *at))
			text_add(&url, "%c", *at);
		else
			text_add(&url, "%%%02X", *at);
	}
	return text_take(&url);
}
