#include <inttypes.h>
#include <string.h>

#include "bridge/hide/hidden_paths.h"
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/state/store/port_map.h"
#include "vmrun/state/store/shortage.h"

/* A prompt can run to pages. --json has all of it. */
#define WORD_SHOWN_MAX 400
#define WORDS_LINES_SHOWN_MAX 10
#define HIDDEN_PER_SHARE_MAX 1000

static json_t *pid_json(uint64_t pid)
{
	return pid ? json_integer((json_int_t)pid) : json_null();
}

static json_t *branches_json(const struct ref_list *branches)
{
	json_t *array = json_array();

	for (const struct ref *ref = branches->items; ref < branches->items + branches->len; ref++)
		json_array_append_new(array, json_pack("{so ss}", "name", record_string(ref->name),
						       "commit", ref->oid));
	return array;
}

static json_t *shares_json(const struct shares *shares)
{
	json_t *array = json_array();

	for (size_t i = 0; i < shares->len; i++)
		json_array_append_new(array, json_pack("{so so}", "name",
						       record_string(shares->items[i].name), "dir",
						       record_string(shares->items[i].dir)));
	return array;
}

static void add_ports_json(json_t *array, const struct strv *ports, bool lasting)
{
	struct port_map map;
	struct err ignored;

	for (size_t i = 0; i < ports->len; i++)
		if (port_map_parse(ports->items[i], &map, &ignored) == 0)
			json_array_append_new(array,
					      json_pack("{si si sb}", "guest", map.guest, "host",
							map.host, "lasting", lasting));
}

static json_t *host_ports_json(const struct task *task)
{
	json_t *array = json_array();

	add_ports_json(array, &task->host_ports, true);
	if (task_is_live(task))
		add_ports_json(array, &task->reverse_forwards, false);
	return array;
}

static json_t *prompts_json(const struct prompts *prompts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < prompts->len; i++) {
		const struct prompt *prompt = &prompts->items[i];

		json_array_append_new(
			array, json_pack("{so so sb sb}", "text", record_string(prompt->text),
					 "time", events_time(prompt->told_s), "fresh",
					 prompt->fresh, "waiting", prompt_is_waiting(prompt)));
	}
	return array;
}

static void print_json(const struct summary *summary)
{
	const struct task *task = summary->task;
	json_t *json = summary_json(summary);

	json_object_set_new(json, "command", record_strings(&task->command));
	json_object_set_new(json, "prompts", prompts_json(&summary->prompts));
	json_object_set_new(json, "image", json_string(task->vm.image));
	json_object_set_new(json, "agent", record_string(task->agent));
	json_object_set_new(json, "forked_from", record_string(task->forked_from));
	json_object_set_new(json, "cpus", json_integer((json_int_t)task->vm.cpus));
	json_object_set_new(json, "memory_bytes", json_integer((json_int_t)task->vm.memory_bytes));
	json_object_set_new(json, "disk_bytes", json_integer((json_int_t)task->vm.disk_bytes));
	json_object_set_new(json, "shares", shares_json(&task->shares));
	json_object_set_new(json, "hide", record_strings(&task->hide));
	json_object_set_new(json, "unhide", record_strings(&task->unhide));
	json_object_set_new(json, "rules", fields_rules_json(&task->rules));
	json_object_set_new(json, "host_ports", host_ports_json(task));
	json_object_set_new(json, "secrets", record_strings(&task->secrets));
	json_object_set_new(json, "limits", record_strings(&task->vm.limits));
	json_object_set_new(json, "remote", record_string(task->project.bare_clone));
	json_object_set_new(json, "branches", branches_json(&summary->work.branches));
	json_object_set_new(json, "pids",
			    json_pack("{so so}", "supervisor", pid_json(task->supervisor_pid),
				      "qemu", pid_json(task->qemu_pid)));
	output_json(json);
}

/* Frees value. Leaves the row out if value is NULL. */
static void add_row(struct strv *cells, const char *label, char *value)
{
	if (!value)
		return;
	strv_push(cells, label);
	strv_push_owned(cells, value);
}

static char *first_line(const char *text)
{
	return text ? xstrndup(text, strcspn(text, "\n")) : NULL;
}

static char *time_text(uint64_t seconds)
{
	json_auto_t *json = events_time(seconds);

	return record_string_value(json);
}

static char *command_text(const struct strv *command)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < command->len; i++) {
		const char *word = command->items[i];
		const char *quote = strpbrk(word, " \t\n") ? "'" : "";
		int len = (int)strnlen(word, WORD_SHOWN_MAX);

		/* Back to the start of a character. */
		while (len > 0 && (word[len] & 0xc0) == 0x80)
			len--;
		buf_printf(&text, "%s%s%.*s%s%s", i > 0 ? " " : "", quote, len, word,
			   word[len] ? "..." : "", quote);
	}
	return command->len > 0 ? buf_take(&text) : xstrdup("a shell");
}

