#include "vmrun/state/store/share_links.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/copies.h"

/* The clone and the folders above it, short of the root, where the guest's system is. */
static const char *const guest_folders[] = { GUEST_REPO, GUEST_HOME, "/home" };

/* One of the folders above the checkout, and the guest's that is as far above the clone. */
struct level {
	size_t up;
	const char *host;
	const char *way_down; /* the name in it that leads to the checkout */
};

/* An empty name stands for each folder in target. */
static void add_link(struct msg *request, const struct level *level, const char *name,
		     const char *target)
{
	AUTO_FREE char *path = xasprintf("%s/%s", guest_folders[level->up], name);

	/* A read-only ~/.cache or ~/.cargo would break the guest's tools. */
	if (name[0] == '.')
		return;
	msg_add(request, "link", path);
	msg_add(request, "link_target", target);
}

static bool leads_to(const char *path, const char *dir)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real && str_eq(real, dir);
}

/* For a share below the level, beside the way to the checkout. */
static void link_share(const struct share *share, const struct level *level, struct msg *request)
{
	AUTO_FREE char *target = xasprintf("/" GUEST_FS_SHARES "/%s", share->name);
	AUTO_FREE char *namesake = xasprintf("%s/%s", level->host, share->name);
	const char *rest = str_after(share->dir, level->host);

	if (rest && rest[0] == '/' && !path_is_within(rest + 1, level->way_down))
		add_link(request, level, rest + 1, target);
	/* The user's ../lib may be a symlink, which gave the share its name. */
	if (!str_eq(namesake, share->dir) && leads_to(namesake, share->dir))
		add_link(request, level, share->name, target);
}

/* For a share that holds the whole level. The user's ~/bin or ~/go must not become the guest's. */
static void link_contents(const struct share *share, const struct level *level, struct msg *request)
{
	AUTO_FREE char *target = NULL;

	if (!path_is_within(level->host, share->dir) ||
	    leads_to(getenv("HOME") ?: "/", level->host))
		return;
	target = xasprintf("/" GUEST_FS_SHARES "/%s%s", share->name,
			   level->host + (str_eq(share->dir, "/") ? 0 : strlen(share->dir)));
	add_link(request, level, level->way_down, guest_folders[level->up - 1]);
	add_link(request, level, "", target);
}

static bool is_in_lost_share(const struct task *task, const char *target)
{
	const char *rest = str_after(target, "/" GUEST_FS_SHARES "/");
	AUTO_FREE char *name = rest ? xstrndup(rest, strcspn(rest, "/")) : NULL;

	return name && !shares_find(&task->shares, name);
}

/* Only the sender knows where the shares lie. Each copy lists the links of all that it then had. */
static void add_senders_links(const struct task *task, const char *copy, struct msg *request)
{
	AUTO_FREE char *path = xasprintf("%s/" COPY_OFFER, copy);
	AUTO(strv_free) struct strv links = { 0 };
	AUTO(strv_free) struct strv targets = { 0 };
	AUTO(msg_free) struct msg offer = { 0 };
	struct err ignored;

	file_read(path, MSG_BODY_MAX, &offer.body, &ignored);
	msg_get_list(&offer, "link", &links);
	msg_get_list(&offer, "link_target", &targets);
	for (size_t i = 0; i < MIN(links.len, targets.len); i++) {
		if (is_in_lost_share(task, targets.items[i]))
			continue;
		msg_add(request, "link", links.items[i]);
		msg_add(request, "link_target", targets.items[i]);
	}
}

void share_links_add(const struct task *task, struct msg *request)
{
	const struct shares *shares = &task->shares;
	AUTO_FREE char *copy =
		shares->len > 0 ? copies_find(task, shares->items[shares->len - 1].dir) : NULL;
	AUTO_FREE char *dir = xstrdup(task->repo);

	if (copy) {
		add_senders_links(task, copy, request);
		return;
	}
	for (size_t up = 1; up < ARRAY_LEN(guest_folders); up++) {
		char *slash = strrchr(dir, '/');
		struct level level;

		if (!slash)
			return;
		*slash = '\0';
		level = (struct level){ up, dir, slash + 1 };
		for (size_t i = 0; i < task->shares.len; i++)
			if (!str_eq(task->shares.items[i].dir, task->repo))
				link_share(&task->shares.items[i], &level, request);
		for (size_t i = 0; i < task->shares.len; i++)
			link_contents(&task->shares.items[i], &level, request);
	}
}
