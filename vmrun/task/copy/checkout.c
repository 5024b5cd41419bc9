/*
 * Turns what seeding gave a task back into a checkout with no files: a git folder for the top and
 * for each submodule, with the refs that were offered. Everything comes from the task's own base
 * and the request for its guest, and nothing from the user's checkout.
 */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/strset.h"
#include "common/os/dir.h"
#include "common/wire/guest.h"
#include "common/wire/lfs.h"
#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/task/copy/plan.h"
#include "vmrun/task/project_layer/history.h"

#define GLOBAL_IGNORE "info/global-ignore"

struct maker {
	struct copy_plan *plan;
	const struct seed *seed;
	const struct msg *request;
	char *top; /* in the copy */
	struct strset folders;
	struct buf shallow;
	struct buf tips;
};

static void maker_free(struct maker *maker)
{
	free(maker->top);
	strset_free(&maker->folders);
	buf_free(&maker->shallow);
	buf_free(&maker->tips);
}

/* Adds each folder that leads to a slash in path. */
static void add_parents(struct maker *maker, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);

		if (strset_add(&maker->folders, folder))
			plan_add(maker->plan, ENTRY_FOLDER, folder, "");
	}
}

static void add_text(struct maker *maker, const char *git_dir, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", git_dir, name);

	add_parents(maker, path);
	plan_add_text(maker->plan, path, text);
}

/* Adds a file of the store's, which is in dir, to a folder in the top's git folder. */
static void add_stored(struct maker *maker, const char *folder, const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/.git/%s/%s", maker->top, folder, name);
	struct entry *entry;

	add_parents(maker, path);
	entry = plan_add(maker->plan, ENTRY_FILE, path, plan_key(name).text);
	entry->source = SOURCE_STORE;
	entry->dir = dir;
	entry->name_at = strlen(path) - strlen(name);
}

static int add_packs(struct maker *maker, const char *objects, struct err *err)
{
	AUTO_FREE char *packs = xasprintf("%s/pack", objects);
	const char *dir = plan_keep(maker->plan, packs);
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (str_ends_with(names.items[i], ".pack") || str_ends_with(names.items[i], ".idx"))
			add_stored(maker, "objects/pack", dir, names.items[i]);
	return 0;
}

