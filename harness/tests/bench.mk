# SPDX-License-Identifier: GPL-2.0
# make bench: perfproof analyze and perf script, side by side on large SPE recordings.

.PHONY: bench

bench: build/perfproof build/tools/bench | packages-bench
	@build/tools/bench build/perfproof build/bench.data
