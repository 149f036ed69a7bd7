// SPDX-License-Identifier: GPL-2.0
#include "explore/reproducer.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/embedded.h"
#include "base/units.h"

struct source {
	FILE *out;
	struct offer offer;
	const struct trial *trial;
	const struct breach *breach; /* or NULL */
	struct history history;
	size_t count; /* of the steps that it makes */
	uint64_t types, kinds, scopes, flags;
};

static bool has_type(const struct source *source, enum op_type type)
{
	return source->types >> type & 1;
}

static bool is_about(const struct source *source, enum quantity first, enum quantity last)
{
	return source->breach && source->breach->quantity >= first &&
	       source->breach->quantity <= last;
}

/* A read of a counter in user space is also what can kill a program. */
static bool reads_page(const struct source *source)
{
	return is_about(source, QUANTITY_PAGE_COUNT, QUANTITY_PAGE_RUNNING) ||
	       (is_about(source, QUANTITY_SIGNAL, QUANTITY_SIGNAL) &&
		source->trial->signal == SIGILL && source->flags & FLAG_RDPMC);
}

static bool has_rings(const struct source *source)
{
	return source->flags & FLAG_MMAP;
}

static bool has_cgroups(const struct source *source)
{
	return source->scopes >> SCOPE_CGROUP & 1 || has_type(source, OP_ENTER_CGROUP);
}

static bool needs_rate(const struct source *source)
{
	return source->breach && source->breach->limit.is_in_cycles;
}

static bool is_made(const struct step *step)
{
	return !step->error || (step->op.type == OP_READ && step->error != ECANCELED);
}

/* Without the lines that make it a header of ours. */
static void copy_calls(FILE *out, const char *name)
{
	const char *line = embedded_file("harness/explore/calls/%s.h", name);

	for (bool is_blank = false; *line;) {
		int length = (int)strcspn(line, "\n");

		if (!starts_with(line, "/* SPDX") && !starts_with(line, "#pragma") &&
		    !starts_with(line, "#include \"") && (length || !is_blank)) {
			fprintf(out, "%.*s\n", length, line);
			is_blank = !length;
		}
		line += length + 1;
	}
}

static void write_calls(const struct source *source)
{
	bool has_pmu = has_type(source, OP_FILL_PMU) || needs_rate(source);
	const struct {
		const char *name;
		bool is_needed;
	} parts[] = {
		{ "events", true },
		{ "ring", has_rings(source) },
		{ "page", reads_page(source) },
		{ "tasks", has_type(source, OP_FORK) || has_type(source, OP_THREAD) },
		{ "cgroups", has_cgroups(source) },
		{ "files",
		  has_pmu || has_type(source, OP_HOTPLUG) || source->flags & FLAG_RDPMC ||
			  !source->breach ||
			  source->kinds & (1 << KIND_TRACEPOINT | 1 << KIND_SPE | 1 << KIND_ETM) },
		{ "pmu", has_pmu },
		{ "bpf", has_type(source, OP_SET_BPF) },
		{ "verdict", true },
	};

	fprintf(source->out, "#define _GNU_SOURCE\n");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i].is_needed)
			copy_calls(source->out, parts[i].name);
	fprintf(source->out, "\n#define CPU0 %d\n#define CPU1 %d\n",
		offer_cpu(&source->offer, FIRST_CPU), offer_cpu(&source->offer, SECOND_CPU));
	if (needs_rate(source))
		fprintf(source->out, "\nstatic double cycles_per_ns;\n");
}

static void write_heading(const struct source *source)
{
	AUTO_FREE char *seen = source->breach ? breach_describe(source->breach, source->trial)
					      : xstrdup("the kernel warned, crashed or hung");

	fprintf(source->out, "// SPDX-License-Identifier: GPL-2.0\n/*\n");
	for (const struct step *step = source->trial->steps;
	     step < source->trial->steps + source->count; step++) {
		AUTO_TEXT struct text line = { 0 };

		op_describe(&step->op, &line);
		if (is_made(step))
			fprintf(source->out, " *   %s\n", text_get(&line));
	}
	fprintf(source->out,
		" *\n * When perfproof ran that, %s.\n *\n"
		" * Build this with `cc -O2 -pthread`, and run it as root. It exits with 1 if the defect is\n"
		" * there, 0 if it is not, and 99 if a call fails. program() is near the end.\n */\n",
		seen);
}

