// SPDX-License-Identifier: GPL-2.0
#include "cases/period/samples.h"

#include <inttypes.h>
#include <string.h>

#include "check/period/event_state.h"

#define COLUMNS \
	"kind cpu time_ns period asked count twin causes lost stops running_ns? slew_ns? throttled_ns?"

/* Evidence that has no polls has the columns quiet and delay_ns, which sum them up. */
const struct table_type samples_table = { "postings", COLUMNS " quiet? delay_ns?",
					  sizeof(struct sample_row) };

static const struct table_type written = { "postings", COLUMNS,
					   offsetof(struct sample_row, sample.events_no_sample) };

struct table *samples_create(struct evidence *out, const char *event, enum source source,
			     unsigned int rules)
{
	fact_set_text(out, "event", event);
	fact_set(out, "source", source);
	fact_set(out, "rules", rules);
	return table_create(out, &written);
}

/* Every recording is timestamped by CLOCK_MONOTONIC, and counts cycles unless it says otherwise. */
static unsigned int rules_of(struct evidence *in)
{
	bool is_cycles = strcmp(fact_text(in, "event", ""), "instructions") != 0;

	return (unsigned int)fact(in, "rules") | RULE_TIMED | RULE_MONOTONIC |
	       (is_cycles ? RULE_CYCLES : 0);
}

struct account *samples_account(struct evidence *in)
{
	int64_t source = fact(in, "source");
	struct account *account =
		account_new(fact_text(in, "event", "the event"), (enum source)source, rules_of(in));
	struct table *table = table_open(in, &samples_table);
	struct event_state *state = NULL;
	struct sample_row row;

	if (source < SOURCE_COUNTER || source > SOURCE_SOFTWARE)
		evidence_complain(in, "unknown source of samples %" PRId64, source);
	while (table_next(table, &row)) {
		if (row.kind == ROW_OPEN && !state) {
			state = state_open(account, (int)row.cpu, &row.sample);
		} else if (row.kind == ROW_SAMPLE && state) {
			state_sample(state, &row.sample);
		} else if (row.kind == ROW_POLL && state) {
			state_poll(state, &row.sample);
		} else if (row.kind == ROW_CLOSE && state) {
			state_close(state, &row.sample);
			state = NULL;
		} else {
			evidence_complain(in,
					  "a row of kind %" PRId64 " is out of place in samples",
					  row.kind);
			break;
		}
	}
	if (state) {
		evidence_complain(in, "samples end before the last read()");
		state_close(state, NULL);
	}
	return account;
}

uint64_t samples_with(struct evidence *in, unsigned int causes)
{
	struct table *table = table_open(in, &samples_table);
	struct sample_row row;
	uint64_t count = 0;

	while (table_next(table, &row))
		count += row.kind == ROW_SAMPLE && (row.sample.causes & causes);
	return count;
}

void samples_judge(struct evidence *in, struct result *result)
{
	struct account *account = samples_account(in);

	account_judge(account, MIN_SAMPLES, result);
	account_free(account);
}

void require_seen(struct result *result, uint64_t seen, uint64_t needed, const char *what)
{
	if (result->status == STATUS_PASS && seen < needed)
		result_inconclusive(result, "only %" PRIu64 " %s, and a pass needs %" PRIu64, seen,
				    what, needed);
}

void require_twin(struct result *result, const struct account *account, bool throttled)
{
	struct span ratio;

	if (result->status != STATUS_PASS)
		return;
	if (!account_twin_ratio(account, throttled, &ratio)) {
		result_inconclusive(result, "too few intervals could be compared with the twin");
		return;
	}
	result_note(result, "in the median interval the count is %.4f to %.4f times its twin's",
		    ratio.low, ratio.high);
	if (ratio.low < 1 - RATIO_BOUND || ratio.high > 1 + RATIO_BOUND)
		result_inconclusive(result,
				    "the count is %.4f to %.4f times its twin's: too wide to pass",
				    ratio.low, ratio.high);
}
