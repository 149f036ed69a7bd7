# SPDX-License-Identifier: GPL-2.0
# make lava-guest ARGS='--kernel 6.12': the images of qemu-job.yaml, in LAVA_GUEST.

.PHONY: lava-guest
LAVA_GUEST ?= build/lava-guest

lava-guest: build/tools/guest build/arm64/perfproof | packages-run
	@build/tools/guest --export '$(LAVA_GUEST)' $(ARGS) \
		-c 'PS1="perfproof-guest# " exec setsid cttyhack sh'
