/* The SPE times that perf script prints are those in the trace, in order with software events. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cases/spe/phased.h"
#include "cases/spe/script.h"
#include "judge/timing.h"
#include "live/perf_tool.h"

#define MIN_SAMPLES 20

struct stamp {
	int64_t cpu;
	uint64_t pc, time_ns, ticks;
};

struct comparison {
	const struct phased *phased;
	struct stamp *ours; /* sorted by CPU, PC and time */
	size_t count;
	bool unstamped;
	struct {
		uint64_t latest_ns, disorder_ns; /* in the trace itself */
		uint64_t printed_ns[2];		 /* the latest so far: software, SPE */
	} cpus[MAX_CPUS];
	struct timing *timing;
	uint64_t compared, unequal, raw, misplaced, worst_misplaced_ns;
};

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	char *version = perf_version(plan->perf);
	struct strlist options = { 0 };
	int status = record_phased(out, plan, error);

	strlist_add_all(&options, "--ns", "-F", SCRIPT_FIELDS, NULL);
	/* An older perf has samples only of the operations that miss or touch something. */
	if (version && strverscmp(version, "5.18") >= 0)
		strlist_add(&options, "--itrace=i1i");
	if (!status)
		status = perf_script(out, plan, PERF_DATA, &options, SCRIPT_FILE, error);
	strlist_free(&options);
	free(version);
	return status;
}

static void take_ours(void *context, const struct spe_sample *sample)
{
	struct comparison *both = context;
	uint64_t *latest_ns, *disorder_ns;

	if (!cpus_has(&both->phased->cpus, sample->cpu))
		return;
	both->unstamped = both->unstamped || !sample->record->ticks;
	*APPEND(both->ours, both->count) = (struct stamp){ sample->cpu, sample->record->pc,
							   sample->time_ns, sample->record->ticks };
	latest_ns = &both->cpus[sample->cpu].latest_ns;
	disorder_ns = &both->cpus[sample->cpu].disorder_ns;
	*latest_ns = MAX(*latest_ns, sample->time_ns);
	*disorder_ns = MAX(*disorder_ns, *latest_ns - sample->time_ns);
}

