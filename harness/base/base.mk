# The files that embedded.c puts into the program. The compiler's dependency lists do not show them.

EMBEDDED := $(sort $(wildcard fixtures/defects/*/* fixtures/defects/*.h fixtures/model/*/model.conf)) \
	harness/manual/perfproof.1.in
EMBEDDING := build/%/harness/base/embedded.o build/tidy/%/harness/base/embedded.ok

$(EMBEDDING): EMBED = -DEMBEDDED_FILES='"$(EMBEDDED)"'
$(foreach tree,host asan arm64/obj fuzz/obj,build/$(tree)/harness/base/embedded.o): \
	$(EMBEDDED) fixtures/model fixtures/defects $(wildcard fixtures/defects/*/)
