/* SPDX-License-Identifier: GPL-2.0 */
/* Cheap memory for JSON that is parsed, read and thrown away, thousands of times over. */
#pragma once

/* Call these two while the process has one thread. */
void json_arenas_begin(void);
void json_arenas_end(void);
/*
 * Between those, gives this thread an empty arena, or takes it away. Either way, all JSON that the
 * thread made since the last reset must be gone.
 */
void json_arena_reset(void);
void json_arena_drop(void);
