// SPDX-License-Identifier: GPL-2.0
#include "check/range.h"

bool expect_within(struct result *result, double value, struct allowed range, const char *format,
		   ...)
{
	bool is_low = value < range.low;
	double limit = is_low ? range.low : range.high;
	AUTO_TEXT struct text subject = { 0 };
	va_list args;

	result->samples++;
	if (!is_low && value <= range.high)
		return true;
	if (result->status == STATUS_FAIL)
		return false;
	va_start(args, format);
	text_add_list(&subject, format, args);
	va_end(args);
	result_fail(result, is_low ? DIAGNOSIS_TOO_LOW : DIAGNOSIS_TOO_HIGH, range.suspects,
		    "%s is %s, but must be %s%s", text_get(&subject), show_amount(value).text,
		    range.low == range.high ? "" : (is_low ? "at least " : "at most "),
		    show_amount(is_low ? ceil(limit) : floor(limit)).text);
	result_measure(result, range.unit, value - limit, value - limit, 0);
	return false;
}

void conclude_within(struct result *result, const char *format, ...)
{
	AUTO_TEXT struct text reason = { 0 };
	va_list args;

	if (result_has_verdict(result))
		return;
	if (!result->samples) {
		result_inconclusive(result, "the evidence has no reading to judge");
		return;
	}
	va_start(args, format);
	text_add_list(&reason, format, args);
	va_end(args);
	result_pass(result, "%s", text_get(&reason));
	if (!*result->measurement.unit)
		result_measure(result, "readings", 0, 0, 0);
}
