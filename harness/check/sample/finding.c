// SPDX-License-Identifier: GPL-2.0
#include "check/sample/finding.h"

#include <inttypes.h>
#include <stdlib.h>

/* The kernel stamps and writes a sample, by a clock that the other two provide; a tool copies it.
 */
#define ANY_SUSPECT (SUSPECT_HARDWARE | SUSPECT_FIRMWARE | SUSPECT_KERNEL | SUSPECT_PERF)

void finding_count(struct finding *finding, const struct sighting *at)
{
	finding->count++;
	cpus_add(&finding->cpus, at->cpu);
}

static void keep_if_worst(struct finding *finding, const struct sighting *at, double size,
			  const char *text)
{
	if (finding->worst_text && size <= finding->worst)
		return;
	free(finding->worst_text);
	finding->worst_text = xstrdup(text);
	finding->worst_at = *at;
	finding->worst = size;
}

void finding_add(struct finding *finding, const struct sighting *at, double size,
		 const char *format, ...)
{
	AUTO_TEXT struct text text = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&text, format, args);
	va_end(args);
	keep_if_worst(finding, at, size, text_get(&text));
	if (finding->count < DETAIL_VIOLATIONS) {
		finding->first[finding->count].at = *at;
		finding->first[finding->count].text = text_take(&text);
	}
	finding_count(finding, at);
}

void finding_merge(struct finding *finding, struct finding *other)
{
	int cpu;

	if (!other->count)
		return;
	keep_if_worst(finding, &other->worst_at, other->worst, other->worst_text);
	for (size_t i = 0; i < other->count && finding->count + i < DETAIL_VIOLATIONS; i++) {
		finding->first[finding->count + i] = other->first[i];
		other->first[i].text = NULL;
	}
	finding->count += other->count;
	for_each_cpu(cpu, &other->cpus)
		cpus_add(&finding->cpus, cpu);
	finding_free(other);
}

void finding_free(struct finding *finding)
{
	free(finding->worst_text);
	for (size_t i = 0; i < DETAIL_VIOLATIONS; i++)
		free(finding->first[i].text);
	*finding = (struct finding){ 0 };
}

/* The offset is as perf report -D prints it. */
static char *place_of(const struct sighting *at, const struct recording *recording)
{
	struct text text = { 0 };

	text_add(&text, "%.60s", recording->events[at->event]->name);
	if (at->tid >= 0)
		text_add(&text, ", task %d", at->tid);
	if (at->cpu >= 0)
		text_add(&text, ", CPU %d", at->cpu);
	text_add(&text, ", at %s s, byte %#" PRIx64, show_timestamp(at->time_ns).text, at->offset);
	return text_take(&text);
}

void finding_report(const struct finding *finding, const struct recording *recording,
		    enum diagnosis diagnosis, const char *doubt, struct result *result,
		    const char *format, ...)
{
	AUTO_FREE char *worst = place_of(&finding->worst_at, recording);
	AUTO_TEXT struct text reason = { 0 };
	va_list args;

	va_start(args, format);
	text_add_list(&reason, format, args);
	va_end(args);
	text_add(&reason, "%s; %s %s", on_cpus(&finding->cpus).text,
		 finding->count > 1 ? "the worst" : "it", finding->worst_text);
	if (doubt)
		result_anomaly(result, "%s; but %s", text_get(&reason), doubt);
	else
		result_fail(result, diagnosis, ANY_SUSPECT, "%s", text_get(&reason));
	result_note(result, "that sample: %s", worst);
	result_cpus(result, &finding->cpus);
	result_term(result, "bad_samples", (int64_t)finding->count);
	for (size_t i = 0; i < MIN(finding->count, DETAIL_VIOLATIONS); i++) {
		AUTO_FREE char *place = place_of(&finding->first[i].at, recording);

		detail_sample(result, "%s: %s", place, finding->first[i].text);
	}
	detail_binding(result, &(struct violation){ .cpu = finding->worst_at.cpu,
						    .time_ns = finding->worst_at.time_ns,
						    .after_ns = finding->worst_at.time_ns,
						    .before_ns = finding->worst_at.time_ns });
}
