// SPDX-License-Identifier: GPL-2.0
/* A prepared guest as plain files, for another launcher or for a host that has only QEMU. */
#include <string.h>
#include <sys/stat.h>

#include "api/case.h"
#include "base/files.h"
#include "runners/qemu/coverage.h"
#include "runners/qemu/launch.h"
#include "runners/qemu/script.h"
#include "runners/qemu/shell.h"

#define MAX_FILE_SIZE (UINT64_C(4) << 30)

static int save(const char *dir, const char *name, const char *data, size_t size,
		struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	if (file_replace(path, data, size, error))
		return -1;
	if (starts_with(data, "#!") && chmod(path, 0755))
		return fail_errno(error, "cannot make %s executable", path);
	return 0;
}

static int save_copy(const char *dir, const char *name, const char *from, struct error *error)
{
	size_t size;
	AUTO_FREE char *data = file_read(from, MAX_FILE_SIZE, &size, error);

	return data ? save(dir, name, data, size, error) : -1;
}

static int save_line(const char *dir, const char *name, const char *line, struct error *error)
{
	AUTO_FREE char *text = xasprintf("%s\n", line);

	return save(dir, name, text, strlen(text), error);
}

/* No runner watches this guest, so it requires the cases that it must decide itself. */
static char *suite_job(const struct guest *guest)
{
	unsigned int provided = guest_provides(guest) & ~(guest->machine.is_nested ? NEED_KVM : 0);
	AUTO_STRLIST struct strlist decidable = { 0 };
	struct text job = { 0 };

	guest_decidable_cases(guest, &decidable);
	text_add(&job, "run_exported");
	for_each_case(type)
		if (!(type->needs & ~provided) && strlist_has(&decidable, type->name))
			text_add(&job, " --require=%s", type->name);
	text_add(&job, "\n");
	return text_take(&job);
}

int shell_export(const struct guest *guest, const char *script, const char *dir,
		 struct error *error)
{
	AUTO_FREE char *job = script ? xstrdup(script) : suite_job(guest);
	const struct launch launch = { job, .is_described = true };
	AUTO_FD int initramfs = launch_initramfs(guest, &launch, error);
	AUTO_FREE char *packed = xasprintf("/dev/fd/%d", initramfs);
	AUTO_FREE char *arguments = launch_kernel_arguments(guest), *command = NULL;
	AUTO_FREE char *launcher = script_path("run.sh");
	AUTO_STRLIST struct strlist argv = { 0 };

	launch_machine(guest, &launch, &argv);
	command = strlist_shell_line(&argv);
	if (initramfs < 0 || save_copy(dir, "initramfs.cpio", packed, error) ||
	    save_copy(dir, "Image", guest->kernel.image, error) ||
	    save_line(dir, "qemu.txt", command, error) ||
	    save_line(dir, "append.txt", arguments, error))
		return -1;
	return script ? 0 : save_copy(dir, "run.sh", launcher, error);
}
