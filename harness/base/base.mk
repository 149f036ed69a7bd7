# SPDX-License-Identifier: GPL-2.0
# The files that embedded.c puts into the program. The compiler's dependency lists do not show them.

EMBEDDED := $(sort $(wildcard $(addprefix fixtures/defects/,*.h */*.conf */*.txt */*.c */*.patch) \
	harness/explore/calls/*.h fixtures/model/*/model.conf fixtures/machines/*/machine.conf)) harness/manual/perfproof.1.in

build/%/harness/base/embedded.o build/%/harness/base/embedded.ok: \
	EMBED = -DEMBEDDED_FILES='"$(EMBEDDED)"'
$(foreach tree,host asan arm64/obj fuzz/obj,build/$(tree)/harness/base/embedded.o): \
	$(EMBEDDED) fixtures/model fixtures/machines fixtures/defects $(wildcard fixtures/defects/*/)
