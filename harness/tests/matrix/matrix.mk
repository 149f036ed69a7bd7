# SPDX-License-Identifier: GPL-2.0
# make matrix: every fault against the cases. ROWS=FILE... picks files of rows, JOBS=N guests run at once,
# and SEED=N is their --seed.

.PHONY: matrix

build/tests/matrix: $(patsubst %.c,build/host/%.o,$(wildcard harness/tests/matrix/*.c)) \
	build/host/harness/tests/support/regression.o $(HOST_OBJECTS)
	$(call say,LINK) $(CC) -o $@ $^ $(LIBS)

matrix: build/tests/matrix build/perfproof build/arm64/perfproof | packages-run
	@build/tests/matrix $(ROWS)
