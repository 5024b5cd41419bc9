#include "bridge/hide/decider.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "bridge/hide/folder.h"
#include "bridge/hide/secret_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"

struct share {
	char *name;
	struct folder *top;
};

struct judge {
	const struct hide_policy *policy;
	int root;
	struct strv tops;

	/* What is remembered. */
	struct folder *folders; /* the newest first, so each before its parent */
	struct share *shares;
	size_t share_count;
	size_t bytes;
	int64_t deadline;
};

struct judge *judge_new(const struct hide_policy *policy, int root)
{
	struct judge *judge = xcalloc(1, sizeof(*judge));

	*judge = (struct judge){ .policy = policy, .root = root };
	strv_extend(&judge->tops, strv_array(&policy->glob_roots));
	return judge;
}

static void forget(struct judge *judge)
{
	while (judge->folders) {
		struct folder *folder = judge->folders;

		judge->folders = folder->next;
		folder_free(folder);
	}
	while (judge->share_count > 0)
		free(judge->shares[--judge->share_count].name);
	judge->bytes = 0;
	judge->deadline = clock_deadline(JUDGE_MEMORY_MS);
}

void judge_free(struct judge *judge)
{
	forget(judge);
	strv_free(&judge->tops);
	free(judge->shares);
	free(judge);
}

void judge_refresh(struct judge *judge)
{
	if (judge->bytes > JUDGE_MEMORY_BYTES || clock_now_ms() >= judge->deadline)
		forget(judge);
}

void judge_add_top(struct judge *judge, const char *dir)
{
	if (strv_contains(&judge->tops, dir))
		return;
	strv_push(&judge->tops, dir);
	forget(judge);
}

static bool is_kernels(const struct judge *judge, const char *dir, const char *name)
{
	AUTO_FREE char *where = xasprintf("%s/%s", dir, name);
	AUTO_FD int fd = open_without_symlinks(judge->root, where, O_PATH | O_NOFOLLOW);
	struct statfs fs;

	return fd >= 0 && fstatfs(fd, &fs) == 0 &&
	       (fs.f_type == PROC_SUPER_MAGIC || fs.f_type == SYSFS_MAGIC);
}

/* A file in two shares has two paths, and a glob that matches either hides both. */
static const char *find_glob(const struct judge *judge, const struct folder *dir, bool is_dir)
{
	const char *glob = NULL;

	for (const struct folder *at = dir; at && !glob; at = at->parent)
		if (at->is_top)
			glob = hide_match(&judge->policy->hide, dir->names + at->depth,
					  dir->depth + 1 - at->depth, is_dir);
	return glob;
}

/* What no exception is made to. */
static struct verdict decide_firmly(const struct judge *judge, const struct folder *dir,
				    const struct judge_entry *entry)
{
	const char *glob;

	if (dir->within.reason == HIDE_PRIVATE || dir->within.reason == HIDE_KERNEL)
		return dir->within;
	if (hide_policy_is_private_file(judge->policy, entry->device, entry->inode) ||
	    hide_policy_is_private_path(judge->policy, dir->path, entry->name))
		return (struct verdict){ .reason = HIDE_PRIVATE };
	if (entry->device != dir->entry.device && is_kernels(judge, dir->where, entry->name))
		return (struct verdict){ .reason = HIDE_KERNEL };
	glob = find_glob(judge, dir, entry->is_dir);
	return (struct verdict){ .reason = glob ? HIDE_GLOB : HIDE_NOT, .rule = glob };
}

/* The path of name in dir, or else of dir, from the top of the made-up folder that dir is in. */
static char *made_up_path(const struct folder *dir, const char *name)
{
	struct buf path = { 0 };

	for (size_t i = dir->made_up->depth; i < dir->depth; i++)
		buf_printf(&path, "%s%s", path.len > 0 ? "/" : "", dir->names[i]);
	if (name)
		buf_printf(&path, "%s%s", path.len > 0 ? "/" : "", name);
	return buf_take(&path);
}

