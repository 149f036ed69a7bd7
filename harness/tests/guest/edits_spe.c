// SPDX-License-Identifier: GPL-2.0
/* The SPE cases, on the evidence of a healthy run that is edited at any place and share. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cases/facts.h"
#include "cases/recorded.h"
#include "cases/spe/phased.h"
#include "live/workload/markers.h"
#include "tests/support/spe_edits.h"
#include "tests/support/trace_edits.h"

#define for_each_name(name, names)                      \
	for (const char *const *at_ = (names), *(name); \
	     at_ < (names) + ARRAY_SIZE(names) && ((name) = *at_); at_++)

static const char *const time_cases[] = { "spe-alignment", "spe-physical-time", "spe-snapshot",
					  "spe-system-wide", "spe-truncation" };
static const char *const all_cases[] = { "spe-alignment",   "spe-attribution",	 "spe-coverage",
					 "spe-perf-script", "spe-physical-time", "spe-rate",
					 "spe-snapshot",    "spe-system-wide",	 "spe-truncation" };

/* What is known of the case's healthy evidence. */
static struct {
	const char *name;
	struct spe_places places;
	bool *is_bracketed; /* by place: markers judge its time */
	size_t *markers;    /* where the file has each one's address */
	size_t marker_count;
	struct cpus cpus;
	int64_t tick_ns;
} healthy;

/* The edit under way. */
static struct edited *edited;
static struct edited_file *data;
static struct result result;
static uint64_t seed, state;

static void find_marker(void *context, const struct record *record)
{
	const struct layout_row *layout = context;
	const uint8_t *at =
		memmem(record->bytes, record->size, &record->sample.addr, sizeof(uint64_t));

	if (record->type == PERF_RECORD_SAMPLE && at &&
	    marker_at(layout->marker_addr, layout->marker_stride, record->sample.addr) <
		    MAX_PHASE_MARKERS)
		*APPEND(healthy.markers, healthy.marker_count) =
			record->offset + (at - record->bytes);
}

static void study_phases(struct evidence *in)
{
	struct phased *phased = phased_load(in);
	struct time_conv conv = fact_conv(in);

	cr_assert(phased, "%s", evidence_trouble(in));
	healthy.cpus = phased->cpus;
	healthy.tick_ns = span_ns(&conv, 1);
	for (size_t i = 0; i < healthy.places.count; i++) {
		const struct spe_place *place = &healthy.places.items[i];

		healthy.is_bracketed[i] = spe_retired(&place->record) &&
					  phased_in_sequence(phased, place->cpu, place->record.pc);
	}
	reader_close(read_recorded(in, find_marker, &phased->layout));
}

static void study(const char *name)
{
	char *dir = xasprintf("%s/%s", healthy_dir(), name);
	struct evidence *in = evidence_in_dir(dir);

	free(healthy.places.items);
	free(healthy.is_bracketed);
	free(healthy.markers);
	memset(&healthy, 0, sizeof(healthy));
	healthy.name = name;
	edited = edited_open(healthy_dir(), name);
	healthy.places = spe_places_find(edited_file(edited, PERF_DATA));
	healthy.is_bracketed = xcalloc(healthy.places.count, sizeof(bool));
	if (evidence_has(in, "phases.tsv"))
		study_phases(in);
	result_free(&result);
	edited_judge(edited, LIVE_BOUND_NS, &result);
	cr_assert_eq(result.status, STATUS_PASS, "%s: %s", name, result.reason);
	evidence_free(in);
	free(dir);
}

static void begin_edit(uint64_t number)
{
	seed = edit_seed() << 32 | number;
	state = seed ^ healthy.places.count << 16;
	edited = edited_open(healthy_dir(), healthy.name);
	data = edited_file(edited, PERF_DATA);
}

static void judge(void)
{
	result_free(&result);
	edited_judge(edited, LIVE_BOUND_NS, &result);
}

