/* SPDX-License-Identifier: GPL-2.0 */
/* Tiny loops. One has many copies, so that a sampled PC says which copy was running. */
#pragma once

#include "base/base.h"

#define SPIN_COPIES 8192
#define SPIN_COPY_BYTES 32
/* A load, a subtraction and a branch. Older perfs make samples only of operations with an event. */
#define SPIN_OPERATIONS 3
#define BUSY_LOOP_INSTRUCTIONS 2

/* Runs that copy for at least one iteration. */
void spin(size_t copy, uint64_t loops);
/* Where copy 0 is. */
uint64_t spin_base(void);
/* How many iterations take this long on this CPU. It is measured once, on no copy of the loop. */
uint64_t spin_loops_for(int64_t ns);
/*
 * Works until a timer of our own has expired. Every timer and counter that was due before it has
 * then had its interrupt, however late a hypervisor delivers them.
 */
int spin_until_timer(int64_t ns, struct error *error);
/* For work that is only counted: at least one iteration of a subtraction and a branch. */
void busy_loop(uint64_t loops);
