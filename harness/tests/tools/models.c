// SPDX-License-Identifier: GPL-2.0
/* build/tools/models [KERNEL...]: builds every guest module, and fails on a compiler's warning. */
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/places.h"
#include "runners/qemu/model.h"

static bool builds_cleanly(const struct model *model, const struct kernel *kernel,
			   struct cache *cache)
{
	struct error error;
	char *dir = model_build(model, kernel, cache, &error);
	char *warnings = dir ? file_value("%s/warnings", dir) : NULL;
	bool clean = dir && (!warnings || !*warnings);

	if (!clean)
		progress("%s on Linux %s:\n%s", model->name, kernel->release,
			 dir ? warnings : error.text);
	free(warnings);
	free(dir);
	return clean;
}

int main(int argc, char **argv)
{
	struct cache cache = { 0 };
	struct kernel kernel;
	struct error error;
	bool clean = true;

	cache.dir = place_cache(&error);
	if (!cache.dir)
		goto failed;
	for (int k = 1; k < MAX(argc, 2); k++) {
		if (kernel_check(argv[k], &error) ||
		    kernel_prepare(&kernel, &cache, argv[k], &(struct strlist){ 0 }, &error))
			goto failed;
		for_each_registered(struct model, model, models())
			if (model_suits(model, &kernel))
				clean &= builds_cleanly(model, &kernel, &cache);
		kernel_free(&kernel);
	}
	cache_close(&cache);
	return clean ? EXIT_PASSED : EXIT_FAILED;
failed:
	progress("%s", error.text);
	return EXIT_BROKEN;
}
