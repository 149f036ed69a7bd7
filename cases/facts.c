// SPDX-License-Identifier: GPL-2.0
#include "cases/facts.h"

#include "live/event.h"
#include "live/machine.h"

void fact_set_cpus(struct evidence *out, const struct cpus *cpus)
{
	AUTO_FREE char *list = cpus_format(cpus);

	fact_set_text(out, "cpus", list);
}

void fact_cpus(struct evidence *in, struct cpus *cpus)
{
	struct error error;

	if (cpus_parse(fact_text(in, "cpus", ""), cpus, &error))
		evidence_complain(in, "the fact cpus: %s", error.text);
}

bool covers_recorded_cpus(struct evidence *in, const struct cpus *set)
{
	struct cpus recorded = { 0 };
	int cpu;

	if (fact_text(in, "cpus", NULL))
		fact_cpus(in, &recorded);
	for_each_cpu(cpu, &recorded)
		if (!cpus_has(set, cpu))
			return false;
	return true;
}

void fact_set_conv(struct evidence *out, const struct time_conv *conv, uint64_t step_ticks)
{
	fact_set(out, "time_shift", (int64_t)conv->shift);
	fact_set(out, "time_mult", (int64_t)conv->mult);
	fact_set(out, "time_zero", (int64_t)conv->zero);
	fact_set(out, "time_cycles", (int64_t)conv->cycles);
	fact_set(out, "time_mask", (int64_t)conv->mask);
	fact_set(out, "cap_user_time_zero", conv->has_zero);
	fact_set(out, "cap_user_time_short", conv->is_short);
	fact_set(out, "step_ticks", (int64_t)step_ticks);
}

int record_page_facts(struct evidence *out, struct error *error)
{
	struct page_time time;

	if (fresh_page_time(&time, error))
		return -1;
	fact_set_conv(out, &time.conv, counter_step_ticks());
	return 0;
}

struct time_conv fact_conv(struct evidence *in)
{
	return (struct time_conv){
		.shift = fact(in, "time_shift"),
		.mult = fact(in, "time_mult"),
		.zero = fact(in, "time_zero"),
		.cycles = fact(in, "time_cycles"),
		.mask = fact(in, "time_mask"),
		.has_zero = fact(in, "cap_user_time_zero"),
		.is_short = fact(in, "cap_user_time_short"),
	};
}

int64_t fact_allowance_ns(struct evidence *in)
{
	struct time_conv conv = fact_conv(in);

	return span_ns(&conv, fact(in, "step_ticks")) + 1;
}
