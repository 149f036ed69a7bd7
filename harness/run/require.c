// SPDX-License-Identifier: GPL-2.0
#include "run/require.h"

#include "live/needs.h"

#define NO_VERDICT "this target should give a verdict, but gave none"

/* A bisection must not blame a commit that gave no verdict, so there it is only an error. */
static void require_verdict(const struct options *options, struct result *result)
{
	if (options->bisect)
		result_error(result, NO_VERDICT ": %s", result->reason);
	else
		result_require(result, NO_VERDICT);
}

static void fail_unmet(unsigned int need, struct result *result)
{
	result_fail(result, DIAGNOSIS_MISSING,
		    need == NEED_PERF_TOOL ? SUSPECT_PERF : SUSPECT_KERNEL, "%s", result->reason);
	result_note(
		result,
		"the QEMU guest is built to provide that, so its absence is a failure and not a skip; see console.log");
}

void enforce_coverage(const struct target_offer *offer, const struct options *options,
		      struct result *result)
{
	unsigned int unmet = result->unmet ? need_from_name(result->unmet) : 0;
	const char *broken = unmet ? offer->broken[__builtin_ctz(unmet)] : NULL;

	if (result->status != STATUS_SKIP)
		return;
	if (broken)
		result_error(result, "%s", broken);
	else if (unmet & offer->provided)
		fail_unmet(unmet, result);
	else if (strlist_matches(&options->require, result->name))
		result_require(result, REQUIRED_BY_FLAG);
	else if (!result->unmet && strlist_has(&offer->decidable, result->name))
		require_verdict(options, result);
}
