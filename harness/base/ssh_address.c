// SPDX-License-Identifier: GPL-2.0
#include "base/ssh_address.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/text.h"
#include "base/units.h"

#define LONGEST 240

/* ssh hands these words to a shell when it has a ProxyCommand, so they hold no shell syntax. */
static bool is_word(const char *word, const char *punctuation)
{
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(punctuation, *at))
			return false;
	return *word && *word != '-';
}

/* Cuts the port off, and the brackets that an IPv6 address needs before one. */
static char *split_port(char **name)
{
	char *colon = strchr(*name, ':'), *bracket = strchr(*name, ']');

	if (**name == '[' && bracket && (!bracket[1] || bracket[1] == ':')) {
		++*name;
		*bracket = '\0';
		return bracket[1] ? bracket + 2 : NULL;
	}
	if (!colon || strchr(colon + 1, ':'))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static int parse(char *host, struct ssh_address *address, struct error *error)
{
	char *at = strrchr(host, '@'), *name = at ? at + 1 : host;
	const char *port = split_port(&name);

	if (at)
		*at = '\0';
	if (!is_word(name, "._-:%+") || (at && !is_word(host, "._-@+")))
		return fail(error, "write it as ssh:[USER@]HOST[:PORT], in letters, digits, dots "
				   "and dashes, with no dash first");
	if (port && parse_integer(port, 1, UINT16_MAX, &address->port, error))
		return fail(error, "the port %s", error->text);
	snprintf(address->destination, sizeof(address->destination), "%s%s%s", at ? host : "",
		 at ? "@" : "", name);
	snprintf(address->board, sizeof(address->board), "%s%s%s", name, port ? "-" : "",
		 port ? port : "");
	for (char *letter = address->board; *letter; letter++)
		if (strchr(":%+", *letter) || (letter == address->board && *letter == '.'))
			*letter = '_';
	return 0;
}

int ssh_address_parse(const char *target, struct ssh_address *address, struct error *error)
{
	const char *host = target + strcspn(target, ":");
	char *copy;
	int status;

	host += starts_with(host, "://") ? strlen("://") : *host != '\0';
	*address = (struct ssh_address){ 0 };
	if (strlen(host) > LONGEST)
		return fail(error, "an ssh target may have at most %d characters", LONGEST);
	copy = xstrdup(host);
	status = parse(copy, address, error);
	free(copy);
	if (!status)
		return 0;
	copy = text_clean(target, true);
	error_format(error, 0, "bad target '%s': %s", copy, error->text);
	free(copy);
	return -1;
}
