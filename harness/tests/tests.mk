# SPDX-License-Identifier: GPL-2.0
# The tests: unit/ under ASan and UBSan, guest/ in QEMU, and full/ for what is too slow for CI.

.PHONY: test test-unit test-guest test-full test-slow

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SUPPORT := $(wildcard harness/tests/support/*.c)
TOOLS := $(patsubst harness/tests/tools/%.c,build/tools/%,$(wildcard harness/tests/tools/*.c))
PROGRAMS := build/perfproof build/arm64/perfproof $(TOOLS)
objects = $(patsubst %.c,build/$(1)/%.o,$(wildcard harness/tests/$(2)/*.c) $(SUPPORT) $(SOURCES))

build/asan/%.o: %.c | packages-test packages-build
	$(call say,CC) $(CC) $(COMPILE) $(SANITIZE) -c -o $@ $<

$(patsubst %.c,build/host/%.o,$(wildcard harness/tests/*/*.c)): | packages-test

build/tests/unit: $(call objects,asan,unit)
	$(call say,LINK) $(CC) $(SANITIZE) -o $@ $^ -lcriterion $(LIBS)

build/tests/guest: $(call objects,host,guest)
	$(call say,LINK) $(CC) -o $@ $^ -lcriterion $(LIBS)

build/tests/full: $(call objects,host,full)
	$(call say,LINK) $(CC) -o $@ $^ -lcriterion $(LIBS)

build/tools/%: build/host/harness/tests/tools/%.o $(SUPPORT:%.c=build/host/%.o) $(HOST_OBJECTS)
	$(call say,LINK) $(CC) -o $@ $^ $(LIBS)

# ONLY='suite/name' picks tests; it is a Criterion pattern.
criterion = harness/tests/criterion.sh $< $(if $(ONLY),--filter '$(ONLY)')

# The cache makes no part on a host that could not prepare a guest.
test-unit: build/tests/unit build/perfproof | packages-run packages-cross
	@$(criterion)

# The whole suite on the default guest. The tests judge it, and edit copies of its evidence.
build/healthy: build/perfproof build/arm64/perfproof | packages-run
	@rm -rf $@ $@.new
	@build/perfproof run --target qemu -o $@.new >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.new $@

test-guest: build/tests/guest $(PROGRAMS) $(if $(HEALTHY),,build/healthy) | packages-run
	@$(criterion)

test-slow: build/tests/full $(PROGRAMS) | packages-run packages-full
	@$(criterion) --jobs 1

test: build/tests/unit build/tests/guest $(PROGRAMS)
	@$(MAKE) test-unit
	@$(MAKE) test-guest
	@$(MAKE) matrix

test-full:
	@$(MAKE) test
	@$(MAKE) lint-tidy ANALYZER_NODES=225000 TEST_ANALYZER_NODES=225000
	@$(MAKE) matrix ROWS='$(wildcard fixtures/matrix/slow/*.txt)'
	@$(MAKE) test-slow
