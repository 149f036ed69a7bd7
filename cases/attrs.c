// SPDX-License-Identifier: GPL-2.0
#include "cases/attrs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "cases/recorded.h"
#include "check/range.h"
#include "live/machine.h"
#include "live/perf_tool.h"
#include "live/workload/known_work.h"

#define ATTR_WORDS (sizeof(struct perf_event_attr) / sizeof(uint64_t))

/* The facts command_N and field_N have the words for the file and the demand of those numbers. */
struct demand_row {
	int64_t file, demand;
	uint64_t type, config, word, mask, value;
};

static const struct table_type demand_table = { "demands",
						"file demand type config word mask value",
						sizeof(struct demand_row) };

static struct shown numbered(const char *stem, int64_t number, const char *suffix)
{
	return show_text("%s%" PRId64 "%s", stem, number, suffix);
}

int attrs_record(struct attr_recorder *recorder, const char *options, struct error *error)
{
	AUTO_STRLIST struct strlist words = { 0 }, workload = { 0 };

	recorder->table = recorder->table ?: table_create(recorder->out, &demand_table);
	fact_set_text(recorder->out, numbered("command_", ++recorder->files, "").text, options);
	strlist_add_words(&words, "%s", options);
	known_work_command(&(struct known_work){ .cpu = cpus_next(&recorder->plan->cpus, -1) },
			   &workload);
	return perf_record(recorder->out, recorder->plan,
			   numbered("perf-", recorder->files, ".data").text, &words, &workload,
			   error);
}

static uint64_t word_of(const struct perf_event_attr *attr, size_t word)
{
	return load_u64((const uint8_t *)attr + word * sizeof(uint64_t));
}

void attrs_demand(struct attr_recorder *recorder, const struct attr_demand *demand)
{
	fact_set_text(recorder->out, numbered("field_", ++recorder->demands, "").text,
		      demand->field);
	for (size_t word = 0; word < ATTR_WORDS; word++)
		if (word_of(&demand->mask, word))
			table_add(recorder->table,
				  &(struct demand_row){ recorder->files, recorder->demands,
							demand->type, demand->config, word,
							word_of(&demand->mask, word),
							word_of(&demand->value, word) });
}

/* "config2:0-11", or "config:28" */
void attrs_demand_term(struct attr_recorder *recorder, const char *pmu, const char *term,
		       uint64_t value)
{
	AUTO_FREE char *format = file_value(PMU_DIR "/%s/format/%s", pmu, term);
	struct attr_demand demand = { term,
				      .type = (uint32_t)file_number(0, PMU_DIR "/%s/type", pmu) };
	char *colon = format ? strchr(format, ':') : NULL, *end;
	unsigned long low, high;
	uint64_t mask;

	if (!colon)
		return;
	low = strtoul(colon + 1, &end, 10) % 64;
	high = *end == '-' ? strtoul(end + 1, NULL, 10) % 64 : low;
	mask = UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	if (starts_with(format, "config:")) {
		demand.mask.config = mask;
		demand.value.config = value << low;
	} else if (starts_with(format, "config1:")) {
		demand.mask.config1 = mask;
		demand.value.config1 = value << low;
	} else if (starts_with(format, "config2:")) {
		demand.mask.config2 = mask;
		demand.value.config2 = value << low;
	}
	attrs_demand(recorder, &demand);
}

static const struct recorded_event *event_of(const struct recording *recording,
					     const struct demand_row *row)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		const struct perf_event_attr *attr = &recording->events[i]->attr;

		if (attr->type == row->type &&
		    (attr->type >= PERF_TYPE_MAX || attr->config == row->config))
			return recording->events[i];
	}
	return NULL;
}

static void judge_demand(struct evidence *in, const struct recording *recording,
			 const struct demand_row *row, struct result *result)
{
	const struct recorded_event *event = event_of(recording, row);
	uint64_t written = event ? word_of(&event->attr, row->word) & row->mask : 0;
	int shift = __builtin_ctzll(row->mask);

	result->samples++;
	if (event && written == row->value)
		return;
	if (event)
		result_fail(result, DIAGNOSIS_INCONSISTENT, SUSPECT_PERF,
			    "perf record gave %s a %s of %" PRIu64
			    ", but its command line asks for %" PRIu64,
			    show_text("%s", event->name).text,
			    fact_text(in, numbered("field_", row->demand, "").text, "field"),
			    written >> shift, row->value >> shift);
	else
		result_fail(result, DIAGNOSIS_MISSING, SUSPECT_PERF,
			    "perf record wrote no event of type %" PRIu64 " and config %#" PRIx64,
			    row->type, row->config);
	result_note(result, "the command: perf record %s",
		    fact_text(in, numbered("command_", row->file, "").text, ""));
}

void judge_attrs(struct evidence *in, struct result *result)
{
	struct table *table = table_open(in, &demand_table);
	AUTO_READER struct reader *reader = NULL;
	struct demand_row row;
	int64_t file = 0;

	while (!result_has_verdict(result) && table_next(table, &row)) {
		if (row.word >= ATTR_WORDS || !row.mask) {
			evidence_complain(in, "demands.tsv has a field that cannot be");
			return;
		}
		if (!reader || row.file != file) {
			reader_close(reader);
			file = row.file;
			reader = read_recorded_file(in, numbered("perf-", file, ".data").text, NULL,
						    NULL);
		}
		if (!reader)
			return;
		judge_demand(in, reader_recording(reader), &row, result);
	}
	result_measure(result, "fields", result_has_verdict(result), result_has_verdict(result), 0);
	conclude_within(result, "%" PRIu64 " fields are as %" PRId64 " command lines asked",
			result->samples, file);
}
