// SPDX-License-Identifier: GPL-2.0
#include "perfdata/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define MAX_WARNINGS 16
#define MAX_EVENT_NAME 512

/* Open addressing. A slot holds an index into the instances, plus 1. */
struct id_table {
	struct event_instance *instances;
	size_t count, listed;
	uint32_t *slots;
	size_t slot_count;
};

static uint32_t *find_slot(const struct id_table *table, uint64_t id)
{
	/* Seeded by an address, so that no file can be made whose ids all collide. */
	uint64_t state = id ^ (uintptr_t)table;

	for (size_t at = random_next(&state);; at++) {
		uint32_t *slot = &table->slots[at & (table->slot_count - 1)];

		if (!*slot || table->instances[*slot - 1].id == id)
			return slot;
	}
}

static void grow_slots(struct id_table *table)
{
	free(table->slots);
	table->slot_count = MAX(2 * table->slot_count, 64);
	table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
	for (size_t i = 0; i < table->count; i++)
		*find_slot(table, table->instances[i].id) = (uint32_t)i + 1;
}

static struct id_table *id_table(struct recording *recording)
{
	if (!recording->ids) {
		recording->ids = xcalloc(1, sizeof(*recording->ids));
		grow_slots(recording->ids);
	}
	return recording->ids;
}

static struct event_instance *claim_instance(struct id_table *table, uint64_t id,
					     struct error *error)
{
	uint32_t *slot;

	if (2 * table->count > table->slot_count)
		grow_slots(table);
	slot = find_slot(table, id);
	if (!*slot) {
		if (table->count == MAX_IDS) {
			error_format(error, 0, "more than %d event ids", MAX_IDS);
			return NULL;
		}
		*APPEND(table->instances, table->count) =
			(struct event_instance){ .id = id, .buffer = -1, .cpu = -1, .tid = -1 };
		*slot = (uint32_t)table->count;
	}
	return &table->instances[*slot - 1];
}

const struct event_instance *recording_instance(const struct recording *recording, uint64_t id)
{
	uint32_t slot = recording->ids ? *find_slot(recording->ids, id) : 0;

	return slot ? &recording->ids->instances[slot - 1] : NULL;
}

const char *recording_pmu_name(const struct recording *recording, uint32_t type)
{
	for (size_t i = 0; i < recording->pmu_count; i++)
		if (recording->pmus[i].type == type)
			return recording->pmus[i].name;
	return NULL;
}

bool recording_is_split(const struct recording *recording)
{
	/* perf takes any unambiguous start of an option, and --switch-output-event splits too. */
	for (size_t i = 0;
	     i < recording->command.count && strcmp(recording->command.items[i], "--"); i++)
		if (starts_with(recording->command.items[i], "--switch-o"))
			return true;
	return false;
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
	struct id_table *table = id_table(recording);

	if (count > MAX_IDS - table->listed)
		return fail(error, "more than %d event ids", MAX_IDS);
	table->listed += count;
	event->ids = xreallocarray(event->ids, event->id_count + count, sizeof(*event->ids));
	for (size_t i = 0; i < count; i++) {
		uint64_t id = load_u64(ids + i * sizeof(id));
		struct event_instance *instance = claim_instance(table, id, error);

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
		struct event_instance *instance =
			claim_instance(id_table(recording), take_u64(&body), error);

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
	if (recording->ids) {
		free(recording->ids->instances);
		free(recording->ids->slots);
		free(recording->ids);
	}
	free(recording->arch);
	free(recording->kernel);
	free(recording->perf_version);
	free(recording->cpuid);
	strlist_free(&recording->command);
	strlist_free(&recording->warnings);
}
