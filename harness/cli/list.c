// SPDX-License-Identifier: GPL-2.0
/* `perfproof list`. */
#include <inttypes.h>
#include <string.h>

#include "api/case.h"
#include "api/defect.h"
#include "base/units.h"
#include "cli/command.h"
#include "live/models.h"
#include "reports/layout.h"
#include "runners/qemu/machines.h"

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

static void list_machines(struct grid *grid)
{
	for_each_registered(struct machine, machine, machines()) {
		grid_add(grid, COLOUR_PLAIN, "%s", machine->name);
		grid_add(grid, COLOUR_PLAIN, "%s", machine->summary);
	}
}

static int print_machines_json(const struct strlist *wanted, struct error *error)
{
	AUTO_JSON json_t *document = json_pack("{s[]}", "machines");
	AUTO_FREE char *text = NULL;

	if (wanted->count != 1 || strcmp(wanted->items[0], "machines") != 0)
		return fail(error, "--format json is for `list machines`");
	for_each_registered(struct machine, machine, machines())
		json_array_append_new(json_object_get(document, "machines"),
				      json_pack("{ss ss ss? ss sI sI sI}", "name", machine->name,
						"summary", machine->summary, "lacks",
						machine->lacks, "cpu", machine->cpu_model, "smp",
						(json_int_t)machine->cpu_count, "memory_mib",
						(json_int_t)machine->memory_mib, "counter_hz",
						(json_int_t)machine->counter_hz));
	text = json_encode(document, JSON_INDENT(1));
	puts(text);
	return 0;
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
		{ "machines", "machines (--machine), each a likeness in QEMU:", list_machines },
	};
	const struct strlist *wanted = &arguments->operands;
	AUTO_STRLIST struct strlist names = { 0 };
	bool as_json;

	if (flag_either(arguments, "format", "table", "json", &as_json, error))
		return -1;
	if (as_json)
		return print_machines_json(wanted, error);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		/* Scripts read these, so an entry stays on one line. */
		struct grid grid = { .alignment = "ll", .page = &unwrapped_page };

		strlist_add(&names, lists[i].name);
		if (wanted->count ? !strlist_has(wanted, lists[i].name)
				  : lists[i].add == list_defects || lists[i].add == list_machines)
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
	.operands = "[cases|faults|quirks|defects|machines]",
	.max_operands = 1,
	.summary = "show the cases, QEMU's faults, quirks and machines, or the known defects",
	.flags = (const struct flag[]){ { "format", "FORMAT", "table, or for the machines json",
					  0 },
					{ 0 } },
	.examples = "perfproof list\nperfproof list faults\nperfproof list machines --format json",
	.run = run,
};
