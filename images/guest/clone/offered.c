#include "images/guest/clone/offered.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/wire/git.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/offered_record.h"

#define UPDATE_PATIENCE_MS 5000
#define UPDATE_PAUSE_US 250000

/* One repository's part of the request. */
struct offer {
	const struct user *user;
	const char *repo;
	const char *refs;
	const char *origin_head;
	const char *exclude;
};

typedef int offer_fn(const struct offer *offer, struct err *err);

static int for_each_offer(const struct msg *request, const struct user *user, const char *repo,
			  offer_fn *apply, struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv refs = { 0 };
	AUTO(strv_free) struct strv heads = { 0 };
	AUTO(strv_free) struct strv excludes = { 0 };

	msg_get_list(request, "offer", &paths);
	msg_get_list(request, "offer_refs", &refs);
	msg_get_list(request, "offer_origin_head", &heads);
	msg_get_list(request, "offer_exclude", &excludes);
	if (refs.len != paths.len || heads.len != paths.len || excludes.len != paths.len)
		return err_set(err, "the request does not describe each offer in full");
	for (size_t i = 0; i < paths.len; i++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", repo, paths.items[i]);
		AUTO_FREE char *borrows = xasprintf("%s/.git/objects/info/alternates", dir);
		const struct offer offer = { user, dir, refs.items[i], heads.items[i],
					     excludes.items[i] };

		/* A submodule may be outside the sparse checkout, or new since the launch. */
		if (file_exists(borrows) && apply(&offer, err) < 0)
			return err_wrap(err, "cannot give %s its branches and tags", dir);
	}
	return 0;
}

static int write_text(const char *dir, const char *name, const char *text, int mode,
		      struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO_FD int fd = text[0] ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0644) : -1;

	if (text[0] && (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0))
		return err_sys(err, "cannot write %s", path);
	return 0;
}

static int set_origin_head(const struct offer *offer, struct err *err)
{
	AUTO_FREE char *folder = xasprintf("%s/.git/refs/remotes/origin", offer->repo);
	AUTO_FREE char *line = xasprintf("ref: %s\n", offer->origin_head);

	if (!offer->origin_head[0])
		return 0;
	/* `git pack-refs` removes it when it is empty. */
	mkdir(folder, 0755);
	return write_text(folder, "HEAD", line, O_TRUNC, err);
}

static int install(const struct offer *offer, struct err *err)
{
	if (write_text(offer->repo, ".git/" OFFERED_RECORD, offer->refs, O_TRUNC, err) < 0 ||
	    write_text(offer->repo, ".git/packed-refs", offer->refs, O_TRUNC, err) < 0 ||
	    write_text(offer->repo, ".git/info/exclude", offer->exclude, O_APPEND, err) < 0)
		return -1;
	return set_origin_head(offer, err);
}

/* In git's default place for it, where it holds for every repository, as it does on the host. */
static int install_global_ignore(const char *home, const char *rules, struct err *err)
{
	AUTO_FREE char *lines = NULL;

	if (!rules[0])
		return 0;
	for (const char *const *name = ARGV(".config", ".config/git"); *name; name++) {
		AUTO_FREE char *folder = xasprintf("%s/%s", home, *name);

		mkdir(folder, 0755);
	}
	/* The image may have rules there, with no line end after the last. */
	lines = xasprintf("\n%s", rules);
	return write_text(home, ".config/git/ignore", lines, O_APPEND, err);
}

int offered_install(const struct msg *request, const struct user *user, const char *repo,
		    struct err *err)
{
	AUTO(strv_free) struct strv tracking = { 0 };

	msg_get_list(request, "tracking", &tracking);
	for (size_t i = 0; i < tracking.len; i++) {
		const char *branch = tracking.items[i];
		AUTO_FREE char *ref = xasprintf("refs/heads/%s", branch);

		if (gitdir_add_setting_of(repo, "branch", branch, "remote", "origin", err) < 0 ||
		    gitdir_add_setting_of(repo, "branch", branch, "merge", ref, err) < 0)
			return -1;
	}
	if (install_global_ignore(user->home, msg_get(request, "ignore") ?: "", err) < 0)
		return -1;
	return for_each_offer(request, user, repo, install, err);
}

struct update {
	struct strv lines;          /* of the new offer */
	struct strset wanted;       /* the names in it */
	struct offered_record ours; /* the earlier offers */
};

static void update_free(struct update *update)
{
	strv_free(&update->lines);
	strset_free(&update->wanted);
	offered_record_free(&update->ours);
}

/* Comes before any ref moves, so that no save takes a moved ref for work. */
static int record_new(const struct offer *offer, struct update *update, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < update->lines.len; i++) {
		const char *line = update->lines.items[i];

		if (offered_record_name(line) && !offered_record_has(&update->ours, line))
			buf_printf(&text, "%s\n", line);
	}
	return write_text(offer->repo, ".git/" OFFERED_RECORD, buf_str(&text), O_APPEND, err);
}

