/* The faults of fixtures/model/crash. Each strikes when a case maps a trace buffer. */
#include "runners/qemu/injection.h"

FAULT(kernel_warn) = {
	.name = "kernel-warn",
	.help = "the kernel WARNs in each case that records trace",
	.module = "crash",
	.parameter = "warns",
};
FAULT(kernel_oops) = {
	.name = "kernel-oops",
	.help = "a kernel thread hits a BUG in each case that records trace",
	.module = "crash",
	.parameter = "oopses",
};
FAULT(kernel_panic) = {
	.name = "kernel-panic",
	.help = "the kernel panics in each case that records trace",
	.module = "crash",
	.parameter = "panics",
};
FAULT(kernel_hang) = {
	.name = "kernel-hang",
	.help = "every CPU spins with interrupts off in each case that records trace",
	.module = "crash",
	.parameter = "hangs",
};
