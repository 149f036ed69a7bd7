// SPDX-License-Identifier: GPL-2.0
#include "reports/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "reports/names.h"
#include "reports/numbers.h"

static const struct {
	const char *name, *heading;
} kinds[CHANGE_KINDS] = {
	[CHANGE_NEW_FAILURE] = { "new-failure", "New failures" },
	[CHANGE_STOPPED] = { "stopped", "No longer checked" },
	[CHANGE_FIXED] = { "fixed", "Fixed" },
	[CHANGE_NOW_EXPECTED] = { "now-expected", "Now expected to fail" },
	[CHANGE_MOVED] = { "moved", "Measurements that moved" },
	[CHANGE_STILL_FAILING] = { "still-failing", "Still failing" },
	[CHANGE_STARTED] = { "started", "Newly checked" },
	[CHANGE_NONE] = { "unchanged", "Unchanged" },
};

const char *change_name(enum change_kind kind)
{
	return kinds[kind].name;
}

const char *change_heading(enum change_kind kind)
{
	return kinds[kind].heading;
}

bool change_is_regression(enum change_kind kind)
{
	return kind == CHANGE_NEW_FAILURE || kind == CHANGE_STOPPED;
}

static double slack(const struct measurement *measurement)
{
	return measurement->low == measurement->high ? measurement->bound : 0;
}

bool measurement_moved(const struct measurement *old, const struct measurement *new)
{
	double gap = MAX(new->low - old->high, old->low - new->high);

	return *old->unit && !strcmp(old->unit, new->unit) && gap > slack(old) + slack(new);
}

static enum change_kind classify(const struct result *old, const struct result *new)
{
	enum status was = old ? old->status : STATUS_SKIP, is = new ? new->status : STATUS_SKIP;

	if (status_is_verdict(was) && !status_is_verdict(is))
		return CHANGE_STOPPED;
	if (status_is_bad(is) && is != was)
		return CHANGE_NEW_FAILURE;
	if (is == STATUS_XFAIL && was != STATUS_XFAIL)
		return CHANGE_NOW_EXPECTED;
	if (!status_is_verdict(was) && status_is_verdict(is))
		return CHANGE_STARTED;
	if (status_is_failure(was) && !status_is_failure(is))
		return CHANGE_FIXED;
	if (old && new &&status_is_verdict(is) &&
	    measurement_moved(&old->measurement, &new->measurement))
		return CHANGE_MOVED;
	return status_is_bad(is) ? CHANGE_STILL_FAILING : CHANGE_NONE;
}

/* Maps each unique name to its result's place. */
static json_t *index_of(const struct results *results)
{
	AUTO_STRLIST struct strlist names = { 0 };
	json_t *index = json_object();

	results_unique_names(results, &names);
	for (size_t i = 0; i < names.count; i++)
		json_object_set_new(index, names.items[i], json_integer((json_int_t)i));
	return index;
}

static const struct result *look_up(const struct results *results, const json_t *index,
				    const char *name)
{
	const json_t *place = json_object_get(index, name);

	return place ? &results->items[json_integer_value(place)] : NULL;
}

static void find_changes(struct comparison *comparison)
{
	AUTO_JSON json_t *old_index = index_of(comparison->old);
	AUTO_JSON json_t *new_index = index_of(comparison->new);
	AUTO_JSON json_t *all = json_copy(new_index);
	json_t *place;
	const char *name;

	/* That a board is down says all there is to say of the cases that it did not run. */
	if (!results_find(comparison->new, BOARD_DOWN))
		json_object_update_missing(all, old_index);
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
		json_object_foreach(all, name, place) {
			const struct result *old = look_up(comparison->old, old_index, name);
			const struct result *new = look_up(comparison->new, new_index, name);

			if (classify(old, new) != kind)
				continue;
			*APPEND(comparison->changes, comparison->count) =
				(struct change){ kind, xstrdup(name), old, new };
			comparison->tally[kind]++;
		}
	}
}

void comparison_make(struct comparison *comparison, const struct results *old,
		     const struct results *new)
{
	*comparison = (struct comparison){ .old = old, .new = new };
	find_changes(comparison);
	differences_find(&comparison->differences, old->target, new->target);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		free(comparison->changes[i].name);
	free(comparison->changes);
	differences_free(&comparison->differences);
	*comparison = (struct comparison){ 0 };
}

size_t comparison_regressions(const struct comparison *comparison)
{
	return comparison->tally[CHANGE_NEW_FAILURE] + comparison->tally[CHANGE_STOPPED];
}

enum exit_code comparison_exit_code(const struct comparison *comparison)
{
	if (comparison_regressions(comparison))
		return EXIT_FAILED;
	for (size_t i = 0; i < comparison->new->count; i++)
		if (status_is_verdict(comparison->new->items[i].status))
			return EXIT_PASSED;
	return EXIT_NOTHING_CHECKED;
}

static void add_side(struct text *words, const struct result *result)
{
	text_add(words, "%s", result ? status_name(result->status) : "absent");
	if (result && *result->diagnosis)
		text_add(words, " (%s)", result->diagnosis);
	if (result && *result->measurement.unit)
		text_add(words, " %s", show_measurement(&result->measurement).text);
}

char *change_text(const struct change *change)
{
	struct text words = { 0 };

	add_side(&words, change->old);
	text_add(&words, " -> ");
	add_side(&words, change->new);
	return text_take(&words);
}
