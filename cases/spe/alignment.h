/* The judge of spe-alignment, which the cases of perf's other modes share. */
#pragma once

#include "cases/spe/file_checks.h"

spe_judge_fn judge_phase_times;
