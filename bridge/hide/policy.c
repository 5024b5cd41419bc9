#include "bridge/hide/policy.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Resolves as much of an absolute path as exists. */
static char *resolve(const char *path)
{
	const char *name = strrchr(path, '/');
	char *real = realpath(path, NULL);
	AUTO_FREE char *parent = NULL;
	AUTO_FREE char *real_parent = NULL;

	if (real || !name || name == path)
		return real ?: xstrdup(path);
	parent = xstrndup(path, name - path);
	real_parent = resolve(parent);
	return xasprintf("%s%s", real_parent, name);
}

void hide_policy_add_private(struct hide_policy *policy, const char *path)
{
	struct private_place place = { .path = resolve(path) };
	struct stat st;

	if (stat(path, &st) == 0) {
		place.device = st.st_dev;
		place.inode = st.st_ino;
	}
	ARRAY_PUSH(policy->privates, policy->private_count, place);
}

void hide_policy_allow_dir(struct hide_policy *policy, const char *dir)
{
	for (size_t i = policy->private_count; i-- > 0;) {
		if (path_is_within(dir, policy->privates[i].path)) {
			free(policy->privates[i].path);
			policy->privates[i] = policy->privates[--policy->private_count];
		}
	}
}

void hide_policy_to_args(const struct hide_policy *policy, struct strv *args)
{
	for (size_t i = 0; i < policy->hide.len; i++)
		strv_push_owned(args, xasprintf("hide=%s", policy->hide.rules[i].text));
	for (size_t i = 0; i < policy->unhide.len; i++)
		strv_push_owned(args, xasprintf("unhide=%s", policy->unhide.rules[i].text));
	for (size_t i = 0; i < policy->glob_roots.len; i++)
		strv_push_owned(args, xasprintf("top=%s", policy->glob_roots.items[i]));
	for (size_t i = 0; i < policy->private_count; i++)
		strv_push_owned(args, xasprintf("private=%s", policy->privates[i].path));
}

int hide_policy_from_args(struct hide_policy *policy, const char *const *args, struct err *err)
{
	int result = 0;

	for (const char *value; result == 0 && *args; args++) {
		if ((value = str_after(*args, "hide=")))
			result = hide_add(&policy->hide, value, err);
		else if ((value = str_after(*args, "unhide=")))
			result = hide_add(&policy->unhide, value, err);
		else if ((value = str_after(*args, "top=")))
			strv_push(&policy->glob_roots, value);
		else if ((value = str_after(*args, "private=")))
			hide_policy_add_private(policy, value);
		else
			result = err_set(err, "'%s' says nothing about what to hide", *args);
	}
	return result;
}

bool hide_policy_is_private_file(const struct hide_policy *policy, dev_t device, ino_t inode)
{
	for (size_t i = 0; inode != 0 && i < policy->private_count; i++)
		if (policy->privates[i].inode == inode && policy->privates[i].device == device)
			return true;
	return false;
}

bool hide_policy_is_private_path(const struct hide_policy *policy, const char *dir,
				 const char *name)
{
	for (size_t i = 0; i < policy->private_count; i++) {
		const char *place = policy->privates[i].path;
		const char *rest = str_after(place, str_eq(dir, "/") ? "" : dir);

		if (path_is_within(dir, place) || (rest && *rest == '/' && str_eq(rest + 1, name)))
			return true;
	}
	return false;
}

bool hide_policy_is_named(const struct hide_policy *policy, const char *dir, const char *name)
{
	AUTO_FREE char *path =
		policy->named_path ? xasprintf("%s/%s", str_eq(dir, "/") ? "" : dir, name) : NULL;

	return path && path_is_within(policy->named_path, path);
}

void hide_policy_free(struct hide_policy *policy)
{
	ignore_free(&policy->hide);
	ignore_free(&policy->unhide);
	strv_free(&policy->glob_roots);
	for (size_t i = 0; i < policy->private_count; i++)
		free(policy->privates[i].path);
	free(policy->privates);
	*policy = (struct hide_policy){ 0 };
}
