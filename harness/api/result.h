/* SPDX-License-Identifier: GPL-2.0 */
/* What a judge says about one claim, and its form in results.json. */
#pragma once

#include "api/diagnosis.h"
#include "base/cpus.h"
#include "base/json.h"

enum status {
	STATUS_ERROR,
	STATUS_PASS,
	STATUS_FAIL,
	STATUS_SKIP,
	STATUS_XFAIL,
	STATUS_XPASS
};
#define STATUS_COUNT 6

/* The share of a count that could be wrong in a pass, and what --count-bound may make it. */
#define DEFAULT_COUNT_BOUND 0.01
#define MIN_COUNT_BOUND 0.00001
#define MAX_COUNT_BOUND 0.5

#define REPRODUCER_FILE "reproducer.c"

enum suspect {
	SUSPECT_HARDWARE = 1 << 0,
	SUSPECT_FIRMWARE = 1 << 1,
	SUSPECT_KERNEL = 1 << 2,
	SUSPECT_PERF = 1 << 3,
};

/* An interval that holds the true value, and how far from the ideal a pass lets it reach. */
struct measurement {
	char unit[16]; /* "ns", "ppm", "events", "ratio", ...; empty when nothing was measured */
	double low, high, bound;
};

/* A line of an account, or any other named figure that the verdict rests on. */
struct term {
	char *name;
	int64_t value;
};

/* How one recording of a case ended, where there were several. */
struct attempt_outcome {
	uint32_t number; /* from 1 */
	enum status status;
	bool inconclusive, anomaly;
	char *reason;
};

/* Zeroed, it is an error with no reason: a judge that says nothing never passes. */
struct result {
	char *name;
	enum status status;
	char diagnosis[32];   /* of a failure */
	char *defect;	      /* the id of a known defect whose signature the judge saw, or NULL */
	char *reason;	      /* one line */
	struct strlist notes; /* further lines: the likely cause, what to do next */
	unsigned int suspects;
	uint64_t samples;
	struct measurement measurement;
	bool has_error_ns;
	int64_t error_ns[2]; /* converted time minus true time */
	int64_t bound_ns;    /* set before the judge is called: the resolution that a pass needs */
	double count_bound;  /* likewise, for a count: a share of it */
	char *cpus;	     /* those affected, as a list, or NULL */
	struct term *terms;
	size_t term_count;
	bool inconclusive; /* a skip for want of evidence, not of a feature */
	bool anomaly;	   /* inconclusive because of something seen that may be a defect */
	char *reproducer;  /* the path of a C file, within the result directory; or NULL */
	json_t *detail;	   /* see detail.h; stored beside the evidence, not in results.json */

	/* The rest is for whoever runs the judge to fill in. */
	char *unmet;	/* the name of the need that made it a skip */
	char *evidence; /* relative to the result directory; for analyze, the recording as given */
	char *next;	/* of a failure of analyze: the command to run now */
	char *kernel_log;
	char *expected;		 /* the reason of the expectation that matched */
	char *not_expected;	 /* why an entry that names this failure did not match */
	bool required;		 /* it fails only because a verdict was required and none came */
	bool timed_out;		 /* it is an error because the case took too long */
	bool evidence_trimmed;	 /* some of its evidence was removed to save space */
	uint32_t runs, failures; /* under --repeat */
	uint32_t undecided;	 /* those of the runs that gave no verdict */
	struct strlist not_run;	 /* the cases that a BOARD_DOWN stands for */
	json_t *experiments;	 /* see experiment.h; or NULL */
	struct attempt_outcome *attempts;
	size_t attempt_count;
	int64_t elapsed_ms;
};

/* Its count_bound is the default. */
void result_init(struct result *result, const char *name, int64_t bound_ns);
/* With the name and both bounds of another result. */
void result_init_like(struct result *result, const struct result *other);
void result_free(struct result *result);
#define AUTO_RESULT AUTO(result_free)
/* Forgets all but its name and bounds. */
void result_reset(struct result *result);
/* Swaps all but their names. */
void result_adopt(struct result *result, struct result *verdict);

/* Each sets the verdict and its reason, in place of any earlier one. */
void result_pass(struct result *result, const char *format, ...) PRINTF(2, 3);
void result_fail(struct result *result, enum diagnosis diagnosis, unsigned int suspects,
		 const char *format, ...) PRINTF(4, 5);
/* The claim does not apply here. */
void result_skip(struct result *result, const char *format, ...) PRINTF(2, 3);
/* The claim applies, but the samples are too few or the interval too wide to pass it. */
void result_inconclusive(struct result *result, const char *format, ...) PRINTF(2, 3);
/* Inconclusive because the evidence shows what a defect would. No later recording may undo it. */
void result_anomaly(struct result *result, const char *format, ...) PRINTF(2, 3);
void result_error(struct result *result, const char *format, ...) PRINTF(2, 3);

/* Whether any of those has been called. */
bool result_has_verdict(const struct result *result);
/* How many of its runs gave a verdict: what a failure rate is counted against. At least 1. */
uint32_t result_verdicts(const struct result *result);
/* Whether it is a skip for want of the perf tool, which is never a property of the board. */
bool result_lacks_perf(const struct result *result);
/* Whether it is a failure of that kind. */
bool result_is(const struct result *result, enum diagnosis diagnosis);
/* Whether it is a constant error in time, be that the same on every CPU or not. */
bool result_is_offset(const struct result *result);
/* The CPUs that it names, if any. */
struct cpus result_affected_cpus(const struct result *result);
void result_note(struct result *result, const char *format, ...) PRINTF(2, 3);
void result_measure(struct result *result, const char *unit, double low, double high, double bound);
/* Sets error_ns, and the measurement to match. */
void result_time_error(struct result *result, int64_t low_ns, int64_t high_ns);
/* Adds to the term of that name, which starts at 0. */
void result_term(struct result *result, const char *name, int64_t value);
/* The term of that name, or 0. */
int64_t result_term_value(const struct result *result, const char *name);
void result_cpus(struct result *result, const struct cpus *affected);
/* Copies the outcome to the end of the result's attempts. */
void result_add_attempt(struct result *result, const struct attempt_outcome *outcome);
/* The demand of --require. */
#define REQUIRED_BY_FLAG "required, but skipped"
/* Makes a skip a failure. The reason is the demand, followed by why the case gave no verdict. */
void result_require(struct result *result, const char *demand);

const char *status_name(enum status status);
/* STATUS_COUNT if there is none of that name. */
enum status status_from_name(const char *name);
void suspect_names(unsigned int suspects, struct strlist *names);
/* 0 if there is none of that name. */
unsigned int suspect_from_name(const char *name);
/* "hardware, kernel"; the caller frees it. */
char *suspects_text(unsigned int suspects);

json_t *result_to_json(const struct result *result);
int result_from_json(const json_t *object, struct result *result, struct error *error);

/* Whether it is fail or error. */
bool status_is_bad(enum status status);
/* Whether it was judged false, expectedly or not. */
bool status_is_failure(enum status status);
/* Whether the claim was judged: neither a skip nor an error. */
bool status_is_verdict(enum status status);
