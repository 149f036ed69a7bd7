// SPDX-License-Identifier: GPL-2.0
#include "tests/support/guest_board.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A cold cache has downloads and builds to do first. */
#define BOOT_LIMIT_S 600

int port_reserve(int *fd)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);

	*fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (bind(*fd, (struct sockaddr *)&address, size) ||
	    getsockname(*fd, (struct sockaddr *)&address, &size))
		abort();
	return ntohs(address.sin_port);
}

int port_find(void)
{
	int fd, port = port_reserve(&fd);

	close(fd);
	return port;
}

pid_t board_boot(int port, const char *flags)
{
	scratch_shell("rm -rf $T/boards/%d $T/boot-%d.log", port, port);
	return scratch_start("exec runners/ssh/guest-board.sh $T/boards %d %s 2>$T/boot-%d.log",
			     port, flags, port);
}

bool board_await(int port)
{
	scratch_await(BOOT_LIMIT_S,
		      "[ -s $T/boards/%d/ready ] || grep -qs '^perfproof: ' $T/boot-%d.log", port,
		      port);
	return !scratch_shell("cat $T/boot-%d.log; grep -x ready $T/boards/%d/ready", port, port);
}
