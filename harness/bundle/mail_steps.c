// SPDX-License-Identifier: GPL-2.0
/* The part of a mail that says how to reproduce its failure. */
#include <string.h>

#include "base/files.h"
#include "bundle/mail.h"
#include "bundle/wrap.h"
#include "reports/failure.h"

/* The flags that shaped the evidence, and none that only say where it went. */
static void add_own_flags(const struct results *results, struct strlist *line)
{
	static const char *const kept[] = {
		"--kernel",	 "--perf",	 "--fault",	"--quirk",  "--timing",	  "--cpus",
		"--bound",	 "--counter-hz", "--spe-terms", "--repeat", "--duration", "--seed",
		"--count-bound", "--programs",	 "--machine",	"--config", "--smp",	  "--cpu",
		"--append",	 "--accel",	 "--intrusive"
	};
	const json_t *fault;
	size_t number;

	/* A redacted run has no command line, but its faults are no secret. */
	if (!json_object_get(results->run, "command"))
		json_array_foreach(json_object_get(results->target, "faults"), number, fault)
			strlist_add_all(line, "--fault", json_string_value(fault) ?: "", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		AUTO_STRLIST struct strlist values = { 0 };

		results_flag_values(results, kept[i], &values);
		for (size_t at = 0; at < values.count; at++)
			strlist_add_all(line, kept[i],
					i + 1 < ARRAY_SIZE(kept) ? values.items[at] : NULL, NULL);
	}
}

static void add_recording_steps(const struct mail *mail)
{
	AUTO_FREE char *path =
		xasprintf("%s/%s/" PERF_DATA, mail->results->dir, mail->result->name);
	struct violation list[DETAIL_VIOLATIONS];
	AUTO_TEXT struct text steps = { 0 };

	if (file_exists(path) && violations_read(mail->result, list) &&
	    starts_with(mail->result->name, "spe-")) {
		wrap_paragraph(mail->out,
			       "Stock perf shows the first sample above in the attached recording, "
			       "and then the kernel's records (in ns) and their TIME_CONV:");
		text_add(&steps, "cd %s\n", mail->result->name);
		text_add(&steps, "perf report -D -i " PERF_DATA " | grep -B12 'TS %s'\n",
			 violation_quote(list).ticks.text);
		text_add(&steps, "perf report -D -i " PERF_DATA " | grep -E 'PERF_RECORD_|Time '");
		wrap_commands(mail->out, text_get(&steps));
		wrap_paragraph(
			mail->out,
			"The first prints that record, which ends in \"TS %s\". Time Zero + (ticks * Time Multiplier >> Time Shift) makes that %s s, and the table above has the times between which it must lie.",
			violation_quote(list).ticks.text, violation_quote(list).time.text);
	}
}

/* Frees the words. */
static void add_command(FILE *out, struct strlist *words)
{
	AUTO_FREE char *command = strlist_shell_line(words);

	wrap_commands(out, command);
	strlist_free(words);
}

void mail_add_steps(const struct mail *mail)
{
	struct strlist words = { 0 };

	if (mail->type && mail->type->reproduce) {
		wrap_paragraph(mail->out, "With stock tools:");
		wrap_commands(mail->out, mail->type->reproduce);
		wrap_paragraph(mail->out, "%s", mail->type->wrong_output);
	}
	add_recording_steps(mail);
	if (mail->type) {
		wrap_paragraph(
			mail->out, "With perfproof, the test suite that found it%s:",
			json_object_get(mail->results->run, "command")
				? ""
				: " (the run's command line is redacted, so this may lack flags that it had)");
		if (strcmp(mail->type->name, mail->result->name))
			strlist_add_all(&words, "perfproof", "explore", NULL);
		else
			strlist_add_all(&words, "perfproof", "run", mail->result->name, NULL);
		add_own_flags(mail->results, &words);
		add_command(mail->out, &words);
	}
	/* The kernel's lists want no attachments, and the program is enough for them. */
	if (mail->defect)
		return;
	if (!mail->evidence->replays) {
		wrap_paragraph(mail->out,
			       "The attached archive has the results, and plots in " PAGE_FILE ".");
		return;
	}
	wrap_paragraph(mail->out, "The attached archive has the evidence, and plots in " PAGE_FILE
				  ". To judge it again, on any host:");
	strlist_add_all(&words, "perfproof", "replay", mail->bundle->file, NULL);
	add_command(mail->out, &words);
}

void mail_add_program_steps(const struct mail *mail)
{
	const struct defect *defect = mail->defect;
	AUTO_FREE char *steps = defect && defect->commands.count
					? strlist_join(&defect->commands, "\n")
					: xstrdup("./reproducer");
	AUTO_FREE char *commands =
		xasprintf("cc -O2 -pthread -o reproducer " REPRODUCER_FILE "\n%s", steps);

	wrap_paragraph(mail->out, "As root, with the program at the end of this mail:");
	wrap_commands(mail->out, commands);
	if (!defect || !defect->output) {
		wrap_paragraph(
			mail->out,
			"It says what it expected and saw, and exits with 1 if the defect is there.");
		return;
	}
	wrap_paragraph(mail->out,
		       "It exits with 1 if the defect is there. On %s it prints:", defect->seen_on);
	fprintf(mail->out, "\n  %s\n", defect->output);
}
