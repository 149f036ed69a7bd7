#include "reports/bundle/letter.h"

#include <stdlib.h>
#include <string.h>

#include "reports/bundle/prose.h"
#include "reports/comparison.h"
#include "reports/failure.h"
#include "reports/target.h"
#include "reports/words.h"

#define LABEL_WIDTH 14
#define SAMPLE_COLUMNS 6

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

void letter_terms(const struct letter *letter)
{
	const struct result *result = letter->result;
	struct text *out = letter->out;

	if (result->term_count)
		text_add(out, "\n");
	for (size_t i = 0; i < result->term_count; i++) {
		char *name = prose_plain(result->terms[i].name);

		text_add(out, "  %26s  ", show_count(result->terms[i].value).text);
		text_add(out, "%.*s\n", MAIL_COLUMNS - 30, name);
		free(name);
	}
}

void letter_numbers(const struct letter *letter)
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

void letter_samples(const struct letter *letter)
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
	const struct result *result = letter->result;
	bool is_about_time = result->has_error_ns ||
			     json_array_size(json_object_get(result->detail, "violations"));
	bool is_about_perf = !strcmp(result->name, "spe-perf-script");
	bool is_spe = starts_with(result->name, "spe-");

	if (!(is_spe || starts_with(result->name, "etm-")) || !(is_about_time || is_about_perf))
		return;
	prose_paragraph(letter->out, "What each witness says in this run, held against the "
				     "kernel's own software events:");
	text_add(letter->out, "\n");
	add_witness(letter, "ticks to time, by the mmap page", "clock-time-zero");
	add_witness(letter, "the trace, decoded without perf",
		    is_about_perf ? "spe-alignment" : result->name);
	/* The times that perf prints for a CoreSight trace are estimates, and witness nothing. */
	if (is_spe)
		add_witness(letter, "perf script, against that decode", "spe-perf-script");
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

void letter_ruled_out(const struct letter *letter)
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

void letter_known(const struct letter *letter)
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

void letter_machine(const struct letter *letter, unsigned int ranks)
{
	json_t *facts = target_facts(letter->results, ranks), *value;
	const char *label;

	prose_heading(letter->out, "Hardware and versions");
	json_object_foreach(facts, label, value)
		add_labelled(letter->out, label, json_string_value(value));
	add_labelled(letter->out, "perfproof", json_get_text(letter->results->run, "version", ""));
	json_decref(facts);
}
