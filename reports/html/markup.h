/* SPDX-License-Identifier: GPL-2.0 */
/* What every HTML page shares: the frame, the style, and the one way in which text gets in. */
#pragma once

#include <stdio.h>

#include "api/result.h"

/*
 * As fprintf(), for markup. The format is trusted, and takes only %s (escaped as by
 * xml_put_text()), %d, %zu and %f (a coordinate).
 */
void html_put(FILE *out, const char *format, ...) PRINTF(2, 3);

void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

/* How a state looks. Each has a sign of its own, so colour is never the only signal. */
enum tone {
	TONE_GOOD,
	TONE_BAD,
	TONE_WARN,
	TONE_NONE
};

enum tone status_tone(enum status status);
const char *tone_class(enum tone tone);
const char *tone_sign(enum tone tone);
void html_headline(FILE *out, enum tone tone, const char *headline, const char *subtitle);
void html_badge(FILE *out, enum tone tone, const char *word);
/* Says what a result on a model is worth. Writes nothing if the list of hardware is empty. */
void html_modelled(FILE *out, const char *modelled);
void html_injected(FILE *out, const char *faults);
void html_warnings(FILE *out, const struct strlist *warnings);
/* An entry of a <dl>, unless the words are NULL or empty. */
void html_fact(FILE *out, const char *label, const char *words);
void html_fact_and_free(FILE *out, const char *label, char *words);
/* A JSON object of strings, as a list of names and values. */
void html_facts(FILE *out, const json_t *object);
