/* The folders of fixtures/model: what each says of itself in model.conf, and building it. */
#pragma once

#include "runners/qemu/kernel.h"

struct model {
	char *name;
	struct strlist sources;	 /* globs in the kernel's tree, copied beside its own files */
	struct strlist stock;	 /* the kernel's own modules, loaded first */
	struct strlist load;	 /* its modules in order; by default perfproof_NAME */
	struct strlist options;	 /* as for kernel_has_options() */
	struct strlist provides; /* the hardware that it models; with none it holds only faults */
	struct strlist since;	 /* the first kernel version that it works on */
};

struct models {
	struct model *items;
	size_t count;
};

int models_read(struct models *models, struct error *error);
void models_free(struct models *models);
bool model_suits(const struct model *model, const struct kernel *kernel);
/* The folder of its modules, which also holds the compiler's "warnings". The caller frees it. */
char *model_build(const struct models *models, const struct model *model,
		  const struct kernel *kernel, struct cache *cache, struct error *error);
