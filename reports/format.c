#include "reports/format.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct format **formats;
static size_t count;

void format_register(const struct format *format)
{
	*APPEND(formats, count) = format;
}

const struct format *format_find(const char *name, struct error *error)
{
	struct strlist names = { 0 };

	if (!name)
		name = isatty(STDOUT_FILENO) ? "table" : "ktap";
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(formats[i]->name, name))
			return formats[i];
	for (size_t i = 0; i < count; i++)
		strlist_add(&names, formats[i]->name);
	strlist_sort(&names);
	error_unknown(error, "format", name, &names);
	strlist_free(&names);
	return NULL;
}

int format_print(const struct format *format, struct results *results, struct error *error)
{
	if (format->needs_detail)
		details_load(results);
	if (format->write(results, stdout, error))
		return -1;
	if (fflush(stdout) || ferror(stdout))
		return fail_errno(error, "cannot write to standard output");
	return 0;
}

int format_put_json(json_t *document, FILE *out, struct error *error)
{
	int status = 0;

	if (json_dumpf(document, out, JSON_INDENT(1)) || fputc('\n', out) == EOF)
		status = fail_errno(error, "cannot write the JSON");
	json_decref(document);
	return status;
}
