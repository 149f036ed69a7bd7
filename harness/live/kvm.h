/* SPDX-License-Identifier: GPL-2.0 */
/* The smallest KVM guest: one CPU that runs a loop at EL0 for the calling thread. */
#pragma once

#include "base/base.h"

#define KVM_DEVICE "/dev/kvm"
/* A subtraction and a branch. */
#define KVM_LOOP_INSTRUCTIONS 2

struct kvm_guest {
	int vm, vcpu;
	void *memory;
	struct kvm_run *run;
};

/* Close it even if this fails. */
int kvm_guest_open(struct kvm_guest *guest, struct error *error);
/* Runs at least one iteration. */
int kvm_guest_loop(struct kvm_guest *guest, uint64_t loops, struct error *error);
void kvm_guest_close(struct kvm_guest *guest);
