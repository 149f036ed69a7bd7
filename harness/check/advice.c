// SPDX-License-Identifier: GPL-2.0
#include "check/advice.h"

#include "base/units.h"

#define ONLY_PERF(what) "only perf record " what

/* Where simpleperf or hiperf has no entry, it is that for perf, which the user may run instead. */
static const char *const ways[WANT_COUNT][PRODUCER_COUNT] = {
	[WANT_SPE] = { "use perf record -e arm_spe/ts_enable=1/",
		       ONLY_PERF("writes one that can be judged"),
		       ONLY_PERF("writes one that can be judged") },
	[WANT_ETM] = { "record with perf record -e cs_etm/timestamp=1/ -T",
		       "record with simpleperf record -e cs-etm --record-timestamp",
		       "hiperf cannot record it" },
	[WANT_TIME_CONV] = { "perf record writes one by itself where the kernel offers cap_user_time_zero",
			     "simpleperf never writes one, and its samples need none",
			     "hiperf never writes a true one, and its samples need none" },
	[WANT_COUNTS] = { "record with perf record -e cycles:S --no-inherit",
			  "record with simpleperf record --add-counter instructions --no-inherit",
			  "hiperf cannot record one" },
	[WANT_MORE_COUNTS] = { "a longer run and period, and perf record --switch-events --running-time, give more evidence",
			       "a longer run and period give more evidence",
			       "a longer run and period give more evidence" },
	[WANT_READ_RECORDS] = { "perf record -s writes them as child threads exit",
				"simpleperf never writes them", "hiperf never writes them" },
	[WANT_SAMPLE_CPU] = { "record with --sample-cpu", "a newer simpleperf records the CPU",
			      "a newer hiperf records the CPU" },
	[WANT_SWITCHES] = { "record with --switch-events --sample-cpu",
			    "record with simpleperf record --trace-offcpu",
			    "hiperf writes no switch records" },
	[WANT_NO_LOSS] = { "record with a larger buffer (-m), a lower rate (-F) or shorter call chains",
			   "record with larger buffers (-m, --user-buffer-size) or a lower rate (-f)",
			   "record with a larger buffer (-m) or a lower rate (-f)" },
};

static bool is_known_other(const struct recording *recording, bool is_it)
{
	return recording->arch && *recording->arch && !is_it;
}

const char *advice(const struct recording *recording, enum wanted wanted)
{
	enum producer producer = recording_producer(recording);

	if (wanted == WANT_SPE && is_known_other(recording, recording_is_arm64(recording)))
		return "only arm64 has SPE";
	if (wanted == WANT_ETM && is_known_other(recording, recording_is_arm(recording)))
		return "only Arm has CoreSight";
	if (wanted == WANT_TIME_CONV && producer == PRODUCER_PERF && recording_is_arm64(recording))
		return "perf record writes one by itself where the kernel offers cap_user_time_zero; arm64 has it since Linux 5.9";
	return ways[wanted][producer];
}

static bool is_named(const struct result *result, const char *start)
{
	return starts_with(result->name, start);
}

static bool is_repairable(const struct result *result)
{
	static const enum diagnosis shapes[] = { DIAGNOSIS_OFFSET, DIAGNOSIS_CPU_OFFSET,
						 DIAGNOSIS_DRIFT, DIAGNOSIS_RAW_TICKS,
						 DIAGNOSIS_STEP };
	struct error ignored;
	struct cpus cpus;

	/* That is a step too, if it is the only one of its CPU. */
	if (result_is(result, DIAGNOSIS_BACKWARDS))
		return result->cpus && !cpus_parse(result->cpus, &cpus, &ignored) &&
		       result_term_value(result, "steps_back") == cpus_count(&cpus);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		if (result_is(result, shapes[i]))
			return true;
	return false;
}

bool lacks_time(const struct result *result)
{
	return result_is(result, DIAGNOSIS_ZERO) || result_is(result, DIAGNOSIS_STUCK) ||
	       (result_is(result, DIAGNOSIS_MISSING) &&
		!result_term_value(result, "missing_bytes") &&
		!result_term_value(result, "bytes_without_aux_record"));
}

