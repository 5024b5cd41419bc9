#include "vmrun/review/picker/print.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/units.h"
#include "vmrun/review/picker/items.h"

static json_t *draft_json(const struct draft *draft)
{
	return json_pack("{ss ss ss?}", "task", draft->task.name, "commit", draft->tip, "base",
			 draft->base[0] ? draft->base : NULL);
}

static json_t *item_json(const struct item *item)
{
	struct line_counts counts = item_count_lines(item);
	json_t *json = json_object();

	json_object_set_new(json, "id", json_string(item->id));
	json_object_set_new(json, "path", record_string(item_path(item)));
	json_object_set_new(json, "old_path", record_string(item_old_path(item)));
	json_object_set_new(json, "kind", json_string(item_kind_name(item)));
	json_object_set_new(json, "flagged", json_boolean(item->finding));
	json_object_set_new(json, "trigger",
			    record_string(item->finding ? item->finding->trigger : NULL));
	json_object_set_new(json, "conflicts", json_boolean(item_conflicts(item)));
	json_object_set_new(json, "added", json_integer((json_int_t)counts.added));
	json_object_set_new(json, "removed", json_integer((json_int_t)counts.removed));
	return json;
}

/* Appends an item with its patch, and returns it. */
static json_t *add_listed(json_t *array, const struct item *item)
{
	AUTO(buf_free) struct buf patch = { 0 };
	json_t *json = item_json(item);

	item_render(item, false, &patch);
	json_object_set_new(json, "patch", record_string(buf_str(&patch)));
	json_array_append_new(array, json);
	return json;
}

static void list_json(struct pick *pick)
{
	json_t *list = draft_json(pick->draft);
	json_t *hunks = json_array();

	json_object_set_new(list, "hunks", hunks);
	for (size_t i = 0, count; i < pick->len; i += MAX(count, 1)) {
		json_t *parts = json_array();

		json_object_set_new(add_listed(hunks, &pick->items[i]), "parts", parts);
		count = pick_can_split(pick, i) ? pick_split(pick, i) : 0;
		for (size_t part = 0; part < count; part++)
			add_listed(parts, &pick->items[i + part]);
	}
	output_json(list);
}

#define HEADINGS "ID", "LINES", "PATH", "WHAT"
#define COLUMNS (ARRAY_LEN(ARGV(HEADINGS)) - 1)

static void add_row(struct strv *cells, const struct item *item, const char *indent)
{
	struct line_counts counts = item_count_lines(item);
	AUTO_FREE char *what = item_describe(item);

	strv_push_owned(cells, xasprintf("%s%s", indent, item->id));
	strv_push_owned(cells, xasprintf("+%zu -%zu", counts.added, counts.removed));
	strv_push(cells, item_path(item));
	strv_push_owned(cells,
			xasprintf("%s%s%s%s", what, item_conflicts(item) ? "; conflicts" : "",
				  item->finding ? "; flagged: " : "",
				  item->finding ? item->finding->trigger : ""));
}

void print_items(struct pick *pick, bool as_json)
{
	AUTO(strv_free) struct strv cells = { 0 };

	if (as_json) {
		list_json(pick);
		return;
	}
	strv_extend(&cells, ARGV(HEADINGS));
	for (size_t i = 0; i < pick->len; i++)
		add_row(&cells, &pick->items[i], "");
	output_table(&cells, COLUMNS);
}

static bool is_left_as(const struct item *item, int choice)
{
	return (item->choice == CHOICE_UNDECIDED ? CHOICE_SKIP : item->choice) == choice;
}

static json_t *left_out_json(const struct pick *pick, int choice)
{
	json_t *array = json_array();

	for (size_t i = 0; i < pick->len; i++)
		if (is_left_as(&pick->items[i], choice))
			json_array_append_new(array, item_json(&pick->items[i]));
	return array;
}

static void result_json(const struct pick *pick, const struct target *target,
			const struct ref_list *made, const struct ref_list *submodules)
{
	json_t *inner = json_array();
	json_t *result = draft_json(pick->draft);
	json_t *commits = json_array();

	for (const struct ref *commit = made->items; commit < made->items + made->len; commit++)
		json_array_append_new(commits, json_pack("{ss? so}", "id",
							 commit->oid[0] ? commit->oid : NULL,
							 "subject", record_string(commit->name)));
	for (size_t i = 0; i < submodules->len; i++)
		json_array_append_new(inner, json_pack("{so ss}", "path",
						       record_string(submodules->items[i].name),
						       "commit", submodules->items[i].oid));
	json_object_set_new(result, "branch", record_string(target->branch));
	json_object_set_new(result, "commits", commits);
	json_object_set_new(result, "submodules", inner);
	json_object_set_new(result, "skipped", left_out_json(pick, CHOICE_SKIP));
	json_object_set_new(result, "dropped", left_out_json(pick, CHOICE_DROP));
	output_json(result);
}

static void print_commits(const struct ref_list *made, const char *branch)
{
	AUTO(strv_free) struct strv cells = { 0 };
	size_t count = 0;

	for (const struct ref *commit = made->items; commit < made->items + made->len; commit++) {
		count += commit->oid[0] != '\0';
		strv_push_owned(&cells, xasprintf("  " SHORT_COMMIT,
						  commit->oid[0] ? commit->oid : "(no change)"));
		strv_push(&cells, commit->name);
	}
	printf("Made %zu commit%s on %s:\n", count, plural(count), branch);
	output_table(&cells, 2);
}

static void print_submodules(const struct ref_list *submodules, const char *branch)
{
	AUTO(strv_free) struct strv cells = { 0 };

	for (size_t i = 0; i < submodules->len; i++) {
		strv_push_owned(&cells, xasprintf("  " SHORT_COMMIT, submodules->items[i].oid));
		strv_push(&cells, submodules->items[i].name);
	}
	if (submodules->len > 0)
		printf("It points at a new branch %s in these submodules, so push those first:\n",
		       branch);
	output_table(&cells, 2);
}

static size_t print_left_out(const struct pick *pick, int choice, const char *title)
{
	AUTO(strv_free) struct strv cells = { 0 };

	for (size_t i = 0; i < pick->len; i++)
		if (is_left_as(&pick->items[i], choice))
			add_row(&cells, &pick->items[i], "  ");
	if (cells.len > 0)
		printf("%s:\n", title);
	output_table(&cells, COLUMNS);
	return cells.len / COLUMNS;
}

void print_pick_result(const struct pick *pick, const struct target *target,
		       const struct ref_list *made, const struct ref_list *submodules, bool as_json)
{
	size_t left_out = 0;
	size_t edited = 0;

	if (as_json) {
		result_json(pick, target, made, submodules);
		return;
	}
	print_commits(made, target->branch);
	print_submodules(submodules, target->branch);
	left_out += print_left_out(pick, CHOICE_SKIP, "Skipped");
	left_out += print_left_out(pick, CHOICE_DROP, "Dropped");
	for (size_t i = 0; i < pick->len; i++)
		edited += pick->items[i].edit && item_is_taken(&pick->items[i]);
	if (edited > 0)
		printf("Took %zu hunk%s as you edited %s.\n", edited, plural(edited),
		       edited == 1 ? "it" : "them");
	else if (left_out == 0)
		puts("Nothing was left out.");
}
