// SPDX-License-Identifier: GPL-2.0
/*
 * synth FILE [NAME=VALUE...]: writes a made-up SPE recording. The names are struct synth_run's.
 * With profile=1 it is a short and noisy one of ordinary samples, of which the seed picks the kind.
 */
#include <stdlib.h>

#include "base/units.h"
#include "tests/support/synth_profile.h"
#include "tests/support/synth_run.h"

#define OPTION(field)                                          \
	{                                                      \
#field "=", offsetof(struct synth_run, field), \
			sizeof(((struct synth_run *)0)->field) \
	}

static const struct {
	const char *prefix;
	size_t offset, size;
} options[] = {
	OPTION(seed),	      OPTION(cpus),	    OPTION(records),	    OPTION(layout),
	OPTION(spacing_ns),   OPTION(turn_records), OPTION(auxtrace_bytes), OPTION(snapshot_bytes),
	OPTION(system_wide),  OPTION(no_switches),  OPTION(no_context),	    OPTION(no_timestamps),
	OPTION(no_time_conv), OPTION(trace_first),  OPTION(skew_ns),	    OPTION(drift_ppm),
	OPTION(cpu_skew_ns),  OPTION(step_ns),	    OPTION(spike_ns),	    OPTION(zero),
	OPTION(stuck),	      OPTION(raw_ticks),    OPTION(no_epoch),	    OPTION(wrong_context),
};

static int set_option(struct synth_run *run, const char *word, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		bool is_switch = options[i].size == sizeof(bool);
		int64_t value;

		if (!starts_with(word, options[i].prefix))
			continue;
		if (parse_integer(word + strlen(options[i].prefix), is_switch ? 0 : INT64_MIN,
				  is_switch ? 1 : INT64_MAX, &value, error))
			return -1;
		memcpy((char *)run + options[i].offset, &value, options[i].size);
		return 0;
	}
	return fail(error, "unknown option '%s'", word);
}

static int write_recording(int argc, char **argv, struct error *error)
{
	struct synth_run run = { 0 };
	struct synth *synth;
	bool is_pipe, is_profile = false;
	FILE *out;

	if (argc < 2)
		return fail(error, "usage: synth FILE|- [NAME=VALUE...]");
	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[i], "profile=1"))
			is_profile = true;
		else if (set_option(&run, argv[i], error))
			return -1;
	}
	is_pipe = !strcmp(argv[1], "-");
	out = is_pipe ? stdout : fopen(argv[1], "w");
	if (!out)
		return fail_errno(error, "cannot create %s", argv[1]);
	synth = synth_to(out, is_pipe ? FORM_PIPE : FORM_FILE);
	if (is_profile)
		synth_profile(synth, (struct synth_profile){ .seed = run.seed,
							     .slices = 10,
							     .is_timer = run.seed & 1,
							     .no_switches = run.seed & 2,
							     .is_noisy = true });
	else
		synth_run(synth, run);
	synth_free(synth);
	return fclose(out) ? fail_errno(error, "cannot write %s", argv[1]) : 0;
}

int main(int argc, char **argv)
{
	struct error error;

	if (!write_recording(argc, argv, &error))
		return 0;
	progress("synth: %s", error.text);
	return EXIT_BROKEN;
}
