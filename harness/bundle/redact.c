// SPDX-License-Identifier: GPL-2.0
#include "bundle/redact.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"

#define ADDRESS_DIGITS 16
#define HIDDEN_HOST "[host]"
#define HIDDEN_COMMAND "[command line]"

/* By the bit of enum secret. */
static const char *const secret_names[] = { "hosts", "commands", "addresses" };

int redaction_parse(struct redaction *redaction, const char *list, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(list);
	char *rest = copy, *word;
	AUTO_STRLIST struct strlist names = { 0 };
	int status = 0;

	for (size_t i = 0; i < ARRAY_SIZE(secret_names); i++)
		strlist_add(&names, secret_names[i]);
	strlist_add(&names, "all");
	while (!status && (word = strsep(&rest, ","))) {
		if (!strlist_has(&names, text_trim(word))) {
			error_unknown(error, "--redact value", word, &names);
			status = -1;
		}
		for (size_t i = 0; i < ARRAY_SIZE(secret_names); i++)
			if (!strcmp(word, secret_names[i]) || !strcmp(word, "all"))
				redaction->secrets |= 1U << i;
	}
	return status;
}

void redaction_names(const struct redaction *redaction, struct strlist *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(secret_names); i++)
		if (redaction->secrets & 1U << i)
			strlist_add(names, secret_names[i]);
}

void redaction_free(struct redaction *redaction)
{
	strlist_free(&redaction->hosts);
	strlist_free(&redaction->commands);
}

static void learn(struct strlist *list, const char *text)
{
	if (*text && !strlist_has(list, text))
		strlist_add(list, text);
}

void redaction_learn_host(struct redaction *redaction, const char *host)
{
	const char *at = strrchr(host, '@');
	AUTO_FREE char *name = xstrdup(at ? at + 1 : host);

	if (strcmp(host, "(none)")) {
		learn(&redaction->hosts, host);
		learn(&redaction->hosts, name);
		/* Logs use the name without its domain; a number has none. */
		name[strcspn(name, ".:")] = '\0';
		if (name[strspn(name, "0123456789[")])
			learn(&redaction->hosts, name);
	}
}

void redaction_learn_command(struct redaction *redaction, const struct strlist *words)
{
	AUTO_FREE char *plain = strlist_join(words, " ");
	AUTO_FREE char *quoted = strlist_shell_line(words);

	learn(&redaction->commands, plain);
	learn(&redaction->commands, quoted);
}

/* A target's "board" is its model, and a run's is the name that the lab knows it by. */
static bool holds_host(const char *parent, const char *key)
{
	return !strcmp(key, "hostname") || !strcmp(key, "host") || !strcmp(key, "ssh_host") ||
	       (!strcmp(parent, "run") && !strcmp(key, "board"));
}

static bool holds_command(const char *key)
{
	return !strcmp(key, "command") || !strcmp(key, "cmdline");
}

static void learn_members(struct redaction *redaction, const char *name, json_t *object)
{
	json_t *member, *word;
	const char *key;
	size_t i;

	json_object_foreach(object, key, member) {
		AUTO_STRLIST struct strlist words = { 0 };

		if (holds_host(name, key) && json_is_string(member))
			redaction_learn_host(redaction, json_string_value(member));
		if (holds_command(key) && json_is_string(member))
			learn(&redaction->commands, json_string_value(member));
		json_array_foreach(holds_command(key) ? member : NULL, i, word) {
			const char *text = json_is_string(word) ? json_string_value(word) : "";

			if (starts_with(text, "ssh:") || starts_with(text, "--target=ssh:"))
				redaction_learn_host(redaction, strchr(text, ':') + 1);
			strlist_add(&words, text);
		}
		redaction_learn_command(redaction, &words);
	}
}

void redaction_learn(struct redaction *redaction, json_t *document)
{
	json_t *recording;
	size_t i;

	learn_members(redaction, "run", json_object_get(document, "run"));
	learn_members(redaction, "target", json_object_get(document, "target"));
	json_array_foreach(json_object_get(document, "recordings"), i, recording)
		learn_members(redaction, "recording", recording);
}

/* The length of the longest of the texts that stands here as whole words, or 0. */
static size_t match(const struct strlist *texts, const char *at)
{
	size_t longest = 0;

	for (size_t i = 0; i < texts->count; i++) {
		size_t length = strlen(texts->items[i]);

		if (!strncasecmp(at, texts->items[i], length) &&
		    !isalnum((unsigned char)at[length]))
			longest = MAX(longest, length);
	}
	return longest;
}

