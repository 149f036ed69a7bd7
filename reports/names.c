// SPDX-License-Identifier: GPL-2.0
#include "reports/names.h"

#include <ctype.h>
#include <string.h>

#include "base/ssh_address.h"

char *results_board(const struct results *results)
{
	const char *name = json_get_text(results->run, "board", "");
	const char *target = json_get_text(json_object_get(results->run, "settings"), "target", "");
	struct ssh_address address;

	if (!*name && starts_with(target, "ssh:") &&
	    !ssh_address_parse(target, &address, &(struct error){ "" }))
		name = address.board;
	if (!*name &&
	    (!strcmp(target, "qemu") || json_is_true(json_object_get(results->target, "emulated"))))
		name = "qemu";
	if (!*name)
		name = json_get_text(results->target, "hostname", "");
	return text_clean(*name ? name : "unnamed", true);
}

char *plain_name(const char *text)
{
	char *name = xstrdup(*text ? text : "_");

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '-')
			*at = '_';
	return name;
}

void results_unique_names(const struct results *results, struct strlist *names)
{
	AUTO_JSON json_t *uses = json_object();

	for (size_t i = 0; i < results->count; i++) {
		AUTO_FREE char *name = plain_name(results->items[i].name);
		json_int_t use;

		use = json_integer_value(json_object_get(uses, name)) + 1;
		json_object_set_new(uses, name, json_integer(use));
		if (use > 1)
			strlist_addf(names, "%s.%lld", name, use);
		else
			strlist_add(names, name);
	}
}
