// SPDX-License-Identifier: GPL-2.0
/* README.txt: what a bundle holds, for its sender to check and its reader to start from. */
#include <fnmatch.h>
#include <string.h>

#include "base/units.h"
#include "bundle/archive.h"
#include "bundle/bundle.h"
#include "bundle/wrap.h"
#include "reports/target.h"

static const char *purpose(const char *name)
{
	static const char *const purposes[][2] = {
		{ PAGE_FILE, "the plots; opens offline in any browser" },
		{ RESULTS_FILE, "the target, and every check's result" },
		{ MANIFEST_FILE, "what `perfproof replay` is to judge" },
		{ KERNEL_LOG_FILE, "the kernel's messages" },
		{ MAIL_FILE, "the report, ready for a mailing list" },
		{ REPRODUCER_FILE, "shows the defect without perfproof" },
		{ FIX_FILE, "a proposed fix, tested only in QEMU" },
		{ DETAIL_FILE, "the data of the plots" },
		{ "*.data", "evidence: a recording, for perf -i" },
		{ "*.tsv", "evidence: tab-separated values" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(purposes); i++)
		if (!fnmatch(purposes[i][0], name, 0))
			return purposes[i][1];
	return "evidence";
}

static void add_files(FILE *out, const char *dir, const struct strlist *paths, const char *subdir)
{
	AUTO_FREE char *prefix = xasprintf("%s%s", subdir, *subdir ? "/" : "");

	for (size_t i = 0; i < paths->count; i++) {
		const char *name = paths->items[i] + strlen(prefix);
		AUTO_FREE char *path = NULL;

		if (!starts_with(paths->items[i], prefix) || strchr(name, '/'))
			continue;
		path = xasprintf("%s/%s", dir, paths->items[i]);
		fprintf(out, "  %-17s %11s  %s\n", name, show_count((int64_t)file_bytes(path)).text,
			purpose(name));
	}
}

static void add_privacy(FILE *out, const struct redaction *redaction)
{
	static const char *const kinds[] = { "host names", "command lines and task names",
					     "kernel addresses" };
	struct strlist lists[2] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		strlist_add(&lists[!(redaction->secrets & 1U << i)], kinds[i]);
	fprintf(out, "\n");
	for (size_t kept = 0; kept < ARRAY_SIZE(lists); kept++) {
		AUTO_FREE char *words = strlist_join(&lists[kept], "; ");

		if (*words)
			wrap_after(out, kept ? "Not redacted: " : "Redacted:     ", "%s.", words);
		strlist_free(&lists[kept]);
	}
}

int bundle_listing(const struct bundle *bundle, FILE *out, struct error *error)
{
	const char *dir = bundle->results.dir;
	AUTO_STRLIST struct strlist paths = { 0 };
	AUTO_FREE char *target = NULL, *injected = NULL;

	if (archive_list(dir, &paths, error))
		return -1;
	target = target_text(&bundle->results);
	wrap_after(out, "", "A perfproof bundle of %zu failure%s on %s. Sizes are in bytes.",
		   bundle->count, bundle->count == 1 ? "" : "s", target);
	injected = injected_text(&bundle->results);
	if (*injected)
		wrap_after(out, "Injected: ", "%s.", injected);
	fprintf(out, "\n");
	add_files(out, dir, &paths, "");
	fprintf(out, "  %-17s %11s  %s\n", LISTING_FILE, "", "this list");
	fprintf(out, "  %-17s %11s  %s\n", SUMS_FILE, "", "for `sha256sum -c " SUMS_FILE "`");
	for (const struct bundled *at = bundle->failures; at < bundle->failures + bundle->count;
	     at++) {
		const struct result *result = &bundle->results.items[at->index];

		wrap_paragraph(out, "%s/ (%s)", result->name, result->diagnosis);
		add_files(out, dir, &paths, result->name);
		if (at->mail_index != at->index)
			wrap_after(out, "  ", "It has the cause of %s, whose mail covers both.",
				   bundle->results.items[at->mail_index].name);
		if (at->evidence.is_cut)
			wrap_after(
				out, "  ",
				"The recording was cut from %s bytes to the records that show the failure. Timestamps and "
				"reference times are untouched; AUX offsets and sizes fit the cut. "
				"It supports this verdict, and no other analysis.",
				show_count((int64_t)at->evidence.whole_bytes).text);
		if (at->evidence.is_withheld)
			wrap_after(out, "  ", "It cannot be replayed: " WITHHELD_REASON ".");
		else if (!at->evidence.replays)
			wrap_after(out, "  ", "The evidence alone does not show this failure.");
	}
	add_privacy(out, &bundle->redaction);
	wrap_paragraph(out, "`perfproof replay` on the archive judges the evidence again, on any "
			    "host. It runs nothing from the bundle.");
	return 0;
}
