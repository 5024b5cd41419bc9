#include "images/guest/command/project_env.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/wire/msg.h"

static void list_search_path(const struct strv *env, struct strv *dirs)
{
	const char *path = "";

	for (size_t i = 0; i < env->len; i++)
		path = str_after(env->items[i], "PATH=") ?: path;
	strv_split(dirs, path, strlen(path), ':');
}

void project_env_load(const char *path, struct strv *env)
{
	AUTO(buf_free) struct buf changes = { 0 };
	AUTO(strv_free) struct strv before = { 0 };
	AUTO(strv_free) struct strv dirs = { 0 };
	AUTO_FREE char *joined = NULL;
	struct err ignored;

	if (file_read(path, MSG_BODY_MAX, &changes, &ignored) < 0)
		return;
	list_search_path(env, &before);
	strv_split(env, buf_str(&changes), changes.len, '\0');
	list_search_path(env, &dirs);
	for (size_t i = 0; i < before.len; i++)
		if (!strv_contains(&dirs, before.items[i]))
			strv_push(&dirs, before.items[i]);
	joined = strv_join(&dirs, ":");
	strv_push_owned(env, xasprintf("PATH=%s", joined));
}
