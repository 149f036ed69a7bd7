// SPDX-License-Identifier: GPL-2.0
#include "live/spin.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/process.h"

#define TEXT(value) #value
#define NUMBER(macro) TEXT(macro)

#define CALIBRATION_LOOPS 200000
#define CALIBRATION_TRIES 5
#define LOOPS_PER_LOOK 8192

#if defined(__aarch64__)
#define LANDING_PAD "hint #34\n" /* BTI c */
#define LOAD "ldr x1, [sp]\n"
#define COUNT_DOWN(counter) "subs " counter ", " counter ", #1\nb.ne 1b\n"
#define ARGUMENT "x0"
#elif defined(__x86_64__)
#define LANDING_PAD "endbr64\n"
#define LOAD "movq (%rsp), %rax\n"
#define COUNT_DOWN(counter) "subq $1, " counter "\njne 1b\n"
#define ARGUMENT "%rdi"
#else
#error "perfproof builds on arm64 and x86-64"
#endif

/* One copy more than SPIN_COPIES: the last is for calibration. */
/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 4096\n"
	".global spin_copies\n"
	".hidden spin_copies\n"
	"spin_copies:\n"
	".rept " NUMBER(SPIN_COPIES) " + 1\n"
	LANDING_PAD
	"1:" LOAD
	COUNT_DOWN(ARGUMENT)
	"ret\n"
	".balign " NUMBER(SPIN_COPY_BYTES) "\n"
	".endr\n"
	".popsection");
/* clang-format on */
extern const char spin_copies[];

#ifdef __aarch64__
/* A build with -mbranch-protection has these pages guarded. So that all builds run alike, all do.
 */
__attribute__((constructor)) static void guard_copies(void)
{
	if (getauxval(AT_HWCAP2) & HWCAP2_BTI && getpagesize() == 4096)
		mprotect((void *)spin_copies, (size_t)SPIN_COPIES * SPIN_COPY_BYTES,
			 PROT_READ | PROT_EXEC | PROT_BTI);
}
#endif

void busy_loop(uint64_t loops)
{
	loops = MAX(loops, 1);
	__asm__ volatile("1:" COUNT_DOWN("%0") : "+r"(loops) : : "cc");
}

int spin_until_timer(int64_t ns, struct error *error)
{
	static int timer;
	const struct itimerspec once = { .it_value = { ns / NS_PER_S, ns % NS_PER_S } };
	uint64_t expiries;

	timer = timer ?: timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (timerfd_settime(timer, 0, &once, NULL))
		return fail_errno(error, "cannot start a timer");
	do
		busy_loop(LOOPS_PER_LOOK);
	while (read(timer, &expiries, sizeof(expiries)) < 0);
	return 0;
}

uint64_t spin_base(void)
{
	return (uintptr_t)spin_copies;
}

void spin(size_t copy, uint64_t loops)
{
	const char *code = spin_copies + copy * SPIN_COPY_BYTES;

	((void (*)(uint64_t))code)(MAX(loops, 1));
}

uint64_t spin_loops_for(int64_t ns)
{
	static int64_t fastest_ns;

	for (int try = fastest_ns ? CALIBRATION_TRIES : 0; try < CALIBRATION_TRIES; try++) {
		int64_t start_ns = monotonic_ns(), took_ns;

		spin(SPIN_COPIES, CALIBRATION_LOOPS);
		took_ns = monotonic_ns() - start_ns + 1;
		fastest_ns = try ? MIN(fastest_ns, took_ns) : took_ns;
	}
	return (uint64_t)((double)ns * CALIBRATION_LOOPS / (double)fastest_ns) + 1;
}
