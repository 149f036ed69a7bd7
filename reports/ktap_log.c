// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel message with no timestamp cannot be taken out, and one after "not " leaves a line that
 * reads as a pass. So results are checked against their numbers, their names and the totals.
 */
#include "reports/ktap_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/case.h"
#include "base/files.h"
#include "reports/console.h"
#include "reports/console_log.h"
#include "reports/ktap_comments.h"
#include "reports/numbers.h"

#define MOST_RESULTS 100000
#define LISTED_LINES 10

enum line_kind {
	LINE_FOREIGN,
	LINE_HEAD, /* the version or the plan */
	LINE_RESULT,
	LINE_COMMENT,
	LINE_TOTALS,
};

struct ktap_line {
	enum line_kind kind;
	size_t number; /* of a result; of a plan, how many */
	enum status status;
	bool timed_out;
	char name[128];
	const char *reason; /* or NULL */
};

struct reading {
	const char *path;
	const struct console_line *lines;
	struct ktap_line *parsed;
	size_t first, end; /* the run's lines */
	size_t planned;	   /* or 0 */
	bool has_totals;
	size_t totals[STATUS_COUNT];
};

static const struct {
	const char *word;
	enum status status;
} directives[] = { { "# SKIP", STATUS_SKIP },
		   { "# XFAIL", STATUS_XFAIL },
		   { "# ERROR", STATUS_ERROR },
		   { "# TIMEOUT", STATUS_ERROR } };

/* ARRAY_SIZE(directives) if it begins with none. */
static size_t directive_at(const char *text)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(directives) && !starts_with(text, directives[i].word))
		i++;
	return i;
}

/* Where its number is, or NULL. */
static const char *result_number(const char *text)
{
	text += starts_with(text, "not ") ? strlen("not ") : 0;
	return starts_with(text, "ok ") && isdigit((unsigned char)text[3]) ? text + 3 : NULL;
}

static bool is_new_line(const char *piece, const char *text)
{
	if (result_number(text))
		return strcmp(piece, "not ");
	/* A result's line that ends in a space awaits its directive. */
	return starts_with(text, "# ") &&
	       !(result_number(piece) && piece[strlen(piece) - 1] == ' ');
}

static bool parse_result(const char *text, struct ktap_line *line)
{
	bool is_ok = *text == 'o';
	size_t length, directive;
	char *at;

	line->number = strtoul(result_number(text), &at, 10);
	length = *at == ' ' ? strcspn(++at, " ") : 0;
	memcpy(line->name, at, MIN(length, sizeof(line->name) - 1));
	if (length >= sizeof(line->name) || !name_is_plain(line->name) ||
	    line->number > MOST_RESULTS)
		return false;
	at += length + strspn(at + length, " ");
	line->status = is_ok ? STATUS_PASS : STATUS_FAIL;
	if (!*at)
		return true;
	directive = directive_at(at);
	if (directive == ARRAY_SIZE(directives))
		return false;
	line->status = directives[directive].status;
	line->timed_out = at[2] == 'T';
	at += strlen(directives[directive].word);
	line->reason = at + strspn(at, " ");
	return is_ok == (line->status != STATUS_ERROR);
}

static bool parse_totals(const char *text, size_t totals[STATUS_COUNT])
{
	for (enum status status = 0; status < STATUS_COUNT; status++) {
		struct shown key = show_text(" %s:", status_name(status));
		const char *at = strstr(text, key.text);

		if (!at || !isdigit((unsigned char)at[strlen(key.text)]))
			return false;
		totals[status] = MIN(strtoul(at + strlen(key.text), NULL, 10), MOST_RESULTS);
	}
	return true;
}

static struct ktap_line parse_line(const char *text)
{
	struct ktap_line line = { 0 };
	char *end;

