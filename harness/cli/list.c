// SPDX-License-Identifier: GPL-2.0
/* `perfproof list`. */
#include <inttypes.h>

#include "api/case.h"
#include "api/defect.h"
#include "base/units.h"
#include "cli/command.h"
#include "live/models.h"
#include "reports/layout.h"

static void list_cases(struct grid *grid)
{
	for_each_case(type) {
		grid_add(grid, COLOUR_PLAIN, "%s", type->name);
		grid_add(grid, COLOUR_PLAIN, "%s", type->claim);
	}
}

static void list_injections(struct grid *grid, enum injection_kind kind)
{
	for_each_registered(struct injection, item, injections(kind)) {
		const char *value = item->value_name;

		grid_add(grid, COLOUR_PLAIN, "%s%s", item->name,
			 value ? show_text("[=%s]", value).text : "");
		grid_add(grid, COLOUR_PLAIN, "%s%s%s", item->help,
			 value ? show_text(" (%" PRId64 ")", item->default_value).text : "",
			 item->on_by_default ? " [on by default]" : "");
	}
}

static void list_faults(struct grid *grid)
{
	list_injections(grid, INJECT_FAULT);
}

static void list_quirks(struct grid *grid)
{
	list_injections(grid, INJECT_QUIRK);
}

static void list_defects(struct grid *grid)
{
	for_each_registered(struct defect, defect, defects()) {
		grid_add(grid, COLOUR_PLAIN, "%s", defect->id);
		grid_add(grid, COLOUR_PLAIN, "%s%s", defect->summary,
			 defect->is_expected ? " [xfail]" : "");
	}
}

static int run(const struct arguments *arguments, struct error *error)
{
	static const struct {
		const char *name, *heading;
		void (*add)(struct grid *grid);
	} lists[] = {
		{ "cases", "cases:", list_cases },
		{ "faults", "faults (--fault), which some case must catch:", list_faults },
		{ "quirks", "quirks (--quirk), which no case may flag:", list_quirks },
		{ "defects", "known defects and errata:", list_defects },
	};
	const struct strlist *wanted = &arguments->operands;
	AUTO_STRLIST struct strlist names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		/* Scripts read these, so an entry stays on one line. */
		struct grid grid = { .alignment = "ll", .page = &unwrapped_page };

		strlist_add(&names, lists[i].name);
		if (wanted->count ? !strlist_has(wanted, lists[i].name)
				  : lists[i].add == list_defects)
			continue;
		puts(lists[i].heading);
		lists[i].add(&grid);
		grid_write(&grid, stdout, 2);
	}
	if (!wanted->count || strlist_has(&names, wanted->items[0]))
		return 0;
	error_unknown(error, "list", wanted->items[0], &names);
	return -1;
}

COMMAND(list) = {
	.name = "list",
	.operands = "[cases|faults|quirks|defects]",
	.max_operands = 1,
	.summary = "show the cases, the faults and quirks of the QEMU guest, or the known defects",
	.examples = "perfproof list\nperfproof list faults",
	.run = run,
};
