// SPDX-License-Identifier: GPL-2.0
#include "live/kvm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

#ifdef __aarch64__
#define CORE_REGISTER(name) \
	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(name))
#define SCTLR_EL1 ARM64_SYS_REG(3, 0, 1, 0, 0)
/* Its reserved ones, and the instruction cache on. The MMU stays off. */
#define SCTLR_VALUE 0x30d01800
#define PSTATE_EL0_MASKED 0x3c0
/* Every host has so many bits of guest address, and Apple's have fewer than KVM's default. */
#define ADDRESS_BITS 32
/* Beyond the guest's one page, so that a store there returns to the host. */
#define EXIT_ADDRESS 0x100000

static const uint32_t program[] = {
	0xf1000400, /* 1: subs x0, x0, #1 */
	0x54ffffe1, /*    b.ne 1b */
	0xf9000020, /*    str x0, [x1] */
	0x17fffffd, /*    b 1b */
};

static int set_register(const struct kvm_guest *guest, uint64_t id, uint64_t value)
{
	return ioctl(guest->vcpu, KVM_SET_ONE_REG, &(struct kvm_one_reg){ id, (uintptr_t)&value });
}

static void *map_page(int flags, int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, flags, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

static bool create_vm(struct kvm_guest *guest)
{
	AUTO_FD int kvm = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
	struct kvm_userspace_memory_region region = { .memory_size = getpagesize() };
	bool has_sizes = ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_ARM_VM_IPA_SIZE) > 0;

	guest->vm = ioctl(kvm, KVM_CREATE_VM, has_sizes ? ADDRESS_BITS : 0);
	guest->memory = guest->vm < 0 ? NULL : map_page(MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!guest->memory)
		return false;
	memcpy(guest->memory, program, sizeof(program));
	__builtin___clear_cache(guest->memory, (char *)guest->memory + sizeof(program));
	region.userspace_addr = (uintptr_t)guest->memory;
	return !ioctl(guest->vm, KVM_SET_USER_MEMORY_REGION, &region);
}

static bool create_vcpu(struct kvm_guest *guest)
{
	struct kvm_vcpu_init init;

	guest->vcpu = ioctl(guest->vm, KVM_CREATE_VCPU, 0);
	guest->run = guest->vcpu < 0 ? NULL : map_page(MAP_SHARED, guest->vcpu);
	return guest->run && !ioctl(guest->vm, KVM_ARM_PREFERRED_TARGET, &init) &&
	       !ioctl(guest->vcpu, KVM_ARM_VCPU_INIT, &init) &&
	       !set_register(guest, SCTLR_EL1, SCTLR_VALUE) &&
	       !set_register(guest, CORE_REGISTER(regs.pstate), PSTATE_EL0_MASKED) &&
	       !set_register(guest, CORE_REGISTER(regs.regs[1]), EXIT_ADDRESS) &&
	       !set_register(guest, CORE_REGISTER(regs.pc), 0);
}

int kvm_guest_open(struct kvm_guest *guest, struct error *error)
{
	*guest = (struct kvm_guest){ .vm = -1, .vcpu = -1 };
	return create_vm(guest) && create_vcpu(guest)
		       ? 0
		       : fail_errno(error, "cannot create a KVM guest");
}

int kvm_guest_loop(struct kvm_guest *guest, uint64_t loops, struct error *error)
{
	int status = set_register(guest, CORE_REGISTER(regs.regs[0]), MAX(loops, 1));

	if (!status)
		status = (int)TEMP_FAILURE_RETRY(ioctl(guest->vcpu, KVM_RUN, 0));
	if (status)
		return fail_errno(error, "cannot run a KVM guest");
	if (guest->run->exit_reason != KVM_EXIT_MMIO)
		return fail(error, "a KVM guest ended with exit_reason %u",
			    guest->run->exit_reason);
	return 0;
}
#else
int kvm_guest_open(struct kvm_guest *guest, struct error *error)
{
	*guest = (struct kvm_guest){ .vm = -1, .vcpu = -1 };
	return kvm_guest_loop(guest, 0, error);
}

int kvm_guest_loop(struct kvm_guest *guest, uint64_t loops, struct error *error)
{
	(void)guest, (void)loops;
	return fail(error, "the KVM guest's code is for arm64");
}
#endif

void kvm_guest_close(struct kvm_guest *guest)
{
	if (guest->run)
		munmap(guest->run, getpagesize());
	fd_close(&guest->vcpu);
	fd_close(&guest->vm);
	if (guest->memory)
		munmap(guest->memory, getpagesize());
}
