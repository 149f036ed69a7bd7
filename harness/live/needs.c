// SPDX-License-Identifier: GPL-2.0
#include "live/needs.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/event.h"
#include "live/kvm.h"
#include "live/machine.h"
#include "live/needs_trace.h"
#include "live/outside.h"
#include "live/perf_tool.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

struct finding finding_met(const char *why)
{
	return (struct finding){ true, xstrdup(why), NULL };
}

struct finding finding_unmet(const char *why, const char *fix)
{
	return (struct finding){ false, xstrdup(why), fix ? xstrdup(fix) : NULL };
}

static struct finding probe_arm64(const struct plan *plan)
{
	struct utsname system;

	(void)plan;
	uname(&system);
	if (!strcmp(system.machine, "aarch64"))
		return finding_met("this is arm64");
	return (struct finding){ false, xasprintf("this machine is %s, not arm64", system.machine),
				 xstrdup("use --target qemu, or --target ssh:BOARD") };
}

/* Gives 0 or the errno. */
static int try_event(const struct perf_event_attr *attr, int pid, int cpu)
{
	struct error ignored;
	struct event event;

	if (event_open_on(&event, attr, pid, cpu, NULL, &ignored))
		return errno;
	event_close(&event);
	return 0;
}

static struct finding permission(const char *what, int cause, int level)
{
	int64_t paranoid = file_number(INT64_MIN, PARANOID);

	if (!cause)
		return (struct finding){ true, xasprintf("we may open %s", what), NULL };
	if (paranoid == INT64_MIN)
		return finding_unmet("the kernel has no perf events", "set CONFIG_PERF_EVENTS=y");
	if ((cause == EACCES || cause == EPERM) && paranoid > level)
		return (struct finding){
			false,
			xasprintf("kernel.perf_event_paranoid is %d, which forbids %s",
				  (int)paranoid, what),
			/* The levels above 2 are Debian's and Ubuntu's, and ignore CAP_PERFMON. */
			xasprintf(
				"run as root or with %s, or `sysctl kernel.perf_event_paranoid=%d`",
				paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON", level),
		};
	return (struct finding){
		false,
		xasprintf("cannot open %s: %s", what, strerror(cause)),
		xstrdup("check that no seccomp filter or security module blocks perf_event_open"),
	};
}

static struct perf_event_attr dummy_attr(void)
{
	return event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
}

static struct finding probe_perf_events(const struct plan *plan)
{
	struct perf_event_attr attr = dummy_attr();

	(void)plan;
	return permission("perf events", try_event(&attr, 0, -1), 2);
}

static struct finding probe_kernel_events(const struct plan *plan)
{
	struct perf_event_attr attr = dummy_attr();

	(void)plan;
	attr.exclude_kernel = 0;
	return permission("events that include the kernel", try_event(&attr, 0, -1), 1);
}

static struct finding probe_system_wide(const struct plan *plan)
{
	struct perf_event_attr attr = dummy_attr();

	return permission("system-wide events", try_event(&attr, -1, cpus_next(&plan->cpus, -1)),
			  0);
}

static struct finding page_capability(bool zero)
{
	const char *name = zero ? "cap_user_time_zero" : "cap_user_time";
	struct page_time time;
	struct error error;

	if (fresh_page_time(&time, &error))
		return finding_unmet(error.text, NULL);
	if (zero ? time.conv.has_zero : time.has_time)
		return (struct finding){ true, xasprintf("the mmap page has %s", name), NULL };
	return (struct finding){
		false,
		xasprintf("the mmap page lacks %s, so ticks cannot be converted", name),
		xstrdup("it takes Linux 5.9 or later, with the architected counter as sched_clock"),
	};
}

static struct finding probe_user_time(const struct plan *plan)
{
	(void)plan;
	return page_capability(false);
}

static struct finding probe_time_zero(const struct plan *plan)
{
	(void)plan;
	return page_capability(true);
}

static struct finding probe_two_cpus(const struct plan *plan)
{
	if (cpus_count(&plan->cpus) > 1)
		return finding_met("there is more than one CPU");
	return finding_unmet("only one CPU is usable", "widen --cpus or the cpuset");
}

static struct finding hardware_event(const char *name, uint64_t config)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, config);
	AUTO_FREE struct pmu *pmus = NULL;
	int cause = try_event(&attr, 0, -1);

	if (!cause)
		return (struct finding){ true, xasprintf("the PMU counts %s", name), NULL };
	if (cause != ENOENT)
		return (struct finding){
			false,
			xasprintf("the kernel refuses to count %s: %s", name, strerror(cause)), NULL
		};
	if (!core_pmus_find(&pmus) && !file_exists(PMU_DIR "/cpu"))
		return finding_unmet(
			"there is no CPU PMU",
			"the firmware's tables must describe it and the kernel needs its driver (CONFIG_ARM_PMU on arm64); a VM needs a virtual PMU");
	return (struct finding){ false, xasprintf("the PMU has no %s event", name),
				 xstrdup("QEMU has it only with exact timing (-icount)") };
}

