#include "vmrun/state/store/hiding.h"

#include <string.h>

#include "bridge/hide/policy.h"
#include "common/base/alloc.h"
#include "vmrun/vm/domain/layout.h"

static const struct {
	const char *name;
	const char *why;
} reasons[] = {
	[HIDE_NOT] = { "scrubbed", "shows without credentials, stashes and the like" },
	[HIDE_PRIVATE] = { "vmrun", "vmrun's own" },
	[HIDE_KERNEL] = { "kernel", "procfs or sysfs" },
	[HIDE_GLOB] = { "hide", "matches --hide" },
	[HIDE_GIT_FILE] = { "git-folder", "git's own, and may hold a credential" },
	[HIDE_SECRET] = { "secret", "named like a secret" },
	[HIDE_FILTERED] = { "filtered", "git commits it through a filter" },
	[HIDE_LOCAL] = { "local", "git was told to overlook its edits" },
	[HIDE_KEY] = { "private-key", "holds a private key" },
	[HIDE_IGNORED] = { "ignored", "git ignores it" },
	[HIDE_UNREADABLE] = { "unreadable", "git's ignore rules for it cannot be read" },
};

const char *hiding_reason_name(enum hide_reason reason)
{
	return reasons[reason].name;
}

const char *hiding_reason_why(enum hide_reason reason)
{
	return reasons[reason].why;
}

static void add_each(struct strv *words, const char *kind, const char *const *values)
{
	for (; *values; values++)
		strv_push_owned(words, xasprintf("%s%s", kind, *values));
}

void hiding_words(const struct places *places, const struct task *task, struct strv *words)
{
	add_each(words, POLICY_HIDE, strv_array(&task->hide));
	add_each(words, POLICY_UNHIDE, strv_array(&task->unhide));
	add_each(words, POLICY_TOP, ARGV(task->repo));
	for (size_t i = 0; i < task->shares.len; i++)
		add_each(words, POLICY_TOP, ARGV(strchr(task->shares.items[i], '/')));
	add_each(words, POLICY_PRIVATE,
		 ARGV(places->config, places->state, places->data, LAYOUT_TOP));
	/* It may be a link into a repository of dotfiles. */
	strv_push_owned(words,
			xasprintf(POLICY_PRIVATE "%s/" PLACES_SETTINGS_FILE, places->config));
}
