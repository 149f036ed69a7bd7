/* mail.txt: one failure, told so that a maintainer or a vendor can act without our tool. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "live/perf_tool.h"
#include "reports/bundle/letter.h"
#include "reports/bundle/prose.h"
#include "reports/failure.h"
#include "reports/target.h"
#include "reports/words.h"

static void add_paragraphs(struct text *out, const char *paragraphs)
{
	for (const char *at = paragraphs; *at; at += strspn(at, "\n")) {
		const char *end = strstr(at, "\n\n");
		int length = (int)(end ? end - at : (ptrdiff_t)strlen(at));

		if (*at == ' ')
			text_add(out, "\n%.*s\n", length, at);
		else
			prose_paragraph(out, "%.*s", length, at);
		at += length;
	}
}

static void add_subject(const struct letter *letter)
{
	char *faults = target_faults(letter->results);
	const char *tag = *faults ? "[TEST]" : "[BUG]";

	if (letter->defect) {
		prose_wrap(letter->out, "Subject: ", "%s %s", tag, letter->defect->subject);
		prose_wrap(letter->out, "To: ", "%s", letter->defect->recipients);
	} else {
		prose_wrap(letter->out, "Subject: ", "%s perf: %s: %s", tag, letter->result->name,
			   diagnosis_in_words(letter->result->diagnosis));
	}
	prose_paragraph(letter->out, "Hi,");
	if (*faults)
		prose_paragraph(letter->out,
				"NOTE: a fault was injected into this run on purpose (%s).",
				faults);
	free(faults);
}

static bool ran_on_model(const struct letter *letter)
{
	const json_t *model;
	size_t i;

	json_array_foreach(json_object_get(letter->results->target, "modelled"), i, model)
		if (json_is_string(model) &&
		    starts_with(letter->result->name, json_string_value(model)))
			return true;
	return false;
}

static void add_setting(const struct letter *letter)
{
	char *target = target_in_words(letter->results);
	const char *caveat = "";

	if (ran_on_model(letter))
		caveat =
			" The trace hardware was a software model under the kernel's own driver, so "
			"this says nothing about silicon.";
	else if (json_is_true(json_object_get(letter->results->target, "emulated")))
		caveat = " That is an emulator; this report makes no claim about hardware.";
	prose_paragraph(letter->out, "Seen on %s.%s", target, caveat);
	free(target);
}

/* The flags that shaped the evidence, and none that only say where it went. */
static void add_own_flags(const struct results *results, struct strlist *line)
{
	static const char *const kept[] = { "--kernel",	    "--perf",	    "--fault",
					    "--quirk",	    "--timing",	    "--cpus",
					    "--bound",	    "--counter-hz", "--spe-terms",
					    "--repeat",	    "--duration",   "--seed",
					    "--count-bound" };
	const json_t *command = json_object_get(results->run, "command"), *word;
	size_t at;

	json_array_foreach(command, at, word) {
		const char *text = json_is_string(word) ? json_string_value(word) : "";
		const char *next = json_string_value(json_array_get(command, at + 1));
		size_t length = strcspn(text, "=");

		if (!strcmp(text, "--intrusive"))
			strlist_add(line, text);
		for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
			if (length == strlen(kept[i]) && starts_with(text, kept[i]))
				strlist_add_all(line, text, text[length] ? NULL : next, NULL);
	}
}

static void add_recording_steps(const struct letter *letter)
{
	char *path = xasprintf("%s/%s/" PERF_DATA, letter->results->folder, letter->result->name);
	struct violation list[DETAIL_VIOLATIONS];
	struct text steps = { 0 };

	if (file_exists(path) && violations_read(letter->result, list) &&
	    starts_with(letter->result->name, "spe-")) {
		prose_paragraph(
			letter->out,
			"Stock perf shows the first sample above in the attached recording, "
			"and then the kernel's records (in ns) and their TIME_CONV:");
		text_add(&steps, "cd %s\n", letter->result->name);
		text_add(&steps, "perf report -D -i " PERF_DATA " | grep -B12 'TS %s'\n",
			 violation_quote(list).ticks.text);
		text_add(&steps, "perf report -D -i " PERF_DATA " | grep -E 'PERF_RECORD_|Time '");
		prose_commands(letter->out, text_get(&steps));
	}
	text_free(&steps);
	free(path);
}