#define EXPECT(condition, format, ...)                                                           \
	cr_expect(condition, "%s, edit %#" PRIx64 ", " format ": %s %s: %s", healthy.name, seed, \
		  __VA_ARGS__, status_name(result.status), result.diagnosis, result.reason)

static int64_t any_sign(uint64_t size)
{
	return one_in(&state, 2) ? (int64_t)size : -(int64_t)size;
}

static size_t records_on(int cpu, bool bracketed)
{
	size_t count = 0;

	for (size_t i = 0; i < healthy.places.count; i++)
		count += healthy.places.items[i].cpu == cpu &&
			 (!bracketed || healthy.is_bracketed[i]);
	return count;
}

static int64_t term_of(const char *name)
{
	for (size_t i = 0; i < result.term_count; i++)
		if (!strcmp(result.terms[i].name, name))
			return result.terms[i].value;
	return INT64_MAX;
}

struct shift {
	int64_t ticks;
	bool grows; /* from nothing to that, as when the rate is scaled */
	int64_t largest_ticks;
	/* The least that it came to in an eighth of a CPU's records: the phases', and all. */
	int64_t lasting_ticks, lasting_in_all_ticks;
};

/* Of sizes that never fall, the least in an eighth of so many records; 0 if they are fewer. */
static int64_t lasting_size(const int64_t *sizes, size_t count, size_t records)
{
	size_t eighth = howmany(records, 8);

	return eighth && count >= eighth ? sizes[count - eighth] : 0;
}

static void edit_times_on(int cpu, struct shift *edit)
{
	struct share share = any_share(&state, records_on(cpu, false));
	int64_t *all = xcalloc(share.count, sizeof(*all));
	int64_t *bracketed = xcalloc(share.count, sizeof(*bracketed));
	size_t index = 0, all_count = 0, bracketed_count = 0;

	for (size_t i = 0; i < healthy.places.count; i++) {
		int64_t ticks = edit->ticks;

		if (healthy.places.items[i].cpu != cpu || !share_has(share, index++))
			continue;
		if (edit->grows)
			ticks = ticks * (int64_t)(index - share.first) / (int64_t)share.count;
		spe_add_ticks(data, &healthy.places.items[i], ticks);
		all[all_count++] = llabs(ticks);
		if (healthy.is_bracketed[i])
			bracketed[bracketed_count++] = llabs(ticks);
	}
	edit->largest_ticks = MAX(edit->largest_ticks, all[all_count - 1]);
	if (share.stride == 1) {
		int64_t in_phases = lasting_size(bracketed, bracketed_count, records_on(cpu, true));
		int64_t in_all = lasting_size(all, all_count, records_on(cpu, false));

		edit->lasting_ticks = MAX(edit->lasting_ticks, in_phases);
		edit->lasting_in_all_ticks = MAX(edit->lasting_in_all_ticks, in_all);
	}
	free(all);
	free(bracketed);
}

/* The others also trace what runs between the workload's visits, or the overflow before them. */
static bool traces_only_phases(void)
{
	return strcmp(healthy.name, "spe-system-wide") && strcmp(healthy.name, "spe-truncation");
}

static void check_time_edit(const struct shift *edit)
{
	int64_t error_ns = edit->ticks * healthy.tick_ns;
	int64_t lasting_ns = edit->lasting_ticks * healthy.tick_ns;
	int64_t largest_ns = edit->largest_ticks * healthy.tick_ns;
	/* An error that grows has every size from nothing to its last. */
	int64_t least_ns = edit->grows ? MIN(error_ns, 0) : error_ns;
	int64_t most_ns = edit->grows ? MAX(error_ns, 0) : error_ns;

	EXPECT(result.status != STATUS_ERROR, "%" PRId64 " ns", error_ns);
	if (result.status == STATUS_PASS) {
		EXPECT(lasting_ns <= term_of("hidden_step_ns") &&
			       term_of("hidden_step_ns") <= LIVE_BOUND_NS,
		       "%" PRId64 " ns lasts", lasting_ns);
		EXPECT(!traces_only_phases() ||
			       edit->lasting_in_all_ticks * healthy.tick_ns <= LIVE_BOUND_NS,
		       "%" PRId64 " ns lasts", error_ns);
		EXPECT(largest_ns <= term_of("hidden_spike_ns"), "up to %" PRId64 " ns",
		       largest_ns);
	} else if (result.status == STATUS_FAIL) {
		EXPECT(result.has_error_ns && result.error_ns[0] <= most_ns &&
			       least_ns <= result.error_ns[1],
		       "%" PRId64 " ns%s against %s", error_ns, edit->grows ? " at last" : "",
		       show_interval_ns(result.error_ns[0], result.error_ns[1]).text);
	}
}

