#include "cases/period/samples.h"

#include <inttypes.h>
#include <string.h>

#include "check/period/account_ledger.h"

#define COLUMNS \
	"kind cpu time_ns period asked count twin causes lost stops running_ns? slew_ns? throttled_ns?"

/* Evidence that has no polls has quiet and delay_ns, which sum them up. */
const struct table_type postings_table = { "postings", COLUMNS " quiet? delay_ns?",
					   sizeof(struct posting_row) };

static const struct table_type written = { "postings", COLUMNS,
					   offsetof(struct posting_row, posting.quiet) };

struct table *postings_create(struct evidence *out, const char *event, enum source source,
			      unsigned int rules)
{
	fact_set_text(out, "event", event);
	fact_set(out, "source", source);
	fact_set(out, "rules", rules);
	return table_create(out, &written);
}

/* Every recording is stamped by CLOCK_MONOTONIC, and counts cycles unless it says otherwise. */
static unsigned int rules_of(struct evidence *in)
{
	bool is_cycles = strcmp(fact_text(in, "event", ""), "instructions") != 0;

	return (unsigned int)fact(in, "rules") | RULE_TIMED | RULE_MONOTONIC |
	       (is_cycles ? RULE_CYCLES : 0);
}

struct account *postings_account(struct evidence *in)
{
	int64_t source = fact(in, "source");
	struct account *account =
		account_new(fact_text(in, "event", "the event"), (enum source)source, rules_of(in));
	struct table *table = table_open(in, &postings_table);
	struct ledger *ledger = NULL;
	struct posting_row row;

	if (source < SOURCE_COUNTER || source > SOURCE_SOFTWARE)
		evidence_complain(in, "unknown source of samples %" PRId64, source);
	while (table_next(table, &row)) {
		if (row.kind == ROW_OPEN && !ledger) {
			ledger = ledger_open(account, (int)row.cpu, &row.posting);
		} else if (row.kind == ROW_SAMPLE && ledger) {
			ledger_sample(ledger, &row.posting);
		} else if (row.kind == ROW_POLL && ledger) {
			ledger_poll(ledger, &row.posting);
		} else if (row.kind == ROW_CLOSE && ledger) {
			ledger_close(ledger, &row.posting);
			ledger = NULL;
		} else {
			evidence_complain(in,
					  "a row of kind %" PRId64 " is out of place in postings",
					  row.kind);
			break;
		}
	}
	if (ledger) {
		evidence_complain(in, "postings end before the last read()");
		ledger_close(ledger, NULL);
	}
	return account;
}

uint64_t postings_with(struct evidence *in, unsigned int causes)
{
	struct table *table = table_open(in, &postings_table);
	struct posting_row row;
	uint64_t count = 0;

	while (table_next(table, &row))
		count += row.kind == ROW_SAMPLE && (row.posting.causes & causes);
	return count;
}

void postings_judge(struct evidence *in, struct result *result)
{
	struct account *account = postings_account(in);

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
