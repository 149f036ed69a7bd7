# SPDX-License-Identifier: GPL-2.0
# make fuzz: libFuzzer on the reader with the checks, on repair and on the decoders, under ASan and UBSan.

.PHONY: fuzz fuzz-reader fuzz-repair fuzz-spe fuzz-etm

FUZZ_SECONDS := 60
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(filter $(addprefix harness/,base/% api/% perfdata/% decode/% check/%),$(SOURCES))
FUZZ_SEEDS := system_wide=0 system_wide=1 snapshot_bytes=4096 trace_first=1 layout=3 drift_ppm=90000 \
	skew_ns=5000000 cpu_skew_ns=-300000 step_ns=400000 step_ns=-400000 raw_ticks=1 no_time_conv=1

build/fuzz/obj/%.o: %.c | packages-fuzz packages-build
	$(call say,CC) clang $(LANGUAGE) -MMD -MP $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

build/fuzz/reader: $(patsubst %.c,build/fuzz/obj/%.o,harness/tests/fuzz/reader.c harness/tests/support/analysis.c $(FUZZ_SOURCES))
build/fuzz/repair: $(patsubst %.c,build/fuzz/obj/%.o,harness/tests/fuzz/repair.c reports/summary.c \
	$(filter harness/repair/%,$(SOURCES)) $(FUZZ_SOURCES))
build/fuzz/spe: $(patsubst %,build/fuzz/obj/harness/%.o,tests/fuzz/spe decode/spe decode/spe_sweep base/base)
build/fuzz/etm: $(patsubst %,build/fuzz/obj/harness/%.o,tests/fuzz/etm decode/etm decode/etm_info base/base)
build/fuzz/reader build/fuzz/repair build/fuzz/spe build/fuzz/etm:
	$(call say,LINK) clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# What a run finds worth keeping stays here, for the next to start from.
build/fuzz/%-corpus: | build/tools/synth build/tools/etm-seeds
	@mkdir -p $@
	@for option in $(FUZZ_SEEDS); do \
		build/tools/synth $@/$$option records=120 auxtrace_bytes=2000 $$option && \
		build/tools/synth - records=40 $$option >$@/pipe-$$option || exit; done
	@for seed in 0 1 2 3; do build/tools/synth $@/profile-$$seed profile=1 seed=$$seed || exit; done
	@cp $(wildcard fixtures/recordings/spe-*.data ../shared/corpus/speraw-*) $@
	@build/tools/etm-seeds $@
	@[ ! -d ../shared/corpus ] || find ../shared/corpus/ -name '*.data' -size -32k -exec cp -t $@ {} +

fuzz-reader fuzz-repair: FUZZ_LENGTH := 32768
fuzz-spe fuzz-etm: FUZZ_LENGTH := 6000
fuzz-reader fuzz-repair fuzz-spe fuzz-etm: fuzz-%: build/fuzz/% | build/fuzz/%-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=$(FUZZ_LENGTH) -timeout=10 -rss_limit_mb=1024 \
		-verbosity=0 -print_final_stats=1 -artifact_prefix=$<- $<-corpus

fuzz:
	@$(MAKE) fuzz-reader
	@$(MAKE) fuzz-repair
	@$(MAKE) fuzz-spe
	@$(MAKE) fuzz-etm

-include $(shell find build/fuzz/obj -name '*.d' 2>/dev/null)
