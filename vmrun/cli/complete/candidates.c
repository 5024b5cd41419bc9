#include "vmrun/cli/complete/candidates.h"

#include <ctype.h>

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

void candidates_add(struct candidates *candidates, const char *word, const char *description)
{
	if (!str_after(word, candidates->typed + candidates->prefix_len) ||
	    word[strspn(word, PLAIN)])
		return;
	fprintf(candidates->out, "%.*s%s\t%s\n", candidates->prefix_len, candidates->typed, word,
		description);
}

/* kind is COMPLETE_FILES or COMPLETE_FOLDERS. */
static void offer_paths(struct candidates *candidates, const char *kind)
{
	fprintf(candidates->out, "%s\t%.*s\n", kind, candidates->prefix_len, candidates->typed);
}

static bool suits(const struct command *command, const struct task *task)
{
	return command->wants_live_task ? task_is_live(task) : task->state != TASK_DISCARDED;
}

/*
 * Once part of a name is typed, offer tasks in every state. Otherwise the shell could complete the
 * full name of one task into the longer name of another.
 */
static void offer_tasks(struct candidates *candidates)
{
	AUTO(strv_free) struct strv names = { 0 };

	task_list(candidates->call->places.state, &names, &candidates->ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(candidates->call->places.state, names.items[i], &task,
			      &candidates->ignored) == 0 &&
		    (candidates->typed[candidates->prefix_len] ||
		     suits(candidates->call->command, &task)))
			candidates_add(candidates, task.name, task_state_name(task.state));
	}
}

static void offer_branches(struct candidates *candidates)
{
	AUTO_FREE char *name = xstrndup(candidates->typed, strcspn(candidates->typed, "/"));
	AUTO_FREE char *prefix = xasprintf("refs/heads/%s/", name);
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(task_free) struct task task = { 0 };

	if (!strchr(candidates->typed, '/') ||
	    task_read(candidates->call->places.state, name, &task, &candidates->ignored) < 0)
		return;
	refs_read(&task.project, prefix, &refs, &candidates->ignored);
	for (size_t i = 0; i < refs.len; i++) {
		AUTO_FREE char *word = xasprintf("%s/%s", name, refs.items[i].name);

		candidates_add(candidates, word, "branch");
	}
}

static void offer_shares(struct candidates *candidates)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(candidates->call->places.state, candidates->call->operands.items[0], &task,
		      &candidates->ignored) < 0)
		return;
	for (size_t i = 0; i < task.shares.len; i++)
		candidates_add(candidates, task.shares.items[i].name, "share");
}

static void offer_images(struct candidates *candidates)
{
	AUTO(strv_free) struct strv names = { 0 };

	build_list_bases(candidates->call->places.data, &names, &candidates->ignored);
	strv_sort(&names);
	for (size_t i = 0; i < names.len; i++)
		if (i == 0 || !str_eq(names.items[i], names.items[i - 1]))
			candidates_add(candidates, names.items[i], "image");
}

static void offer_stored_images(struct candidates *candidates)
{
	AUTO(strv_free) struct strv words = { 0 };

	names_list(candidates->call->places.data, &words, &candidates->ignored);
	layout_list(candidates->call->places.data, &words, &candidates->ignored);
	for (size_t i = 0; i < words.len; i++)
		candidates_add(candidates, words.items[i], "image");
}

static void offer_agents(struct candidates *candidates)
{
	AUTO(strv_free) struct strv names = { 0 };

	preset_list(&candidates->call->places, &names, &candidates->ignored);
	for (size_t i = 0; i < names.len; i++)
		candidates_add(candidates, names.items[i], "agent");
}

static void offer_secrets(struct candidates *candidates)
{
	AUTO(settings_free) struct settings settings = { 0 };

	settings_add_user_file(&settings, &candidates->call->places, &candidates->ignored);
	for (size_t i = 0; i < settings.secrets.len; i++)
		candidates_add(candidates, settings.secrets.items[i].name, "secret");
}

static void offer_limits(struct candidates *candidates)
{
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
		AUTO_FREE char *word = xasprintf("%s=", limit_kinds[limit].name);

		candidates_add(candidates, word,
			       limit_format(limit, limit_kinds[limit].standard).text);
	}
}

static const struct {
	const char *placeholder;
	void (*offer)(struct candidates *candidates);
} sources[] = {
	{ "TASK", offer_tasks },   { "BRANCH", offer_branches },  { "SHARE", offer_shares },
	{ "IMAGE", offer_images }, { "AGENT", offer_agents },     { "SECRET", offer_secrets },
	{ "LIMIT", offer_limits }, { "ID", offer_stored_images },
};

static void offer_for(struct candidates *candidates, const char *word)
{
	if (islower((unsigned char)word[0]))
		candidates_add(candidates, word, "");
	else if (str_eq(word, "FILE") || str_eq(word, "PATH"))
		offer_paths(candidates, COMPLETE_FILES);
	else if (str_eq(word, "DIR"))
		offer_paths(candidates, COMPLETE_FOLDERS);
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		if (str_eq(word, sources[i].placeholder))
			sources[i].offer(candidates);
}

/* Skips the NAME= of NAME=DIR. An equals sign after a slash belongs to the path. */
static void keep_name(struct candidates *candidates)
{
	const char *value = candidates->typed + candidates->prefix_len;
	size_t name_len = strcspn(value, "=/\n");

	if (value[name_len] == '=')
		candidates->prefix_len += (int)name_len + 1;
}

void candidates_add_for(struct candidates *candidates, const char *usage)
{
	static const char punctuation[] = "[]|/=:.";
	AUTO_FREE char *copy = xstrdup(usage);
	char *rest = copy;
	const char *word;

	if (str_after(usage, "[NAME=]"))
		keep_name(candidates);
	while ((word = strsep(&rest, punctuation)))
		offer_for(candidates, word);
}
