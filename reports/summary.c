// SPDX-License-Identifier: GPL-2.0
#include "reports/summary.h"

#include <string.h>

#include "base/progress.h"

#define LISTED_EVENTS 8
#define COMMAND_BYTES 300

static void add(struct summary *summary, const char *label, struct text *words)
{
	AUTO_FREE char *clean = text_clean(text_get(words), true);

	if (*clean) {
		strlist_add(&summary->labels, label);
		strlist_add(&summary->texts, clean);
	}
	text_free(words);
}

static int64_t number(const json_t *object, const char *key)
{
	return to_count(json_number_value(json_object_get(object, key)));
}

static struct shown counted(int64_t count, const char *thing)
{
	return show_text("%s %s%s", show_count(count).text, thing, count == 1 ? "" : "s");
}

static const char *known(const json_t *recording, const char *key)
{
	const char *value = json_get_text(recording, key, "");

	return strcmp(value, "unknown") && strcmp(value, "(none)") ? value : "";
}

static void add_cpus(struct text *words, const json_t *object)
{
	const char *cpus = json_get_text(object, "cpus", "");

	if (*cpus)
		text_add(words, " on CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
}

static void add_origin(const json_t *recording, struct summary *summary)
{
	AUTO_STRLIST struct strlist command = { 0 };
	AUTO_FREE char *line = NULL;
	struct text words = { 0 };

	text_add(&words, "%s", json_get_text(recording, "path", "?"));
	if (*known(recording, "producer"))
		text_add(&words, ", by %s", known(recording, "producer"));
	if (*known(recording, "producer") && *known(recording, "perf"))
		text_add(&words, " %s", known(recording, "perf"));
	if (*known(recording, "hostname"))
		text_add(&words, " on %s", known(recording, "hostname"));
	add(summary, "recording", &words);
	strlist_add_json(&command, json_object_get(recording, "command"));
	line = strlist_join(&command, " ");
	if (strlen(line) > COMMAND_BYTES && verbosity != VERBOSITY_FULL)
		text_add(&words, "%.*s...", COMMAND_BYTES, line);
	else
		text_add(&words, "%s", line);
	add(summary, "command", &words);
}

static void add_time(const json_t *recording, struct summary *summary)
{
	int64_t all_ns = number(recording, "duration_ns");
	int64_t sampled_ns = number(recording, "sample_duration_ns");
	struct text words = { 0 };

	if (json_object_get(recording, "duration_ns"))
		text_add(&words, "%s of %s, from %s s", show_ns(all_ns).text,
			 known(recording, "clock"),
			 show_timestamp((uint64_t)number(recording, "first_ns")).text);
	if (sampled_ns > 0 && sampled_ns < all_ns - all_ns / 20)
		text_add(&words, "; its samples span %s", show_ns(sampled_ns).text);
	add(summary, "duration", &words);
}

static struct shown show_rate(double rate)
{
	return rate < 100 ? show_text("%.3g", rate) : show_amount(rate);
}

static void add_event(const json_t *event, struct summary *summary)
{
	double rate = json_number_value(json_object_get(event, "per_second"));
	struct text words = { 0 };

	text_add(&words, "%.100s: %s", json_get_text(event, "name", "?"),
		 json_object_get(event, "is_trace") && !number(event, "samples")
			 ? "trace"
			 : counted(number(event, "samples"), "sample").text);
	if (rate > 0)
		text_add(&words, ", %s a second", show_rate(rate).text);
	if (number(event, "sample_freq"))
		text_add(&words, " (asked for %s a second on each busy CPU)",
			 show_count(number(event, "sample_freq")).text);
	else if (number(event, "sample_period"))
		text_add(&words, " (period %s)", show_count(number(event, "sample_period")).text);
	add(summary, "event", &words);
}

static void add_contents(const json_t *recording, struct summary *summary)
{
	const json_t *events = json_object_get(recording, "event_samples");
	size_t count = json_array_size(events), listed = 0;
	struct text words = { 0 };

	text_add(&words, "%s", counted(number(recording, "samples"), "sample").text);
	if (number(recording, "tasks"))
		text_add(&words, " of %s", counted(number(recording, "tasks"), "task").text);
	add_cpus(&words, recording);
	if (number(recording, "spe_records"))
		text_add(&words, ", %s",
			 counted(number(recording, "spe_records"), "SPE record").text);
	if (number(recording, "spe_records") > 0 && number(recording, "duration_ns") > 0)
		text_add(&words, " (%s a second)",
			 show_rate(1e9 * (double)number(recording, "spe_records") /
				   (double)number(recording, "duration_ns"))
				 .text);
	if (number(recording, "etm_packets"))
		text_add(&words, ", %s",
			 counted(number(recording, "etm_packets"), "ETM packet").text);
	add(summary, "holds", &words);
	for (size_t i = 0; i < count; i++) {
		const json_t *event = json_array_get(events, i);

		if (verbosity == VERBOSITY_FULL || count <= LISTED_EVENTS ||
		    (listed < LISTED_EVENTS && number(event, "samples"))) {
			add_event(event, summary);
			listed++;
		}
	}
	if (listed < count)
		text_add(&words, "%zu more; -v lists them", count - listed);
	add(summary, "event", &words);
}

static void add_occasions(struct text *words, const json_t *object)
{
	int64_t from_ns = number(object, "from_ns"), to_ns = number(object, "to_ns");

	text_add(words, ", up to %s of the profile,",
		 show_share(json_number_value(json_object_get(object, "share"))).text);
	add_cpus(words, object);
	if (!json_object_get(object, "from_ns"))
		text_add(words, " at no stated time");
	else if (from_ns == to_ns)
		text_add(words, " at %s", show_ns(from_ns).text);
	else
		text_add(words, " from %s to %s", show_ns(from_ns).text, show_ns(to_ns).text);
}

static void add_losses(const json_t *recording, struct summary *summary)
{
	const json_t *lost = json_object_get(recording, "lost");
	const json_t *throttled = json_object_get(recording, "throttled");
	struct text words = { 0 };

	if (lost) {
		text_add(&words, "%s", counted(number(lost, "count"), "record").text);
		add_occasions(&words, lost);
	} else if (!throttled && json_object_get(recording, "throttles")) {
		text_add(&words, "nothing is reported lost or throttled");
	}
	add(summary, "lost", &words);
	if (throttled) {
		text_add(&words, "%s, for %s in all",
			 counted(number(recording, "throttles"), "time").text,
			 show_ns(number(throttled, "duration_ns")).text);
		add_occasions(&words, throttled);
	}
	add(summary, "throttled", &words);
	if (number(recording, "filtered_samples"))
		text_add(&words, "%s, by a BPF filter",
			 counted(number(recording, "filtered_samples"), "sample").text);
	add(summary, "discarded", &words);
}

static void add_public(const json_t *recording, struct summary *summary)
{
	const json_t *repaired = json_object_get(recording, "repaired");
	struct text words = { 0 };

	if (repaired)
		text_add(&words, "by perfproof repair: %s; SPE time may still be off by %s",
			 json_get_text(repaired, "what", ""),
			 show_limit(MIN(MAX(number(repaired, "remainder_ns"), 0), INT64_MAX / 2))
				 .text);
	add(summary, "repaired", &words);
	add_time(recording, summary);
	add_contents(recording, summary);
	add_losses(recording, summary);
}

void summary_of(const json_t *recording, struct summary *summary)
{
	add_origin(recording, summary);
	add_public(recording, summary);
}

void summary_free(struct summary *summary)
{
	strlist_free(&summary->labels);
	strlist_free(&summary->texts);
}

static void add_lines(const struct results *results,
		      void (*summarise)(const json_t *recording, struct summary *summary),
		      struct strlist *lines)
{
	struct summary summary = { 0 };

	for (size_t i = 0; i < json_array_size(results->recordings); i++)
		summarise(json_array_get(results->recordings, i), &summary);
	for (size_t i = 0; i < summary.labels.count; i++)
		strlist_addf(lines, "%s: %s", summary.labels.items[i], summary.texts.items[i]);
	summary_free(&summary);
}

void summary_lines(const struct results *results, struct strlist *lines)
{
	add_lines(results, summary_of, lines);
}

void public_summary_lines(const struct results *results, struct strlist *lines)
{
	add_lines(results, add_public, lines);
}
