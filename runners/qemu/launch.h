/* SPDX-License-Identifier: GPL-2.0 */
/* What QEMU is given: an initramfs, a machine and a command line. */
#pragma once

#include "runners/qemu/guest.h"

struct launch {
	const char *job; /* a piece of shell, with which init.sh ends */
	bool on_host;	 /* of a nested machine: run it without the KVM guest */
	bool is_interactive;
	bool is_described; /* it holds GUEST_DESCRIPTION */
};

/* Its initramfs, as a descriptor. */
int launch_initramfs(const struct guest *guest, const struct launch *launch, struct error *error);
/* Adds QEMU and the flags that make the machine, without its kernel, initramfs or devices. */
void launch_machine(const struct guest *guest, const struct launch *launch, struct strlist *argv);
/* Adds the serial port and the two virtio ports, on the chardevs console, port and echo. */
void launch_devices(struct strlist *argv);
/* The caller frees it. */
char *launch_kernel_arguments(const struct guest *guest);
