#include "trace/spe_walk.h"

#include <stdlib.h>

#include "perfdata/reader.h"

struct walk {
	const struct recording *recording;
	spe_sample_fn *visit;
	void *context;
	struct spe_decoder *decoders; /* by buffer */
	size_t decoder_count;
	const struct aux_piece *piece;
	bool in_doubt;
};

size_t spe_sound_bytes(const struct aux_piece *piece)
{
	if (piece->window && piece->window->flags & PERF_AUX_FLAG_PARTIAL &&
	    piece->left < SPE_MAX_RECORD)
		return piece->size - MIN(piece->size, SPE_MAX_RECORD - piece->left);
	return piece->size;
}

static void visit_records(void *context, const struct spe_record *records, size_t count)
{
	const struct walk *walk = context;
	const struct recording *recording = walk->recording;
	struct spe_sample sample = { .cpu = walk->piece->cpu,
				     .window = walk->piece->window,
				     .in_doubt = walk->in_doubt,
				     .recording = recording };

	if (sample.cpu < 0 && sample.window)
		sample.cpu = sample.window->cpu;
	for (size_t i = 0; i < count; i++) {
		bool has_time = recording->time_conv_bytes && records[i].has & SPE_HAS_TIMESTAMP;

		sample.record = &records[i];
		sample.time_ns = has_time ? ticks_to_ns(&recording->conv, records[i].ticks) : 0;
		walk->visit(walk->context, &sample);
	}
}

static void decode_piece(void *context, const struct aux_piece *piece)
{
	size_t sound = spe_sound_bytes(piece);
	struct walk *walk = context;
	struct spe_decoder *decoder;

	if (walk->recording->trace_kind != TRACE_SPE)
		return;
	while (walk->decoder_count <= piece->buffer)
		(void)APPEND(walk->decoders, walk->decoder_count);
	decoder = &walk->decoders[piece->buffer];
	walk->piece = piece;
	if (piece->first)
		spe_decoder_restart(decoder, piece->headless);
	walk->in_doubt = false;
	spe_decode(decoder, piece->bytes, sound, visit_records, walk);
	walk->in_doubt = true;
	if (sound < piece->size)
		spe_decode(decoder, piece->bytes + sound, piece->size - sound, visit_records, walk);
	if (piece->last)
		spe_decoder_restart(decoder, false);
}

int spe_walk(FILE *stream, spe_sample_fn *visit, void *context, struct spe_totals *totals,
	     struct error *error)
{
	struct reader *reader = reader_from_stream(stream, error);
	struct walk walk = { .visit = visit, .context = context };
	struct spe_totals sum = { 0 };
	struct aux_tracker *tracker;
	int status;

	if (!reader)
		return -1;
	walk.recording = reader_recording(reader);
	tracker = aux_tracker_new(walk.recording, decode_piece, &walk);
	for (;;) {
		const struct record *record;

		status = reader_next(reader, &record, error);
		if (status <= 0)
			break;
		status = aux_tracker_record(tracker, reader, record, error);
		if (status)
			break;
	}
	if (!status)
		status = aux_tracker_finish(tracker, error);
	for (size_t i = 0; i < walk.decoder_count; i++) {
		spe_totals_add(&sum, &walk.decoders[i].totals);
		spe_decoder_free(&walk.decoders[i]);
	}
	if (totals)
		*totals = sum;
	free(walk.decoders);
	aux_tracker_free(tracker);
	reader_close(reader);
	return status;
}
