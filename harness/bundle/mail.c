// SPDX-License-Identifier: GPL-2.0
/* mail.txt: one failure, told so that a maintainer or a vendor can act without our tool. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "bundle/mail.h"
#include "bundle/wrap.h"
#include "reports/cause.h"
#include "reports/explain.h"
#include "reports/failure.h"
#include "reports/numbers.h"
#include "reports/target.h"

#define LABEL_WIDTH 14
/* The ends of an interval this narrow agree in the three digits that a subject has room for. */
#define NARROW_SHARE 0.001
#define PROGRAM_LIMIT (1 << 20)

static void add_labelled(FILE *out, const char *label, const char *words)
{
	AUTO_FREE char *plain = text_ascii(label);
	AUTO_FREE char *lead = xasprintf("  %s: ", plain);
	AUTO_FREE char *padded = xasprintf("%-*s", LABEL_WIDTH + 2, lead);

	if (words && *words)
		wrap_after(out, padded, "%s", words);
}

static void add_and_free(FILE *out, const char *label, char *words)
{
	add_labelled(out, label, words);
	free(words);
}

static void add_terms(const struct mail *mail)
{
	const struct result *result = mail->result;
	FILE *out = mail->out;

	if (result->term_count)
		fprintf(out, "\n");
	for (size_t i = 0; i < result->term_count; i++) {
		AUTO_FREE char *name = text_ascii(result->terms[i].name);

		fprintf(out, "  %26s  ", show_count(result->terms[i].value).text);
		fprintf(out, "%.*s\n", (int)mail_page.width - 30, name);
	}
}

static void add_numbers(const struct mail *mail)
{
	const struct result *result = mail->result;
	const struct measurement *measurement = &result->measurement;

	wrap_heading(mail->out, "Expected and seen");
	if (mail->type)
		add_labelled(mail->out, "Expected", mail->type->claim);
	else if (result->has_error_ns)
		add_labelled(
			mail->out, "Expected",
			"each timestamp, converted by TIME_CONV, lies between the kernel's own "
			"records from before and after it was taken");
	else
		add_labelled(mail->out, "Expected", "the recording agrees with itself");
	add_labelled(mail->out, "Seen", result->reason);
	if (*measurement->unit && !mail->defect)
		add_and_free(mail->out, result->has_error_ns ? "Error" : "Measured",
			     xasprintf("%s%s", show_measurement(measurement).text,
				       result->has_error_ns ? " (timestamp minus true time)" : ""));
	if (!mail->defect)
		add_and_free(mail->out, "In ticks", error_in_ticks(mail->results, result));
	add_labelled(mail->out, "On CPUs", result->cpus);
	for (size_t i = 0; mail->type && i < CASE_SYSCTLS && mail->type->sysctls[i].name; i++)
		add_and_free(mail->out, "With",
			     xasprintf("%s = %s", mail->type->sysctls[i].name,
				       mail->type->sysctls[i].value));
	if (result->samples)
		add_labelled(mail->out, "Samples", show_count((int64_t)result->samples).text);
	add_and_free(mail->out, "Wrong times", violated_share(result));
	add_and_free(mail->out, "Failure rate", failure_rate(mail->results, result));
	add_and_free(mail->out, "Failed runs", failed_runs(result));
}

/* Whether it has no mail of its own because it shows this one's error. */
static bool is_covered(const struct mail *mail, const struct result *other)
{
	const struct bundle *bundle = mail->bundle;

	for (size_t i = 0; i < bundle->count; i++)
		if (&mail->results->items[bundle->failures[i].index] == other)
			return other != mail->result &&
			       &mail->results->items[bundle->failures[i].mail_index] ==
				       mail->result;
	return false;
}

static void add_covered(const struct mail *mail)
{
	size_t count = 0;

	for (const struct result *other = mail->results->items;
	     other < mail->results->items + mail->results->count; other++) {
		if (!is_covered(mail, other))
			continue;
		if (!count++)
			wrap_heading(mail->out,
				     "Other checks that show the same error, or follow from it");
		wrap_after(mail->out, "  - ", "%s: %s", other->name, other->reason);
	}
}

static void add_experiments(const struct mail *mail)
{
	AUTO_STRLIST struct strlist lines = { 0 };

	experiments_explain(mail->result, &lines);
	if (!lines.count)
		return;
	wrap_heading(mail->out, "Experiments");
	wrap_after(
		mail->out, "",
		"After the failure the same workload was recorded again, with one thing changed each time:");
	fprintf(mail->out, "\n");
	for (size_t i = 0; i < lines.count; i++)
		wrap_after(mail->out, "  - ", "%s", lines.items[i]);
}