static int add_lfs(struct maker *maker, const char *objects, struct err *err)
{
	AUTO_FREE char *lfs = xasprintf("%s/" LFS_DIR, objects);
	const char *dir = plan_keep(maker->plan, lfs);
	AUTO(strv_free) struct strv ids = { 0 };

	if (dir_list(dir, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		const char *id = ids.items[i];
		AUTO_FREE char *folder = strlen(id) == LFS_ID_LEN
						 ? xasprintf("lfs/objects/%.2s/%.2s", id, id + 2)
						 : NULL;

		if (folder)
			add_stored(maker, folder, dir, id);
	}
	return 0;
}

static int add_history(struct maker *maker, const char *objects, struct err *err)
{
	const struct seed *seed = maker->seed;
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/", seed->task);
	AUTO_FREE char *path = xasprintf("%s/.git/objects/pack", maker->top);
	AUTO(ref_list_free) struct ref_list refs = { 0 };

	if (refs_read(seed->project, prefix, &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < refs.len; i++)
		if (str_after(refs.items[i].name, "given/") ||
		    str_after(refs.items[i].name, "modules/"))
			buf_printf(&maker->tips, "%s\n", refs.items[i].oid);
	for (size_t i = 0; i < seed->offered.tips.len; i++)
		buf_printf(&maker->tips, "%s\n", seed->offered.tips.items[i]);
	if (maker->tips.len > 0)
		plan_add_history(maker->plan, path,
				 &(struct history_source){ seed->checkout->common_dir, objects,
							   buf_str(&maker->shallow),
							   maker->tips.data, .is_needed = true });
	return 0;
}

static int add_objects(struct maker *maker, bool has_start, struct err *err)
{
	const struct seed *seed = maker->seed;
	AUTO_FREE char *base = task_base_dir(seed->project, seed->task);
	AUTO_FREE char *written = xasprintf("%s/objects", base);
	AUTO_FREE char *objects = realpath(written, NULL);
	AUTO_FREE char *own = project_task_objects(seed->project, seed->task);

	if (!objects)
		return err_sys(err, "cannot open %s", written);
	/* In a partial store, to have a commit is not to have its files. So its packs go whole. */
	if ((msg_get(maker->request, "partial") ? add_packs(maker, objects, err)
						: add_history(maker, objects, err)) < 0 ||
	    (has_start && add_packs(maker, own, err) < 0))
		return -1;
	return add_lfs(maker, objects, err);
}

/* Adds the refs and ignore rules that were offered for the repository at path, if any were. */
static void add_offer(struct maker *maker, const char *path, const char *git_dir)
{
	AUTO(strv_free) struct strv paths = { 0 };

	msg_get_list(maker->request, "offer", &paths);
	for (size_t i = 0; i < paths.len; i++) {
		AUTO(strv_free) struct strv lines = { 0 };
		AUTO_FREE char *refs = NULL, *exclude = NULL, *origin_head = NULL, *line = NULL;

		if (!str_eq(paths.items[i], path))
			continue;
		refs = msg_dup_nth(maker->request, "offer_refs", i);
		exclude = msg_dup_nth(maker->request, "offer_exclude", i);
		origin_head = msg_dup_nth(maker->request, "offer_origin_head", i);
		line = xasprintf("ref: %s\n", origin_head);
		add_text(maker, git_dir, "packed-refs", refs);
		add_text(maker, git_dir, "info/exclude", exclude);
		if (origin_head[0])
			add_text(maker, git_dir, "refs/remotes/origin/HEAD", line);
		strv_split(&lines, refs, strlen(refs), '\n');
		for (size_t j = 0; j < lines.len; j++)
			if (str_hex_len(lines.items[j]) == OID_HEX_LEN)
				buf_printf(&maker->tips, "%.*s\n", OID_HEX_LEN, lines.items[j]);
	}
}

/* head is the content of HEAD, and settings is added to config. */
static void add_repository(struct maker *maker, const char *path, const char *head,
			   const char *settings)
{
	AUTO_FREE char *git_dir = xasprintf("%s/%s%s.git", maker->top, path, path[0] ? "/" : "");
	AUTO_FREE char *line = xasprintf("%s\n", head);
	AUTO_FREE char *config = xasprintf(
		"[core]\n\trepositoryFormatVersion = 0\n\tsparseCheckout = false\n%s%s", settings,
		msg_get(maker->request, "partial") ? "[remote \"absent\"]\n\tpromisor = true\n"
						   : "");

	for (const char *const *name = ARGV("refs/", "objects/pack/"); *name; name++) {
		AUTO_FREE char *folder = xasprintf("%s/%s", git_dir, *name);

		add_parents(maker, folder);
	}
	add_text(maker, git_dir, "HEAD", line);
	add_text(maker, git_dir, "config", config);
	if (maker->shallow.len > 0)
		add_text(maker, git_dir, "shallow", maker->shallow.data);
	add_offer(maker, path, git_dir);
}

/* A branch's name can hold a quote, but no backslash or line end. */
static char *escape_quotes(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++)
		buf_printf(&out, "%s%c", *text == '"' ? "\\" : "", *text);
	return buf_take(&out);
}

/* The branch that the user is on ranks first when refs are offered. NULL if it was not offered. */
static char *offered_head(const struct maker *maker)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO_FREE char *line = NULL;
	struct err ignored;

	git_for_checkout(maker->seed->checkout, &git);
	if (git_run_lines(&git, ARGV("symbolic-ref", "--quiet", "HEAD"), NULL, &lines, &ignored) <
		    0 ||
	    lines.len != 1)
		return NULL;
	line = xasprintf(" %s\n", lines.items[0]);
	if (!strstr(msg_get(maker->request, "offer_refs") ?: "", line))
		return NULL;
	return xasprintf("ref: %s", lines.items[0]);
}

/*
 * The project's layer is built from what a local branch reaches, and that branch may not have been
 * offered. So one stands in for it, under a name that is never offered.
 */
static void add_own_commit(struct maker *maker, const char *git_dir)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *commit = NULL, *line = NULL;

	history_open(maker->seed->checkout, &git);
	commit = maker->seed->base ? history_own_commit(&git, maker->seed->base) : NULL;
	if (!commit)
		return;
	line = xasprintf("%s\n", commit);
	add_text(maker, git_dir, "refs/heads/" GUEST_BRANCH, line);
}

