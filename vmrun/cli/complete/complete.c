#include "vmrun/cli/complete/complete.h"

#include <ctype.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "images/store/layout.h"
#include "images/store/names.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/task.h"
#include "vmrun/task/agent/preset.h"
#include "vmrun/task/layers/build.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./=_"

/* The line so far, parsed leniently: its words need not form a valid command line. */
struct line {
	struct invocation call;       /* call.command becomes the action, once an action is named */
	const struct option *pending; /* an option whose value is the next word */
	bool options_over;
	const char *typed;  /* the word under the cursor */
	int prefix_len;     /* length of a part, such as "--image=", that is not being completed */
	struct err ignored; /* what cannot be read is not offered */
};

static void line_free(struct line *line)
{
	invocation_free(&line->call);
}

/*
 * Prints word if it starts with what was typed, and has no character special to a shell. No word
 * is trusted: a guest names its own branches.
 */
static void offer(struct line *line, const char *word, const char *description)
{
	if (!str_after(word, line->typed + line->prefix_len) || word[strspn(word, PLAIN)])
		return;
	printf("%.*s%s\t%s\n", line->prefix_len, line->typed, word, description);
}

static bool suits(const struct command *command, const struct task *task)
{
	return command->wants_live_task ? task_is_live(task) : task->state != TASK_DISCARDED;
}

/*
 * Once part of a name is typed, offer tasks in every state. Otherwise the shell could complete the
 * full name of one task into the longer name of another.
 */
static void offer_tasks(struct line *line)
{
	AUTO(strv_free) struct strv names = { 0 };

	task_list(line->call.places.state, &names, &line->ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(line->call.places.state, names.items[i], &task, &line->ignored) ==
			    0 &&
		    (line->typed[line->prefix_len] || suits(line->call.command, &task)))
			offer(line, task.name, task_state_name(task.state));
	}
}

static void offer_branches(struct line *line)
{
	AUTO_FREE char *name = xstrndup(line->typed, strcspn(line->typed, "/"));
	AUTO_FREE char *prefix = xasprintf("refs/heads/%s/", name);
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(task_free) struct task task = { 0 };

	if (!strchr(line->typed, '/') ||
	    task_read(line->call.places.state, name, &task, &line->ignored) < 0)
		return;
	refs_read(&task.project, prefix, &refs, &line->ignored);
	for (size_t i = 0; i < refs.len; i++) {
		AUTO_FREE char *word = xasprintf("%s/%s", name, refs.items[i].name);

		offer(line, word, "branch");
	}
}

static void offer_shares(struct line *line)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(line->call.places.state, line->call.operands.items[0], &task,
		      &line->ignored) < 0)
		return;
	for (size_t i = 0; i < task.shares.len; i++)
		offer(line, task.shares.items[i].name, "share");
}

static void offer_images(struct line *line)
{
	AUTO(strv_free) struct strv names = { 0 };

	build_list_bases(line->call.places.data, &names, &line->ignored);
	strv_sort(&names);
	for (size_t i = 0; i < names.len; i++)
		if (i == 0 || !str_eq(names.items[i], names.items[i - 1]))
			offer(line, names.items[i], "image");
}

static void offer_stored_images(struct line *line)
{
	AUTO(strv_free) struct strv words = { 0 };

	names_list(line->call.places.data, &words, &line->ignored);
	layout_list(line->call.places.data, &words, &line->ignored);
	for (size_t i = 0; i < words.len; i++)
		offer(line, words.items[i], "image");
}

static void offer_agents(struct line *line)
{
	AUTO(strv_free) struct strv names = { 0 };

	preset_list(&line->call.places, &names, &line->ignored);
	for (size_t i = 0; i < names.len; i++)
		offer(line, names.items[i], "agent");
}

static void offer_secrets(struct line *line)
{
	AUTO(settings_free) struct settings settings = { 0 };

	settings_add_user_file(&settings, &line->call.places, &line->ignored);
	for (size_t i = 0; i < settings.secrets.len; i++)
		offer(line, settings.secrets.items[i].name, "secret");
}

static void offer_limits(struct line *line)
{
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		AUTO_FREE char *word = xasprintf("%s=", limit_kinds[limit].name);

		offer(line, word, limit_format(limit, limit_kinds[limit].standard).text);
	}
}

static const struct {
	const char *placeholder;
	void (*offer_all)(struct line *line);
} sources[] = {
	{ "TASK", offer_tasks },   { "BRANCH", offer_branches },  { "SHARE", offer_shares },
	{ "IMAGE", offer_images }, { "AGENT", offer_agents },     { "SECRET", offer_secrets },
	{ "LIMIT", offer_limits }, { "ID", offer_stored_images },
};

