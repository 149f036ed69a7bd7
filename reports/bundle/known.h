/* What is already known that may explain a failure: errata, past fixes, and open kernel defects. */
#pragma once

#include "run/results.h"

#define REFERENCE_MACHINE "Debian's 6.1.195 in QEMU 7.2 (-icount shift=0, untainted)"

/* An open defect that has been traced in the kernel's source. Its texts are paragraphs. */
struct defect {
	const char *check, *diagnosis;
	const char *mark; /* in the note that the judge adds when the figures have its signature */
	const char *subject;
	const char *symptom;
	const char *cause;    /* a paragraph that begins with a space is quoted line by line */
	const char *program;  /* a C source that shows it without perfproof */
	const char *commands; /* that run the program, once it is built as ./reproducer */
	const char *output;   /* of the program on REFERENCE_MACHINE */
	const char *recipients;
};

/* NULL unless the failure has the signature of one. */
const struct defect *known_defect(const struct result *result);
/* Its program as one file that needs no other. The caller frees it. */
char *defect_program(const struct defect *defect);
size_t defect_count(void);
const struct defect *defect_at(size_t index);
/* Adds a sentence for each erratum or past defect with this signature that the target may have. */
void known_causes(const struct results *results, const struct result *result,
		  struct strlist *found);
