/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of trace that wait, in order, for a record that says how to read them. */
#pragma once

#include "perfdata/aux.h"

/* Zeroed is empty. */
struct deferred_aux {
	struct deferred_item *first, *last;
	size_t bytes;
};

/* Keeps a copy. */
void deferred_add(struct deferred_aux *deferred, const struct aux_piece *piece);
/* Hands on the oldest pieces until at most this many bytes are kept. With NULL it drops them. */
void deferred_release(struct deferred_aux *deferred, size_t kept_bytes, aux_piece_fn *deliver,
		      void *context);