static void add_top(struct maker *maker)
{
	const struct msg *request = maker->request;
	const char *sparse = msg_get(request, "sparse");
	AUTO_FREE char *git_dir = xasprintf("%s/.git", maker->top);
	AUTO_FREE char *head = offered_head(maker);
	AUTO(strv_free) struct strv tracking = { 0 };
	AUTO(buf_free) struct buf settings = { 0 };

	buf_printf(&settings,
		   "\texcludesFile = .git/" GLOBAL_IGNORE "\n"
		   "\tsparseCheckout = %d\n\tsparseCheckoutCone = %d\n"
		   "[lfs]\n\tstorage = lfs\n"
		   "[remote \"origin\"]\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n",
		   sparse != NULL, msg_get(request, "sparse_cone") != NULL);
	msg_get_list(request, "tracking", &tracking);
	for (size_t i = 0; i < tracking.len; i++) {
		AUTO_FREE char *name = escape_quotes(tracking.items[i]);

		buf_printf(&settings,
			   "[branch \"%s\"]\n\tremote = origin\n\tmerge = \"refs/heads/%s\"\n",
			   name, name);
	}
	add_repository(maker, "", head ?: maker->seed->base ?: "ref: refs/heads/main", settings.data);
	add_own_commit(maker, git_dir);
	add_text(maker, git_dir, GLOBAL_IGNORE, msg_get(request, "ignore") ?: "");
	if (sparse)
		add_text(maker, git_dir, "info/sparse-checkout", sparse);
}

/* A submodule borrows the top's objects and LFS content. */
static void add_module(struct maker *maker, const char *path, const char *head)
{
	AUTO_FREE char *git_dir = xasprintf("%s/%s/.git", maker->top, path);
	AUTO_FREE char *settings = NULL, *alternates = NULL;
	AUTO(buf_free) struct buf top = { 0 };

	buf_puts(&top, "../");
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		buf_puts(&top, "../");
	settings = xasprintf("[lfs]\n\tstorage = ../%s.git/lfs\n", top.data);
	alternates = xasprintf("../../%s.git/objects\n", top.data);
	add_repository(maker, path, head, settings);
	add_text(maker, git_dir, "objects/info/alternates", alternates);
}

static void describe(const struct maker *maker, const char *start)
{
	const struct task *task = maker->plan->order.task;
	struct msg *offer = &maker->plan->offer;

	msg_add(offer, "project", maker->seed->project->id);
	msg_add(offer, "checkout", maker->top);
	if (task->subfolder)
		msg_add(offer, "subfolder", task->subfolder);
	if (maker->seed->base)
		msg_add(offer, "base", maker->seed->base);
	if (start)
		msg_add(offer, "start", start);
	if (msg_get(maker->request, "head"))
		msg_add_u64(offer, "start_is_work", 1);
	if (!msg_get(maker->request, "offer"))
		msg_add_u64(offer, "hides_refs", 1);
}

int plan_add_checkout(struct copy_plan *plan, struct err *err)
{
	const struct seed *seed = plan->order.seed;
	const struct msg *request = &seed->request;
	const char *start = msg_get(request, "head") ?: msg_get(request, "dirty");
	const char *name = strrchr(seed->checkout->top, '/') + 1;
	AUTO(maker_free)
	struct maker maker = { plan, seed, request,
			       .top = xasprintf(COPY_CHECKOUT "/%s", name[0] ? name : "repo") };
	AUTO(strv_free) struct strv shallow = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv heads = { 0 };

	msg_get_list(request, "shallow", &shallow);
	strv_sort(&shallow);
	for (size_t i = 0; i < shallow.len; i++)
		buf_printf(&maker.shallow, "%s\n", shallow.items[i]);
	add_top(&maker);
	msg_get_list(request, "module", &paths);
	msg_get_list(request, "module_head", &heads);
	for (size_t i = 0; i < paths.len; i++)
		add_module(&maker, paths.items[i], heads.items[i]);
	describe(&maker, start);
	return add_objects(&maker, start != NULL, err);
}
