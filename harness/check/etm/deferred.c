#include "check/etm/deferred.h"

#include <stdlib.h>

struct backlog_item {
	struct backlog_item *next;
	struct aux_piece piece;
	struct aux_window window;
	uint8_t bytes[];
};

void backlog_add(struct backlog *backlog, const struct aux_piece *piece)
{
	struct backlog_item *item = xcalloc(1, sizeof(*item) + piece->size);

	item->piece = *piece;
	item->piece.bytes = memcpy(item->bytes, piece->bytes, piece->size);
	if (piece->window) {
		item->window = *piece->window;
		item->piece.window = &item->window;
	}
	*(backlog->first ? &backlog->last->next : &backlog->first) = item;
	backlog->last = item;
	backlog->bytes += sizeof(*item) + piece->size;
}

void backlog_release(struct backlog *backlog, size_t kept_bytes, aux_piece_fn *deliver,
		     void *context)
{
	while (backlog->first && backlog->bytes > kept_bytes) {
		struct backlog_item *item = backlog->first;

		backlog->first = item->next;
		backlog->bytes -= sizeof(*item) + item->piece.size;
		if (deliver)
			deliver(context, &item->piece);
		free(item);
	}
}
