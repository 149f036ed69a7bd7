/* SPDX-License-Identifier: GPL-2.0 */
/* The HOST of --target ssh:HOST: [USER@]NAME[:PORT], where NAME may be an alias or an address. */
#pragma once

#include "base/base.h"

struct ssh_address {
	char destination[256]; /* [USER@]NAME, which ssh cannot take for an option */
	int64_t port;	       /* 0: whatever ssh's configuration says */
	char board[256];       /* NAME[-PORT], fit to name a directory */
};

/* Takes the whole target, with its "ssh:". */
int ssh_address_parse(const char *target, struct ssh_address *address, struct error *error);