/* Two scripts for update-ref, since "a" must go before "a/b" can come. */
struct plan {
	struct strv movable;   /* "NAME ID" of each ref that is as it was offered, sorted */
	struct strset kept;    /* the names that are not ours to change */
	struct strset folders; /* those that the kept names lie in */
	struct buf deletions;
	struct buf updates;
};

static void plan_free(struct plan *plan)
{
	strv_free(&plan->movable);
	strset_free(&plan->kept);
	strset_free(&plan->folders);
	buf_free(&plan->deletions);
	buf_free(&plan->updates);
}

/* line is "ID NAME", and then " *" if the ref is checked out, which no offered line ends in. */
static void plan_existing(struct update *update, const char *line, struct plan *plan)
{
	const char *rest = offered_record_name(line) ?: "";
	AUTO_FREE char *name = xstrndup(rest, strcspn(rest, " "));

	if (!offered_record_has(&update->ours, line)) {
		strset_add(&plan->kept, name);
		for (char *slash; (slash = strrchr(name, '/'));) {
			*slash = '\0';
			strset_add(&plan->folders, name);
		}
	} else if (strset_has(&update->wanted, name)) {
		strv_push_owned(&plan->movable, xasprintf("%s %.*s", name, OID_HEX_LEN, line));
	} else {
		buf_printf(&plan->deletions, "delete %s %.*s\n", name, OID_HEX_LEN, line);
	}
}

/* Whether a kept ref has this name, or one that it cannot stand beside. */
static bool is_blocked(const struct plan *plan, const char *name)
{
	AUTO_FREE char *above = xstrdup(name);

	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0')
		if (strset_has(&plan->kept, above))
			return true;
	return strset_has(&plan->folders, name);
}

static int compare_start(const void *start, const void *item)
{
	return strncmp(start, *(char *const *)item, strlen(start));
}

/* The old id makes git refuse, should the task move the ref meanwhile. */
static void plan_offered(const char *line, struct plan *plan)
{
	const char *name = offered_record_name(line);
	AUTO_FREE char *start = xasprintf("%s ", name);
	char *const *found = bsearch(start, strv_array(&plan->movable), plan->movable.len,
				     sizeof(char *), compare_start);
	const char *old = found ? *found + strlen(start) : NULL_OID;

	if (!str_after(line, old) && !is_blocked(plan, name))
		buf_printf(&plan->updates, "update %s %.*s %s\n", name, OID_HEX_LEN, line, old);
}

static int run_script(const struct git *git, const struct buf *script, struct err *err)
{
	const char *const *args = ARGV("update-ref", "--no-deref", "-m", "vmrun send", "--stdin");

	return script->len > 0 ? git_run_lines(git, args, script, NULL, err) : 0;
}

static int try_update(const struct offer *offer, struct update *update, struct err *err)
{
	const char *format = "--format=%(objectname) %(refname)%(if)%(worktreepath)%(then) *%(end)";
	AUTO(strv_free) struct strv existing = { 0 };
	AUTO(plan_free) struct plan plan = { 0 };
	AUTO(git_free) struct git git = { 0 };

	git_for_user(offer->user, offer->repo, &git);
	if (git_run_lines(&git, ARGV("for-each-ref", format), NULL, &existing, err) < 0)
		return -1;
	for (size_t i = 0; i < existing.len; i++)
		plan_existing(update, existing.items[i], &plan);
	strv_sort(&plan.movable);
	for (size_t i = 0; i < update->lines.len; i++)
		if (offered_record_name(update->lines.items[i]))
			plan_offered(update->lines.items[i], &plan);
	return run_script(&git, &plan.deletions, err) < 0 ? -1
							  : run_script(&git, &plan.updates, err);
}

/* It takes a moment until we see the host's new packs, and the agent may hold a ref's lock. */
static int update_refs(const struct offer *offer, struct err *err)
{
	AUTO_FREE char *git_dir = xasprintf("%s/.git", offer->repo);
	AUTO(update_free) struct update update = { 0 };
	int64_t deadline = clock_deadline(UPDATE_PATIENCE_MS);

	offered_record_read(git_dir, &update.ours);
	strv_split(&update.lines, offer->refs, strlen(offer->refs), '\n');
	for (size_t i = 0; i < update.lines.len; i++)
		if (offered_record_name(update.lines.items[i]))
			strset_add(&update.wanted, offered_record_name(update.lines.items[i]));
	if (record_new(offer, &update, err) < 0)
		return -1;
	while (try_update(offer, &update, err) < 0) {
		if (clock_left_ms(deadline) == 0)
			return -1;
		usleep(UPDATE_PAUSE_US);
	}
	return set_origin_head(offer, err);
}

int offered_update(const struct msg *request, const struct user *user, const char *repo,
		   struct err *err)
{
	return for_each_offer(request, user, repo, update_refs, err);
}
