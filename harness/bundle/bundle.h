/* SPDX-License-Identifier: GPL-2.0 */
/* A bundle: failures, their evidence and a mail for each, in one archive. See README.md. */
#pragma once

#include <stdio.h>

#include "api/defect.h"
#include "api/results.h"
#include "bundle/gather.h"

#define BUNDLE_FORMAT 1
#define MANIFEST_FILE "bundle.json"
#define LISTING_FILE "README.txt"
#define MAIL_FILE "mail.txt"
#define KERNEL_LOG_FILE "kernel.log"

#define WITHHELD_REASON \
	"the recording is left out, as kernel addresses cannot be taken out of a branch trace"

struct bundled {
	size_t index;	   /* of its result */
	size_t mail_index; /* of the result whose mail tells of it; see causes_find() */
	struct gathered evidence;
};

/* A bundle being made. */
struct bundle {
	const char *file;	/* the archive's name, without its directory */
	struct results results; /* redacted; its directory is where the bundle is put together */
	enum judged_by judge;
	struct redaction redaction;
	struct bundled *failures;
	size_t count;
};

struct bundle_options {
	struct strlist cases;  /* globs; with none, what failed, or else what failed as expected */
	struct strlist redact; /* lists for redaction_parse() */
	bool force;
};

/* Writes the archive, all or nothing, and then a list of what it holds to the stream. */
int bundle_make(const char *dir, const char *file, const struct bundle_options *options, FILE *out,
		struct error *error);
/* Whether the path is a directory that holds a bundle's files. */
bool bundle_is_unpacked(const char *path);
/*
 * Gives a new result for each failure of an archive, or of such a directory. The first note of each
 * says whether its verdict stands.
 */
int bundle_replay(const char *file, const struct strlist *command, struct results *results,
		  struct error *error);

/* The text of README.txt: what the directory holds, what it does not, and how to use it. */
int bundle_listing(const struct bundle *bundle, FILE *out, struct error *error);
/* The text of a failure's mail.txt. */
void bundle_mail(const struct bundle *bundle, const struct bundled *failure, FILE *out);
/* The text of fix.patch, for a defect that has a fix of ours. */
void bundle_patch(const struct defect *defect, FILE *out);
/* The known defect that the failure is, if that has a reproducer; or NULL. */
const struct defect *reproducible_defect(const struct results *results,
					 const struct result *result);
