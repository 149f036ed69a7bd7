// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/places.h"
#include "run/runner.h"
#include "runners/qemu/script.h"

/* Skips hardening and self-tests that have no bearing on perf. A tree under test keeps them. */
#define QUICK_BOOT                                                                   \
	" rodata=off init_on_alloc=0 mitigations=off cryptomgr.notests"              \
	" initcall_blacklist=cubictcp_register,crypto_kdf108_init,blake2s_mod_init," \
	"load_system_certificate_list,slab_sysfs_init,serial8250_init"
/* The host of a KVM guest also holds that guest's kernel and initramfs. */
#define NESTED_MEMORY_SHARE 3

static void add_machine(const char *options, const char *cpu, int64_t cpu_count, int64_t memory_mib,
			struct strlist *argv)
{
	strlist_add_all(argv, "qemu-system-aarch64", "-nodefaults", "-display", "none",
			"-no-reboot", "-rtc", "clock=vm", "-cpu", cpu, "-M", NULL);
	strlist_addf(argv, "virt,its=off,%s", options);
	strlist_add(argv, "-smp");
	strlist_addf(argv, "%" PRId64, cpu_count);
	strlist_add(argv, "-m");
	strlist_addf(argv, "%" PRId64, memory_mib);
}

static void add_kvm_machine(int64_t cpu_count, int64_t memory_mib, struct strlist *argv)
{
	add_machine("gic-version=host,accel=kvm", "host", cpu_count, memory_mib, argv);
}

void launch_machine(const struct guest *guest, const struct launch *launch, struct strlist *argv)
{
	const struct machine *machine = &guest->machine;
	AUTO_FREE char *cpu =
		xasprintf("%s,cntfrq=%" PRId64, machine->cpu_model, machine->counter_hz);

	if (guest->options->kvm)
		add_kvm_machine(machine->cpu_count, machine->memory_mib, argv);
	else
		add_machine(machine->has_el2 ? "gic-version=3,virtualization=on" : "gic-version=3",
			    cpu, machine->cpu_count, machine->memory_mib, argv);
	if (guest->extras->machine_options)
		strlist_add_all(argv, "-M", guest->extras->machine_options, NULL);
	/* Without sleep, the clock of an idle guest races ahead. */
	if (!guest->options->free_timing)
		strlist_add_all(argv, "-icount",
				launch->is_interactive ? "shift=0" : "shift=0,sleep=off", NULL);
	strlist_extend(argv, &guest->extras->qemu_arguments, 0);
}

void launch_devices(struct strlist *argv)
{
	strlist_add_all(argv, "-serial", "chardev:console", "-device",
			"virtio-serial-device,max_ports=3", "-device",
			"virtserialport,chardev=port,nr=1", "-device",
			"virtserialport,chardev=echo,nr=2", NULL);
}

char *launch_kernel_arguments(const struct guest *guest)
{
	const char *more = guest->options->append;

	/* The SPE and TRBE drivers refuse KPTI. Level 5 shows warnings, and no more. */
	return xasprintf("console=ttyAMA0 loglevel=5 kpti=off nokaslr panic=-1%s%s%s",
			 guest->kernel.tarball ? QUICK_BOOT : "", more ? " " : "",
			 more ? more : "");
}

/* Who boots an initramfs. A machine that is not nested is one system, and so is a bare host. */
enum level {
	ONE_SYSTEM,
	KVM_HOST,
	KVM_GUEST
};

static bool loads_module(const struct guest *guest, enum level level, size_t index)
{
	if (level == ONE_SYSTEM || index < guest->device_modules)
		return true;
	return (level == KVM_HOST) == (index < guest->host_modules);
}

static void begin_root(const struct guest *guest, enum level level, const char *job,
		       struct initramfs *archive, struct error *error)
{
	const struct strlist *trees = level == KVM_HOST ? &guest->host_trees : &guest->trees;
	AUTO_FREE char *init = script_path("init.sh");
	AUTO_FREE char *agent = place_data(AGENT_PATH);
	AUTO_TEXT struct text modules = { 0 };

	initramfs_begin(archive, error);
	initramfs_add_program(archive, "init", init);
	initramfs_add_program(archive, "usr/bin/perfproof", agent);
	initramfs_add_text(archive, "etc/passwd",
			   "root::0:0::/root:/bin/sh\nuser::1000:1000::/tmp:/bin/sh\n");
	initramfs_add_text(archive, "etc/group", "root::0:\nuser::1000:\n");
	for (size_t i = 0; i < trees->count; i++)
		initramfs_add_tree(archive, trees->items[i]);
	for (size_t i = 0; i < guest->module_files.count; i++) {
		const char *file = guest->module_files.items[i];
		AUTO_FREE char *name = xasprintf("perfproof%s", strrchr(file, '/'));

		if (!loads_module(guest, level, i))
			continue;
		initramfs_add_program(archive, name, file);
		text_add(&modules, "%s\n", guest->module_lines.items[i]);
	}
	initramfs_add_text(archive, "perfproof/modules", text_get(&modules));
	initramfs_add_text(archive, "perfproof/job", job);
	if (guest->options->free_timing && !guest->options->kvm)
		initramfs_add_text(archive, "perfproof/free-timing", "");
}

static int pack_guest(const struct guest *guest, enum level level, const struct launch *launch,
		      struct error *error)
{
	struct initramfs archive;

	begin_root(guest, level, launch->job, &archive, error);
	if (guest->perf)
		initramfs_add_program(&archive, "usr/bin/perf", guest->perf);
	if (launch->is_described) {
		AUTO_JSON json_t *description = guest_description(guest);
		AUTO_FREE char *described = json_encode(description, JSON_COMPACT);

		initramfs_add_text(&archive, &GUEST_DESCRIPTION[1], described);
	}
	return initramfs_end(&archive);
}

/* The KVM guest is given its host's console, ports and command line. */
static int pack_host(const struct guest *guest, int inner, struct error *error)
{
	AUTO_FREE char *inner_path = xasprintf("/dev/fd/%d", inner), *line = NULL, *job = NULL;
	AUTO_STRLIST struct strlist argv = { 0 };
	struct initramfs archive;

	add_kvm_machine(guest->machine.cpu_count, guest->machine.memory_mib / NESTED_MEMORY_SHARE,
			&argv);
	launch_devices(&argv);
	strlist_add_all(&argv, "-chardev", "stdio,id=console,signal=off", "-kernel",
			"/perfproof/Image", "-initrd", "/perfproof/initramfs", NULL);
	line = strlist_shell_line(&argv);
	job = xasprintf("find_ports\n%s -append \"$(cat /proc/cmdline)\" "
			"-chardev pipe,id=port,path=$port -chardev pipe,id=echo,path=$echo\n",
			line);
	begin_root(guest, KVM_HOST, job, &archive, error);
	initramfs_add_program(&archive, "perfproof/Image", guest->kernel.image);
	initramfs_add_program(&archive, "perfproof/initramfs", inner_path);
	return initramfs_end(&archive);
}

int launch_initramfs(const struct guest *guest, const struct launch *launch, struct error *error)
{
	AUTO_FD int inner = -1;

	if (!guest->machine.is_nested || launch->on_host)
		return pack_guest(guest, ONE_SYSTEM, launch, error);
	inner = pack_guest(guest, KVM_GUEST, launch, error);
	return inner < 0 ? -1 : pack_host(guest, inner, error);
}