/* Within the timestamp's own second, a time needs only its fraction. */
static struct shown beside(struct shown time, const char *timestamp)
{
	size_t seconds = strcspn(timestamp, ".");

	if (!strncmp(time.text, timestamp, seconds + 1))
		memmove(time.text, time.text + seconds, strlen(time.text + seconds) + 1);
	return time;
}

static void add_samples(const struct mail *mail)
{
	struct grid grid = { .alignment = "rrrrrr", .page = &mail_page };
	struct violation list[DETAIL_VIOLATIONS];
	size_t count = violations_read(mail->result, list);
	AUTO_STRLIST struct strlist samples = { 0 };

	bad_samples_read(mail->result, &samples);
	if (samples.count)
		wrap_heading(mail->out, "The first bad samples");
	for (size_t i = 0; i < samples.count; i++)
		wrap_after(mail->out, "  - ", "%s", samples.items[i]);
	if (!count)
		return;
	wrap_heading(mail->out, "The first wrong timestamps");
	wrap_after(
		mail->out, "",
		"Each was taken between two reference times, which are the earliest and the latest that it can be (- is no limit). Times are in seconds, with the whole seconds left out where they equal the timestamp's.");
	fprintf(mail->out, "\n");
	grid_headings(&grid, "CPU", "ticks", "converted", "earliest", "latest", "at least", NULL);
	for (size_t row = 0; row < count; row++) {
		struct quoted_violation quoted = violation_quote(&list[row]);
		const struct shown cells[] = { quoted.cpu,
					       quoted.ticks,
					       quoted.time,
					       beside(quoted.after, quoted.time.text),
					       beside(quoted.before, quoted.time.text),
					       quoted.miss };

		for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
			grid_add(&grid, COLOUR_PLAIN, "%s", cells[i].text);
	}
	grid_write(&grid, mail->out, 1);
}

static void add_witness(const struct mail *mail, const struct witness *witness)
{
	const struct result *result =
		witness->name ? results_find(mail->results, witness->name) : mail->result;
	const char *says = "not checked";

	if (result && status_is_failure(result->status))
		says = "WRONG";
	else if (result && (result->status == STATUS_PASS || result->status == STATUS_XPASS))
		says = "agrees";
	fprintf(mail->out, "  %-34s%s%s\n", witness->what, says,
		result ? show_text(" (%s)", result->name).text : "");
}

/* They speak of time, so they are given for an error in time, or if the case is one of them. */
static void add_witnesses(const struct mail *mail, const struct witness *witnesses)
{
	const struct result *result = mail->result;
	bool apply = result->has_error_ns ||
		     json_array_size(json_object_get(result->detail, "violations"));

	for (const struct witness *at = witnesses; at->what; at++)
		apply |= at->name && !strcmp(at->name, result->name);
	if (!apply)
		return;
	wrap_paragraph(mail->out, "What each source of time says in this run, against the "
				  "kernel's own software events:");
	fprintf(mail->out, "\n");
	for (const struct witness *at = witnesses; at->what; at++)
		add_witness(mail, at);
}

static void add_siblings(const struct mail *mail, const char *label, bool failed)
{
	size_t family = strcspn(mail->result->name, "-") + 1;
	AUTO_STRLIST struct strlist names = { 0 };

	for (size_t i = 0; i < mail->results->count; i++) {
		const struct result *other = &mail->results->items[i];

		if (other != mail->result && !is_covered(mail, other) &&
		    (failed ? other->status == STATUS_FAIL
			    : other->status == STATUS_PASS &&
				      !strncmp(other->name, mail->result->name, family)))
			strlist_add(&names, other->name);
	}
	add_and_free(mail->out, label, strlist_join(&names, ", "));
}

static void add_ruled_out(const struct mail *mail)
{
	const struct result *result = mail->result;

	wrap_heading(mail->out, "Suspects, and what is ruled out");
	add_and_free(mail->out, "Suspects", suspects_text(result->suspects));
	add_and_free(mail->out, "Ruled out", suspects_cleared(result));
	add_siblings(mail, "Also failed", true);
	add_siblings(mail, "Passed", false);
	fprintf(mail->out, "%s", result->notes.count ? "\n" : "");
	for (size_t i = 0; i < result->notes.count; i++)
		wrap_after(mail->out, "  - ", "%s", result->notes.items[i]);
	if (mail->type && mail->type->witnesses)
		add_witnesses(mail, mail->type->witnesses);
}