static const char *cpu_name(int64_t cpu)
{
	return cpu == FIRST_CPU ? "CPU0" : cpu ? "CPU1" : "-1";
}

static void write_attr(const struct source *source, const struct op *op)
{
#define FIELD(name)              \
	{                        \
#name, attr.name \
	}
	static const char *const kinds[KIND_COUNT] = {
		[KIND_PAGE_FAULTS] = "PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS",
		[KIND_TASK_CLOCK] = "PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK",
		[KIND_CPU_CLOCK] = "PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK",
		[KIND_CYCLES] = "PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES",
		[KIND_INSTRUCTIONS] = "PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS",
		[KIND_CONTEXT_SWITCHES] =
			"PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES",
		[KIND_TRACEPOINT] =
			"PERF_TYPE_TRACEPOINT, .config = number_in(\"" TRACEPOINT_ID_FILE "\")",
		[KIND_BREAKPOINT] = "PERF_TYPE_BREAKPOINT, .bp_addr = (unsigned long)watched",
		[KIND_CNT_CYCLES] = "PERF_TYPE_RAW, .config = 0x4004",
		[KIND_SPE] = "number_in(\"" SPE_TYPE_FILE "\")",
		[KIND_ETM] = "number_in(\"" ETM_TYPE_FILE "\")",
	};
	const struct perf_event_attr attr = offer_attr(&source->offer, op);
	const struct {
		const char *name;
		uint64_t value;
	} fields[] = {
		FIELD(sample_period),	  FIELD(sample_type),	 FIELD(read_format),
		FIELD(disabled),	  FIELD(inherit),	 FIELD(pinned),
		FIELD(exclusive),	  FIELD(exclude_kernel), FIELD(exclude_host),
		FIELD(exclude_guest),	  FIELD(freq),		 FIELD(inherit_stat),
		FIELD(inherit_thread),	  FIELD(enable_on_exec), FIELD(remove_on_exec),
		FIELD(config1),		  FIELD(bp_type),	 FIELD(bp_len),
		FIELD(sample_stack_user),
	};
#undef FIELD

	fprintf(source->out, "\tattr = (struct perf_event_attr){\n\t\t.type = %s,\n",
		kinds[op->kind]);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].value)
			fprintf(source->out, "\t\t.%s = %" PRIu64 ",\n", fields[i].name,
				fields[i].value);
	fprintf(source->out, "\t};\n");
}

static void write_open(const struct source *source, const struct op *op)
{
	struct shown pid = op->scope == SCOPE_CGROUP ? show_text("cgroup_fd(%d)", (int)op->target)
			   : op->scope == SCOPE_CPU  ? show_text("-1")
			   : op->target		     ? show_text("tasks->tid[%d]", (int)op->target)
						     : show_text("getpid()");

	write_attr(source, op);
	fprintf(source->out, "\tmust(open_event(%d, attr, %s, %s, %d, %s));\n", (int)op->event,
		pid.text, cpu_name(op->cpu), (int)op->leader,
		op->scope == SCOPE_CGROUP ? "PERF_FLAG_PID_CGROUP" : "0");
	if (op->flags & FLAG_MMAP)
		fprintf(source->out, "\tmust(map_event(%d, %d));\n", (int)op->event,
			kind_is_trace(op->kind));
}

static void write_ioctl(const struct source *source, const struct op *op)
{
	struct shown argument = show_text("%" PRId64, op->amount);
	struct shown name = show_text("%s", op_type_name(op->type));

	for (char *at = name.text; *at; at++)
		*at = *at == '-' ? '_' : (char)(*at - 'a' + 'A');
	if (op->flags & FLAG_GROUP)
		argument = show_text("PERF_IOC_FLAG_GROUP");
	else if (op->type == OP_PERIOD)
		argument = show_text("&(long long){ %" PRId64 " }", op->amount);
	else if (op->type == OP_SET_OUTPUT)
		argument = show_text("events[%d].fd", (int)op->leader);
	else if (op->type == OP_SET_FILTER)
		argument = show_text("\"%s\"", op_filter(op));
	else if (op->type == OP_SET_BPF)
		argument = show_text("load_bpf()");
	else if (op->type == OP_QUERY_BPF)
		argument = show_text("&(struct perf_event_query_bpf){ 0 }");
	if (op->type == OP_MODIFY_ATTRIBUTES) {
		fprintf(source->out,
			"\tattr = events[%d].attr;\n\tattr.bp_addr = (unsigned long)&watched[%d];\n"
			"\tattr.disabled = %d;\n",
			(int)op->event, op->amount ? 8 : 0, !!(op->flags & FLAG_DISABLED));
		argument = show_text("&attr");
	}
	fprintf(source->out, "\tmust(ioctl(events[%d].fd, PERF_EVENT_IOC_%s, %s));\n",
		(int)op->event, name.text, argument.text);
}

