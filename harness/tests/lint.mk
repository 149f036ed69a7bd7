# SPDX-License-Identifier: GPL-2.0
# The linters. A stamp per file makes a second run check only what changed.

.PHONY: lint lint-includes lint-licence lint-format lint-shell lint-tidy format

ALL_C := $(shell find harness cases runners reports fixtures -name '*.[ch]')
ALL_SHELL := .ci/run $(shell find harness runners fixtures reports -name '*.sh')
ALL_SOURCE := $(ALL_C) $(ALL_SHELL) Makefile \
	$(shell find harness runners reports fixtures -name '*.mk' -o -name Kbuild -o -name '*.js')
# Guest kernel modules are checked by the kernel's W=1 instead.
TIDY_C := $(filter-out fixtures/%,$(filter %.c,$(ALL_C)))

lint: lint-includes lint-licence lint-format lint-shell lint-tidy

lint-includes:
	@harness/tests/includes.sh

lint-licence:
	@! grep -L 'SPDX-License-Identifier: GPL-2.0' $(ALL_SOURCE) | sed 's/$$/ lacks its SPDX line/' | grep .

format: | packages-lint
	@clang-format -i $(ALL_C)

lint-format: | packages-lint
	@clang-format --dry-run --Werror $(ALL_C)

lint-shell: | packages-lint
	@shellcheck -x $(ALL_SHELL)

# How far the static analyzer follows each function. Its own default, which test-full uses, takes
# three times as long. Every assertion is a branch, so a test uses up whatever it is given.
ANALYZER_NODES ?= 75000
TEST_ANALYZER_NODES ?= 10000
TIDY := build/tidy/$(ANALYZER_NODES)-$(TEST_ANALYZER_NODES)

lint-tidy: $(TIDY_C:%.c=$(TIDY)/%.ok)

$(TIDY)/%.ok: %.c .clang-tidy | packages-lint packages-test packages-build
	$(call say,TIDY) clang-tidy --quiet $< -- $(LANGUAGE) -Xclang -analyzer-config \
		-Xclang max-nodes=$(if $(filter harness/tests/%,$<),$(TEST_ANALYZER_NODES),$(ANALYZER_NODES)) \
		>$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
