# SPDX-License-Identifier: GPL-2.0
# The benchmarks, one at a time: analyze beside perf script, and the default suite's wall time.

.PHONY: bench bench-analyze bench-suite

bench:
	@$(MAKE) bench-analyze
	@$(MAKE) bench-suite

bench-analyze: build/perfproof build/tools/bench | packages-bench
	@build/tools/bench build/perfproof build/bench.data

bench-suite: build/perfproof build/arm64/perfproof | packages-run
	@harness/tests/suite_time.sh build/perfproof build/bench-suite
