# SPDX-License-Identifier: GPL-2.0
# Guest modules are linted by the kernel's own W=1. KERNELS='5.10 6.12 DIR' tries others.

.PHONY: lint-models

lint: lint-models

lint-models: build/tools/models | packages-run packages-cross
	@$< $(KERNELS)