/* Frees the words. */
static void add_command(struct text *out, struct strlist *words)
{
	char *command = strlist_shell_line(words);

	prose_commands(out, command);
	free(command);
	strlist_free(words);
}

static void add_steps(const struct letter *letter)
{
	struct strlist words = { 0 };

	if (letter->type && letter->type->reproduce) {
		prose_paragraph(letter->out, "With stock tools:");
		prose_commands(letter->out, letter->type->reproduce);
	}
	add_recording_steps(letter);
	if (letter->type) {
		prose_paragraph(letter->out, "With perfproof, the test suite that found it:");
		strlist_add_all(&words, "perfproof", "run", letter->result->name, NULL);
		add_own_flags(letter->results, &words);
		add_command(letter->out, &words);
	}
	/* The kernel's lists want no attachments, and the program is enough for them. */
	if (letter->defect)
		return;
	if (!letter->evidence->replays) {
		prose_paragraph(letter->out,
				"The attached archive has the results, and plots in " PAGE_FILE
				".");
		return;
	}
	prose_paragraph(letter->out,
			"The attached archive has the evidence, and plots in " PAGE_FILE
			". To judge it again, on any host:");
	strlist_add_all(&words, "perfproof", "replay", letter->bundle->file, NULL);
	add_command(letter->out, &words);
}

/* The cause is known, so this leads with the program and the code at fault. */
static void write_defect(const struct letter *letter)
{
	const struct defect *defect = letter->defect;
	char *commands =
		xasprintf("cc -O2 -o reproducer " REPRODUCER_FILE "\n%s", defect->commands);
	char *program = defect_program(defect);

	add_paragraphs(letter->out, defect->symptom);
	add_setting(letter);
	letter_numbers(letter);
	prose_heading(letter->out, "To reproduce");
	prose_paragraph(letter->out, "As root, with the program at the end of this mail:");
	prose_commands(letter->out, commands);
	prose_paragraph(letter->out, "It exits with 1 if the defect is there. On " REFERENCE_MACHINE
				     " it prints:");
	text_add(letter->out, "\n  %s\n", defect->output);
	add_steps(letter);
	prose_heading(letter->out, "Cause");
	add_paragraphs(letter->out, defect->cause);
	letter_machine(letter, FACTS_MAIN);
	text_add(letter->out, "\nThanks\n\n---8<--- " REPRODUCER_FILE "\n%s", program);
	free(program);
	free(commands);
}

static void write_finding(const struct letter *letter)
{
	const struct result *result = letter->result;

	prose_paragraph(letter->out, "The check %s finds %s: %s.", result->name,
			diagnosis_in_words(result->diagnosis), result->reason);
	add_setting(letter);
	letter_numbers(letter);
	letter_terms(letter);
	letter_samples(letter);
	letter_ruled_out(letter);
	letter_known(letter);
	letter_machine(letter, FACTS_MAIN | FACTS_OTHER);
	prose_heading(letter->out, "To reproduce");
	add_steps(letter);
	if (result->kernel_log && *result->kernel_log)
		prose_paragraph(letter->out,
				"The kernel's messages from then are in " KERNEL_LOG_FILE ".");
	prose_paragraph(letter->out, "Thanks");
}

void bundle_mail(const struct bundle *bundle, const struct bundled *failure, struct text *mail)
{
	const struct result *result = &bundle->results.items[failure->index];
	const struct letter letter = {
		.out = mail,
		.bundle = bundle,
		.results = &bundle->results,
		.result = result,
		.evidence = &failure->evidence,
		.type = bundle->judge == JUDGED_BY_CASE ? case_find(result->name) : NULL,
		.defect = known_defect(result),
	};

	add_subject(&letter);
	(letter.defect ? write_defect : write_finding)(&letter);
}
