// SPDX-License-Identifier: GPL-2.0
#include "perfdata/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define MAX_WARNINGS 16
#define MAX_EVENT_NAME 512

static struct event_instance *claim_instance(struct recording *recording, uint64_t id,
					     struct error *error)
{
	struct event_instance *instance = hash_find(&recording->instances, id);

	if (instance)
		return instance;
	if (!recording->instances.count)
		recording->instances = HASH_OF(struct event_instance, MAX_IDS);
	instance = hash_add(&recording->instances, id);
	if (instance)
		instance->buffer = instance->cpu = instance->tid = -1;
	else
		error_format(error, 0, "more than %d event ids", MAX_IDS);
	return instance;
}

const char *recording_pmu_name(const struct recording *recording, uint32_t type)
{
	for (size_t i = 0; i < recording->pmu_count; i++)
		if (recording->pmus[i].type == type)
			return recording->pmus[i].name;
	return NULL;
}

static char *default_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses" };
	static const char *const software[] = { "cpu-clock", "task-clock", "page-faults",
						"context-switches", "cpu-migrations" };

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware))
		return xstrdup(hardware[attr->config]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		return xstrdup(software[attr->config]);
	return xasprintf("type %" PRIu32 " config %#" PRIx64, attr->type, (uint64_t)attr->config);
}

struct recorded_event *recording_add_event(struct recording *recording, const uint8_t *attr,
					   size_t size, struct error *error)
{
	struct recorded_event *event;

	if (size < PERF_ATTR_SIZE_VER0 || size > MAX_ATTR_SIZE) {
		error_format(error, 0, "an attr of %zu bytes, where %d to %d are possible", size,
			     PERF_ATTR_SIZE_VER0, MAX_ATTR_SIZE);
		return NULL;
	}
	if (recording->event_count == MAX_EVENTS) {
		error_format(error, 0, "more than %d events", MAX_EVENTS);
		return NULL;
	}
	event = xcalloc(1, sizeof(*event));
	event->index = recording->event_count;
	memcpy(&event->attr, attr, MIN(size, sizeof(event->attr)));
	event->raw_attr = memcpy(xcalloc(1, size), attr, size);
	event->raw_attr_size = size;
	event->name = default_name(&event->attr);
	*APPEND(recording->events, recording->event_count) = event;
	return event;
}

int recording_add_ids(struct recording *recording, struct recorded_event *event, const uint8_t *ids,
		      size_t count, struct error *error)
{
	if (count > MAX_IDS - recording->listed_ids)
		return fail(error, "more than %d event ids", MAX_IDS);
	recording->listed_ids += count;
	event->ids = xreallocarray(event->ids, event->id_count + count, sizeof(*event->ids));
	for (size_t i = 0; i < count; i++) {
		uint64_t id = load_u64(ids + i * sizeof(id));
		struct event_instance *instance = claim_instance(recording, id, error);

		if (!instance)
			return -1;
		instance->event = event;
		event->ids[event->id_count++] = id;
	}
	return 0;
}

int recording_place_ids(struct recording *recording, struct cursor body, struct error *error)
{
	uint64_t count = take_u64(&body);

	if (body.overran || count > body.left / (4 * sizeof(uint64_t)))
		return fail(error, "an ID_INDEX record is too short for %" PRIu64 " ids", count);
	while (count--) {
		struct event_instance *instance = claim_instance(recording, take_u64(&body), error);

		if (!instance)
			return -1;
		instance->is_placed = true;
		instance->buffer = (int32_t)take_u64(&body);
		instance->cpu = (int32_t)take_u64(&body);
		instance->tid = (int32_t)take_u64(&body);
	}
	return 0;
}

void recording_rename_event(struct recording *recording, size_t index, const uint8_t *name,
			    size_t size)
{
	if (index >= recording->event_count || !size || !name[0])
		return;
	free(recording->events[index]->name);
	recording->events[index]->name =
		xasprintf("%.*s", (int)MIN(size, MAX_EVENT_NAME), (const char *)name);
}

void recording_warn(struct recording *recording, const char *format, ...)
{
	char line[512];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (recording->warnings.count < MAX_WARNINGS && !strlist_has(&recording->warnings, line))
		strlist_add(&recording->warnings, line);
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		free(recording->events[i]->raw_attr);
		free(recording->events[i]->name);
		free(recording->events[i]->ids);
		free(recording->events[i]);
	}
	free(recording->events);
	for (size_t i = 0; i < recording->pmu_count; i++)
		free(recording->pmus[i].name);
	free(recording->pmus);
	for (size_t bit = 0; bit < FEATURE_BITS; bit++)
		free(recording->features[bit].bytes);
	hash_free(&recording->instances);
	free(recording->hostname);
	free(recording->repair.what);
	free(recording->arch);
	free(recording->kernel);
	free(recording->perf_version);
	free(recording->cpuid);
	strlist_free(&recording->command);
	strlist_free(&recording->warnings);
}
