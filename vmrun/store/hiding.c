#include "vmrun/store/hiding.h"

#include <string.h>

#include "bridge/hide/policy.h"
#include "common/base/alloc.h"
#include "vmrun/domain/layout.h"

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