static void write_read(const struct source *source, size_t index)
{
	const struct op *op = &source->trial->steps[index].op;
	int event = (int)op->event;
	int by = op->flags & FLAG_GROUP ? (int)source->history.states[index].events[event].leader
					: event;
	bool is_last = source->breach && index == source->breach->step;

	if (is_last && reads_page(source))
		fprintf(source->out,
			"\tmust(read_event(%d, %d, &shared->before));\n"
			"\tstruct page_reading page = read_page(%d);\n",
			event, by, event);
	if (is_last && is_about(source, QUANTITY_END_OF_FILE, QUANTITY_END_OF_FILE))
		fprintf(source->out,
			"\tint is_end = read_event(%d, %d, &now) && errno == ENODATA;\n", event,
			by);
	else if (source->trial->steps[index].error)
		fprintf(source->out, "\tread_event(%d, %d, &now);\n", event, by);
	else
		fprintf(source->out, "\tmust(read_event(%d, %d, &now));\n", event, by);
	if (has_rings(source))
		fprintf(source->out, "\tdrain_rings();\n");
	if (!source->breach || (ptrdiff_t)index != source->breach->since)
		return;
	fprintf(source->out, "\tshared->before = now;\n");
	if (is_about(source, QUANTITY_SAMPLES, QUANTITY_AUX))
		fprintf(source->out,
			"\tshared->samples_before = mapped[%d].samples + now.lost;\n"
			"\tshared->aux_bytes_before = mapped[%d].aux_bytes;\n",
			event, event);
}

static void write_call(const struct source *source, size_t index)
{
	const struct op *op = &source->trial->steps[index].op;
	const struct program_state *state = &source->history.states[index];
	int weight = source->breach ? source->breach->limit.unbroken[index] : 0;
	FILE *out = source->out;

	switch (op->type) {
	case OP_OPEN:
		write_open(source, op);
		break;
	case OP_CLOSE:
		if (state->events[op->event].attr.flags & FLAG_MMAP)
			fprintf(out, "\tunmap_event(%d);\n", (int)op->event);
		fprintf(out, "\tclose(events[%d].fd);\n", (int)op->event);
		break;
	case OP_READ:
		write_read(source, index);
		break;
	case OP_WORK:
		fprintf(out, "\t%swork(%" PRId64 ", %" PRId64 ");\n",
			weight > 0 ? "shared->ns += "
			: weight   ? "shared->ns -= "
				   : "",
			op->amount, op->hits);
		break;
	case OP_SLEEP:
		fprintf(out, "\tusleep(%" PRId64 ");\n", op->amount / NS_PER_US);
		break;
	case OP_MIGRATE:
		fprintf(out, "\tmust(migrate(%s));\n", cpu_name(op->cpu));
		break;
	case OP_PRCTL_ENABLE:
	case OP_PRCTL_DISABLE:
		fprintf(out, "\tmust(prctl(PR_TASK_PERF_EVENTS_%s));\n",
			op->type == OP_PRCTL_ENABLE ? "ENABLE" : "DISABLE");
		break;
	case OP_FORK:
	case OP_THREAD:
		fprintf(out, "\tmust(start_task(%d, task%d, %d, %d));\n", (int)op->target,
			(int)op->target, op->type == OP_FORK, !!(op->flags & FLAG_SPIN));
		break;
	case OP_EXIT:
	case OP_EXEC:
		fprintf(out, "\tmust(end_task(%d, %d, NULL));\n", (int)op->target,
			state->tasks[op->target].is_forked);
		break;
	case OP_FILL_PMU:
		fprintf(out, "\tmust(fill_pmu(%d, %d, %s, %d));\n", (int)state->counters,
			op->cpu ? -1 : 0, cpu_name(op->cpu), !!(op->flags & FLAG_PINNED));
		break;
	case OP_FREE_PMU:
		fprintf(out, "\tfree_pmu();\n");
		break;
	case OP_ENTER_CGROUP:
		fprintf(out, "\tmust(enter_cgroup(%d));\n", (int)op->target);
		break;
	case OP_HOTPLUG:
		fprintf(out, "\tmust(hotplug(CPU1));\n");
		break;
	default:
		write_ioctl(source, op);
	}
}