Test(edits_spe, shifted_and_scaled_times_hide_no_more_than_a_pass_says)
{
	for_each_name(name, time_cases) {
		size_t failures = 0;

		study(name);
		for (uint64_t i = 0; i < edit_count(50); i++) {
			struct shift edit = { 0 };
			int only, cpu;

			begin_edit(i);
			only = one_in(&state, 2) ? EVERY_CPU : any_cpu(&state, &healthy.cpus);
			edit.ticks =
				any_sign(any_magnitude(&state, 500, one_in(&state, 4) ? 15 : 6)) /
				healthy.tick_ns;
			edit.grows = one_in(&state, 4);
			for_each_cpu(cpu, &healthy.cpus)
				if (only == EVERY_CPU || cpu == only)
					edit_times_on(cpu, &edit);
			judge();
			check_time_edit(&edit);
			failures += result.status == STATUS_FAIL;
		}
		cr_expect_geq(failures, edit_count(50) / 8, "%s", name);
	}
}

/* A record that has one of its CPU on either side, in the same piece of trace. */
static const struct spe_place *any_inner_record(void)
{
	for (;;) {
		const struct spe_place *place =
			&healthy.places.items[random_between(&state, 1, healthy.places.count - 2)];

		if (place[-1].start && place->start == place[-1].end &&
		    place[1].start == place->end)
			return place;
	}
}

Test(edits_spe, a_timestamp_out_of_order_fails_every_case)
{
	for_each_name(name, all_cases) {
		study(name);
		for (uint64_t i = 0; i < edit_count(6); i++) {
			const struct spe_place *place;
			uint64_t beyond_ticks, ticks;

			begin_edit(i);
			place = any_inner_record();
			/* More than the longest latencies of two operations. */
			beyond_ticks =
				any_magnitude(&state, 20 * NS_PER_US, 10) / MAX(healthy.tick_ns, 1);
			ticks = one_in(&state, 2) ? place[1].record.ticks + beyond_ticks
						  : place[-1].record.ticks - beyond_ticks;
			spe_add_ticks(data, place, (int64_t)(ticks - place->record.ticks));
			judge();
			EXPECT(result.status == STATUS_FAIL, "%" PRIu64 " ticks", beyond_ticks);
			/* spe-perf-script sizes the error of what perf printed, which is not
			 * edited. */
			if (healthy.tick_ns && strcmp(name, "spe-perf-script"))
				check_time_edit(&(struct shift){
					.ticks = (int64_t)(ticks - place->record.ticks) });
		}
	}
}

/* Each lies inside its phase more often than not, so only the order gives them away. */
Test(edits_spe, rare_timestamps_that_are_two_records_late_are_spikes)
{
	study("spe-alignment");
	for (uint64_t i = 0; i < edit_count(6); i++) {
		struct shift edit = { .ticks = 24 * NS_PER_US / healthy.tick_ns };
		size_t stride;

		begin_edit(i);
		stride = any_magnitude(&state, 125, 2);
		for (size_t at = random_next(&state) % stride; at < healthy.places.count;
		     at += stride)
			spe_add_ticks(data, &healthy.places.items[at], edit.ticks);
		judge();
		EXPECT(!strcmp(result.diagnosis, "spike"), "one in %zu", stride);
		check_time_edit(&edit);
	}
}

