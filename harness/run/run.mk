# The assembler includes these, which the compiler's dependency lists do not show.
$(foreach build,host asan arm64/obj,build/$(build)/harness/run/expect.o): \
	$(wildcard fixtures/expectations/*.txt)
