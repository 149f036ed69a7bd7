// SPDX-License-Identifier: GPL-2.0
#include "base/places.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"

/* The program is PREFIX/bin/perfproof, or up to two directories below a checkout's root. */
#define MAX_DEPTH 3

static char *data_root(bool *installed)
{
	AUTO_FREE char *dir = process_self();
	char *slash, *root = NULL;

	*installed = false;
	for (int depth = 0; !root && depth < MAX_DEPTH && (slash = strrchr(dir, '/')); depth++) {
		*slash = '\0';
		*installed = dir_holds(dir, "lib/perfproof/runners/qemu");
		if (*installed)
			root = xasprintf("%s/lib/perfproof", dir);
		else if (dir_holds(dir, "runners/qemu/scripts"))
			root = xstrdup(dir);
	}
	/* A program that was copied away: errors then name the place where a package puts them. */
	*installed |= !root;
	return root ? root : xstrdup("/usr/lib/perfproof");
}

char *place_data(const char *relative)
{
	bool installed;
	AUTO_FREE char *root = data_root(&installed);

	return xasprintf("%s/%s", root, relative);
}

char *place_cache(struct error *error)
{
	const char *wanted = getenv("PERFPROOF_CACHE"), *xdg = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	AUTO_FREE char *path = NULL;
	char *absolute = NULL;
	bool installed;
	AUTO_FREE char *root = data_root(&installed);

	if (wanted && *wanted)
		path = xstrdup(wanted);
	else if (!installed)
		path = xasprintf("%s/.cache", root);
	else if (xdg && *xdg == '/')
		path = xasprintf("%s/perfproof", xdg);
	else if (home && *home)
		path = xasprintf("%s/.cache/perfproof", home);

	if (!path)
		error_format(error, 0, "HOME is not set; PERFPROOF_CACHE names a cache directory");
	else if (dir_make(path, error))
		error_format(error, 0, "%s; PERFPROOF_CACHE names another cache", error->text);
	else if (!(absolute = realpath(path, NULL)))
		error_format(error, error_errno(), "cannot use the cache %s", path);
	return absolute;
}
