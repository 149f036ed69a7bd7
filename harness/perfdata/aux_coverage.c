// SPDX-License-Identifier: GPL-2.0
#include "perfdata/aux_coverage.h"

/* The drivers fill what they skip with SPE's PAD or ETE's Ignore packet, and perf with zeros. */
#define SPE_PAD 0x00
#define ETE_IGNORE 0x70

static void settle(struct unpaired_bytes *bytes, bool is_first)
{
	*(is_first ? &bytes->before : &bytes->between) += bytes->after;
	bytes->after = 0;
}

void coverage_add_covered(struct buffer_coverage *buffer, uint64_t size)
{
	buffer->unannounced_gaps += buffer->unannounced.after && buffer->covered_bytes;
	settle(&buffer->missing, !buffer->covered_bytes);
	settle(&buffer->unannounced, !buffer->covered_bytes);
	buffer->covered_bytes += size;
}

void coverage_add_missing(struct buffer_coverage *buffer, uint64_t size)
{
	buffer->missing.after += size;
}

void coverage_add_unannounced(struct buffer_coverage *buffer, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] != SPE_PAD && bytes[i] != ETE_IGNORE) {
			buffer->unannounced.after += size - i;
			return;
		}
	}
}

static uint64_t sum(const struct unpaired_bytes *bytes)
{
	return bytes->before + bytes->between + bytes->after;
}

uint64_t coverage_trace_bytes(const struct buffer_coverage *buffer)
{
	return buffer->covered_bytes + sum(&buffer->unannounced);
}

static void add_mismatch(struct mismatch *total, const struct unpaired_bytes *all,
			 const struct unpaired_bytes *unexplained, bool may_be_race, int32_t cpu)
{
	total->bytes += sum(all);
	total->unexplained += sum(unexplained);
	total->certain += sum(unexplained) - (may_be_race ? unexplained->after : 0);
	if (sum(unexplained))
		cpus_add(&total->cpus, cpu);
}

/*
 * perf reads a CPU's records and then its trace, while the kernel goes on. So a file that ends
 * while the event runs can lack any number of the last AUX records, or the trace of the very last
 * one.
 */
void coverage_add_buffer(struct aux_coverage *total, const struct buffer_coverage *buffer,
			 int32_t cpu, const struct open_ends *open)
{
	struct unpaired_bytes missing = buffer->missing, unannounced = buffer->unannounced;
	uint64_t lost = buffer->lost_records + open->lost_records;

	if (open->start)
		missing.before = unannounced.before = 0;
	if (open->end)
		missing.after = unannounced.after = 0;
	if (lost >= buffer->unannounced_gaps + !!unannounced.before + !!unannounced.after)
		unannounced = (struct unpaired_bytes){ 0 };
	add_mismatch(&total->missing, &buffer->missing, &missing,
		     open->may_be_cut || missing.after <= buffer->last_aux_bytes, cpu);
	add_mismatch(&total->unannounced, &buffer->unannounced, &unannounced, true, cpu);
	total->announced_bytes += buffer->announced_bytes;
	total->repeated_aux += buffer->repeated_aux;
	total->repeated_bytes += buffer->repeated_bytes;
	if (buffer->repeated_aux || buffer->repeated_bytes)
		cpus_add(&total->repeated_cpus, cpu);
	total->has_trace_without_aux |= sum(&unannounced) && !buffer->announced_bytes;
	total->has_aux_without_trace |= sum(&missing) && !buffer->auxtraces;
}
