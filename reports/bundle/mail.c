/* mail.txt: one failure, told so that a maintainer or a vendor can act without our tool. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "live/perf_tool.h"
#include "reports/bundle/bundle.h"
#include "reports/bundle/known.h"
#include "reports/bundle/prose.h"
#include "reports/comparison.h"
#include "reports/failure.h"
#include "reports/target.h"
#include "reports/words.h"
#include "run/case.h"

#define LABEL_WIDTH 14
#define SAMPLE_COLUMNS 6

struct letter {
	struct text *out;
	const struct bundle *bundle;
	const struct results *results;
	const struct result *result;
	const struct gathered *evidence;
	const struct case_type *type; /* NULL for what analyze found */
	const struct defect *defect;  /* or NULL */
};

static void add_labelled(struct text *out, const char *label, const char *words)
{
	char *plain = prose_plain(label), *lead = xasprintf("  %s: ", plain);
	char *padded = xasprintf("%-*s", LABEL_WIDTH + 2, lead);

	if (words && *words)
		prose_wrap(out, padded, "%s", words);
	free(padded);
	free(lead);
	free(plain);
}

static void add_and_free(struct text *out, const char *label, char *words)
{
	add_labelled(out, label, words);
	free(words);
}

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

static void add_terms(struct text *out, const struct result *result)
{
	if (result->term_count)
		text_add(out, "\n");
	for (size_t i = 0; i < result->term_count; i++) {
		char *name = prose_plain(result->terms[i].name);

		text_add(out, "  %26s  ", show_count(result->terms[i].value).text);
		text_add(out, "%.*s\n", MAIL_COLUMNS - 30, name);
		free(name);
	}
}

static void add_numbers(const struct letter *letter)
{
	const struct result *result = letter->result;
	const struct measurement *measurement = &result->measurement;
	char *rate = failure_rate(result);

	prose_heading(letter->out, "Expected and seen");
	if (letter->type)
		add_labelled(letter->out, "Expected", letter->type->claim);
	else if (result->has_error_ns)
		add_labelled(
			letter->out, "Expected",
			"each timestamp, converted by TIME_CONV, lies between the kernel's own "
			"records from before and after it was taken");
	else
		add_labelled(letter->out, "Expected", "the recording agrees with itself");
	add_labelled(letter->out, "Seen", result->reason);
	if (*measurement->unit && !letter->defect)
		add_and_free(letter->out, result->has_error_ns ? "Error" : "Measured",
			     xasprintf("%s%s", show_measurement(measurement).text,
				       result->has_error_ns ? " (stamp minus true time)" : ""));
	add_labelled(letter->out, "On CPUs", result->cpus);
	for (size_t i = 0; letter->type && i < CASE_SYSCTLS && letter->type->sysctls[i].name; i++)
		add_and_free(letter->out, "With",
			     xasprintf("%s = %s", letter->type->sysctls[i].name,
				       letter->type->sysctls[i].value));
	if (result->samples)
		add_labelled(letter->out, "Samples", show_count((int64_t)result->samples).text);
	add_labelled(letter->out, "Failure rate",
		     *rate	    ? rate
		     : letter->type ? "1 of 1 runs"
				    : "one recording was judged");
	free(rate);
}

/* Within the stamp's own second, a time needs only its fraction. */
static struct shown beside(struct shown time, const char *stamp)
{
	size_t seconds = strcspn(stamp, ".");

	if (!strncmp(time.text, stamp, seconds + 1))
		memmove(time.text, time.text + seconds, strlen(time.text + seconds) + 1);
	return time;
}

static void add_sample_rows(struct text *out, char *cells[][SAMPLE_COLUMNS], size_t rows)
{
	size_t widths[SAMPLE_COLUMNS] = { 0 };

	for (size_t i = 0; i < rows * SAMPLE_COLUMNS; i++)
		widths[i % SAMPLE_COLUMNS] =
			MAX(widths[i % SAMPLE_COLUMNS],
			    strlen(cells[i / SAMPLE_COLUMNS][i % SAMPLE_COLUMNS]));
	for (size_t row = 0; row < rows; row++) {
		size_t used = 0;

		for (size_t i = 0; i < SAMPLE_COLUMNS; i++) {
			/* After years of uptime a row is too wide, and takes two lines. */
			if (used + 1 + widths[i] > MAIL_COLUMNS) {
				text_add(out, "\n    ");
				used = 4;
			}
			text_add(out, " %*s", (int)widths[i], cells[row][i]);
			used += 1 + widths[i];
			free(cells[row][i]);
		}
		text_add(out, "\n");
	}
}

static void add_samples(const struct letter *letter)
{
	static const char *const headings[] = { "CPU",	 "ticks",  "converted",
						"after", "before", "at least" };
	char *cells[DETAIL_VIOLATIONS + 1][SAMPLE_COLUMNS];
	struct violation list[DETAIL_VIOLATIONS];
	size_t count = violations_read(letter->result, list);

	if (!count)
		return;
	prose_heading(letter->out, "The first violating samples");
	prose_wrap(letter->out, "",
		   "Each was taken between two reference events, at the times \"after\" and "
		   "\"before\", but its stamp lies outside them. Times are in seconds; a bare "
		   "fraction is in the stamp's own second.");
	text_add(letter->out, "\n");
	for (size_t i = 0; i < SAMPLE_COLUMNS; i++)
		cells[0][i] = xstrdup(headings[i]);
	for (size_t row = 0; row < count; row++) {
		struct quoted_violation quoted = violation_quote(&list[row]);
		const struct shown shown[] = { quoted.cpu,
					       quoted.ticks,
					       quoted.time,
					       beside(quoted.after, quoted.time.text),
					       beside(quoted.before, quoted.time.text),
					       quoted.miss };

		for (size_t i = 0; i < SAMPLE_COLUMNS; i++)
			cells[row + 1][i] = prose_plain(shown[i].text);
	}
	add_sample_rows(letter->out, cells, count + 1);
}