	if (strstr(text, KTAP_VERSION) && *text != '#') {
		line.kind = LINE_HEAD;
	} else if (starts_with(text, "1..")) {
		line.number = strtoul(text + strlen("1.."), &end, 10);
		line.kind = !end[strspn(end, " ")] && line.number <= MOST_RESULTS ? LINE_HEAD
										  : LINE_FOREIGN;
	} else if (result_number(text)) {
		line.kind = parse_result(text, &line) ? LINE_RESULT : LINE_FOREIGN;
	} else if (starts_with(text, KTAP_TOTALS)) {
		line.kind = LINE_TOTALS;
	} else if (starts_with(text, "# ") && directive_at(text) == ARRAY_SIZE(directives)) {
		line.kind = LINE_COMMENT;
	}
	return line;
}

/* Other programs print KTAP too. Gives how many of our runs the log has, and chooses the last. */
static size_t find_run(struct reading *reading, size_t count)
{
	size_t runs = 0, first = 0;
	bool is_open = false, is_ours = false;

	for (size_t i = 0; i < count; i++) {
		const struct ktap_line *line = &reading->parsed[i];

		if (line->kind == LINE_HEAD) {
			first = i;
			is_open = true;
			is_ours = false;
		}
		if (is_open && !is_ours &&
		    (starts_with(reading->lines[i].text, "# target: ") ||
		     (line->kind == LINE_RESULT && case_find(line->name)))) {
			is_ours = true;
			reading->first = first;
			runs++;
		}
		if (is_open && is_ours)
			reading->end = i + 1;
		is_open &= line->kind != LINE_TOTALS;
	}
	return runs;
}

static bool is_foreign(const struct reading *reading, size_t i)
{
	return i < reading->end && reading->parsed[i].kind == LINE_FOREIGN;
}

/* Whether something may have been lost from it, or from the line after it. */
static bool is_disturbed(const struct reading *reading, size_t i)
{
	return reading->lines[i].was_cut || is_foreign(reading, i - 1) ||
	       is_foreign(reading, i + 1) || i + 1 == reading->end ||
	       reading->lines[i + 1].was_cut || is_foreign(reading, i + 2);
}

static void reject_damaged_results(struct reading *reading)
{
	AUTO_JSON json_t *seen = json_object();
	size_t last = 0;

	for (size_t i = reading->first; i < reading->end; i++) {
		struct ktap_line *line = &reading->parsed[i];
		const struct case_type *type = case_find(line->name);
		/* A finding may have any name, so nothing would show that it is damaged. */
		bool has_sound_name =
			type ? !strcmp(type->name, line->name) ||
					!(reading->lines[i].was_cut || is_foreign(reading, i + 1))
			     : !strcmp(line->name, BOARD_DOWN);

		if (line->kind != LINE_RESULT)
			continue;
		if (line->number <= last || (reading->planned && line->number > reading->planned) ||
		    json_object_get(seen, line->name) || !has_sound_name) {
			line->kind = LINE_FOREIGN;
			continue;
		}
		json_object_set_new(seen, line->name, json_true());
		last = line->number;
	}
}

/* The numbers of the damaged lines among those. The caller frees it. */
static char *list_lines(const struct reading *reading, size_t first, size_t end, bool with_cut)
{
	struct text list = { 0 };
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		if (((is_foreign(reading, i) && *reading->lines[i].text) ||
		     (with_cut && reading->lines[i].was_cut)) &&
		    count++ < LISTED_LINES)
			text_add(&list, "%s%zu", list.length ? ", " : "", reading->lines[i].number);
	if (count > LISTED_LINES)
		text_add(&list, " and %zu more", count - LISTED_LINES);
	return text_take(&list);
}

