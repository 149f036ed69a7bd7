/* The same JSON as results.json. */
#include "reports/format.h"

static int write_json(const struct results *results, FILE *out, struct error *error)
{
	return format_put_json(results_to_json(results), out, error);
}

FORMAT(json) = { .name = "json", .write = write_json };
