#include "vmrun/state/project/seed.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/commit_files.h"
#include "vmrun/state/project/history_cache.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/launch_notes.h"
#include "vmrun/state/project/lfs_import.h"
#include "vmrun/state/project/seed_steps.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/project/transfer.h"

/* Each holds a folder of refs for every task. */
static const char *const ref_roots[] = { "refs/heads", "refs/vmrun" };

/* The name goes into paths that are removed, and into patterns. */
static int check_task(const char *task, struct err *err)
{
	if (task[0] == '\0' || task[strspn(task, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0')
		return err_set(err, "'%s' is not the name of a task", task);
	return 0;
}

static void seeding_free(struct seeding *seeding)
{
	checkout_shape_free(&seeding->shape);
	git_repository_free(seeding->repo);
	free(seeding->start);
	ref_list_free(&seeding->internal_refs);
	strv_free(&seeding->pointers);
}

static int make_base(const struct project *project, const char *task, struct err *err)
{
	AUTO_FD int lock = import_lock(project, err);

	return lock < 0 || task_base_upgrade(project, err) < 0
		       ? -1
		       : task_base_create(project, task, err);
}

static int make_object_folder(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FREE char *packs = xasprintf("%s/pack", objects);
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || dir_make(packs, 0700, err) < 0)
		return -1;
	return project_set_alternate(project, task, true, err);
}

/* Another task's base is in the store, but the checkout may have gained files or history of it. */
static bool needs_import(const struct seed *seed)
{
	AUTO_FREE char *commit = NULL;
	struct err ignored;

	return !seed->from || checkout_resolve(seed->checkout, seed->base, &commit, &ignored) == 0;
}

static int copy_base(struct seeding *seeding, struct err *err)
{
	const struct seed *seed = seeding->seed;
	const struct import_source source = { seed->checkout, &seeding->shape, seed->base };
	AUTO_FREE char *given = NULL;

	if (checkout_read_shape(seed->checkout, &seeding->shape, err) < 0)
		return -1;
	if (!seed->base)
		return offer_repository(seeding, "", &source, err);
	if (needs_import(seed) && import_base(seed->project, seed->task, &source, err) < 0)
		return err_wrap(err, "cannot copy the history of %s", seed->checkout->top);
	given = xasprintf("given/%s", seed->base);
	ref_list_push(&seeding->internal_refs, given, seed->base);
	ref_list_push(&seeding->internal_refs, "base", seed->base);
	return offer_repository(seeding, "", &source, err);
}

static int copy_start(struct seeding *seeding, struct err *err)
{
	const struct seed *seed = seeding->seed;
	AUTO(git_free) struct git git = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };

	buf_printf(&revs, "%s\n", seed->start);
	if (seed->base)
		buf_printf(&revs, "^%s\n", seed->base);
	for (size_t i = 0; i < seed->offered.tips.len; i++)
		buf_printf(&revs, "^%s\n", seed->offered.tips.items[i]);
	git_for_checkout(seed->checkout, &git);
	seeding->start = xstrdup(seed->start);
	return transfer_to_task(seed->project, &git, revs.data, seed->task, err);
}

static int choose_start(struct seeding *seeding, struct err *err)
{
	const struct seed *seed = seeding->seed;

	if (seed->start)
		return copy_start(seeding, err);
	if (seed->from && inherit_work(seeding, err) < 0)
		return err_wrap(err, "cannot start from task %s", seed->from);
	if (seed->twin && !seed->from)
		return inherit_start(seeding, seed->twin, seed->pinned, err) < 0
			       ? err_wrap(err, "cannot start as task %s did", seed->twin)
			       : 0;
	if (seed->changes == SEED_TAKE_CHANGES && dirty_commit(seeding, err) < 0)
		return err_wrap(err, "cannot take the uncommitted changes");
	if (seed->changes == SEED_MENTION_CHANGES)
		dirty_mention(seeding);
	return 0;
}

/* By this the guest tells whether the LFS files in the project's layer are still right. */
static void describe_missing_lfs(const struct seeding *seeding)
{
	AUTO_FREE char *paths = strv_join(&seeding->pointers, "\n");
	char digest[DIGEST_HEX_LEN + 1];

	if (seeding->pointers.len == 0)
		return;
	digest_hex(paths, strlen(paths), digest, DIGEST_HEX_LEN);
	msg_add(&seeding->seed->request, "lfs_missing", digest);
}

/* Adds what a checkout of commit needs besides history: LFS content and submodules. */
static int add_lfs_and_submodules(struct seeding *seeding, const char *commit, struct err *err)
{
	struct seed *seed = seeding->seed;
	const struct lfs_source lfs = { seed->checkout, &seeding->shape, seeding->repo, seed->base,
					"" };

	if (project_is_partial(seed->project) &&
	    commit_files_check_present(seeding->repo, commit, &seeding->shape, err) < 0)
		return -1;
	if ((seed->base &&
	     lfs_import(seed->project, seed->task, &lfs, &seeding->pointers, err) < 0) ||
	    submodules_provide(seeding, commit, err) < 0)
		return -1;
	describe_missing_lfs(seeding);
	launch_notes_add(&seed->notes, "LFS files left as pointers, as their content is not here",
			 &seeding->pointers, "; 'git lfs fetch' gets it");
	return 0;
}

/* latest is NULL to leave that branch alone. */
static int write_refs(const struct seeding *seeding, const char *latest, struct err *err)
{
	const struct seed *seed = seeding->seed;
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO_FREE char *objects = project_task_objects(seed->project, seed->task);
	AUTO_FREE char *branch = xasprintf("refs/heads/%s/latest", seed->task);
	AUTO_FREE char *head = xasprintf("%s/HEAD", seed->project->bare_clone);
	AUTO_FREE char *line = seed->base ? xasprintf("%s\n", seed->base) : NULL;
	AUTO_FD int lock = project_lock(seed->project, err);

	if (lock < 0)
		return -1;
	if (!file_exists(objects))
		return err_set(err, "task %s was purged meanwhile", seed->task);
	for (size_t i = 0; i < seeding->internal_refs.len; i++) {
		const struct ref *ref = &seeding->internal_refs.items[i];
		AUTO_FREE char *name = xasprintf("refs/vmrun/%s/%s", seed->task, ref->name);

		ref_list_push(&changes, name, ref->oid);
	}
	if (latest)
		ref_list_push(&changes, branch, latest);
	if (refs_write(seed->project, &changes, err) < 0)
		return -1;
	/* Git complains of an unborn HEAD, and no branch lasts, so it is detached. */
	return line ? file_replace(head, line, strlen(line), err) : 0;
}

/*
 * Call this only once the bare clone's HEAD is at this task's base: its former commit may be
 * pruned.
 */
static int prune_store(const struct seed *seed, struct err *err)
{
	AUTO_FD int lock = -1;

	if (!seed->base)
		return 0;
	lock = import_lock(seed->project, err);
	if (lock < 0 || task_base_upgrade(seed->project, err) < 0)
		return -1;
	return history_cache_prune(seed->project, err);
}

/* Comes last, since any import can change what the task lacks. */
static int describe_store(struct seed *seed, struct err *err)
{
	AUTO(strv_free) struct strv shallow = { 0 };

	if (shallow_read(seed->project, seed->task, &shallow, err) < 0)
		return -1;
	if (seed->base)
		msg_add(&seed->request, "base", seed->base);
	msg_add_list(&seed->request, "shallow", strv_array(&shallow));
	if (project_is_partial(seed->project))
		msg_add_u64(&seed->request, "partial", 1);
	return 0;
}

static void describe_start(const struct seeding *seeding)
{
	const struct checkout_shape *shape = &seeding->shape;
	struct seed *seed = seeding->seed;

	if (seeding->start)
		msg_add(&seed->request, seed->from || seed->start_is_work ? "head" : "dirty",
			seeding->start);
	if (shape->sparse)
		msg_add(&seed->request, "sparse", buf_str(&shape->sparse_patterns));
	if (shape->sparse && shape->sparse_cone)
		msg_add_u64(&seed->request, "sparse_cone", 1);
}

int seed_task(struct seed *seed, struct err *err)
{
	AUTO(seeding_free) struct seeding seeding = { .seed = seed };
	const char *start;

	if (check_task(seed->task, err) < 0 || (seed->from && check_task(seed->from, err) < 0) ||
	    make_base(seed->project, seed->task, err) < 0 || copy_base(&seeding, err) < 0 ||
	    make_object_folder(seed->project, seed->task, err) < 0 ||
	    libgit_open_clone(seed->project, &seeding.repo, err) < 0 ||
	    choose_start(&seeding, err) < 0)
		return -1;
	start = seeding.start ?: seed->base;
	if (start) {
		ref_list_push(&seeding.internal_refs, "start", start);
		if (add_lfs_and_submodules(&seeding, start, err) < 0 ||
		    write_refs(&seeding, start, err) < 0)
			return -1;
	}
	describe_start(&seeding);
	return prune_store(seed, err) < 0 ? -1 : describe_store(seed, err);
}

int seed_offer(const struct seed *seed, struct err *err)
{
	return seed->offered.is_known
		       ? offered_refs_write(seed->project, seed->task, &seed->offered, err)
		       : 0;
}

int seed_layer(struct seed *seed, struct err *err)
{
	AUTO(seeding_free) struct seeding seeding = { .seed = seed, .offers_nothing = true };

	if (make_base(seed->project, seed->task, err) < 0 || copy_base(&seeding, err) < 0 ||
	    libgit_open_clone(seed->project, &seeding.repo, err) < 0 ||
	    add_lfs_and_submodules(&seeding, seed->base, err) < 0)
		return -1;
	describe_start(&seeding);
	return describe_store(seed, err);
}

int seed_forget_layer(const struct project *project, struct err *err)
{
	AUTO_FD int lock = project_lock(project, err);

	return lock < 0 ? -1 : task_base_remove(project, TASK_BASE_OF_LAYER, err);
}

int seed_send(struct seed *seed, struct err *err)
{
	AUTO(seeding_free) struct seeding seeding = { .seed = seed };

	if (check_task(seed->task, err) < 0 || copy_base(&seeding, err) < 0 ||
	    libgit_open_clone(seed->project, &seeding.repo, err) < 0 ||
	    add_lfs_and_submodules(&seeding, seed->base, err) < 0 ||
	    write_refs(&seeding, NULL, err) < 0 || seed_offer(seed, err) < 0 ||
	    prune_store(seed, err) < 0)
		return -1;
	return describe_store(seed, err);
}

void seed_free(struct seed *seed)
{
	hide_policy_free(&seed->hiding);
	msg_free(&seed->request);
	strv_free(&seed->notes);
	offered_refs_free(&seed->offered);
}

static int read_internal_ref(const struct project *project, const char *task, const char *name,
			     char **commit, struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/", task);
	AUTO(ref_list_free) struct ref_list internal_refs = { 0 };

	if (refs_read(project, prefix, &internal_refs, err) < 0)
		return -1;
	str_replace(commit, ref_list_find(&internal_refs, name));
	return 0;
}

int seed_read_base(const struct project *project, const char *task, char **base, struct err *err)
{
	return read_internal_ref(project, task, "base", base, err);
}

int seed_read_start(const struct project *project, const char *task, char **start, struct err *err)
{
	return read_internal_ref(project, task, "start", start, err);
}

static int remove_refs(const struct project *project, const char *root, const char *task,
		       struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("%s/%s/", root, task);
	AUTO_FREE char *folder = xasprintf("%s/%s/%s", project->bare_clone, root, task);
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(ref_list_free) struct ref_list changes = { 0 };

	/* One sync does for all loose refs. Any that are left were packed by the user's git. */
	if (dir_remove_synced(folder, err) < 0 || refs_read(project, prefix, &refs, err) < 0)
		return -1;
	if (refs.len == 0)
		return 0;
	for (size_t i = 0; i < refs.len; i++) {
		AUTO_FREE char *name = xasprintf("%s%s", prefix, refs.items[i].name);

		ref_list_push(&changes, name, "");
	}
	/* Locking them makes the folder again. */
	return refs_write(project, &changes, err) < 0 ? -1 : dir_remove_synced(folder, err);
}

int seed_purge(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *alternates = xasprintf("%s/objects/info/alternates", project->bare_clone);
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FD int lock = -1;

	if (check_task(task, err) < 0)
		return -1;
	/* project_create() makes this last, so without it no task was ever seeded. */
	if (!file_exists(alternates))
		return 0;
	lock = project_lock(project, err);
	if (lock < 0)
		return -1;
	/* In this order the bare clone is sound at every step. */
	for (size_t i = 0; i < ARRAY_LEN(ref_roots); i++)
		if (remove_refs(project, ref_roots[i], task, err) < 0)
			return -1;
	if (project_set_alternate(project, task, false, err) < 0 ||
	    dir_remove_synced(objects, err) < 0)
		return -1;
	return task_base_remove(project, task, err);
}