/* For the results from one number to another, which should lie between those two lines. */
static void add_unread(const struct reading *reading, size_t from, size_t to, size_t first,
		       size_t end, struct results *results)
{
	AUTO_FREE char *damaged = list_lines(reading, first + 1, end, true);
	struct shown which = from == to ? show_text("result %zu", from)
					: show_text("results %zu to %zu", from, to);
	struct result result;

	result_init(&result, show_text("unreadable-%zu", from).text, 0);
	if (end == reading->end && !reading->has_totals)
		result_error(&result,
			     "%s could not be read: the run's output ends at line %zu of %s",
			     which.text, reading->lines[end - 1].number, reading->path);
	else if (*damaged)
		result_error(&result, "%s could not be read: see line%s %s of %s", which.text,
			     strchr(damaged, ',') ? "s" : "", damaged, reading->path);
	else
		result_error(&result, "%s could not be read: see lines %zu to %zu of %s",
			     which.text, reading->lines[first].number,
			     reading->lines[MIN(end, reading->end - 1)].number, reading->path);
	results_add(results, &result);
}

/* Before a result that is missing, the lines after a damaged one may be about that result. */
static void read_result(const struct reading *reading, size_t at, size_t end, bool is_before_gap,
			struct result *result)
{
	const struct ktap_line *line = &reading->parsed[at];

	*result = (struct result){ .name = xstrdup(line->name),
				   .status = line->status,
				   .timed_out = line->timed_out,
				   .reason = line->reason ? text_clean(line->reason, true) : NULL,
				   .count_bound = DEFAULT_COUNT_BOUND };
	for (size_t i = at + 1; i < end && !(is_before_gap && is_foreign(reading, i)); i++) {
		if (reading->parsed[i].kind != LINE_COMMENT)
			continue;
		if (result->status == STATUS_PASS && !result->reason &&
		    starts_with(reading->lines[i].text, KTAP_XPASS))
			result->status = STATUS_XPASS;
		else
			explanation_read(result, reading->lines[i].text + strlen("# "));
	}
	result->reason = result->reason ?: xstrdup("the log gives no reason");
	if (result->status == STATUS_SKIP && strstr(result->reason, PERF_TOOL_MISSING))
		result->unmet = xstrdup(PERF_TOOL_NEED);
}

static size_t next_result(const struct reading *reading, size_t at)
{
	for (at++; at < reading->end && reading->parsed[at].kind != LINE_RESULT;)
		at++;
	return at;
}

/* Whether what was read can be a part of what the totals count. */
static bool fits_totals(const struct reading *reading, const size_t tally[STATUS_COUNT],
			size_t unread)
{
	size_t lacking = 0;

	for (enum status status = 0; status < STATUS_COUNT; status++) {
		if (tally[status] > reading->totals[status])
			return false;
		lacking += reading->totals[status] - tally[status];
	}
	return reading->has_totals && lacking == unread;
}

/*
 * Damage can take away "not", a directive or a comment. That leaves a pass, or a failure with no
 * diagnosis. Gives how many it has made errors.
 */
static size_t doubt_results(const struct reading *reading, size_t tally[STATUS_COUNT],
			    struct results *results)
{
	size_t doubted = 0;

	for (size_t i = next_result(reading, reading->first); i < reading->end;
	     i = next_result(reading, i)) {
		struct result *result = results_find(results, reading->parsed[i].name);
		enum status status = result->status;

		if (status == STATUS_PASS ? !is_disturbed(reading, i)
					  : status != STATUS_FAIL || *result->diagnosis)
			continue;
		result_reset(result);
		result_error(
			result,
			"line %zu of %s reads as a %s, but the log is damaged there, and the totals do not confirm it",
			reading->lines[i].number, reading->path, status_name(status));
		tally[status]--;
		doubted++;
	}
	return doubted;
}

static void check_totals(const struct reading *reading, size_t tally[STATUS_COUNT], size_t unread,
			 struct results *results)
{
	struct result result;

	/* A pass that is unread leaves room in the totals for a false one. */
	if (!unread && fits_totals(reading, tally, 0))
		return;
	unread += doubt_results(reading, tally, results);
	if (reading->has_totals ? fits_totals(reading, tally, unread) : reading->planned)
		return;
	result_init(&result, "unreadable-totals", 0);
	result_error(
		&result, "%s line %zu of %s",
		reading->has_totals
			? "the results do not add up to the totals on"
			: "there is neither a plan nor totals, so results may be missing after",
		reading->lines[reading->end - 1].number, reading->path);
	results_add(results, &result);
}