static void add_witness(const struct letter *letter, const char *witness, const char *name)
{
	const struct result *result = results_find(letter->results, name);
	const char *says = "not checked";

	if (result && status_is_failure(result->status))
		says = "WRONG";
	else if (result && (result->status == STATUS_PASS || result->status == STATUS_XPASS))
		says = "agrees";
	text_add(letter->out, "  %-34s%s%s%s%s\n", witness, says, result ? " (" : "",
		 result ? name : "", result ? ")" : "");
}

static void add_witnesses(const struct letter *letter)
{
	bool is_etm = starts_with(letter->result->name, "etm-");

	if (!is_etm && !starts_with(letter->result->name, "spe-"))
		return;
	prose_paragraph(letter->out, "Three witnesses were each held against the kernel's own "
				     "software events, or against each other:");
	text_add(letter->out, "\n");
	add_witness(letter, "ticks to time, by the mmap page", "clock-time-zero");
	add_witness(letter, "the trace, decoded without perf",
		    is_etm ? "etm-alignment" : "spe-alignment");
	add_witness(letter, "perf script, against that decode",
		    is_etm ? "etm-perf-script" : "spe-perf-script");
}

static void add_siblings(const struct letter *letter, const char *label, bool failed)
{
	size_t family = strcspn(letter->result->name, "-") + 1;
	struct strlist names = { 0 };

	for (size_t i = 0; i < letter->results->count; i++) {
		const struct result *other = &letter->results->items[i];

		if (other != letter->result &&
		    (failed ? other->status == STATUS_FAIL
			    : other->status == STATUS_PASS &&
				      !strncmp(other->name, letter->result->name, family)))
			strlist_add(&names, other->name);
	}
	add_and_free(letter->out, label, strlist_join(&names, ", "));
	strlist_free(&names);
}

static void add_ruled_out(const struct letter *letter)
{
	const struct result *result = letter->result;

	prose_heading(letter->out, "What the evidence rules out");
	add_and_free(letter->out, "Suspects", suspects_in_words(result->suspects));
	add_and_free(letter->out, "Ruled out", suspects_cleared(result));
	add_siblings(letter, "Also failed", true);
	add_siblings(letter, "Passed", false);
	text_add(letter->out, "%s", result->notes.count ? "\n" : "");
	for (size_t i = 0; i < result->notes.count; i++)
		prose_wrap(letter->out, "  - ", "%s", result->notes.items[i]);
	if (letter->type)
		add_witnesses(letter);
}

static void add_known(const struct letter *letter)
{
	struct strlist causes = { 0 };

	prose_heading(letter->out, "Known errata and fixes with this signature");
	known_causes(letter->results, letter->result, &causes);
	if (letter->type && letter->type->fixed_by)
		strlist_addf(&causes, "Check for this fix: %s", letter->type->fixed_by);
	for (size_t i = 0; i < causes.count; i++)
		prose_wrap(letter->out, "  - ", "%s", causes.items[i]);
	if (!causes.count)
		prose_wrap(letter->out, "", "None that perfproof " PERFPROOF_VERSION " knows of.");
	strlist_free(&causes);
}

static void add_machine(const struct letter *letter, unsigned int ranks)
{
	json_t *facts = target_facts(letter->results, ranks), *value;
	const char *label;

	prose_heading(letter->out, "Hardware and versions");
	json_object_foreach(facts, label, value)
		add_labelled(letter->out, label, json_string_value(value));
	add_labelled(letter->out, "perfproof", json_get_text(letter->results->run, "version", ""));
	json_decref(facts);
}

/* The flags that shaped the evidence, and none that only say where it went. */
static void add_own_flags(const struct results *results, struct strlist *line)
{
	static const char *const kept[] = { "--kernel",	   "--perf",   "--fault",    "--quirk",
					    "--timing",	   "--cpus",   "--bound",    "--counter-hz",
					    "--spe-terms", "--repeat", "--duration", "--seed" };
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
	add_numbers(letter);
	prose_heading(letter->out, "To reproduce");
	prose_paragraph(letter->out, "As root, with the program at the end of this mail:");
	prose_commands(letter->out, commands);
	prose_paragraph(letter->out, "It exits with 1 if the defect is there. On " REFERENCE_MACHINE
				     " it prints:");
	text_add(letter->out, "\n  %s\n", defect->output);
	add_steps(letter);
	prose_heading(letter->out, "Cause");
	add_paragraphs(letter->out, defect->cause);
	add_machine(letter, FACTS_MAIN);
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
	add_numbers(letter);
	add_terms(letter->out, result);
	add_samples(letter);
	add_ruled_out(letter);
	add_known(letter);
	add_machine(letter, FACTS_MAIN | FACTS_OTHER);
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
