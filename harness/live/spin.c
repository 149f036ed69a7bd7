// SPDX-License-Identifier: GPL-2.0
#include "live/spin.h"

#include "base/process.h"

#define TEXT(value) #value
#define NUMBER(macro) TEXT(macro)

#define CALIBRATION_LOOPS 200000
#define CALIBRATION_TRIES 5

/* One copy more than SPIN_COPIES: the last is for calibration. */
__asm__(".pushsection .text\n"
	".balign 64\n"
	".global spin_copies\n"
	".hidden spin_copies\n"
	"spin_copies:\n"
	".rept " NUMBER(SPIN_COPIES) " + 1\n"
#if defined(__aarch64__)
				     "1: subs x0, x0, #1\n"
				     "b.ne 1b\n"
#elif defined(__x86_64__)
				     "1: subq $1, %rdi\n"
				     "jne 1b\n"
#else
#error "perfproof builds on arm64 and x86-64"
#endif
				     "ret\n"
				     ".balign " NUMBER(SPIN_COPY_BYTES) "\n"
									".endr\n"
									".popsection");
extern const char spin_copies[];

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