#define IDLE "((now.enabled - now.running) - (shared->before.enabled - shared->before.running))"

static void write_seen(const struct source *source)
{
	const struct breach *breach = source->breach;
	const char *read = breach->is_high ? "now" : "shared->before";
	int event = (int)source->trial->steps[breach->step].op.event;
	FILE *out = source->out;

	switch (breach->quantity) {
	case QUANTITY_COUNT:
		fprintf(out, "now.count - shared->before.count");
		break;
	case QUANTITY_ENABLED:
		fprintf(out, "now.enabled - shared->before.enabled");
		break;
	case QUANTITY_RUNNING:
		fprintf(out, "now.running - shared->before.running");
		break;
	case QUANTITY_IDLE:
		fprintf(out, IDLE);
		break;
	case QUANTITY_SAMPLES:
		fprintf(out, "mapped[%d].samples + now.lost - shared->samples_before", event);
		break;
	case QUANTITY_AUX:
		fprintf(out, "mapped[%d].aux_bytes - shared->aux_bytes_before", event);
		break;
	case QUANTITY_PERIOD:
		fprintf(out, "mapped[%d].last_period ?: %.0f", event, breach->expected);
		break;
	case QUANTITY_RESIDUE:
		fprintf(out, "mapped[%d].last_value - mapped[%d].period_sum", event, event);
		break;
	case QUANTITY_PAGE_COUNT:
		fprintf(out, "page.has_counter ? page.count - %s.count : 0", read);
		break;
	case QUANTITY_PAGE_ENABLED:
		fprintf(out, "page.has_time ? page.enabled - %s.enabled : 0", read);
		break;
	case QUANTITY_PAGE_RUNNING:
		fprintf(out, "page.has_time && page.has_counter ? page.running - %s.running : 0",
			read);
		break;
	default:
		fprintf(out, "is_end");
	}
}

static void write_check(const struct source *source)
{
	const struct breach *breach = source->breach;
	const struct limit *limit = &breach->limit;
	AUTO_FREE char *subject = breach_subject(breach, source->trial);
	const char *rate = limit->is_in_cycles ? " * cycles_per_ns" : "";
	FILE *out = source->out;

	if (limit->rests_on_usage)
		fprintf(out, "\t/* Halfway from %.0f to what was seen, as stray events vary. */\n",
			limit->constant);
	fprintf(out, "\texpect(\"%s\",\n\t       ", subject);
	write_seen(source);
	fprintf(out, ",\n\t       %d, %.10g", breach->is_high,
		limit->rests_on_usage ? (limit->constant + breach->seen) / 2 : limit->constant);
	if (limit->per_ns)
		fprintf(out, " + %.10g%s * shared->ns", limit->per_ns, rate);
	if (limit->per_idle_ns)
		fprintf(out, " - %.10g%s *\n\t       " IDLE, -limit->per_idle_ns, rate);
	fprintf(out, ");\n");
}

/* Sets the weight of the step's time, where it differs from that of the step before. */
static void write_weight(const struct source *source, size_t index)
{
	const struct limit *limit = source->breach ? &source->breach->limit : NULL;
	int weight = limit && index < source->count ? limit->elapsed[index] : 0;

	if (limit && weight != (index ? limit->elapsed[index - 1] : 0))
		fprintf(source->out, "\tweigh_time(%d);\n", weight);
}

