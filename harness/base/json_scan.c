// SPDX-License-Identifier: GPL-2.0
#include "base/json_scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void give_up(struct json_scan *scan)
{
	*scan = (struct json_scan){ "", true };
}

static char peek(struct json_scan *scan)
{
	while (*scan->at == ' ' || *scan->at == '\n' || *scan->at == '\t' || *scan->at == '\r')
		scan->at++;
	return *scan->at;
}

static bool take(struct json_scan *scan, char wanted)
{
	if (peek(scan) != wanted)
		return false;
	scan->at++;
	return true;
}

void json_scan_enter(struct json_scan *scan, char opening)
{
	if (!take(scan, opening))
		give_up(scan);
}

static bool has_next(struct json_scan *scan, char closing)
{
	if (take(scan, closing))
		return false;
	take(scan, ',');
	if (!peek(scan))
		give_up(scan);
	return !scan->failed;
}

bool json_scan_member(struct json_scan *scan, struct json_span *key)
{
	if (!has_next(scan, '}'))
		return false;
	*key = json_scan_string(scan);
	json_scan_enter(scan, ':');
	return !scan->failed;
}

bool json_scan_item(struct json_scan *scan)
{
	return has_next(scan, ']');
}

struct json_span json_scan_string(struct json_scan *scan)
{
	const char *start;

	json_scan_enter(scan, '"');
	start = scan->at;
	for (const char *quote = start; (quote = strchr(quote, '"')); quote++) {
		const char *escapes = quote;

		while (escapes > start && escapes[-1] == '\\')
			escapes--;
		if ((quote - escapes) % 2)
			continue;
		scan->at = quote + 1;
		return (struct json_span){ start, quote - start };
	}
	give_up(scan);
	return (struct json_span){ "", 0 };
}

/* Of a number, true, false or null. */
static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '+' || byte == '-' || byte == '.';
}

void json_scan_skip(struct json_scan *scan)
{
	size_t depth = 0;

	do {
		char next = peek(scan);

		if (next == '"') {
			json_scan_string(scan);
		} else if (next == '{' || next == '[') {
			depth++;
			scan->at++;
		} else if (depth && (next == ']' || next == '}' || next == ',' || next == ':')) {
			depth -= next == ']' || next == '}';
			scan->at++;
		} else if (is_in_word(next)) {
			while (is_in_word(*scan->at))
				scan->at++;
		} else {
			give_up(scan);
		}
	} while (depth && !scan->failed);
}

double json_scan_number(struct json_scan *scan)
{
	char *end;
	double value = strtod(scan->at, &end);
	bool is_number = end > scan->at && end[-1] >= '0' && end[-1] <= '9';

	scan->at = end;
	if (!is_number)
		give_up(scan);
	return value;
}

bool json_scan_is_true(struct json_scan *scan)
{
	bool is_true = peek(scan) == 't';

	json_scan_skip(scan);
	return is_true;
}

json_t *json_scan_value(struct json_scan *scan)
{
	const char *start = scan->at;
	json_t *value;

	json_scan_skip(scan);
	value = scan->failed ? NULL : json_loadb(start, scan->at - start, JSON_DECODE_ANY, NULL);
	if (!value)
		give_up(scan);
	return value;
}