static void add_known(const struct mail *mail)
{
	AUTO_STRLIST struct strlist lines = { 0 };

	possible_causes(mail->results, mail->result, &lines);
	wrap_heading(mail->out, "Known errata and fixes with this signature");
	for (size_t i = 0; i < lines.count; i++)
		wrap_after(mail->out, "  - ", "%s", lines.items[i]);
	if (!lines.count)
		wrap_after(mail->out, "", "None that perfproof " PERFPROOF_VERSION " knows of.");
}

static void add_machine(const struct mail *mail, unsigned int ranks)
{
	AUTO_JSON json_t *own = json_pack("[O*]", result_recording(mail->results, mail->result));
	AUTO_JSON json_t *facts = target_facts(
		&(struct results){ .target = mail->results->target, .recordings = own }, ranks);
	json_t *value;
	const char *label;

	wrap_heading(mail->out, "Hardware and versions");
	json_object_foreach(facts, label, value)
		add_labelled(mail->out, label, json_string_value(value));
	add_labelled(mail->out, "perfproof", json_get_text(mail->results->run, "version", ""));
}

/* An empty line ends a paragraph. One that begins with a space is quoted line by line. */
static void add_paragraphs(FILE *out, const char *paragraphs)
{
	for (const char *at = paragraphs ?: ""; *at; at += strspn(at, "\n")) {
		const char *end = strstr(at, "\n\n") ?: at + strlen(at);
		AUTO_FREE char *paragraph = xasprintf("%.*s", (int)(end - at), at);

		for (char *newline = paragraph; *at != ' ' && (newline = strchr(newline, '\n'));)
			*newline = ' ';
		if (*at == ' ')
			fprintf(out, "\n%s\n", paragraph);
		else
			wrap_paragraph(out, "%s", paragraph);
		at = end;
	}
}

/* "48.2 to 54.1 µs late", or else the diagnosis with any measurement. */
static struct shown show_size(const struct result *result)
{
	const int64_t *error_ns = result->error_ns;
	bool is_offset = result->has_error_ns && result_is_offset(result);

	if (is_offset && fabs((double)error_ns[0] / (double)error_ns[1] - 1) < NARROW_SHARE)
		return show_text("%s %s", show_ns(llabs(error_ns[0] / 2 + error_ns[1] / 2)).text,
				 error_ns[0] > 0 ? "late" : "early");
	if (is_offset && error_ns[0] > 0 && error_ns[1] < INT64_MAX / 8)
		return show_text("%s late", show_range_ns(error_ns[0], error_ns[1]).text);
	if (is_offset && error_ns[1] < 0 && error_ns[0] > INT64_MIN / 8)
		return show_text("%s early", show_range_ns(-error_ns[1], -error_ns[0]).text);
	return show_text("%s%s%s", result->diagnosis, *result->measurement.unit ? " " : "",
			 show_measurement(&result->measurement).text);
}

/* The subsystem gives way where the line would be folded. */
static void add_finding_subject(const struct mail *mail, const char *tag)
{
	struct cpus cpus = result_affected_cpus(mail->result);
	AUTO_FREE char *words = xasprintf("%s: %s%s", mail->result->name,
					  show_size(mail->result).text, on_cpus(&cpus).text);

	wrap_after(mail->out, "Subject: ", "%s %s%s", tag,
		   strlen("Subject:  perf: ") + strlen(tag) + strlen(words) > mail_page.width
			   ? ""
			   : "perf: ",
		   words);
}

static void add_subject(const struct mail *mail)
{
	AUTO_FREE char *faults = target_faults(mail->results);
	const char *tag = *faults ? "[TEST]" : "[BUG]";

	if (mail->defect) {
		wrap_after(mail->out, "Subject: ", "%s %s", tag, mail->defect->subject);
		wrap_after(mail->out, "To: ", "%s", mail->defect->recipients);
	} else {
		add_finding_subject(mail, tag);
	}
	wrap_paragraph(mail->out, "Hi,");
	if (*faults)
		wrap_paragraph(mail->out,
			       "NOTE: a fault was injected into this run on purpose (%s).", faults);
}

static bool ran_on_model(const struct mail *mail)
{
	const json_t *model;
	size_t i;

	json_array_foreach(json_object_get(mail->results->target, "modelled"), i, model)
		if (json_is_string(model) &&
		    starts_with(mail->result->name, json_string_value(model)))
			return true;
	return false;
}

static void add_setting(const struct mail *mail)
{
	AUTO_FREE char *target = target_text(mail->results);
	const json_t *repaired =
		json_object_get(result_recording(mail->results, mail->result), "repaired");
	const char *caveat = "";

	if (ran_on_model(mail))
		caveat =
			" The trace hardware was a software model under the kernel's own driver, so "
			"this says nothing about silicon.";
	else if (json_is_true(json_object_get(mail->results->target, "emulated")))
		caveat = " That is an emulator; this report makes no claim about hardware.";
	wrap_paragraph(mail->out, "Seen on %s.%s", target, caveat);
	if (repaired)
		wrap_paragraph(
			mail->out,
			"NOTE: the recording is a copy whose SPE times `perfproof repair` has changed: %s.",
			json_get_text(repaired, "what", ""));
}