/* Of a real git folder, nothing shows but through a made-up one. */
static struct verdict decide_in_git_dir(const struct folder *dir, const struct judge_entry *entry)
{
	AUTO_FREE char *path = dir->made_up ? made_up_path(dir, entry->name) : NULL;

	if (!path || !made_up_shows(path, entry->is_dir))
		return (struct verdict){ .reason = HIDE_GIT_FILE };
	return (struct verdict){ .made_up = true, .scrubbed = made_up_is_scrubbed(path) };
}

/* Git ignores nothing that it tracks. */
static struct verdict spare_tracked(const struct folder *dir, bool is_dir, struct verdict verdict)
{
	AUTO_FREE char *path = folder_tracked_path(dir);

	if (tracked_has(&dir->repository->tracked, path, is_dir))
		return (struct verdict){ 0 };
	verdict.ajar = is_dir && tracked_has_beneath(&dir->repository->tracked, path);
	return verdict;
}

static bool is_tracked(const struct folder *dir, bool is_dir)
{
	AUTO_FREE char *path = dir->repository ? folder_tracked_path(dir) : NULL;

	return path && tracked_has(&dir->repository->tracked, path, is_dir);
}

static const char *find_local_mark(const struct folder *dir)
{
	unsigned marks = dir->repository ? dir->repository->local_marks : 0;
	AUTO_FREE char *path = marks ? folder_tracked_path(dir) : NULL;

	if (path)
		marks &= tracked_marks(&dir->repository->tracked, path);
	if (marks == 0)
		return NULL;
	return marks & TRACKED_SKIP_WORKTREE ? "skip-worktree" : "assume-unchanged";
}

/* What the unhiding of a folder does not lift. */
static struct verdict find_secret(const struct folder *dir, const struct judge_entry *entry)
{
	const char *rule = hide_secret_name(dir->entry.name, entry->name);

	if (rule)
		return (struct verdict){ .reason = HIDE_SECRET, .rule = rule };
	if (entry->is_dir)
		return (struct verdict){ 0 };
	rule = hide_secret_if_untracked(entry->name);
	if (rule && !is_tracked(dir, false))
		return (struct verdict){ .reason = HIDE_SECRET, .rule = rule };
	rule = find_local_mark(dir);
	if (rule)
		return (struct verdict){ .reason = HIDE_LOCAL, .rule = rule };
	rule = folder_filters(dir);
	return (struct verdict){ .reason = rule ? HIDE_FILTERED : HIDE_NOT, .rule = rule };
}

static struct verdict decide_by_default(const struct judge *judge, const struct folder *dir,
					const struct judge_entry *entry)
{
	struct verdict verdict = find_secret(dir, entry);

	if (verdict.reason != HIDE_NOT)
		return verdict;
	verdict = dir->within;
	if (verdict.reason == HIDE_NOT && !dir->unhidden) {
		verdict.rule = folder_ignores(dir, entry->is_dir);
		verdict.reason = verdict.rule ? HIDE_IGNORED : HIDE_NOT;
	}
	if (verdict.reason == HIDE_IGNORED &&
	    hide_policy_is_named(judge->policy, dir->path, entry->name))
		return (struct verdict){ 0 };
	if (verdict.reason == HIDE_NOT || verdict.reason == HIDE_SECRET || !dir->repository)
		return verdict;
	return spare_tracked(dir, entry->is_dir, verdict);
}

static bool is_unhidden(const struct judge *judge, const struct folder *dir, bool is_dir)
{
	size_t top = dir->share->depth;

	return hide_match(&judge->policy->unhide, dir->names + top, dir->depth + 1 - top, is_dir);
}

