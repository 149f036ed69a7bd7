// SPDX-License-Identifier: GPL-2.0
/* The feature sections that we use. tools/perf/Documentation/perf.data-file-format.txt has them. */
#include <inttypes.h>

#include "perfdata/describe.h"

#define MAX_STRING 4096
#define MAX_LIST 4096

/* A length, then that many bytes with a NUL somewhere among them. The caller frees it. */
static char *take_string(struct cursor *cursor)
{
	uint32_t size = take_u32(cursor);
	const uint8_t *bytes = take_bytes(cursor, size);

	return xasprintf("%.*s", bytes ? (int)MIN(size, MAX_STRING) : 0,
			 bytes ? (const char *)bytes : "");
}

static void take_command(struct recording *recording, struct cursor *cursor)
{
	/* hiperf writes the whole line as one string. */
	bool is_line = cursor->left >= 4 && load_u32(cursor->at) == cursor->left - 4;
	uint32_t count = is_line ? 1 : take_u32(cursor);

	for (uint32_t i = 0; i < MIN(count, MAX_LIST) && !cursor->overran; i++) {
		AUTO_FREE char *word = take_string(cursor);

		strlist_add(&recording->command, word);
	}
}

static void take_pmus(struct recording *recording, struct cursor *cursor)
{
	uint32_t count = take_u32(cursor);

	for (uint32_t i = 0; i < MIN(count, MAX_LIST) && !cursor->overran; i++) {
		struct pmu_mapping *pmu = APPEND(recording->pmus, recording->pmu_count);

		pmu->type = take_u32(cursor);
		pmu->name = take_string(cursor);
	}
}

static void take_event_names(struct recording *recording, struct cursor *cursor)
{
	uint32_t count = take_u32(cursor);
	uint32_t attr_size = take_u32(cursor);

	for (uint32_t i = 0; i < MIN(count, MAX_EVENTS); i++) {
		const struct event_instance *instance = NULL;
		const uint8_t *name, *ids;
		uint32_t id_count, name_size;

		take_bytes(cursor, attr_size);
		id_count = take_u32(cursor);
		name_size = take_u32(cursor);
		name = take_bytes(cursor, name_size);
		ids = take_bytes(cursor, (uint64_t)id_count * sizeof(uint64_t));
		if (!name || !ids || cursor->overran)
			return;
		if (id_count)
			instance = recording_instance(recording, load_u64(ids));
		recording_rename_event(recording,
				       instance && instance->event ? instance->event->index : i,
				       name, name_size);
	}
}

static void take_clock_data(struct recording *recording, struct cursor *cursor)
{
	uint32_t version = take_u32(cursor);

	recording->clock_data.clockid = take_u32(cursor);
	recording->clock_data.wall_ns = take_u64(cursor);
	recording->clock_data.clock_ns = take_u64(cursor);
	recording->clock_data.present = version == 1 && !cursor->overran;
}

bool feature_is_wanted(uint64_t bit)
{
	switch (bit) {
	case FEATURE_HOSTNAME:
	case FEATURE_OSRELEASE:
	case FEATURE_VERSION:
	case FEATURE_ARCH:
	case FEATURE_NRCPUS:
	case FEATURE_CPUID:
	case FEATURE_CMDLINE:
	case FEATURE_EVENT_DESC:
	case FEATURE_PMU_MAPPINGS:
	case FEATURE_GROUP_DESC:
	case FEATURE_SAMPLE_TIME:
	case FEATURE_DIR_FORMAT:
	case FEATURE_COMPRESSED:
	case FEATURE_CLOCK_DATA:
		return true;
	default:
		return false;
	}
}

void recording_add_feature(struct recording *recording, uint64_t bit, const uint8_t *bytes,
			   size_t size)
{
	struct cursor cursor = { .at = bytes, .left = size };

	if (!size || !feature_is_wanted(bit) || recording->features[bit].bytes)
		return;
	recording->features[bit] = (struct feature){ memcpy(xcalloc(1, size), bytes, size), size };

	switch (bit) {
	case FEATURE_HOSTNAME:
		recording->hostname = take_string(&cursor);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_ns = take_u64(&cursor);
		recording->last_sample_ns = take_u64(&cursor);
		break;
	case FEATURE_OSRELEASE:
		recording->kernel = take_string(&cursor);
		break;
	case FEATURE_VERSION:
		recording->perf_version = take_string(&cursor);
		break;
	case FEATURE_ARCH:
		recording->arch = take_string(&cursor);
		break;
	case FEATURE_CPUID:
		recording->cpuid = take_string(&cursor);
		break;
	case FEATURE_CMDLINE:
		take_command(recording, &cursor);
		break;
	case FEATURE_EVENT_DESC:
		take_event_names(recording, &cursor);
		break;
	case FEATURE_PMU_MAPPINGS:
		take_pmus(recording, &cursor);
		break;
	case FEATURE_CLOCK_DATA:
		take_clock_data(recording, &cursor);
		break;
	default:
		break;
	}
	if (cursor.overran)
		recording_warn(recording, "feature section %" PRIu64 " is shorter than it claims",
			       bit);
}