static void write_task(const struct source *source, int64_t task)
{
	const struct step *steps = source->trial->steps;
	const struct op *end = NULL;
	bool has_turn = !task;
	FILE *out = source->out;

	fprintf(out, "\nstatic int %s(int task)\n{\n",
		task ? show_text("task%d", (int)task).text : "program");
	fprintf(out, "\tstruct perf_event_attr attr __attribute__((unused));\n"
		     "\tstruct reading now __attribute__((unused));\n\n");
	if (!task) {
		fprintf(out, "%s\tmust(migrate(CPU0));\n",
			has_cgroups(source) ? "\tmust(make_cgroups());\n" : "");
		write_weight(source, 0);
	}
	for (size_t i = 0; i < source->count; i++) {
		int64_t next = i + 1 < source->count ? steps[i + 1].op.task : 0;

		if (op_ends_task(&steps[i].op) && steps[i].op.target == task)
			end = &steps[i].op;
		if (steps[i].op.task != task)
			continue;
		fprintf(out, "%s", has_turn ? "" : "\tawait_turn(task);\n");
		if (is_made(&steps[i]))
			write_call(source, i);
		write_weight(source, i + 1);
		if (i + 1 == source->count && is_about(source, 0, QUANTITY_END_OF_FILE))
			write_check(source);
		has_turn = next == task;
		if (!has_turn)
			fprintf(out, "\tpass_turn(%d);\n", (int)next);
	}
	fprintf(out, "%s", has_turn ? "" : "\tawait_turn(task);\n");
	if (!task && !source->breach)
		fprintf(out,
			"\texpect(\"TAINT_WARN\", number_in(\"/proc/sys/kernel/tainted\") >> 9 & 1, 1, 0);\n");
	if (end && end->type == OP_EXEC)
		fprintf(out,
			"\treturn execl(\"/proc/self/exe\", \"work\", \"%" PRId64 "\", \"%" PRId64
			"\", NULL);\n}\n",
			end->amount, end->hits);
	else
		fprintf(out, "\treturn 0;\n}\n");
}

static void write_main(const struct source *source, size_t tries)
{
	static const char sysctl[] = "\"/proc/sys/" USER_ACCESS_SYSCTL "\"";
	bool reads_counter = source->flags & FLAG_RDPMC;
	FILE *out = source->out;

	fprintf(out, "\nint main(%s)\n{\n",
		has_type(source, OP_EXEC) ? "int argc, char **argv" : "void");
	if (reads_counter)
		fprintf(out, "\tunsigned int had_access = number_in(%s);\n", sysctl);
	fprintf(out, "\tint status;\n\n");
	if (has_type(source, OP_EXEC))
		fprintf(out,
			"\tif (argc == 3)\n\t\treturn work(atol(argv[1]), atol(argv[2])) < 0;\n");
	if (needs_rate(source))
		fprintf(out, "\tmust(migrate(CPU0));\n\tcycles_per_ns = most_cycles_per_ns();\n");
	if (reads_counter)
		fprintf(out, "\tset_number(%s, 1);\n", sysctl);
	fprintf(out, "\tstatus = try_out(program, %zu);\n", tries);
	if (has_cgroups(source))
		fprintf(out, "\tremove_cgroups();\n");
	if (reads_counter)
		fprintf(out, "\tset_number(%s, had_access);\n", sysctl);
	fprintf(out, "\treturn status;\n}\n");
}

void reproducer_write(FILE *out, const struct offer *offer, const struct trial *trial,
		      const struct breach *breach, size_t tries)
{
	AUTO_FREE struct source *source = xcalloc(1, sizeof(*source));

	source->out = out;
	source->offer = *offer;
	source->trial = trial;
	source->breach = breach;
	source->count = breach ? breach->step + 1 : trial->count;
	/* So that it also runs on a kernel from before PERF_FORMAT_LOST, where it can. */
	source->offer.has_format_lost &= is_about(source, QUANTITY_SAMPLES, QUANTITY_SAMPLES);
	history_build(&source->history, trial);
	for (const struct step *step = trial->steps; step < trial->steps + source->count; step++) {
		source->types |= 1 << step->op.type;
		source->kinds |= 1 << step->op.kind;
		source->scopes |= 1 << step->op.scope;
		source->flags |= step->op.flags;
	}
	write_heading(source);
	write_calls(source);
	for (int64_t task = MAX_TASKS; task--;)
		if (source->history.states[source->count].tasks[task].was_started)
			write_task(source, task);
	write_main(source, tries);
}
