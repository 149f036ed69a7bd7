/* SPDX-License-Identifier: GPL-2.0 */
/* Leaves host names, command lines and kernel addresses out of text and JSON. */
#pragma once

#include "base/json.h"
#include "base/strlist.h"

enum secret {
	SECRET_HOSTS = 1 << 0,
	SECRET_COMMANDS = 1 << 1,
	SECRET_ADDRESSES = 1 << 2,
};

/* What every kernel address becomes. It is still one, so judges class it as before. */
#define BLANK_ADDRESS UINT64_C(0xffff000000000000)

/* Zeroed, it changes nothing. */
struct redaction {
	unsigned int secrets;
	struct strlist hosts, commands; /* the texts to look for */
};

/* Adds the kinds in a list such as "hosts,commands", or "all". */
int redaction_parse(struct redaction *redaction, const char *list, struct error *error);
/* Adds the names of the kinds that it leaves out. */
void redaction_names(const struct redaction *redaction, struct strlist *names);
void redaction_free(struct redaction *redaction);

void redaction_learn_host(struct redaction *redaction, const char *host);
void redaction_learn_command(struct redaction *redaction, const struct strlist *words);
/* Learns the host names and command lines of a results.json. */
void redaction_learn(struct redaction *redaction, json_t *document);

/* The top of the address space, on arm64 (with 52 bits too) and on x86-64. */
static inline bool is_kernel_address(uint64_t address)
{
	return address >> 52 == 0xfff;
}

/* The caller frees the copy. */
char *redact_text(const struct redaction *redaction, const char *text);
/* In place. Members that hold a secret go, and it is replaced in every other string. */
void redact_json(const struct redaction *redaction, json_t *value);
