/* Errata are from the kernel's drivers/clocksource/Kconfig and arch/arm64/Kconfig. */
#include "reports/bundle/known.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "reports/target.h"

#define CORTEX_A73 MIDR_MODEL(0x41, 0xd09)
#define CORTEX_A510 MIDR_MODEL(0x41, 0xd46)
#define CORTEX_A710 MIDR_MODEL(0x41, 0xd47)
#define NEOVERSE_N2 MIDR_MODEL(0x41, 0xd49)

#define TIME_CHECKS "@(clock|counter|spe|etm)-*"
#define BAD_READS "@(spike|backwards|jitter)"

/* A version from this one up to, but without, that one. */
struct versions {
	const char *of; /* "kernel" or "perf"; NULL for any */
	const char *from, *before;
};

static const struct cause {
	const char *checks, *diagnoses; /* extended globs */
	uint32_t core;			/* 0 for any */
	struct versions versions;
	const char *text;
} causes[] = {
	{ TIME_CHECKS, BAD_READS, .core = CORTEX_A73,
	  .text = "Cortex-A73 erratum 858921, on a core that this machine has: a counter read may "
		  "be wrong at a 2^32 boundary (CONFIG_ARM64_ERRATUM_858921)." },
	{ "@(clock|counter)-*", BAD_READS,
	  .text = "Counter errata that give single wrong reads, if the SoC is one of these: "
		  "Allwinner A64 (low bits all 0 or all 1; allwinner,erratum-unknown1), "
		  "Freescale/NXP A-008585 (fsl,erratum-a008585) and HiSilicon 161010101 (32 ticks "
		  "ahead; hisilicon,erratum-161010101). Each workaround needs that property in the "
		  "timer's device tree node." },
	{ "@(clock|counter)-*", "cpu-offset",
	  .text = "CNTVOFF_EL2 that differs between CPUs gives this; firmware or the hypervisor must "
		  "set it alike on all." },
	{ "counter-*", "@(drift|scaled)",
	  .text = "A wrong CNTFRQ_EL0 from firmware gives this: the kernel and the mmap page agree, "
		  "and only an outside clock differs." },
	{ "clock-*", "offset", .versions = { "kernel", "0", "5.9" },
	  .text = "Before Linux 5.9, arm64 set time_offset as if the counter and sched_clock() "
		  "started together. Fixed by \"arm64: perf: Implement correct cap_user_time\"." },
	{ "spe-*", "@(raw-ticks|stuck|offset)", .versions = { "perf", "5.8", "5.14" },
	  .text = "perf 5.8 to 5.13 prints raw counter ticks as the time of an SPE sample." },
	{ "spe-*", "offset",
	  .text = "Trace stamped from the physical counter (pct_enable, or PMSCR_ELx.PCT left set) "
		  "is off by the constant CNTVOFF_EL2, while the mmap page is right." },
	{ "spe-*", "stopped", .versions = { "kernel", "6.11", "6.16" },
	  .text = "After an AUX overrun these kernels disable the event only at its next switch, "
		  "which can undo perf's PERF_EVENT_IOC_ENABLE. Fixed by 1476b218327b (\"perf/aux: "
		  "Fix pending disable flow when the AUX ring buffer overruns\")." },
	{ TIME_CHECKS, "step",
	  .text = "A suspend moves the epoch after TIME_CONV was written, which gives one step on "
		  "all CPUs." },
	{ "etm-*", "zero",
	  .text = "All-zero ETM timestamps have been seen intermittently on Qualcomm SC7180 "
		  "(\"Trogdor\"), and from a driver regression in 2025 in programming TRFCR." },
	{ "etm-*", "@(missing|backwards|corrupt*)", .core = CORTEX_A510,
	  .text = "Cortex-A510 errata 1902691 and 2038923 corrupt TRBE trace." },
	{ "etm-*", "@(missing|backwards|corrupt*)", .core = CORTEX_A710,
	  .text = "Cortex-A710 errata 2119858 and 2054223 overwrite or fail to flush TRBE trace." },
	{ "etm-*", "@(missing|backwards|corrupt*)", .core = NEOVERSE_N2,
	  .text = "Neoverse N2 errata 2139208 and 2067961 overwrite or fail to flush TRBE trace." },
	{ "period-*", "lagged",
	  .text = "A driver that reloads the period before it fills in the sample reports the next "
		  "interval's. This was reported for x86 and PowerPC in 2025." },
};

static bool has_version(const struct results *results, const struct versions *versions)
{
	const char *version = versions->of ? json_get_text(results->target, versions->of, "") : "";

	return !versions->of || (*version && strverscmp(version, versions->from) >= 0 &&
				 strverscmp(version, versions->before) < 0);
}

void known_causes(const struct results *results, const struct result *result, struct strlist *found)
{
	for (const struct cause *cause = causes; cause < causes + ARRAY_SIZE(causes); cause++)
		if (!fnmatch(cause->checks, result->name, FNM_EXTMATCH) &&
		    !fnmatch(cause->diagnoses, result->diagnosis, FNM_EXTMATCH) &&
		    (!cause->core || target_has_core(results, cause->core)) &&
		    has_version(results, &cause->versions))
			strlist_add(found, cause->text);
}
