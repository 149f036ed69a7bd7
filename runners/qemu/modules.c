// SPDX-License-Identifier: GPL-2.0
#include "runners/qemu/modules.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/process.h"

#define MAX_ORDER_SIZE (64 << 10)

static const struct strlist *given(const struct options *options, enum injection_kind kind)
{
	return kind == INJECT_FAULT ? &options->faults : &options->quirks;
}

int modules_check(const struct options *options, struct error *error)
{
	struct machine machine = machine_of(options);
	const struct injection *lacking = NULL;
	int64_t value;

	for (enum injection_kind kind = INJECT_FAULT; kind <= INJECT_QUIRK; kind++)
		for (size_t i = 0; i < given(options, kind)->count; i++) {
			const struct injection *injection = injection_parse(
				kind, given(options, kind)->items[i], &value, error);

			if (!injection)
				return -1;
			if (!lacking && value && injection->model->provides.count &&
			    !machine_model(&machine, injection->model->name))
				lacking = injection;
		}
	/* A fault of hardware that the machine lacks would be missed in silence. */
	if (lacking)
		return fail(error, "%s needs %s, which the machine %s lacks", lacking->name,
			    lacking->model->provides.items[0], machine.name);
	return 0;
}

/* The last value that the list gives it, if any. */
static bool is_listed(const struct strlist *texts, enum injection_kind kind,
		      const struct injection *injection, int64_t *value)
{
	struct error ignored;

	for (size_t i = texts->count; i--;)
		if (injection_parse(kind, texts->items[i], value, &ignored) == injection)
			return true;
	return false;
}

/* By the user, or else by the machine. */
static bool asked_for(const struct options *options, enum injection_kind kind,
		      const struct injection *injection, int64_t *value)
{
	struct machine machine = machine_of(options);

	return is_listed(given(options, kind), kind, injection, value) ||
	       (kind == INJECT_QUIRK && is_listed(&machine.quirks, kind, injection, value));
}

bool quirk_is_on(const struct options *options, const struct injection *quirk)
{
	int64_t value;

	return asked_for(options, INJECT_QUIRK, quirk, &value) ? value : quirk->on_by_default;
}

/* Adds the model's parameters that are on, and gives the name of one that the user asked for. */
static const char *add_parameters(const struct options *options, const struct model *model,
				  struct text *parameters)
{
	const char *asked = NULL;

	for (enum injection_kind kind = INJECT_FAULT; kind <= INJECT_QUIRK; kind++)
		for_each_registered(struct injection, injection, injections(kind)) {
			int64_t value;

			if (injection->model != model)
				continue;
			if (asked_for(options, kind, injection, &value))
				asked = value ? injection->name : asked;
			else
				value = injection->on_by_default ? injection->default_value : 0;
			if (value)
				text_add(parameters, " %s=%" PRId64, injection->parameter, value);
		}
	return asked;
}

static void add_module(struct guest *guest, const char *dir, const char *name,
		       const char *parameters)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < guest->module_lines.count; i++)
		if (!strncmp(guest->module_lines.items[i], name, length) &&
		    !guest->module_lines.items[i][length])
			return;
	strlist_addf(&guest->module_files, "%s/%s.ko", dir, name);
	strlist_addf(&guest->module_lines, "%s%s", name, parameters);
}

static int add_stock(struct guest *guest, const struct strlist *names, struct error *error)
{
	AUTO_STRLIST struct strlist inputs = { 0 };
	struct recipe recipe = { "stock", "collecting the kernel's own modules", "stock.sh",
				 .inputs = &inputs };
	AUTO_FREE char *dir = NULL, *path = NULL, *order = NULL;

	if (!names->count)
		return 0;
	strlist_add(&inputs, guest->kernel.identity);
	strlist_add(&recipe.arguments, guest->kernel.modules);
	for (size_t i = 0; i < names->count; i++) {
		strlist_add(&inputs, names->items[i]);
		strlist_add(&recipe.arguments, names->items[i]);
	}
	dir = cache_get(&guest->cache, &recipe, error);
	if (!dir)
		return -1;
	path = xasprintf("%s/order", dir);
	order = file_read(path, MAX_ORDER_SIZE, &(size_t){ 0 }, error);
	for (char *rest = order; rest && *rest;)
		add_module(guest, dir, strsep(&rest, "\n"), "");
	return order ? 0 : -1;
}

static int load_model(struct guest *guest, const struct model *model, const char *parameters,
		      struct error *error)
{
	AUTO_FREE char *dir = model_build(model, &guest->kernel, &guest->cache, error);
	AUTO_FREE char *main_module = xasprintf("perfproof_%s", model->name);
	int status = dir ? add_stock(guest, &model->stock, error) : -1;

	for (size_t i = 0; !status && i < model->load.count; i++)
		add_module(guest, dir, model->load.items[i],
			   strcmp(model->load.items[i], main_module) ? "" : parameters);
	return status;
}

/* Hardware whose model does not build costs only its own cases. A fault must never go missing. */
static int add_model(struct guest *guest, const struct model *model, struct error *error)
{
	AUTO_TEXT struct text parameters = { 0 };
	const char *asked = add_parameters(guest->options, model, &parameters);
	/* What only mends QEMU's hardware must keep off the host's. */
	const char *own = guest->options->kvm && !model->provides.count
				  ? NULL
				  : machine_model(&guest->machine, model->name);
	bool usual =
		!guest->extras->no_models && (own || (!model->provides.count && parameters.length));
	/* No skip would show that a likeness has lost a model that provides nothing. */
	bool needed = asked || strlist_has(&guest->extras->fault_models, model->name) ||
		      (usual && own && !model->provides.count && guest->machine.lacks);
	bool suits = model_suits(model, &guest->kernel);
	int status = 0;

	text_add(&parameters, "%s", own ?: "");
	if (needed && !suits)
		status = fail(error, "%s needs Linux %s or later", asked ? asked : model->name,
			      model->since.items[0]);
	if (suits && (usual || needed)) {
		status = load_model(guest, model, text_get(&parameters), error);
		for (size_t i = 0; i < model->provides.count; i++)
			*APPEND(guest->modelled, guest->modelled_count) =
				(struct hardware){ xstrdup(model->provides.items[i]),
						   status ? xstrdup(error->text) : NULL };
		if (status && !needed && !interrupted()) {
			progress("going on without the %s model: %s", model->name, error->text);
			status = 0;
		}
	}
	return status;
}

/* The models of a nested machine are hardware of its host. Faults and quirks are the guest's. */
static int add_models(struct guest *guest, bool of_host, struct error *error)
{
	const struct machine *machine = &guest->machine;

	for_each_registered(struct model, model, models())
		if (of_host == (machine->is_nested && machine_model(machine, model->name)) &&
		    add_model(guest, model, error))
			return -1;
	return 0;
}

int modules_prepare(struct guest *guest, struct error *error)
{
	AUTO_STRLIST struct strlist stock = { 0 };

	strlist_add_all(&stock, "virtio_mmio", "virtio_console", "rtc_pl031", NULL);
	if (add_stock(guest, &stock, error))
		return -1;
	guest->device_modules = guest->module_files.count;
	if (add_models(guest, true, error))
		return -1;
	guest->host_modules = guest->module_files.count;
	return add_stock(guest, &guest->extras->stock_modules, error)
		       ?: add_models(guest, false, error);
}
