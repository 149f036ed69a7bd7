// SPDX-License-Identifier: GPL-2.0
/* When the ring is full, LOST records count exactly the samples that did not fit. */

#include <inttypes.h>
#include <math.h>

#include "cases/period/sampler.h"

#define PERIOD 3
#define SAMPLES_TO_LOSE 20
#define SAMPLES_AFTER 16

/* Page faults have no skid, and no other record shares this ring. */
static int step(struct sampler *sampler, struct error *error)
{
	const volatile struct perf_event_mmap_page *page = sampler->event.page;
	unsigned int *last_sample = sampler->config->state;
	uint64_t head;

	if (sampler->polls) {
		sampler->done = sampler->samples >= *last_sample;
		return sampler_work(sampler, error);
	}
	do {
		head = page->data_head;
		if (fault_pages(SAMPLES_TO_LOSE * PERIOD, error))
			return -1;
	} while (page->data_head != head);
	sampler_drain(sampler);
	*last_sample = sampler->samples + SAMPLES_AFTER;
	return 0;
}

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	unsigned int last_sample = 0;
	struct sampler_config config = { &sampled_page_faults,	.period = PERIOD,
					 .samples = UINT32_MAX, .small_ring = true,
					 .step = step,		.state = &last_sample };

	return sampler_run(out, plan, &config, error);
}

/* The account objects to too few lost samples, but in general not every lost record is one. */
static void judge(struct evidence *in, struct result *result)
{
	uint64_t lost = 0;
	double missing = 0, last_count = 0;
	struct sample_row row;
	struct table *table;

	samples_judge(in, result);
	table = table_open(in, &samples_table);
	while (table_next(table, &row)) {
		if (row.kind == ROW_POLL)
			continue;
		if (row.sample.lost > 0 && row.sample.period > 0) {
			lost += row.sample.lost;
			missing += ((double)row.sample.count - last_count) /
					   (double)row.sample.period -
				   1;
		}
		last_count = (double)row.sample.count;
	}
	if (result->status != STATUS_FAIL && (double)lost != missing) {
		double excess = (double)lost - missing;

		result_fail(result, DIAGNOSIS_DIVERGED, SUSPECT_KERNEL,
			    "LOST records count %" PRIu64 " samples, and %g are missing", lost,
			    missing);
		result_measure(result, "samples", floor(excess), ceil(excess), 0);
	}
	require_seen(result, lost, SAMPLES_TO_LOSE, "samples were lost");
}

CASE(period_lost) = {
	.name = "period-lost",
	.claim = "LOST records account for every sample that did not fit in the ring",
	.record = record,
	.judge = judge,
};
