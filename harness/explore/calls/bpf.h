/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

#include <linux/bpf.h>

/* A program that returns 1, which lets every sample through. */
static inline int load_bpf(void)
{
	static const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
						{ .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = 2 };

	attr.insns = (unsigned long)code;
	attr.license = (unsigned long)"GPL";
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}
