/* `perfproof list`. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "run/case.h"
#include "runners/qemu/injection.h"

#define NAME_WIDTH 30

static void list_cases(void)
{
	for (size_t i = 0; i < case_count(); i++)
		printf("  %-*s %s\n", NAME_WIDTH, case_at(i)->name, case_at(i)->claim);
}

static void list_injections(enum injection_kind kind)
{
	for (size_t i = 0; i < injection_count(kind); i++) {
		const struct injection *item = injection_at(kind, i);
		char *usage = item->value_name ? xasprintf("%s[=%s]", item->name, item->value_name)
					       : xstrdup(item->name);

		printf("  %-*s %s", NAME_WIDTH, usage, item->help);
		if (item->value_name)
			printf(" (%" PRId64 ")", item->default_value);
		puts(item->on_by_default ? " [on by default]" : "");
		free(usage);
	}
}

static bool section(const struct strlist *wanted, const char *name, const char *heading)
{
	if (wanted->count && !strlist_has(wanted, name))
		return false;
	printf("%s\n", heading);
	return true;
}

static int run(const struct arguments *arguments, struct error *error)
{
	const struct strlist *wanted = &arguments->operands;
	struct strlist kinds = { 0 };
	bool known;

	strlist_add_all(&kinds, "cases", "faults", "quirks", NULL);
	known = !wanted->count || strlist_has(&kinds, wanted->items[0]);
	if (!known)
		error_unknown(error, "list", wanted->items[0], &kinds);
	strlist_free(&kinds);
	if (section(wanted, "cases", "cases:"))
		list_cases();
	if (section(wanted, "faults", "faults (--fault), which a case must catch:"))
		list_injections(INJECT_FAULT);
	if (section(wanted, "quirks", "quirks (--quirk), which no case may flag:"))
		list_injections(INJECT_QUIRK);
	return known ? 0 : -1;
}

COMMAND(list) = {
	.name = "list",
	.operands = "[cases|faults|quirks]",
	.max_operands = 1,
	.summary = "show the cases, the faults and the quirks",
	.examples = "perfproof list\nperfproof list faults",
	.run = run,
};