/* The length of a kernel address here, with any 0x, or 0. */
static size_t address_length(const char *at)
{
	size_t prefix = strncasecmp(at, "0x", 2) ? 0 : 2;

	if (strspn(at + prefix, "0123456789abcdefABCDEF") != ADDRESS_DIGITS)
		return 0;
	return strncasecmp(at + prefix, "fff", 3) ? 0 : prefix + ADDRESS_DIGITS;
}

/* The length of the secret that a line of a kernel or perf log gives away after a lead, or 0. */
static size_t hide_after_lead(unsigned int secrets, const char *at, FILE *out)
{
	static const struct {
		enum secret secret;
		const char *lead, *ends, *hidden;
	} leads[] = {
		{ SECRET_COMMANDS, "Kernel command line: ", "\n", HIDDEN_COMMAND },
		{ SECRET_COMMANDS, "kernel command line parameters ", "\n", HIDDEN_COMMAND },
		{ SECRET_COMMANDS, "Comm: ", " \n", "[task]" },
		{ SECRET_ADDRESSES, "Kernel Offset: ", "\n", "[address]" },
		{ SECRET_ADDRESSES, "PHYS_OFFSET: ", "\n", "[address]" },
	};
	static const char version[] = "Linux version ";

	for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
		size_t length = strlen(leads[i].lead);

		if (secrets & leads[i].secret && starts_with(at, leads[i].lead)) {
			fprintf(out, "%s%s", leads[i].lead, leads[i].hidden);
			return length + strcspn(at + length, leads[i].ends);
		}
	}
	/* "Linux version 6.1.0 (user@host) ..." names the machine that built it. */
	if (secrets & SECRET_HOSTS && starts_with(at, version)) {
		size_t open = strcspn(at, "(\n"), close = strcspn(at, ")\n");

		if (open < close && memchr(at + open, '@', close - open)) {
			fprintf(out, "%.*s" HIDDEN_HOST, (int)open + 1, at);
			return close;
		}
	}
	return 0;
}

static size_t hide(const struct redaction *redaction, const char *at, FILE *out)
{
	unsigned int secrets = redaction->secrets;
	size_t length;

	if (secrets & SECRET_COMMANDS && (length = match(&redaction->commands, at)))
		fputs(HIDDEN_COMMAND, out);
	else if (secrets & SECRET_HOSTS && (length = match(&redaction->hosts, at)))
		fputs(HIDDEN_HOST, out);
	else if (secrets & SECRET_ADDRESSES && (length = address_length(at)))
		fprintf(out, "%.*s%" PRIx64, (int)(length - ADDRESS_DIGITS), at, BLANK_ADDRESS);
	else
		length = hide_after_lead(secrets, at, out);
	return length;
}

char *redact_text(const struct redaction *redaction, const char *text)
{
	struct text copy = { 0 };
	FILE *out = text_open(&copy);

	for (const char *at = text; *at;) {
		bool starts_word = at == text || !isalnum((unsigned char)at[-1]) ||
				   !isalnum((unsigned char)*at);
		size_t hidden = starts_word ? hide(redaction, at, out) : 0;

		if (!hidden)
			fputc(*at, out);
		at += MAX(hidden, 1);
	}
	fclose(out);
	return text_take(&copy);
}

/* Programs act on these, and a host named "pass" or "spe" must not change them. */
static bool is_keyword(const char *key)
{
	static const char *const keys[] = { "name",	"status", "diagnosis", "suspects", "unit",
					    "modelled", "kind",	  "x_unit",    "y_unit",   "arch" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth to 2,048. */
static void redact_value(const struct redaction *redaction, const char *name, json_t *value)
{
	json_t *member;
	const char *key;
	void *next;
	size_t i;

	if (json_is_string(value) && !is_keyword(name)) {
		AUTO_FREE char *text = redact_text(redaction, json_string_value(value));

		json_string_set(value, text);
	}
	json_array_foreach(value, i, member)
		redact_value(redaction, name, member);
	json_object_foreach_safe(value, next, key, member)
	{
		if ((redaction->secrets & SECRET_HOSTS && holds_host(name, key)) ||
		    (redaction->secrets & SECRET_COMMANDS && holds_command(key)))
			json_object_del(value, key);
		else
			redact_value(redaction, key, member);
	}
}

void redact_json(const struct redaction *redaction, json_t *value)
{
	if (redaction->secrets)
		redact_value(redaction, "", value);
}
