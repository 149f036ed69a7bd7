// SPDX-License-Identifier: GPL-2.0
#include "tests/support/spe_edits.h"

#include <err.h>
#include <string.h>

#include "base/cpus.h"
#include "decode/spe_packets.h"
#include "tests/support/analysis.h"

#define TIMESTAMP_PACKET 9
/* Further apart than this, two records may have other data of the file between them. */
#define MOST_RECORD_BYTES 64

struct search {
	const struct edited_file *file;
	struct spe_places places;
	size_t ends[MAX_CPUS]; /* of each CPU's latest record */
};

/* A record ends with its timestamp, which is as good as unique. */
static void find_record(void *context, const struct spe_sample *sample)
{
	uint8_t packet[TIMESTAMP_PACKET] = { HEADER_TIMESTAMP };
	struct search *search = context;
	const struct edited_file *file = search->file;
	const uint8_t *found;
	size_t from, end;

	if (sample->in_doubt || !sample->record->ticks || sample->cpu < 0)
		return;
	from = search->ends[sample->cpu];
	memcpy(packet + 1, &sample->record->ticks, sizeof(sample->record->ticks));
	found = memmem(file->data + from, file->size - from, packet, sizeof(packet))
			?: memmem(file->data, file->size, packet, sizeof(packet));
	if (!found)
		errx(EXIT_BROKEN, "an SPE timestamp is not in the file as one piece");
	end = search->ends[sample->cpu] = (size_t)(found - file->data) + sizeof(packet);
	*APPEND(search->places.items, search->places.count) =
		(struct spe_place){ *sample->record, sample->cpu,
				    end - from <= MOST_RECORD_BYTES ? from : 0, end };
}

struct spe_places spe_places_find(const struct edited_file *file)
{
	FILE *stream = fmemopen(file->data, file->size, "r");
	struct search search = { .file = file };
	struct error error;

	if (!stream)
		err(EXIT_BROKEN, "cannot read a recording in memory");
	if (spe_walk(stream, find_record, &search, NULL, &error))
		errx(EXIT_BROKEN, "%s", error.text);
	fclose(stream);
	return search.places;
}

void spe_add_ticks(struct edited_file *file, const struct spe_place *place, int64_t ticks)
{
	uint64_t sum = place->record.ticks + ticks;

	memcpy(file->data + place->end - sizeof(sum), &sum, sizeof(sum));
}

bool spe_drop(struct edited_file *file, const struct spe_place *place)
{
	if (place->start)
		memset(file->data + place->start, HEADER_PAD, place->end - place->start);
	return place->start;
}

bool spe_overwrite(struct edited_file *file, const struct spe_place *place,
		   const struct spe_place *with)
{
	size_t size = with->end - with->start;

	if (!with->start || size > place->end - place->start || !spe_drop(file, place))
		return false;
	memcpy(file->data + place->end - size, file->data + with->start, size);
	return true;
}
