// SPDX-License-Identifier: GPL-2.0
#include "reports/html/html.h"

#include "reports/format.h"

static int write_results(const struct results *results, FILE *out, struct error *error)
{
	(void)error;
	html_write_results(results, out);
	return 0;
}

static int write_history(const struct history *history, FILE *out, struct error *error)
{
	(void)error;
	html_write_history(history, out);
	return 0;
}

static int write_comparison(const struct comparison *comparison, FILE *out, struct error *error)
{
	(void)error;
	html_write_comparison(comparison, out);
	return 0;
}

FORMAT(html) = {
	.name = "html",
	.needs_detail = true,
	.write = write_results,
	.write_history = write_history,
	.write_comparison = write_comparison,
};
