/* The folder that receives a run's results and evidence. */
#pragma once

#include "base/base.h"

/*
 * Creates the folder, or with none asked for a new out/DATE, and holds it against other runs until
 * this process ends. An earlier run in it is an error, unless force clears it or keep keeps it.
 * A folder that holds anything else is never cleared. The caller frees the path.
 */
char *folder_claim(const char *wanted, bool force, bool keep, struct error *error);
