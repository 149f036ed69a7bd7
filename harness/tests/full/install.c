// SPDX-License-Identifier: GPL-2.0
/* An installed perfproof works without its checkout, for a user who is not root. */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/support/guest_board.h"

TestSuite(install, .init = scratch_make, .fini = scratch_remove);

#define must(...) cr_assert_eq(scratch_shell(__VA_ARGS__), 0, "%s", scratch_output())

/* Defines `user`, which runs a command in the current directory with a bare environment. */
#define AS_USER                                                                                   \
	"drop=; [ $(id -u) != 0 ] || drop='setpriv --reuid=65534 --regid=65534 --clear-groups'\n" \
	"user() { $drop env -i HOME=\"$T/my home\" PATH=/usr/bin:/bin ${PERFPROOF_MIRROR:+PERFPROOF_MIRROR=$PERFPROOF_MIRROR} \"$@\"; }\n"

Test(install, from_a_clone_and_from_its_deb)
{
	must("chmod 755 $T; git clone -q . $T/clone; cd $T/clone; unset MAKEFLAGS MAKELEVEL\n"
	     "make install deb dist PREFIX=\"$T/a prefix\"\n"
	     "tar -xzf build/*.tar.gz -C $T; cmp $T/perfproof-*-arm64/perfproof build/arm64/perfproof\n"
	     "cmp $T/perfproof-*-arm64/COPYING /usr/share/common-licenses/GPL-2\n"
	     "grep -q 'GNU C Library' $T/perfproof-*-arm64/notices/libc6\n"
	     "grep -q Jansson -i $T/perfproof-*-arm64/notices/libjansson4\n"
	     /* A root of its own, where dpkg still sees this machine's packages as dependencies. */
	     "mkdir -p $T/root/var/lib/dpkg; cp /var/lib/dpkg/status $T/root/var/lib/dpkg\n"
	     "PATH=$PATH:/usr/sbin:/sbin dpkg --root=$T/root --force-not-root --log=/dev/null -i build/*.deb\n"
	     "cd $T; rm -rf clone; mkdir -m 777 'my home' 'directory one' 'directory two'");

	/* Both at once, on one empty cache. */
	must(AS_USER
	     "(cd \"$T/directory one\"; user \"$T/a prefix/bin/perfproof\" run) & other=$!\n"
	     "cd \"$T/directory two\"; user $T/root/usr/bin/perfproof run; wait $other");
	cr_expect(strstr(scratch_output(), "waiting for another run"), "%s", scratch_output());
	must("cd $T; ls 'my home'/.cache/perfproof/kernel-6.1-*/Image directory*/out/*/spe-alignment/perf.data\n"
	     "grep -q GPL-2.0 root/usr/share/doc/perfproof/copyright\n"
	     "zgrep -q 'bisect' root/usr/share/man/man1/perfproof.1.gz");

	must(AS_USER
	     "cd \"$T/directory one\"\n"
	     "user \"$T/a prefix/lib/perfproof/runners/ssh/guest-board.sh\" boards %d --no-perf --no-models \\\n"
	     "  --timeout 40s 2>boot.log || grep -qx ready boards/*/ready || { cat boot.log; exit 1; }",
	     port_find());
	must(AS_USER
	     "cd \"$T/directory one\"\n"
	     "! user XDG_CACHE_HOME=\"$PWD/xdg\" PERFPROOF_MIRROR=copy://$T/none $T/root/usr/bin/perfproof run\n"
	     "test -d xdg/perfproof");
	must("MAKEFLAGS= make uninstall PREFIX=\"$T/a prefix\" >/dev/null; find \"$T/a prefix\" -type f");
	cr_expect_str_empty(scratch_output());
}