static void offer_for(struct line *line, const char *word)
{
	if (islower((unsigned char)word[0]))
		offer(line, word, "");
	else if (str_eq(word, "FILE") || str_eq(word, "PATH"))
		printf(":files\t%.*s\n", line->prefix_len, line->typed);
	else if (str_eq(word, "DIR"))
		printf(":folders\t%.*s\n", line->prefix_len, line->typed);
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		if (str_eq(word, sources[i].placeholder))
			sources[i].offer_all(line);
}

/* Skips the NAME= of NAME=DIR. An equals sign after a slash belongs to the path. */
static void keep_name(struct line *line)
{
	const char *value = line->typed + line->prefix_len;
	size_t name_len = strcspn(value, "=/\n");

	if (value[name_len] == '=')
		line->prefix_len += (int)name_len + 1;
}

/* Prints what can stand for usage: a value or an operand, as "IMAGE|FILE" or "kvm|tcg". */
static void offer_for_usage(struct line *line, const char *usage)
{
	static const char punctuation[] = "[]|/=:.";
	AUTO_FREE char *copy = xstrdup(usage);
	char *rest = copy;
	const char *word;

	if (str_after(usage, "[NAME=]"))
		keep_name(line);
	while ((word = strsep(&rest, punctuation)))
		offer_for(line, word);
}

/* Returns false if nothing after this word can be completed. */
static bool take_word(struct line *line, const char *word)
{
	const struct command *command = line->call.command;

	if (line->pending) {
		line->pending = NULL;
	} else if (!line->options_over && str_eq(word, "--")) {
		line->options_over = true;
		return !command->takes_command;
	} else if (!line->options_over && word[0] == '-' && word[1]) {
		const struct option *option = command_find_option(command, word);

		line->pending = option && option->value ? option : NULL;
	} else if (command->actions) {
		line->call.command = command_find(command->actions, word, &line->ignored);
	} else {
		strv_push(&line->call.operands, word);
	}
	return line->call.command != NULL;
}

static void offer_commands(struct line *line, const struct command *const *commands)
{
	for (; *commands; commands++)
		offer(line, (*commands)->name, (*commands)->summary);
}

static void offer_option(struct line *line, const struct option *option)
{
	AUTO_FREE char *word = xasprintf("--%s", option->name);

	offer(line, word, option->help);
}

/* Offers the command's options or, after --NAME=, the values of that option. */
static void offer_options(struct line *line)
{
	size_t name_len = strcspn(line->typed, "=");
	AUTO_FREE char *name = xstrndup(line->typed, name_len);
	const struct option *option = command_find_option(line->call.command, name);

	if (line->typed[name_len] && option && option->value) {
		line->prefix_len = (int)name_len + 1;
		offer_for_usage(line, option->value);
		return;
	}
	FOR_EACH_OPTION(option, line->call.command)
		offer_option(line, option);
	offer_option(line, &help_option);
}

/* The last operand in the usage line also serves for all later operands. */
static void offer_operand(struct line *line)
{
	const struct invocation *call = &line->call;
	const struct command *command = call->command;
	AUTO(strv_free) struct strv usage = { 0 };
	const char *operand = NULL;

	if (call->operands.len >= command->max_operands)
		return;
	strv_split(&usage, command->operands, strlen(command->operands), ' ');
	for (size_t i = 0, passed = 0; i < usage.len && passed <= call->operands.len; i++) {
		if (strstr(usage.items[i], "--"))
			continue;
		operand = usage.items[i];
		passed++;
	}
	offer_for_usage(line, operand ?: "");
}

static void offer_after(struct line *line)
{
	if (line->pending)
		offer_for_usage(line, line->pending->value);
	else if (!line->options_over && line->typed[0] == '-')
		offer_options(line);
	else if (line->call.command->actions)
		offer_commands(line, line->call.command->actions);
	else
		offer_operand(line);
}

void complete_print(const struct command *const *commands, const char *const *words)
{
	AUTO(line_free) struct line line = { .typed = "" };
	size_t count = 0;

	for (; words[count]; count++)
		line.typed = words[count];
	if (count <= 1 || (count == 2 && str_eq(words[0], "help"))) {
		offer_commands(&line, commands);
		return;
	}
	line.call.command = command_find(commands, words[0], &line.ignored);
	if (!line.call.command || places_find(&line.call.places, &line.ignored) < 0)
		return;
	for (size_t i = 1; i < count - 1; i++)
		if (!take_word(&line, words[i]))
			return;
	offer_after(&line);
}