static struct finding probe_cycles(const struct plan *plan)
{
	(void)plan;
	return hardware_event("cycles", PERF_COUNT_HW_CPU_CYCLES);
}

static struct finding probe_instructions(const struct plan *plan)
{
	(void)plan;
	return hardware_event("instructions", PERF_COUNT_HW_INSTRUCTIONS);
}

static struct finding probe_perf_tool(const struct plan *plan)
{
	AUTO_FREE char *version = perf_version(plan->perf);
	struct finding finding = { .met = version };

	if (version) {
		finding.why = xasprintf("perf %s runs", version);
	} else {
		finding.why = xasprintf("'%s' " PERF_TOOL_MISSING, plan->perf);
		finding.fix = xstrdup(
			"install it (Debian: linux-perf; Ubuntu: linux-tools-generic), name one with --perf PATH, or over ssh add --send-perf 6.1");
	}
	return finding;
}

static struct finding probe_root(const struct plan *plan)
{
	(void)plan;
	return geteuid() ? finding_unmet("we are not root", "run as root")
			 : finding_met("we are root");
}

static struct finding probe_outside_clock(const struct plan *plan)
{
	const char *name = outside_name();

	(void)plan;
	if (name)
		return (struct finding){ true, xasprintf("the %s is an outside clock", name),
					 NULL };
	return finding_unmet(
		"there is no working RTC to serve as an outside clock",
		"load its driver and set CONFIG_RTC_INTF_SYSFS=y, or run through --target ssh:, where the host serves");
}

static struct finding probe_intrusive(const struct plan *plan)
{
	if (plan->intrusive)
		return finding_met("cases may change sysctls and risk a hang");
	return finding_unmet("cases that change a sysctl or could hang a machine are opt-in",
			     "add --intrusive");
}

static struct finding probe_kvm(const struct plan *plan)
{
	(void)plan;
	if (!access(KVM_DEVICE, R_OK | W_OK))
		return finding_met("we may start a KVM guest");
	if (errno != ENOENT)
		return finding_unmet("we may not open " KVM_DEVICE,
				     "run as root, or join the kvm group");
	return finding_unmet("there is no " KVM_DEVICE,
			     "it takes CONFIG_KVM and a kernel that was started at EL2");
}

static struct finding probe_cgroups(const struct plan *plan)
{
	(void)plan;
	if (file_exists("/sys/fs/cgroup/cgroup.procs"))
		return finding_met("a cgroup hierarchy is mounted on /sys/fs/cgroup");
	return finding_unmet(
		"no cgroup hierarchy is mounted on /sys/fs/cgroup itself",
		"it takes CONFIG_CGROUP_PERF, and cgroup2 or the perf_event controller there");
}

static struct finding probe_tracepoints(const struct plan *plan)
{
	(void)plan;
	if (file_exists(TRACEPOINT_ID_FILE))
		return finding_met("tracefs has the tracepoints of system calls");
	return finding_unmet("we see no tracepoints of system calls in /sys/kernel/tracing",
			     "it takes CONFIG_FTRACE_SYSCALLS, tracefs mounted there, and root");
}

static struct finding probe_pid_namespaces(const struct plan *plan)
{
	struct error ignored;
	pid_t child = process_fork(&ignored);
	int status;

	(void)plan;
	if (!child)
		_exit(unshare(CLONE_NEWPID | CLONE_NEWNS));
	if (child > 0 && !process_wait(child, 0, &status, &ignored) && !status)
		return finding_met("we may make a pid namespace");
	return finding_unmet("we cannot make a pid namespace", "it takes root and CONFIG_PID_NS");
}

/* In the order of the bits. */
static const struct {
	const char *name;
	struct finding (*probe)(const struct plan *plan);
} needs[NEED_COUNT] = {
	{ "arm64", probe_arm64 },
	{ "perf-events", probe_perf_events },
	{ "kernel-events", probe_kernel_events },
	{ "system-wide", probe_system_wide },
	{ "user-time", probe_user_time },
	{ "time-zero", probe_time_zero },
	{ "two-cpus", probe_two_cpus },
	{ "cycles", probe_cycles },
	{ "instructions", probe_instructions },
	{ PERF_TOOL_NEED, probe_perf_tool },
	{ "spe", probe_spe },
	{ "etm", probe_etm },
	{ "root", probe_root },
	{ "outside-clock", probe_outside_clock },
	{ "intrusive", probe_intrusive },
	{ "kvm", probe_kvm },
	{ "cgroups", probe_cgroups },
	{ "tracepoints", probe_tracepoints },
	{ "pid-namespaces", probe_pid_namespaces },
};

const char *need_name(enum need need)
{
	return needs[__builtin_ctz(need)].name;
}

unsigned int need_from_name(const char *name)
{
	for (unsigned int bit = 0; bit < NEED_COUNT; bit++)
		if (!strcmp(needs[bit].name, name))
			return 1U << bit;
	return 0;
}

const struct finding *need_probe(enum need need, const struct plan *plan)
{
	static struct finding findings[NEED_COUNT];
	int bit = __builtin_ctz(need);

	if (!findings[bit].why)
		findings[bit] = needs[bit].probe(plan);
	return &findings[bit];
}