static void add_rows(struct strv *cells, const char *label, const struct strv *values)
{
	for (size_t i = 0; i < values->len; i++)
		add_row(cells, i == 0 ? label : "", xstrdup(values->items[i]));
}

static void add_message_rows(struct strv *cells, const struct summary *summary)
{
	const char *label = "Waiting";

	if (summary->messages_waiting == 0)
		return;
	for (size_t i = 0; i < summary->prompts.len; i++) {
		if (!prompt_is_waiting(&summary->prompts.items[i]))
			continue;
		add_row(cells, label, prompt_headline(&summary->prompts.items[i]));
		label = "";
	}
	if (!task_is_live(summary->task))
		add_row(cells, "", xasprintf("  vmrun tell %s", summary->task->name));
}

static void add_shortage_rows(struct strv *cells, const struct task *task)
{
	AUTO_FREE char *text = shortage_describe(task);
	AUTO(strv_free) struct strv lines = { 0 };

	if (text)
		strv_split(&lines, text, strlen(text), '\n');
	add_rows(cells, "Ran out", &lines);
}

static void add_activity_rows(struct strv *cells, const struct activity *activity)
{
	AUTO(strv_free) struct strv lines = { 0 };
	double cost = activity_cost_usd(activity);

	if (activity->last_words)
		strv_split(&lines, activity->last_words, strlen(activity->last_words), '\n');
	for (size_t i = 0; i < MIN(lines.len, WORDS_LINES_SHOWN_MAX); i++) {
		for (char *tab = lines.items[i]; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		add_row(cells, i == 0 ? "Last words" : "", xstrdup(lines.items[i]));
	}
	if (lines.len > WORDS_LINES_SHOWN_MAX)
		add_row(cells, "", xstrdup("... (--json has more)"));
	if (activity_has_tokens(activity))
		add_row(cells, "Tokens",
			xasprintf("%" PRIu64 " in (%" PRIu64 " cached), %" PRIu64 " out",
				  activity->input_tokens, activity->cached_tokens,
				  activity->output_tokens));
	if (cost > 0)
		add_row(cells, "Cost", xasprintf("$%.*f", cost < 1 ? 4 : 2, cost));
}

static void add_host_port_rows(struct strv *cells, const struct task *task)
{
	json_auto_t *ports = host_ports_json(task);
	int guest = 0, host = 0, lasting = 0;

	for (size_t i = 0; i < json_array_size(ports); i++) {
		json_unpack(json_array_get(ports, i), "{si si sb}", "guest", &guest, "host", &host,
			    "lasting", &lasting);
		add_row(cells, i == 0 ? "Host ports" : "",
			xasprintf("%d, as the VM's %d%s", host, guest,
				  lasting ? "" : ", while 'vmrun forward' runs"));
	}
}

static void add_network_rows(struct strv *cells, const struct task *task)
{
	for (size_t i = 0; i < task->rules.len; i++) {
		const struct net_rule *rule = &task->rules.items[i];

		add_row(cells, i == 0 ? "Rules" : "",
			xasprintf("%s %s", rule->allows ? "allow" : "deny",
				  net_rule_text(rule).text));
	}
	add_host_port_rows(cells, task);
	add_rows(cells, "Secrets", &task->secrets);
	for (size_t i = 0; i < task->blocked.len; i++) {
		const struct refusal *refusal = &task->blocked.items[i];
		AUTO_FREE char *destination = refusal_destination(refusal);
		const char *quote = refusal->rule && strpbrk(refusal->rule, "*[]") ? "'" : "";

		add_row(cells, i == 0 ? "Blocked" : "",
			str_after(refusal->reason, destination)
				? xstrdup(refusal->reason)
				: xasprintf("%s: %s", destination, refusal->reason));
		if (refusal->rule)
			add_row(cells, "",
				xasprintf("  vmrun allow %s %s%s%s", task->name, quote,
					  refusal->rule, quote));
	}
}

/*
 * Lists work that exists only here, but only after a pick: before it, that is all unfetched work.
 */
static void add_last_copies(struct strv *cells, const struct work *work)
{
	AUTO(strv_free) struct strv tips = { 0 };

	if (work->picked)
		work_list_last_copies(work, &tips);
	add_rows(cells, "Only here", &tips);
}

static void print_text(const struct summary *summary)
{
	const struct task *task = summary->task;
	AUTO(strv_free) struct strv cells = { 0 };
	AUTO(strv_free) struct strv shares = { 0 };

	add_row(&cells, "Task", xstrdup(task->name));
	add_row(&cells, "Title", first_line(summary->title));
	add_row(&cells, "State", summary_state(task));
	add_row(&cells, "Machine", first_line(task->machine));
	add_row(&cells, "Queued for",
		first_line(task->state == TASK_STARTING ? task->queued_for : NULL));
	add_row(&cells, "Activity", first_line(activity_state_name(summary->activity.state)));
	add_row(&cells, "Error", first_line(task->error));
	add_shortage_rows(&cells, task);
	add_row(&cells, "Agent", first_line(task->agent));
	add_row(&cells, "Command", command_text(&task->command));
	add_message_rows(&cells, summary);
	add_activity_rows(&cells, &summary->activity);
	add_row(&cells, "Created", time_text(task->created_s));
	add_row(&cells, "Ended", time_text(task->ended_s));
	add_row(&cells, "Repo", xstrdup(task->repo));
	add_row(&cells, "Base", xstrdup(task->base ?: "no commit"));
	add_row(&cells, "Fork of", first_line(task->forked_from));
	add_row(&cells, "VM",
		xasprintf("%s, %" PRIu64 " CPU%s, %s of memory, %s of disk (%s used)",
			  vm_accel_name(&task->vm), task->vm.cpus, plural(task->vm.cpus),
			  units_size(task->vm.memory_bytes).text,
			  units_size(task->vm.disk_bytes).text,
			  units_size(summary->disk_use_bytes).text));
	add_row(&cells, "Image", xstrdup(task->vm.image));
	shares_format(&task->shares, &shares);
	add_rows(&cells, "Shares", &shares);
	add_rows(&cells, "Hide", &task->hide);
	add_rows(&cells, "Unhide", &task->unhide);
	add_rows(&cells, "Limits", &task->vm.limits);
	add_network_rows(&cells, task);
	add_row(&cells, "Work", xstrdup(summary_work(summary)));
	add_last_copies(&cells, &summary->work);
	add_row(&cells, "Save error", first_line(task->save_error));
	add_row(&cells, "Not saved", first_line(task->left_behind));
	for (size_t i = 0; i < summary->work.branches.len; i++)
		add_row(&cells, i == 0 ? "Branches" : "",
			xasprintf("%.12s %s/%s", summary->work.branches.items[i].oid, task->name,
				  summary->work.branches.items[i].name));
	if (summary->work.is_behind)
		add_row(&cells, summary->work.branches.len == 0 ? "Branches" : "",
			xasprintf("newer on %s: 'vmrun fetch %s' brings them", task->machine,
				  task->name));
	output_table(&cells, 2);
}

/* What a task's shares hide, in both forms. */
struct hidden_list {
	json_t *entries;
	struct strv *cells;
	const char *share; /* that is being walked */
	size_t room;       /* for more of its paths */
};

static bool add_hidden(void *context, const char *path, struct verdict verdict)
{
	struct hidden_list *list = context;
	const char *why = hiding_reason_why(verdict.reason);

	if (list->room-- == 0)
		return false;
	json_array_append_new(list->entries,
			      json_pack("{so so ss so ss}", "share", record_string(list->share),
					"path", record_string(path), "reason",
					hiding_reason_name(verdict.reason), "rule",
					record_string(verdict.rule), "why", why));
	strv_push_owned(list->cells, xasprintf("/shares/%s/%s", list->share, path));
	strv_push_owned(list->cells,
			verdict.rule ? xasprintf("%s: %s", why, verdict.rule) : xstrdup(why));
	return true;
}

static int show_hidden(const struct invocation *call, const struct task *task, struct err *err)
{
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(hidden_paths_close) struct hidden_paths paths = { 0 };
	AUTO(strv_free) struct strv cells = { 0 };
	json_auto_t *entries = json_array();
	bool complete = true;

	if (hiding_policy(&call->places, task, &policy, err) < 0 ||
	    hidden_paths_open(&paths, &policy, err) < 0)
		return -1;
	for (size_t i = 0; i < task->shares.len; i++) {
		const struct share *share = &task->shares.items[i];
		struct hidden_list list = { entries, &cells, share->name, HIDDEN_PER_SHARE_MAX };

		complete &= hidden_paths_list(&paths, share->dir, add_hidden, &list);
	}
	if (option_given(call, "json")) {
		output_json(json_pack("{sO sb}", "hidden", entries, "complete", complete));
		return 0;
	}
	output_table(&cells, 2);
	if (!complete)
		say("the list is cut short, and more may be hidden deeper down");
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(summaries_free) struct summaries summaries = { 0 };

	if (task_read(call->places.state, call->operands.items[0], &task, err) < 0)
		return -1;
	if (option_given(call, "hidden"))
		return show_hidden(call, &task, err);
	if (!summaries_read(&call->places, &task, 1, &summaries))
		return EXIT_FAILURE;
	if (option_given(call, "json"))
		print_json(&summaries.items[0]);
	else
		print_text(&summaries.items[0]);
	return 0;
}

const struct command show_command = {
	.name = "show",
	.operands = "TASK",
	.summary = "Show one task in full",
	.options =
		(const struct option[]){
			{ "hidden", NULL, "List instead what its shares hide, and why", 0 },
			OPTION_JSON,
			{ 0 },
		},
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