static void read_results(const struct reading *reading, struct results *results)
{
	size_t tally[STATUS_COUNT] = { 0 }, unread = 0, number = 0;

	for (size_t at = reading->first, next; at < reading->end; at = next) {
		size_t following;
		struct result result;

		next = next_result(reading, at);
		following = next < reading->end ? reading->parsed[next].number
						: MAX(reading->planned, number) + 1;
		if (number) {
			read_result(reading, at, next, following > number + 1, &result);
			tally[results_add(results, &result)->status]++;
		}
		for (size_t i = at; !number && i < next; i++)
			if (reading->parsed[i].kind == LINE_COMMENT)
				preamble_read(results, reading->lines[i].text + strlen("# "));
		if (following > number + 1)
			add_unread(reading, number + 1, following - 1, at, next, results);
		unread += following - number - 1;
		number = following;
	}
	check_totals(reading, tally, unread, results);
}

static void read_run(struct reading *reading, size_t runs, struct results *results)
{
	AUTO_FREE char *foreign = NULL;
	/* The line after the plan may be the rest of its number. */
	size_t plan = is_foreign(reading, reading->first + 1)
			      ? 0
			      : reading->parsed[reading->first].number;

	reading->planned = plan;
	reading->has_totals = reading->parsed[reading->end - 1].kind == LINE_TOTALS &&
			      parse_totals(reading->lines[reading->end - 1].text, reading->totals);
	for (enum status status = 0; status < STATUS_COUNT; status++)
		if (reading->has_totals && !plan)
			reading->planned += reading->totals[status];
	reject_damaged_results(reading);
	read_results(reading, results);
	foreign = list_lines(reading, reading->first, reading->end, false);
	if (*foreign)
		strlist_addf(
			&results->warnings,
			"these lines of %s are neither KTAP nor kernel messages with a timestamp, and were left out: %s",
			reading->path, foreign);
	if (runs > 1)
		strlist_addf(&results->warnings, "%s holds %zu runs, and this is the last",
			     reading->path, runs);
}

/* A board with no network seldom knows the time, so the run is dated by its log. */
static void describe_run(const char *path, struct results *results)
{
	const char *name = basename(path);
	const char *dot = strrchr(name, '.');
	AUTO_FREE char *board = xasprintf(
		"%.*s", (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
	struct stat about;

	results_init(results, &(struct strlist){ 0 });
	json_object_del(results->run, "version");
	json_object_set_new(results->run, "log", json_text(path));
	json_object_set_new(results->run, "board", json_text(board));
	if (!stat(path, &about) && S_ISREG(about.st_mode))
		json_object_set_new(results->run, "started",
				    json_string(show_utc(about.st_mtime).text));
}

int ktap_log_load(struct results *results, const char *path, struct error *error)
{
	size_t size = 0, runs;
	AUTO_FREE char *bytes = file_read(path, JSON_LIMIT, &size, error);
	AUTO(console_log_free) struct console_log log = { 0 };
	AUTO_FREE struct ktap_line *parsed = NULL;
	struct reading reading = { .path = path };

	if (!bytes)
		return -1;
	if (bytes[strspn(bytes, " \t\r\n")] == '{' && !strstr(bytes, KTAP_TOTALS))
		return results_parse(results, path, bytes, size, error);
	console_log_parse(&log, bytes, size, is_new_line);
	reading.lines = log.lines;
	reading.parsed = parsed = xcalloc(log.count, sizeof(*parsed));
	for (size_t i = 0; i < log.count; i++)
		parsed[i] = parse_line(log.lines[i].text);
	runs = find_run(&reading, log.count);
	if (!runs)
		return fail(
			error,
			"%s is not JSON, and holds no KTAP of perfproof's. For a console's log, run with --format ktap, or print the stored run again with `perfproof report DIR --format ktap`",
			path);
	describe_run(path, results);
	read_run(&reading, runs, results);
	return 0;
}