struct verdict judge_decide(struct judge *judge, struct folder *dir,
			    const struct judge_entry *entry)
{
	size_t top = dir->share->depth;
	struct verdict verdict;
	struct verdict in_git_dir;

	dir->names[dir->depth] = entry->name;
	verdict = decide_firmly(judge, dir, entry);
	if (verdict.reason == HIDE_NOT && dir->git_dir)
		verdict = decide_in_git_dir(dir, entry);
	if (verdict.reason != HIDE_NOT || is_unhidden(judge, dir, entry->is_dir))
		return verdict;
	in_git_dir = verdict;
	verdict = dir->git_dir ? dir->within : decide_by_default(judge, dir, entry);
	verdict.made_up = in_git_dir.made_up;
	verdict.scrubbed = in_git_dir.scrubbed;
	if (verdict_hides(verdict) && entry->is_dir)
		verdict.ajar = hide_leads_through(&judge->policy->unhide, dir->names + top,
						  dir->depth + 1 - top);
	return verdict;
}

/* Test keys are committed on purpose, and are in the history anyway. */
bool judge_doubts_content(struct judge *judge, struct folder *dir, const char *name)
{
	dir->names[dir->depth] = name;
	return !dir->git_dir && !is_tracked(dir, false) && !is_unhidden(judge, dir, false);
}

static struct folder *add_folder(struct judge *judge, struct folder *parent,
				 const struct judge_entry *entry)
{
	struct folder *folder = folder_new(parent, entry);

	folder->is_top = strv_contains(&judge->tops, folder->path);
	folder->next = judge->folders;
	judge->folders = folder;
	return folder;
}

static void ask(struct judge *judge, const struct folder *folder, struct facts *facts)
{
	int64_t slow_from = clock_deadline(JUDGE_MEMORY_MS / 2);

	(judge->policy->ask ?: facts_gather)(folder->path, facts);
	/* Or, on a slow disk, every name would find its rules already too old. */
	if (clock_now_ms() > slow_from)
		judge->deadline = clock_deadline(JUDGE_MEMORY_MS);
}

/* Whether the objects of a git folder would be hidden for good, if they were in a share. */
static bool withholds_objects(const struct judge *judge, const char *git_dir)
{
	AUTO_FREE char *objects = xasprintf("%s/objects/", git_dir);

	for (size_t i = 0; i < judge->tops.len; i++) {
		const char *top = judge->tops.items[i];

		if (path_is_within(git_dir, top) &&
		    hide_covers(&judge->policy->hide, objects + strlen(top)))
			return true;
	}
	return hide_policy_is_private_path(judge->policy, git_dir, "objects");
}

/* Nothing of the host's is there to be found, and it brings no rules. */
static void learn_made_up(struct judge *judge, struct folder *folder)
{
	folder->made_up = folder->made_up ?: folder;
	judge->bytes += folder_learn(folder, &(struct facts)FACTS_INIT);
}

static void learn_in_share(struct judge *judge, struct folder *folder)
{
	AUTO(facts_free) struct facts facts = FACTS_INIT;
	AUTO_FD int fd = open_without_symlinks(judge->root, folder->where, O_PATH | O_NOFOLLOW);
	struct stat st;

	folder->lost = fd < 0 || fstat(fd, &st) < 0 || st.st_dev != folder->entry.device ||
		       st.st_ino != folder->entry.inode;
	if (!folder->lost)
		facts_gather_nearby(fd, &facts);
	if (facts.is_top) {
		facts_free(&facts);
		ask(judge, folder, &facts);
	}
	judge->bytes += folder_learn(folder, &facts);
	if (facts.is_git_dir && !facts.is_linked && folder->git_dir == folder)
		folder->made_up = folder;
	folder->makes_up_dot_git = *facts.common_dir && !withholds_objects(judge, facts.common_dir);
}

/* A folder that git ignores whole was shared on purpose, so that repository has no say in it. */
static void pass_ignore_rules(const struct folder *dir, struct folder *folder)
{
	struct verdict verdict = { HIDE_IGNORED,
				   .rule = dir->within.rule ?: folder_ignores(dir, true) };

	if (!verdict.rule)
		return;
	if (spare_tracked(dir, true, verdict).ajar)
		folder->within = verdict;
	else
		folder->repository = NULL;
}

/* Takes one step from the host's root towards a share. */
static struct folder *approach(struct judge *judge, struct folder *dir, const char *name)
{
	AUTO(facts_free) struct facts facts = FACTS_INIT;
	struct folder *folder;

