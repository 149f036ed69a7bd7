// SPDX-License-Identifier: GPL-2.0
/* Trace that nobody reads never overwrites itself, and an AUX record says that some was lost. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "cases/etm/traced.h"
#include "check/range.h"
#include "live/event.h"
#include "live/spin.h"

/* The least that TRBE takes. */
#define AUX_PAGES 2
/* Even a sparse trace of a tight loop fills the buffer twice over at this rate. */
#define NS_PER_BYTE 3000
#define STEP_NS NS_PER_MS

struct aux_row {
	uint64_t offset, size, flags;
};

static const struct table_type aux_table = { "aux", "offset size flags", sizeof(struct aux_row) };

static int record(struct evidence *out, const struct plan *plan, struct error *error)
{
	struct table *table = table_create(out, &aux_table);
	int64_t bytes = (int64_t)AUX_PAGES * getpagesize();
	AUTO(event_close) struct event event = { 0 };
	const struct perf_event_header *header;
	struct perf_event_attr attr;
	struct etm_setup setup;
	int status = choose_traced_cpus(plan, 1, &setup, error);

	if (status)
		return status;
	attr = etm_attr(&setup);
	attr.disabled = 1;
	if (event_open_on(&event, &attr, 0, cpus_next(&setup.cpus, -1), NULL, error) ||
	    event_map(&event, 1 << 16, error) || event_map_aux(&event, AUX_PAGES, error))
		return -1;
	status = event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0, error);
	for (int64_t ns = 0; !status && ns < bytes * NS_PER_BYTE; ns += STEP_NS)
		status = spin_until_timer(STEP_NS, error);
	status = status ?: event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0, error);
	while ((header = event_next(&event)))
		if (header->type == PERF_RECORD_AUX)
			table_add(table, header + 1);
	fact_set(out, "buffer_bytes", bytes);
	fact_set(out, "aux_head", (int64_t)event.page->aux_head);
	return status;
}

static void judge(struct evidence *in, struct result *result)
{
	double bytes = (double)fact(in, "buffer_bytes"), head = (double)fact(in, "aux_head");
	struct table *table = table_open(in, &aux_table);
	double announced = 0, truncations = 0;
	struct aux_row row;

	while (table_next(table, &row)) {
		announced += (double)row.size;
		truncations += !!(row.flags & PERF_AUX_FLAG_TRUNCATED);
	}
	expect_within(result, fmax(head, announced),
		      (struct allowed){ 0, bytes, "bytes", SUSPECT_KERNEL },
		      "with nothing read, the amount of trace by aux_head and the AUX records");
	if (!result_has_verdict(result) && !truncations)
		result_inconclusive(
			result,
			"%s of the buffer's %s bytes were filled, and no AUX record is truncated",
			show_amount(head).text, show_amount(bytes).text);
	conclude_within(
		result,
		"the trace stops after %s of the buffer's %s bytes, and an AUX record says so",
		show_amount(announced).text, show_amount(bytes).text);
}

CASE(etm_truncation) = {
	.name = "etm-truncation",
	.claim =
		"ETM trace that overflows its buffer overwrites nothing, and is flagged as truncated",
	.needs = NEED_ETM,
	.reproduce = "perf record -m,2 --per-thread -e cs_etm//u -- ls -R /usr\n"
		     "perf report -D | grep PERF_RECORD_AUX",
	.wrong_output =
		"Where it is wrong, no AUX record with a size follows one with a T flag, or none has that flag though the buffer filled.",
	.record = record,
	.judge = judge,
};