static void add_ending(const struct mail *mail)
{
	wrap_paragraph(mail->out, "Thanks");
	if (mail->program)
		fprintf(mail->out, "\n---8<--- " REPRODUCER_FILE "\n%s", mail->program);
}

/* The cause is known, so this leads with the program and the code at fault. */
static void write_defect(const struct mail *mail)
{
	const struct defect *defect = mail->defect;

	add_paragraphs(mail->out, defect_file(defect, "symptom.txt"));
	add_setting(mail);
	add_numbers(mail);
	add_covered(mail);
	wrap_heading(mail->out, "To reproduce");
	mail_add_program_steps(mail);
	mail_add_steps(mail);
	wrap_heading(mail->out, "Cause");
	add_paragraphs(mail->out, defect_file(defect, "cause.txt") ?: defect->cause);
	if (defect->fix)
		wrap_paragraph(mail->out,
			       FIX_FILE " proposes a fix. It has been tested only in QEMU.");
	if (defect->design)
		wrap_paragraph(mail->out, "%s", defect->design);
	if (defect->fixed_by)
		wrap_paragraph(mail->out, "This was fixed upstream by %s.", defect->fixed_by);
	add_machine(mail, FACTS_MAIN);
	add_ending(mail);
}

static void write_finding(const struct mail *mail)
{
	const struct result *result = mail->result;

	wrap_paragraph(mail->out, "The check %s finds %s: %s.", result->name,
		       diagnosis_meaning(result->diagnosis), result->reason);
	add_setting(mail);
	add_numbers(mail);
	add_terms(mail);
	add_samples(mail);
	add_covered(mail);
	add_ruled_out(mail);
	add_experiments(mail);
	add_known(mail);
	add_machine(mail, FACTS_MAIN | FACTS_TRACE | FACTS_OTHER);
	wrap_heading(mail->out, "To reproduce");
	if (mail->program)
		mail_add_program_steps(mail);
	mail_add_steps(mail);
	if (result->kernel_log && *result->kernel_log)
		wrap_paragraph(mail->out,
			       "The kernel's messages from then are in " KERNEL_LOG_FILE ".");
	add_ending(mail);
}

const struct defect *reproducible_defect(const struct results *results, const struct result *result)
{
	for_each_registered(struct defect, defect, defects())
		if (defect->subject && defect_fits(defect, results->target, result))
			return defect;
	return NULL;
}

void bundle_patch(const struct defect *defect, FILE *out)
{
	fprintf(out, "Subject: [RFC PATCH] %s\n", defect->fix);
	add_paragraphs(out, defect_file(defect, "symptom.txt"));
	add_paragraphs(out, defect_file(defect, "cause.txt") ?: defect->cause);
	wrap_paragraph(
		out,
		"Tested only in QEMU, by perfproof's `make fixes`. It has no sign-off: whoever sends it must review it first, and add their own.");
	fprintf(out, "---\n%s", defect_file(defect, FIX_FILE));
}

/* The defect's own, or else the one that came with the evidence. */
static char *program_of(const struct bundle *bundle, const struct result *result,
			const struct defect *defect)
{
	AUTO_FREE char *path = xasprintf("%s/%s", bundle->results.dir, result->reproducer ?: "");
	char *program = defect ? defect_program(defect) : NULL;
	AUTO_FREE char *stored = NULL;

	if (program || !result->reproducer)
		return program;
	stored = file_read(path, PROGRAM_LIMIT, &(size_t){ 0 }, &(struct error){ "" });
	return stored ? text_clean(stored, false) : NULL;
}

void bundle_mail(const struct bundle *bundle, const struct bundled *failure, FILE *out)
{
	const struct result *result = &bundle->results.items[failure->index];
	const struct defect *defect = reproducible_defect(&bundle->results, result);
	AUTO_FREE char *program = program_of(bundle, result, defect);
	const struct mail mail = {
		.out = out,
		.bundle = bundle,
		.results = &bundle->results,
		.result = result,
		.evidence = &failure->evidence,
		.type = bundle->judge == JUDGED_BY_CASE ? case_find(result->name) : NULL,
		.defect = program ? defect : NULL,
		.program = program,
	};

	add_subject(&mail);
	(mail.defect ? write_defect : write_finding)(&mail);
}