	ask(judge, dir, &facts);
	judge->bytes += folder_learn(dir, &facts);
	if (hide_policy_is_private_file(judge->policy, facts.device, facts.inode))
		dir->within = (struct verdict){ .reason = HIDE_PRIVATE };
	dir->names[dir->depth] = name;
	folder = add_folder(judge, dir, &(struct judge_entry){ .name = name, .is_dir = true });
	if (dir->within.reason == HIDE_NOT || dir->within.reason == HIDE_IGNORED)
		pass_ignore_rules(dir, folder);
	else
		folder->within = dir->within;
	return folder;
}

struct folder *judge_enter_share(struct judge *judge, const struct judge_entry *share,
				 const char *where, const char *origin)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct folder *top = add_folder(judge, NULL, share);

	strv_split(&names, origin, strlen(origin), '/');
	for (size_t i = 0; i < names.len; i++)
		top = approach(judge, top, names.items[i]);
	top->entry.device = share->device;
	top->entry.inode = share->inode;
	top->where = xstrdup(where);
	top->share = top;
	top->is_top = true;
	if (hide_policy_is_private_file(judge->policy, share->device, share->inode))
		top->within.reason = HIDE_PRIVATE;
	else if (is_kernels(judge, where, "."))
		top->within.reason = HIDE_KERNEL;
	learn_in_share(judge, top);
	judge->shares = xreallocarray(judge->shares, judge->share_count + 1, sizeof(struct share));
	judge->shares[judge->share_count++] = (struct share){ xstrdup(share->name), top };
	return top;
}

struct folder *judge_find_share(struct judge *judge, const struct judge_entry *share)
{
	for (size_t i = judge->share_count; i-- > 0;) {
		struct folder *top = judge->shares[i].top;

		if (top->entry.inode == share->inode && top->entry.device == share->device &&
		    str_eq(judge->shares[i].name, share->name))
			return top->lost ? NULL : top;
	}
	return NULL;
}

/* A folder that takes another's name does not take its rules. */
static int compare_folders(const void *left, const void *right)
{
	const struct judge_entry *a = &((const struct folder *)left)->entry;
	const struct judge_entry *b = &((const struct folder *)right)->entry;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return strcmp(a->name, b->name);
}

struct folder *judge_enter(struct judge *judge, struct folder *dir, const struct judge_entry *entry)
{
	struct folder key = { .entry = *entry };
	struct folder **known = tfind(&key, &dir->children, compare_folders);
	struct verdict verdict;
	struct folder *folder;

	if (known)
		return *known;
	verdict = judge_decide(judge, dir, entry);
	if (verdict_hides(verdict))
		return NULL;
	folder = add_folder(judge, dir, entry);
	folder->where = xasprintf("%s/%s", dir->where, entry->name);
	folder->within = (struct verdict){ .reason = verdict.reason, .rule = verdict.rule };
	folder->unhidden |= is_unhidden(judge, dir, true);
	if (entry->device == MADE_UP_DEVICE)
		learn_made_up(judge, folder);
	else
		learn_in_share(judge, folder);
	/* One that is lost may be back in a moment. */
	if (!folder->lost && !tsearch(folder, &dir->children, compare_folders))
		abort(); /* out of memory, as in xcalloc() */
	return folder;
}

bool judge_open_made_up(const struct judge *judge, const struct folder *dir, const char *name,
			bool reads, struct made_up_file *out)
{
	const struct folder *top = dir->made_up;
	AUTO_FREE char *path = top ? made_up_path(dir, name) : NULL;
	struct made_up_question question = { .dir = dir->path, .path = path ?: "", .reads = reads };

	if (top)
		question.dir = top->entry.device == MADE_UP_DEVICE ? top->parent->path : top->path;
	else if (!dir->makes_up_dot_git || !name || !str_eq(name, ".git"))
		return false;
	*out = (judge->policy->ask_made_up ?: made_up_open)(&question);
	return true;
}

bool judge_has_lost(const struct folder *folder)
{
	return folder->lost;
}
