/* The open defects of stock kernels, as their maintainers would want them told. */
#include <string.h>

#include "reports/bundle/known.h"
#include "run/sysctl.h"

#define EMBED(name, file)                                     \
	__asm__(".pushsection .rodata\n"                      \
		".global reproducer_" #name "\n"              \
		"reproducer_" #name ":\n"                     \
		".incbin \"fixtures/reproducers/" file "\"\n" \
		".byte 0\n"                                   \
		".popsection");                               \
	extern const char reproducer_##name[]

EMBED(common, "common.h");
EMBED(ring, "ring.h");
EMBED(spin, "spin.h");
EMBED(task_clock, "throttle_task_clock.c");
EMBED(group, "throttle_group.c");
EMBED(ioc_period, "ioc_period.c");
EMBED(reset, "user_read_reset.c");
EMBED(switch, "switch.c");

/* From MAINTAINERS. */
#define CORE_LISTS "linux-perf-users@vger.kernel.org, linux-kernel@vger.kernel.org"
#define ARM_LISTS "linux-arm-kernel@lists.infradead.org, linux-perf-users@vger.kernel.org"

#define SOURCE_READ "This is from the source of 6.1.195 and 6.12.122; other versions are unchecked."

static const struct defect defects[] = {
	{
		.check = "period-throttle-task-clock",
		.diagnosis = "diverged",
		.mark = "task_clock_event_start",
		.subject = "perf/core: throttled task-clock counts too much time",
		.symptom =
			"Once a sampling task-clock event is throttled, its count runs far ahead "
			"of its own time_enabled, and of a counting task-clock on the same task. "
			"The excess grows with every tick for as long as the task stays on the "
			"CPU, so read() and PERF_SAMPLE_READ report more CPU time than has passed.",
		.cause =
			"The tick unthrottles the event with pmu->start(), under "
			"perf_adjust_freq_unthr_context(), without updating the context's time. "
			"task_clock_event_start() then does\n\n"
			"  local64_set(&event->hw.prev_count, event->ctx->time);\n\n"
			"which moves prev_count back to the last update of ctx->time. "
			"task_clock_event_read() uses the current time, so the next hrtimer adds all "
			"the time since that update again. A read() or a context switch refreshes "
			"ctx->time, which is why polling hides this.\n\n"
			"Starting from the current time, as task_clock_event_read() computes it, "
			"should fix it; that is untested. " SOURCE_READ
			" Throttling a clock event hung some kernels of 2025 (see bc4394e5e79c and "
			"eb3182ef0405), so try this in a VM.",
		.program = reproducer_task_clock,
		.output = "sampling 4226 ms, counting 199 ms",
		.commands = LOWER_RATE "./reproducer",
		.recipients = CORE_LISTS,
	},
	{
		.check = "period-throttle-group",
		.diagnosis = "diverged",
		.mark = "stops only the event",
		.subject = "perf/core: siblings of a throttled leader count on",
		.symptom =
			"When the leader of a group is throttled it stops counting, but its "
			"siblings do not. Two cycles events in one group then differ severalfold, "
			"and every ratio within the group, such as IPC, is wrong.\n\n"
			"Mainline fixed this with commit 9734e25fbf5a (\"perf: Fix the throttle "
			"logic for a group\"). The kernel below behaves as before that commit. "
			"Could the fix be considered for this stable series?",
		.cause =
			"armv8pmu_handle_irq() stops only the event that overflowed:\n\n"
			"  if (perf_event_overflow(event, &data, regs))\n"
			"          cpu_pmu->disable(event);\n\n"
			"and nothing stops the rest of its group until the tick restarts it. " SOURCE_READ
			"\n\n"
			"A backport is untested. See also the later fixes for hangs when a clock "
			"event is throttled, bc4394e5e79c and eb3182ef0405.",
		.program = reproducer_group,
		.output = "leader 20500000 cycles, sibling 99569221",
		.commands = LOWER_RATE "./reproducer",
		.recipients = "stable@vger.kernel.org, " CORE_LISTS,
	},
	{
		.check = "period-ioc-period-cpu-clock",
		.diagnosis = "scaled",
		.mark = "hw.last_period",
		.subject = "perf/core: stale cpu-clock period after IOC_PERIOD",
		.symptom =
			"After PERF_EVENT_IOC_PERIOD a cpu-clock event samples at the new period, "
			"but PERF_SAMPLE_PERIOD in every later sample still holds the period that "
			"the event was opened with. A profile weighted by period is then off by "
			"the ratio of the two.",
		.cause =
			"__perf_event_period() sets hw.sample_period, and perf_swevent_hrtimer() "
			"rearms its timer from that. But the sample is filled in from another "
			"field:\n\n"
			"  perf_sample_data_init(&data, 0, event->hw.last_period);\n\n"
			"PMU drivers refresh hw.last_period when they reload the counter. Nothing on "
			"the hrtimer path does, and task-clock shares that path.\n\n"
			"Setting hw.last_period from hw.sample_period in "
			"perf_swevent_start_hrtimer() should fix it; that is untested. " SOURCE_READ,
		.program = reproducer_ioc_period,
		.output = "24 samples in 99993984 ns; the last says period 1000000",
		.commands = "./reproducer",
		.recipients = CORE_LISTS,
	},
	{
		.check = "period-user-read-reset",
		.diagnosis = "wrapped",
		.mark = "prev_count",
		.subject = "arm_pmu: user read is 2^32 too low after IOC_RESET",
		.symptom =
			"After PERF_EVENT_IOC_RESET of a running 32-bit event, reading the counter "
			"from user space as perf_event.h describes gives a count that is 2^32 too "
			"low, and so negative. read() is right. It stays wrong until the counter "
			"is next reloaded.",
		.cause =
			"User space adds the counter, sign-extended from pmc_width, to an offset "
			"that perf_event_update_userpage() computes as\n\n"
			"  userpg->offset -= local64_read(&event->hw.prev_count);\n\n"
			"so prev_count must be sign-extended too. That holds after "
			"armpmu_event_set_period(), which stores (u64)-left. But "
			"armpmu_event_update() stores the raw 32-bit value, zero-extended, and "
			"_perf_event_reset() publishes the page right after that update. Counters "
			"start in their upper half, so the two differ by 2^32.\n\n"
			"Sign-extending the value that armpmu_event_update() stores should fix it, as "
			"the delta is masked anyway; that is untested. " SOURCE_READ,
		.program = reproducer_reset,
		.output = "before the reset 61, after it -4294967275, read() 47",
		.commands = "sysctl kernel.perf_user_access=1\n./reproducer",
		.recipients = ARM_LISTS,
	},
	{
		.check = "period-switch",
		.diagnosis = "dropped",
		.mark = "armv8pmu_disable_intens",
		.subject = "arm_pmuv3: overflows are lost at context switches",
		.symptom =
			"A per-task sampling event loses samples when its task sleeps often. The "
			"count includes whole periods for which no sample is written, and there is "
			"no LOST or THROTTLE record. It looks like what rr reported on Graviton in "
			"https://github.com/rr-debugger/rr/issues/3607.",
		.cause =
			"If the counter overflows while the scheduler has interrupts masked, the "
			"event is stopped before the interrupt is taken. armv8pmu_disable_intens() "
			"then discards it:\n\n"
			"  /* Clear the overflow flag in case an interrupt is pending. */\n\n"
			"armpmu_stop() leaves period_left <= 0. When the task runs again, "
			"armpmu_start() calls armpmu_event_set_period(), which begins the next period "
			"and returns 1. That value is ignored, so perf_event_overflow() is never "
			"called for the period that ended.\n\n"
			"A kretprobe on armpmu_event_set_period() bears this out. In one run of the "
			"program, with 104 periods and 60 samples, it returned 1 to "
			"armv8pmu_handle_irq() 60 times and to armpmu_start() 44 times. How often it "
			"happens depends on the share of events that fall in that window, so that "
			"rate, from QEMU, says little about hardware.\n\n"
			"Raising the overflow again at start, when period_left <= 0, would keep the "
			"sample. " SOURCE_READ,
		.program = reproducer_switch,
		.output = "102 periods, 47 samples, 0 LOST or THROTTLE",
		.commands = "./reproducer",
		.recipients = ARM_LISTS,
	},
};

size_t defect_count(void)
{
	return ARRAY_SIZE(defects);
}

const struct defect *defect_at(size_t index)
{
	return &defects[index];
}

const struct defect *known_defect(const struct result *result)
{
	for (const struct defect *at = defects; at < defects + ARRAY_SIZE(defects); at++) {
		if (strcmp(at->check, result->name) || strcmp(at->diagnosis, result->diagnosis))
			continue;
		for (size_t i = 0; i < result->notes.count; i++)
			if (strstr(result->notes.items[i], at->mark))
				return at;
	}
	return NULL;
}

char *defect_program(const struct defect *defect)
{
	static const char *const headers[][2] = {
		{ "#include \"common.h\"\n", reproducer_common },
		{ "#include \"ring.h\"\n", reproducer_ring },
		{ "#include \"spin.h\"\n", reproducer_spin },
	};
	const char *rest = defect->program;
	struct text whole = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		if (!starts_with(rest, headers[i][0]))
			continue;
		text_add(&whole, "%s%s", i ? "\n" : "", headers[i][1]);
		rest += strlen(headers[i][0]);
	}
	text_add(&whole, "%s", rest);
	return text_take(&whole);
}
