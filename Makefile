# SPDX-License-Identifier: GPL-2.0
# make run, make test, make, make arm64, make lint. Directories add targets in their own *.mk.

VERSION := 0.1.0
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all arm64 run clean

ifeq ($(origin CC),default)
CC := gcc
endif
HOST_ARCH := $(shell uname -m)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wconversion -Wno-sign-conversion -Wvla -Wwrite-strings -Wold-style-definition $(WERROR)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERFPROOF_VERSION='"$(VERSION)"' \
	-I. -Iharness $(EMBED)
COMPILE = $(LANGUAGE) $(WARNINGS) -pthread -MMD -MP
LIBS := -ljansson -lzstd -lmd -lopencsd_c_api -lopencsd -lstdc++ -lm -pthread

# Cases, commands, formats, runners and faults register themselves, so a new file is all it takes.
MAIN := harness/cli/main.c
SOURCES := $(filter-out $(MAIN) harness/tests/%,\
	$(sort $(shell find harness cases runners reports -name '*.c')))
HOST_OBJECTS := $(SOURCES:%.c=build/host/%.o)
ARM64_OBJECTS := $(patsubst %.c,build/arm64/obj/%.o,$(MAIN) $(SOURCES))

# say WHAT: one short line per step, or the whole command with V=1.
say = $(if $(V),,@printf '  %-6s %s\n' '$(1)' '$@' >&2;) mkdir -p $(@D);

all: build/perfproof
arm64: build/arm64/perfproof

run: build/perfproof build/arm64/perfproof | packages-run
	@build/perfproof run $(ARGS)

clean:
	rm -rf build

# packages-GROUP installs what harness/setup/packages.sh lists for GROUP.
packages-%: FORCE
	@harness/setup/packages.sh $*
FORCE:
.PHONY: FORCE

build/host/%.o: %.c | packages-build
	$(call say,CC) $(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

build/perfproof: $(MAIN:%.c=build/host/%.o) $(HOST_OBJECTS)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

ifeq ($(HOST_ARCH),aarch64)
ARM64_CC := $(CC)
else
ARM64_CC := aarch64-linux-gnu-gcc
SYSROOT := build/arm64/sysroot
ARM64_PATHS := -idirafter $(SYSROOT)/usr/include -L$(SYSROOT)/usr/lib/aarch64-linux-gnu

$(SYSROOT): harness/setup/sysroot.sh | packages-cross
	@harness/setup/sysroot.sh $@
endif

build/arm64/obj/%.o: %.c | packages-build packages-cross $(SYSROOT)
	$(call say,CC) $(ARM64_CC) $(COMPILE) $(ARM64_PATHS) -O2 -ffunction-sections -c -o $@ $<

# Away from other static programs, whose samples a system-wide trace could take for the workload's.
ARM64_LINK := -static -s -Wl,--gc-sections,-Ttext-segment=0x750000000

build/arm64/perfproof: $(ARM64_OBJECTS)
	$(call say,LINK) $(ARM64_CC) $(ARM64_LINK) $(ARM64_PATHS) -o $@ $^ $(LIBS)

include $(sort $(wildcard harness/*/*.mk harness/tests/*/*.mk runners/*/*.mk fixtures/*/*.mk))
-include $(shell find build/host build/arm64/obj build/asan -name '*.d' 2>/dev/null)