static int by_place(const void *left, const void *right)
{
	const struct stamp *a = left, *b = right;

	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->pc != b->pc)
		return a->pc < b->pc ? -1 : 1;
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static size_t first_from(const struct comparison *both, struct stamp key)
{
	size_t low = 0, high = both->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_place(&both->ours[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A printed sample is one of our records with its CPU and PC: those of one short phase. */
static void compare_time(struct comparison *both, const struct script_line *line)
{
	size_t first = first_from(both, (struct stamp){ line->cpu, line->pc, 0, 0 });
	size_t end = first_from(both, (struct stamp){ line->cpu, line->pc + 1, 0, 0 });
	bool equal = false, raw = false;

	if (first == end || !phased_ran(both->phased, line->cpu, line->pc))
		return;
	for (size_t i = first; i < end; i++) {
		equal = equal || both->ours[i].time_ns == line->time_ns;
		raw = raw || both->ours[i].ticks == line->time_ns;
	}
	both->compared++;
	both->unequal += !equal;
	both->raw += raw && !equal;
	timing_add(both->timing, &(struct observation){ line->cpu, both->ours[first].ticks,
							line->time_ns, both->ours[first].time_ns,
							both->ours[end - 1].time_ns, 0 });
}

/* perf takes each CPU's trace in its own order, so it owes no more order than the trace has. */
static void compare_order(struct comparison *both, const struct script_line *line)
{
	uint64_t *printed_ns = both->cpus[line->cpu].printed_ns;
	uint64_t other_ns = printed_ns[!line->is_trace];

	if (other_ns > line->time_ns &&
	    other_ns - line->time_ns > both->cpus[line->cpu].disorder_ns) {
		both->misplaced++;
		both->worst_misplaced_ns = MAX(both->worst_misplaced_ns, other_ns - line->time_ns);
	}
	printed_ns[line->is_trace] = MAX(printed_ns[line->is_trace], line->time_ns);
}

static void give_verdict(const struct comparison *both, struct result *result)
{
	struct shown compared = show_count((int64_t)both->compared);

	result->samples = both->compared;
	if (both->unequal) {
		timing_judge(both->timing,
			     &(struct timing_claim){ "perf script's SPE time", &both->phased->conv,
						     NULL, 1, SUSPECT_PERF },
			     result);
		if (both->raw > both->compared / 2) {
			strlist_free(&result->notes);
			result_fail(result, "raw-ticks", SUSPECT_PERF,
				    "perf script prints SPE times as raw counter ticks");
		} else if (result->status != STATUS_FAIL) {
			result_fail(
				result, "jitter", SUSPECT_PERF,
				"perf script prints SPE times that are close to the trace's, but not equal");
		}
		result_note(
			result,
			"%s of %s printed times are not in the trace, as we decode and convert the same file",
			show_count((int64_t)both->unequal).text, compared.text);
	} else if (both->misplaced) {
		result_fail(
			result, "reordered", SUSPECT_PERF,
			"perf script prints %s samples after a later one of the other kind, by up to %s",
			show_count((int64_t)both->misplaced).text,
			show_ns((int64_t)both->worst_misplaced_ns).text);
		result_measure(result, "ns", 0, (double)both->worst_misplaced_ns, 0);
		result_note(
			result,
			"the times are right, but the trace is not merged with the software events in order");
	} else if (!both->compared && both->count >= 10 * MIN_SAMPLES) {
		result_fail(result, "missing", SUSPECT_PERF,
			    "perf script prints none of the %s SPE records",
			    show_count((int64_t)both->count).text);
		result_measure(result, "samples", 0, 0, 0);
	} else if (both->compared < MIN_SAMPLES) {
		result_inconclusive(result, "perf script printed only %s SPE samples",
				    compared.text);
	} else {
		result_pass(
			result,
			"all %s printed SPE times equal ours, and are in order with the software events",
			compared.text);
		result_time_error(result, 0, 0);
		result->measurement.bound = 0;
	}
}

static void judge(struct evidence *in, struct result *result)
{
	struct comparison *both = evidence_allocate(in, sizeof(*both));
	FILE *script = evidence_open(in, SCRIPT_FILE);
	struct phased *phased = phased_load(in);
	struct script_line line;

	if (!phased)
		return;
	both->phased = phased;
	both->timing = timing_new();
	phased_walk(in, take_ours, both);
	if (both->count)
		qsort(both->ours, both->count, sizeof(*both->ours), by_place);
	while (script_next(script, &line)) {
		if (!cpus_has(&phased->cpus, line.cpu))
			continue;
		compare_order(both, &line);
		if (line.is_trace)
			compare_time(both, &line);
	}
	if (both->unstamped || !phased->has_conv)
		result_inconclusive(result,
				    "the trace has no times for perf to print; see spe-alignment");
	else
		give_verdict(both, result);
	timing_free(both->timing);
	free(both->ours);
	phased_free(phased);
}

CASE(spe_perf_script) = {
	.name = "spe-perf-script",
	.claim = "perf script prints SPE times exactly, and in order with software events",
	.needs = PHASED_NEEDS,
	.fixed_by = "\"perf arm-spe: Assign kernel time to synthesized event\" (perf 5.14)",
	.reproduce =
		"perf record -e arm_spe_0/ts_enable=1,period=16384/u -e page-faults/period=1/u -- ls\n"
		"perf script --ns -F cpu,time,event,ip",
	.variant = &(const struct phased_shape){ .phases = 128,
						 .mean_phase_ns = 40 * NS_PER_US,
						 .spacing_ns = 12 * NS_PER_US },
	.record = record,
	.judge = judge,
};
