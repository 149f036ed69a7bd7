// SPDX-License-Identifier: GPL-2.0
#include "check/etm/deferred.h"

#include <stdlib.h>

struct deferred_item {
	struct deferred_item *next;
	struct aux_piece piece;
	struct aux_record aux_rec;
	uint8_t bytes[];
};

void deferred_add(struct deferred_aux *deferred, const struct aux_piece *piece)
{
	struct deferred_item *item = xcalloc(1, sizeof(*item) + piece->size);

	item->piece = *piece;
	item->piece.bytes = memcpy(item->bytes, piece->bytes, piece->size);
	if (piece->aux_rec) {
		item->aux_rec = *piece->aux_rec;
		item->piece.aux_rec = &item->aux_rec;
	}
	*(deferred->first ? &deferred->last->next : &deferred->first) = item;
	deferred->last = item;
	deferred->bytes += sizeof(*item) + piece->size;
}

void deferred_release(struct deferred_aux *deferred, size_t kept_bytes, aux_piece_fn *deliver,
		      void *context)
{
	while (deferred->first && deferred->bytes > kept_bytes) {
		struct deferred_item *item = deferred->first;

		deferred->first = item->next;
		deferred->bytes -= sizeof(*item) + item->piece.size;
		if (deliver)
			deliver(context, &item->piece);
		free(item);
	}
}
