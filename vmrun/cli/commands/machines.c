#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/link/failure.h"
#include "vmrun/state/link/health.h"
#include "vmrun/task/settings/settings.h"

#define HEADINGS "MACHINE", "STATE", "VERSION", "ACCEL", "FREE", "RUNNING", "TASKS", "IN"
#define COLUMNS (ARRAY_LEN(ARGV(HEADINGS)) - 1)

struct row {
	const struct link *link;
	struct strv names; /* under which the settings have it */
	bool answers;
	struct health health;
	struct err err;
};

static void row_free(struct row *row)
{
	strv_free(&row->names);
}

static void list_destinations(const struct places *places, const struct machines *machines,
			      struct strv *out)
{
	AUTO(strv_free) struct strv all = { 0 };

	for (size_t i = 0; i < machines->len; i++)
		strv_extend(&all, strv_array(&machines->items[i].ssh));
	link_list_in_use(places, &all);
	for (size_t i = 0; i < all.len; i++)
		if (!strv_contains(out, all.items[i]))
			strv_push(out, all.items[i]);
}

static const char *state_of(const struct row *row)
{
	if (row->answers)
		return "ready";
	return row->err.code == LINK_UNREACHABLE ? "unreachable" : "unusable";
}

static void add_cells(struct strv *cells, const struct row *row)
{
	const char *version = row->link->greeting.version;

	strv_extend(cells, ARGV(row->link->machine, state_of(row), version[0] ? version : "-",
				row->health.accel ?: "-"));
	if (row->answers) {
		strv_push(cells, units_size(row->health.free_memory_bytes).text);
		strv_push_owned(cells, xasprintf("%" PRIu64, row->health.running_tasks));
		strv_push_owned(cells, xasprintf("%" PRIu64, row->health.tasks));
	} else {
		strv_extend(cells, ARGV("-", "-", "-"));
	}
	strv_push_owned(cells, row->names.len > 0 ? strv_join(&row->names, ",") : xstrdup("-"));
}

static json_t *count_json(const struct row *row, uint64_t count)
{
	return row->answers ? json_integer((json_int_t)count) : json_null();
}

static json_t *row_json(const struct row *row)
{
	const char *version = row->link->greeting.version;
	json_t *json =
		json_pack("{ss ss ss? ss?}", "machine", row->link->machine, "state", state_of(row),
			  "version", version[0] ? version : NULL, "accel", row->health.accel);

	json_object_set_new(json, "free_memory_bytes",
			    count_json(row, row->health.free_memory_bytes));
	json_object_set_new(json, "running", count_json(row, row->health.running_tasks));
	json_object_set_new(json, "tasks", count_json(row, row->health.tasks));
	json_object_set_new(json, "in", record_strings(&row->names));
	json_object_set_new(json, "error", record_string(row->answers ? NULL : row->err.text));
	return json;
}

static void warn(const struct row *row)
{
	AUTO_FREE char *banner = greeting_quote_banner(&row->link->greeting);
	struct err why = row->err;

	if (row->answers && banner)
		failure_of_banner(row->link->machine, &row->link->greeting, &why);
	if (!row->answers || banner)
		say("warning: %s", why.text);
}

static void print(const struct survey *survey, const struct machines *machines, bool as_json)
{
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *array = json_array();

	strv_extend(&cells, ARGV(HEADINGS));
	for (size_t i = 0; i < survey->len; i++) {
		AUTO(row_free) struct row row = { .link = &survey->links[i] };

		row.answers = health_read(survey, i, &row.health, &row.err) == 0;
		for (size_t k = 0; k < machines->len; k++)
			if (strv_contains(&machines->items[k].ssh, row.link->machine))
				strv_push(&row.names, machines->items[k].name);
		warn(&row);
		add_cells(&cells, &row);
		json_array_append_new(array, row_json(&row));
	}
	if (as_json)
		output_json(take_ptr(&array));
	else
		output_table(&cells, COLUMNS);
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };
	AUTO(survey_free) struct survey survey = { 0 };
	AUTO(strv_free) struct strv destinations = { 0 };

	if (settings_add_user_file(&settings, &call->places, err) < 0)
		return -1;
	for (size_t i = 0; i < call->operands.len; i++) {
		const char *name = call->operands.items[i];
		const struct machine *known = machines_find(&settings.machines, name);

		strv_extend(&destinations, known ? strv_array(&known->ssh) : ARGV(name));
	}
	if (call->operands.len == 0)
		list_destinations(&call->places, &settings.machines, &destinations);
	survey_ask(&call->places, &destinations, NULL,
		   call->operands.len > 0 && destinations.len == 1 ? LINK_ATTENDED
								   : LINK_UNATTENDED,
		   &survey);
	print(&survey, &settings.machines, option_given(call, "json"));
	link_release_all(&call->places, &destinations);
	return 0;
}

const struct command machines_command = {
	.name = "machines",
	.operands = "[MACHINE...]",
	.summary = "Ask other machines how they are",
	.details = "With no MACHINE, all in your settings, and any that has a task of yours.\n"
		   "FREE is its memory, and IN the names that your settings give it.\n",
	.options = (const struct option[]){ OPTION_JSON, { 0 } },
	.max_operands = ANY_NUMBER,
	.run = run,
};