static bool is_about_time(const struct result *result)
{
	return is_named(result, "spe-order") || is_named(result, "spe-alignment") ||
	       is_named(result, "clock-") ||
	       (is_named(result, "etm-") && !is_named(result, "etm-decode"));
}

static const char *what_is_usable(const struct result *result)
{
	if (is_named(result, "period-"))
		return "still usable: where and when each sample was taken; not usable: totals of events that are summed from periods, to within that error";
	if (is_named(result, "spe-context"))
		return "still usable: addresses, latencies and times; not usable: totals by task, and symbols in user space";
	if (is_named(result, "clock-"))
		return "still usable: ordinary samples, and trace without its times; not usable: any time that perf converts from counter ticks";
	if (result_is(result, DIAGNOSIS_REPEATED))
		return "still usable: times and addresses; not usable: counts and shares, which hold some trace twice";
	if (!is_about_time(result) || (result_is(result, DIAGNOSIS_MISSING) && !lacks_time(result)))
		return "still usable: each record that is there; not usable: totals, and shares to within the part that is missing or damaged";
	if (result_is(result, DIAGNOSIS_SPIKE))
		return "still usable: totals by address, and the times of all other samples; not usable: the times of those samples";
	if (result_is(result, DIAGNOSIS_OFFSET))
		return "still usable: totals by address, latencies, and times between samples of the trace; not usable: a timeline with other events, and tasks and symbols where perf finds them by time";
	return "still usable: totals by address, and latencies; not usable: a timeline, and tasks and symbols where perf finds them by time";
}

void advise_on_failure(struct result *result)
{
	if (result->status != STATUS_FAIL)
		return;
	for (size_t i = 0; i < result->notes.count; i++)
		if (starts_with(result->notes.items[i], "still usable"))
			return;
	/* The reasons of these give a rate or no size. */
	if (result->has_error_ns &&
	    (result_is(result, DIAGNOSIS_DRIFT) || result_is(result, DIAGNOSIS_RAW_TICKS) ||
	     result_is(result, DIAGNOSIS_STEP)))
		result_note(result, "perf shows these samples at times that are off by %s",
			    show_interval_ns(result->error_ns[0], result->error_ns[1]).text);
	result_note(result, "%s", what_is_usable(result));
}

static void add_look(const struct recording *recording, const char *path, struct strlist *words)
{
	enum producer producer = recording_producer(recording);

	if (producer == PRODUCER_PERF)
		strlist_add_all(words, "perf", "report", "-D", "-i", path, NULL);
	else
		strlist_add_all(words, producer_name(producer), "dump", "-i", path, NULL);
}

/* A name that starts with a dash must not become an option. A pipe has to be saved first. */
static char *as_operand(const char *path)
{
	return !strcmp(path, "-") ? xstrdup("perf.data")
				  : xasprintf("%s%s", *path == '-' ? "./" : "", path);
}

/* Z alone would turn every kind of sample off. */
char *timeless_command(enum trace_kind kind, const char *path)
{
	AUTO_FREE char *file = as_operand(path);
	AUTO_STRLIST struct strlist words = { 0 };

	strlist_add_all(&words, "perf", "report",
			kind == TRACE_SPE ? "--itrace=Zi1i" : "--itrace=Zb", "-i", file, NULL);
	return strlist_shell_line(&words);
}

char *next_command(const struct recording *recording, const struct result *result, const char *path)
{
	AUTO_FREE char *file = as_operand(path);
	AUTO_FREE char *copy = xasprintf("%s.repaired", file);
	AUTO_STRLIST struct strlist words = { 0 };

	if (is_about_time(result) && lacks_time(result) && !is_named(result, "clock-"))
		return timeless_command(recording->trace_kind, path);
	if (recording->trace_kind == TRACE_SPE && is_about_time(result) &&
	    (is_repairable(result) || is_named(result, "clock-")))
		strlist_add_all(&words, "perfproof", "repair", file, "-o", copy, NULL);
	else if (is_named(result, "sample-") || !recording_is_arm64(recording) ||
		 recording_producer(recording) != PRODUCER_PERF)
		add_look(recording, file, &words);
	else
		strlist_add_all(
			&words, "perfproof", "run",
			show_text("%.*s-*", (int)strcspn(result->name, "-"), result->name).text,
			NULL);
	return strlist_shell_line(&words);
}
