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

static void add_private(struct hide_policy *policy, const char *path)
{
	struct private_place place = { .path = resolve(path) };
	struct stat st;

	if (stat(path, &st) == 0) {
		place.device = st.st_dev;
		place.inode = st.st_ino;
	}
	policy->privates =
		xreallocarray(policy->privates, policy->private_count + 1, sizeof(place));
	policy->privates[policy->private_count++] = place;
}

static int parse_word(struct hide_policy *policy, const char *word, struct err *err)
{
	const char *value = strchrnul(word, '=') + 1;

	if (str_after(word, POLICY_HIDE))
		return hide_add(&policy->hide, value, err);
	if (str_after(word, POLICY_UNHIDE))
		return hide_add(&policy->unhide, value, err);
	if (str_after(word, POLICY_TOP))
		strv_push(&policy->tops, value);
	else if (str_after(word, POLICY_PRIVATE))
		add_private(policy, value);
	else if (str_after(word, POLICY_WANTED))
		str_replace(&policy->wanted, value);
	else
		return err_set(err, "'%s' says nothing about what to hide", word);
	return 0;
}

int hide_policy_parse(struct hide_policy *policy, const char *const *words, struct err *err)
{
	for (; *words; words++)
		if (parse_word(policy, *words, err) < 0)
			return -1;
	return 0;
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

bool hide_policy_wants(const struct hide_policy *policy, const char *dir, const char *name)
{
	AUTO_FREE char *path =
		policy->wanted ? xasprintf("%s/%s", str_eq(dir, "/") ? "" : dir, name) : NULL;

	return path && path_is_within(policy->wanted, path);
}

void hide_policy_free(struct hide_policy *policy)
{
	hide_free(&policy->hide);
	hide_free(&policy->unhide);
	strv_free(&policy->tops);
	for (size_t i = 0; i < policy->private_count; i++)
		free(policy->privates[i].path);
	free(policy->privates);
	free(policy->wanted);
	*policy = (struct hide_policy){ 0 };
}
