/* What the cases share that record the phased workload in one of perf's other modes. */
#pragma once

#include "cases/spe/phased.h"

/*
 * Brackets narrow with the number of phases, not with their shortness. Long ones still get their
 * records where sampling is slow.
 */
#define MODE_PHASE_NS (400 * NS_PER_US)
#define MODE_SPACING_NS (50 * NS_PER_US)
#define SMALLEST_RECORD 32

/* The plan on a few of its CPUs with SPE, spread over the machine and moved by the seed. */
struct plan few_spe_cpus(const struct plan *plan);
/*
 * Tracing every CPU while visiting each would take time in the square of their number. So this
 * keeps a few, and adds -C for them.
 */
struct plan trace_whole_cpus(const struct plan *plan, struct strlist *options);
/* Adds -m for an AUX buffer of at least this size, which is also at least two pages. */
size_t add_aux_buffer(struct strlist *options, size_t bytes);
/*
 * The markers judge the times, as in spe-alignment, and analyze's checks judge every other record.
 * A pass also needs the named term of analyze's spe-decode to show that the mode took effect.
 */
void judge_mode(struct evidence *in, const char *term, const char *what, struct result *result);
