// SPDX-License-Identifier: GPL-2.0
#include "base/cpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define LONGEST_SHOWN 80

void cpus_add(struct cpus *set, int64_t cpu)
{
	if (cpu >= 0 && cpu < MAX_CPUS)
		set->bits[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

bool cpus_has(const struct cpus *set, int64_t cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && (set->bits[cpu / 64] >> (cpu % 64) & 1);
}

int cpus_count(const struct cpus *set)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		count += __builtin_popcountll(set->bits[i]);
	return count;
}

int cpus_next(const struct cpus *set, int cpu)
{
	for (cpu++; cpu < MAX_CPUS; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->bits[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

void cpus_intersect(struct cpus *set, const struct cpus *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		set->bits[i] &= other->bits[i];
}

static bool take_number(const char **at, long *number)
{
	char *end;

	*at += strspn(*at, " ");
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtol(*at, &end, 10);
	*at = end + strspn(end, " \n");
	return true;
}

void cpus_thin(struct cpus *set, int most, uint64_t seed)
{
	uint64_t stride = MAX(howmany(cpus_count(set), most), 1), index = 0;
	struct cpus kept = { 0 };
	int cpu;

	for_each_cpu(cpu, set)
		if (index++ % stride == seed % stride)
			cpus_add(&kept, cpu);
	*set = kept;
}

int cpus_parse(const char *list, struct cpus *set, struct error *error)
{
	const char *at = list;
	long first, last;

	*set = (struct cpus){ 0 };
	while (take_number(&at, &first)) {
		last = first;
		if (*at == '-') {
			at++;
			if (!take_number(&at, &last) || last < first)
				break;
		}
		if (last >= MAX_CPUS)
			return fail(error, "CPU %ld is past the limit of %d", last, MAX_CPUS - 1);
		while (first <= last)
			cpus_add(set, first++);
		if (!*at)
			return 0;
		if (*at++ != ',')
			break;
	}
	return fail(error, "'%s' is not a list of CPUs, such as 0-3,6", list);
}

char *cpus_format(const struct cpus *set)
{
	struct text list = { 0 };
	int cpu;

	for_each_cpu(cpu, set) {
		int first = cpu;

		while (cpus_has(set, cpu + 1))
			cpu++;
		text_add(&list, "%s%d", list.length ? "," : "", first);
		if (cpu > first)
			text_add(&list, "-%d", cpu);
	}
	return text_take(&list);
}

struct shown show_cpus(const struct cpus *set)
{
	AUTO_FREE char *list = cpus_format(set);

	if (!*list)
		return show_text("a CPU that the recording does not name");
	if (strlen(list) > LONGEST_SHOWN)
		return show_text("%d CPUs", cpus_count(set));
	return show_text("CPU%s %s", cpus_count(set) == 1 ? "" : "s", list);
}

struct shown on_cpus(const struct cpus *set)
{
	return cpus_count(set) ? show_text(" on %s", show_cpus(set).text) : (struct shown){ "" };
}
