// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/host.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "live/kvm.h"
#include "live/machine.h"

static bool is_present(const char *name)
{
	AUTO_FREE char *found = *name == '/' ? NULL : process_find(name);

	return *name == '/' ? file_exists(name) : found != NULL;
}

int host_check(unsigned int tasks, struct error *error)
{
	AUTO_FREE char *compiler =
		xasprintf("%sgcc", getenv("CROSS_COMPILE") ?: "aarch64-linux-gnu-");
	/* The packages have these names on Debian and on Ubuntu. */
	const struct {
		enum host_task task;
		const char *name, *package;
	} wanted[] = {
		{ HOST_BOOTS, "qemu-system-aarch64", "qemu-system-arm" },
		{ HOST_PREPARES, "dpkg", "dpkg" },
		{ HOST_PREPARES, "apt-get", "apt" },
		{ HOST_PREPARES, "mmdebstrap", "mmdebstrap" },
		{ HOST_PREPARES, "/usr/share/keyrings/debian-archive-keyring.gpg",
		  "debian-archive-keyring" },
		{ HOST_PREPARES, "xz", "xz-utils" },
		{ HOST_PREPARES, "readelf", "binutils" },
		{ HOST_PREPARES, "make", "make" },
		{ HOST_PREPARES, compiler, "gcc-aarch64-linux-gnu" },
	};
	AUTO_TEXT struct text names = { 0 }, packages = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!(tasks & wanted[i].task) || is_present(wanted[i].name))
			continue;
		text_add(&names, "%s%s", names.length ? ", " : "", wanted[i].name);
		text_add(&packages, " %s", wanted[i].package);
	}
	if (!names.length)
		return 0;
	if (is_present("apt-get"))
		return fail(error, "this host lacks %s. As root: apt-get install%s", names.data,
			    packages.data);
	return fail(
		error,
		"this host lacks %s. A guest is made of Debian's packages, so preparing one takes Debian or Ubuntu; a container will do. "
		"There, `perfproof shell --export DIR` writes a guest whose DIR/run.sh needs only QEMU 7.2 or later (qemu-system-aarch64 on Fedora and Arch, qemu-arm on openSUSE)",
		names.data);
}

int host_check_boot(bool kvm, struct error *error)
{
	struct utsname system;

	/* No package would help with these two, so they come first. */
	uname(&system);
	if (kvm && !starts_with(system.machine, "aarch64"))
		return fail(
			error,
			"--accel kvm needs an arm64 host, and this one is %s; --machine kvm-guest emulates one",
			system.machine);
	if (kvm && access(KVM_DEVICE, R_OK | W_OK))
		return fail_errno(
			error,
			"--accel kvm needs /dev/kvm, and so a kernel that booted at EL2 and a user in the kvm group");
	/* A host with no QEMU is new to this, and should hear of everything at once. */
	return host_check(HOST_BOOTS, error) ? host_check(HOST_BOOTS | HOST_PREPARES, error) : 0;
}

int64_t host_room(int64_t threads, int64_t memory_mib)
{
	/* A guest touches about half of its memory. */
	int64_t fit = (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / (memory_mib << 20);
	struct error ignored;
	struct cpus cpus;

	if (cpus_allowed(&cpus, &ignored))
		return 1;
	return MAX(1, MIN(cpus_count(&cpus) / threads, fit));
}
