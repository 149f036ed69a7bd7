/* Many copies of one tiny loop, so that a sampled PC says which copy was running. */
#pragma once

#include "base/base.h"

#define SPIN_COPIES 8192
#define SPIN_COPY_BYTES 16
/* A subtraction and a branch. */
#define SPIN_OPERATIONS 2

/* Runs that copy for at least one turn. */
void spin(size_t copy, uint64_t turns);
/* Where copy 0 is. */
uint64_t spin_base(void);
/* How many turns take this long on this CPU. It measures that once, without running any copy. */
uint64_t spin_turns_for(int64_t ns);