Test(edits_spe, repeated_records_fail_every_case)
{
	for_each_name(name, all_cases) {
		study(name);
		for (uint64_t i = 0; i < edit_count(4); i++) {
			uint64_t wanted, repeats = 0;

			begin_edit(i);
			for (wanted = any_magnitude(&state, 1, 6); repeats < wanted;) {
				const struct spe_place *place = any_inner_record();

				repeats += spe_overwrite(data, place, place - 1);
			}
			judge();
			EXPECT(result.status == STATUS_FAIL, "%" PRIu64 " repeats", repeats);
		}
	}
}

Test(edits_spe, timestamps_that_cease_fail_every_case)
{
	for_each_name(name, all_cases) {
		study(name);
		for (uint64_t i = 0; i < edit_count(3); i++) {
			const struct spe_place *first,
				*end = healthy.places.items + healthy.places.count;

			begin_edit(i);
			first = any_inner_record();
			/* An end packet takes the timestamp's place. */
			for (const struct spe_place *place = first; place < end; place++)
				if (place->cpu == first->cpu)
					memcpy(data->data + place->end - 9, "\0\0\0\0\0\0\0\0\1",
					       9);
			judge();
			EXPECT(result.status == STATUS_FAIL, "on CPU %d", first->cpu);
		}
	}
}

/* Keeps one in so many of a CPU's records, or none. */
static void thin_records(int cpu, size_t kept_stride)
{
	size_t index = 0;

	for (size_t i = 0; i < healthy.places.count; i++) {
		const struct spe_place *place = &healthy.places.items[i];

		/* One whose start is not known cannot go, but can be given to no code of ours. */
		if (place->cpu == cpu && (!kept_stride || index++ % kept_stride) &&
		    !spe_drop(data, place)) {
			uint8_t *pc =
				memmem(data->data + place->end - 64, 64, &place->record.pc, 7);

			cr_assert(pc);
			pc[5] ^= 1;
		}
	}
}

Test(edits_spe, dropped_records_fail_the_cases_that_count_them)
{
	static const char *const names[] = { "spe-coverage", "spe-rate", "spe-perf-script" };

	for_each_name(name, names) {
		study(name);
		for (uint64_t i = 0; i < edit_count(8); i++) {
			size_t kept_stride;

			begin_edit(i);
			kept_stride =
				strcmp(name, "spe-coverage") ? any_magnitude(&state, 3, 6) : 0;
			thin_records(any_cpu(&state, &healthy.cpus), kept_stride);
			judge();
			EXPECT(result.status == STATUS_FAIL, "one in %zu is kept", kept_stride);
		}
	}
}

/* A collision drops a record, and a timestamp may be taken anywhere in its operation's latency. */
static void add_trace_noise(void)
{
	uint64_t rarity = any_magnitude(&state, 8, 6);

	for (size_t i = 0; i < healthy.places.count; i++) {
		const struct spe_place *place = &healthy.places.items[i];
		uint64_t latency_ns = MIN(place->record.latency_cycles, 400);

		if (one_in(&state, rarity))
			spe_drop(data, place);
		else if (healthy.tick_ns)
			spe_add_ticks(data, place,
				      any_sign(random_between(&state, 0, latency_ns)) /
					      healthy.tick_ns);
	}
}

Test(edits_spe, legal_noise_fails_nothing)
{
	for_each_name(name, all_cases) {
		study(name);
		for (uint64_t i = 0; i < edit_count(8); i++) {
			uint64_t rarity;

			begin_edit(i);
			/* What perf printed would have to change with the trace. */
			if (strcmp(name, "spe-perf-script"))
				add_trace_noise();
			/* A marker with another address is as good as lost. */
			rarity = any_magnitude(&state, 2, 8);
			for (size_t j = 0; j < healthy.marker_count; j++)
				data->data[healthy.markers[j] + 7] ^= one_in(&state, rarity);
			judge();
			EXPECT(result.status == STATUS_PASS ||
				       (result.inconclusive && !result.anomaly),
			       "one marker in %" PRIu64 " lost", rarity);
		}
	}
}
