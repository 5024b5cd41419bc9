#include "vmrun/state/work/work.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/work/ref_groups.h"

#define ALL_REFS ARGV("")
/* The refs of a task that say what it began with. */
#define FIRST_REFS ARGV("given/", "start", "inherited/")

static int read_refs(const struct task *task, struct ref_list *branches,
		     struct ref_list *internal_refs, struct err *err)
{
	AUTO_FREE char *heads = xasprintf("refs/heads/%s/", task->name);
	AUTO_FREE char *own = xasprintf("refs/vmrun/%s/", task->name);

	/* A failed launch, or a purge in progress, is removed without asking, so it has no work. */
	if (!task->launched || task->purging)
		return 0;
	/*
	 * A push writes in the opposite order, so a tip that it replaces meanwhile is not missed.
	 */
	if (refs_read(&task->project, heads, branches, err) < 0)
		return -1;
	return refs_read(&task->project, own, internal_refs, err);
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	while (*prefixes && !str_after(name, *prefixes))
		prefixes++;
	return *prefixes != NULL;
}

/* Adds what the refs reach whose names start with one of prefixes. */
static int add_reached(struct commit_set *commits, git_odb *objects, const struct ref_list *refs,
		       const char *const *prefixes, struct err *err)
{
	for (size_t i = 0; i < refs->len; i++)
		if (starts_with_any(refs->items[i].name, prefixes) &&
		    commit_set_add(commits, objects, refs->items[i].oid, err) < 0)
			return -1;
	return 0;
}

int work_list_commits(const struct task *task, struct commit_set *out, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(ref_list_free) struct ref_list refs = { 0 };

	if (read_refs(task, &refs, &refs, err) < 0 ||
	    commit_set_open_objects(&task->project, task->name, &objects, err) < 0)
		return -1;
	return add_reached(out, objects, &refs, ALL_REFS, err);
}

/* Without --from, a task starts at the user's own commit or uncommitted changes. */
static int add_given(struct commit_set *commits, git_odb *objects, const struct work *work,
		     struct err *err)
{
	return add_reached(commits, objects, &work->internal_refs,
			   work->task->from ? ARGV("given/") : ARGV("given/", "start"), err);
}

static bool was_given(const struct ref_list *internal_refs, const char *oid)
{
	for (const struct ref *ref = internal_refs->items;
	     ref < internal_refs->items + internal_refs->len; ref++)
		if (str_eq(ref->oid, oid) && starts_with_any(ref->name, FIRST_REFS))
			return true;
	return false;
}

static bool has_changed(const struct work *work)
{
	for (size_t i = 0; i < work->internal_refs.len; i++)
		if (starts_with_any(work->internal_refs.items[i].name,
				    ARGV("journal", "replaced/")))
			return true;
	for (size_t i = 0; i < work->branches.len; i++)
		if (!was_given(&work->internal_refs, work->branches.items[i].oid))
			return true;
	return false;
}

/* A pack that cannot be read must not make a task's commit pass for the user's. */
static int check_is_users(const struct work *work, const struct ref *ref, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *base_store = NULL;
	AUTO_FREE char *given = xasprintf("given/%s", ref->oid);

	if (ref_list_find(&work->internal_refs, given))
		return 0;
	if (libgit_open_objects(work->task->project.base_store, &base_store, err) < 0)
		return -1;
	if (!commit_exists(base_store, ref->oid))
		return err_set(err, "the commit %.12s of %s is missing", ref->oid, ref->name);
	return 0;
}

/* Adds ref as a tip, unless it is in the user's history or among covered. */
static int add_tip(struct work *work, git_odb *objects, const struct ref *ref, bool is_branch,
		   const struct commit_set *covered, struct err *err)
{
	struct work_tip tip = { .is_branch = is_branch };

	if (commit_set_has(covered, ref->oid))
		return 0;
	if (!commit_exists(objects, ref->oid))
		return check_is_users(work, ref, err);
	tip.name = xasprintf("%s%s", is_branch ? "" : "saved/", ref->name);
	memcpy(tip.oid, ref->oid, sizeof(tip.oid));
	work->tips = xreallocarray(work->tips, work->len + 1, sizeof(tip));
	work->tips[work->len++] = tip;
	return 0;
}

/* seen holds what was given, and gains what the branches reach. */
static int add_branches(struct work *work, git_odb *objects, struct commit_set *seen,
			struct err *err)
{
	const struct ref_list *branches = &work->branches;
	size_t given = seen->ids.len;

	for (size_t i = 0; i < branches->len; i++)
		if (add_tip(work, objects, &branches->items[i], true, seen, err) < 0)
			return -1;
	/* Nobody would count a stash's two or three commits, and a submodule's are its own. */
	for (const struct ref *ref = branches->items; ref < branches->items + branches->len; ref++)
		if ((!str_after(ref->name, "saved/") || str_after(ref->name, "saved/heads/")) &&
		    commit_set_add(seen, objects, ref->oid, err) < 0)
			return -1;
	work->commits = seen->ids.len - given;
	return add_reached(seen, objects, branches, ALL_REFS, err);
}

static int add_former_tips(struct work *work, git_odb *objects, const struct commit_set *seen,
			   struct err *err)
{
	const struct ref_list *internal_refs = &work->internal_refs;

	for (const struct ref *ref = internal_refs->items;
	     ref < internal_refs->items + internal_refs->len; ref++)
		if (starts_with_any(ref->name,
				    ARGV("replaced/", "picked/", "start", "inherited/")) &&
		    add_tip(work, objects, ref, false, seen, err) < 0)
			return -1;
	return 0;
}

/* If a task has undone all that it made, perhaps by mistake, its earlier saves are its work. */
static int add_journal(struct work *work, git_odb *objects, struct err *err)
{
	const char *journal = ref_list_find(&work->internal_refs, "journal");
	AUTO(commit_set_free) struct commit_set seen = { 0 };
	struct ref ref = { .name = (char[]){ "journal" } };
	size_t before;

	if (!journal)
		return 0;
	if (add_reached(&seen, objects, &work->internal_refs, FIRST_REFS, err) < 0)
		return -1;
	for (size_t i = 0; i < work->len; i++)
		if (!commit_set_has(&seen, work->tips[i].oid))
			return 0;
	before = seen.ids.len - seen.journal_entries;
	if (commit_set_add(&seen, objects, journal, err) < 0)
		return -1;
	if (seen.ids.len - seen.journal_entries == before)
		return 0;
	snprintf(ref.oid, sizeof(ref.oid), "%s", journal);
	return add_tip(work, objects, &ref, false, &(struct commit_set){ 0 }, err);
}

/* Raises the place of each tip that is among commits. */
static void place_tips(struct work *work, const struct commit_set *commits, enum work_place place)
{
	for (struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++)
		if (commit_set_has(commits, tip->oid))
			tip->place = MAX(tip->place, place);
}

static int find_picked(struct work *work, git_odb *objects, struct err *err)
{
	AUTO(commit_set_free) struct commit_set picked = { 0 };

	if (add_reached(&picked, objects, &work->internal_refs, ARGV("decided/"), err) < 0)
		return -1;
	place_tips(work, &picked, WORK_PICKED);
	if (add_reached(&picked, objects, &work->internal_refs, ARGV("picked/"), err) < 0)
		return -1;
	place_tips(work, &picked, WORK_SKIPPED);
	for (size_t i = 0; i < work->internal_refs.len; i++)
		work->picked |= str_after(work->internal_refs.items[i].name, "picked/") != NULL;
	return 0;
}

/* Adds the commits that a task took over from another, with --from or as a fork. */
static int add_inherited(struct commit_set *commits, const struct task *task,
			 const struct ref_list *internal_refs, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;

	if (commit_set_open_objects(&task->project, task->name, &objects, err) < 0)
		return -1;
	return add_reached(commits, objects, internal_refs,
			   task->from ? ARGV("inherited/", "start") : ARGV("inherited/"), err);
}

/*
 * Marks the tips that the task called name, which may be NULL, still has. Only inherited commits
 * count: the other task may have made and dropped an identical commit.
 */
static int find_in_source(const char *state_dir, const char *name, struct work *work,
			  struct err *err)
{
	AUTO(commit_set_free) struct commit_set inherited = { 0 };
	AUTO(commit_set_free) struct commit_set theirs = { 0 };
	AUTO(task_free) struct task source = { 0 };
	const struct task *task = work->task;
	struct err ignored;

	if (!name || !work_is_last_copy(work))
		return 0;
	if (add_inherited(&inherited, task, &work->internal_refs, err) < 0)
		return -1;
	if (task_record_read(state_dir, name, &source, &ignored) < 0 ||
	    str_eq(source.name, task->name) || work_list_commits(&source, &theirs, &ignored) < 0)
		return 0;
	for (struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++)
		if (commit_set_has(&inherited, tip->oid) && commit_set_has(&theirs, tip->oid))
			tip->place = MAX(tip->place, WORK_OTHER_TASK);
	return 0;
}

static int find_tips(const char *state_dir, struct work *work, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(commit_set_free) struct commit_set seen = { 0 };

	if (commit_set_open_objects(&work->task->project, work->task->name, &objects, err) < 0 ||
	    add_given(&seen, objects, work, err) < 0 ||
	    add_branches(work, objects, &seen, err) < 0 ||
	    add_former_tips(work, objects, &seen, err) < 0 || add_journal(work, objects, err) < 0 ||
	    find_picked(work, objects, err) < 0 ||
	    find_in_source(state_dir, work->task->from, work, err) < 0)
		return -1;
	return find_in_source(state_dir, work->task->forked_from, work, err);
}

static void compare_with_machine(struct work *work)
{
	AUTO(ref_groups_free) struct ref_groups ours = { 0 };
	const struct task *task = work->task;

	if (!task_is_away(task) || !task->launched || !task->digest_there)
		return;
	ref_groups_make(task, &work->branches, &work->internal_refs, &ours);
	work->is_behind = !str_eq(ours.digest, task->digest_there);
	if (work->is_behind)
		work->commits = task->commits_there;
}

void work_describe(const struct work *work, struct msg *status)
{
	AUTO(ref_groups_free) struct ref_groups groups = { 0 };

	ref_groups_make(work->task, &work->branches, &work->internal_refs, &groups);
	msg_add(status, "work_digest", groups.digest);
	msg_add_u64(status, "work_commits", work->commits);
	msg_add_u64(status, "has_work", work->len > 0 || work->unreadable);
}

static bool has_more_there(const struct work *work)
{
	return work->is_behind && work->task->has_work_there;
}

int work_read(const char *state_dir, const struct task *task, struct work *out, struct err *err)
{
	*out = (struct work){ .task = task };
	if (read_refs(task, &out->branches, &out->internal_refs, err) < 0 ||
	    (out->branches.len + out->internal_refs.len > 0 &&
	     find_tips(state_dir, out, err) < 0)) {
		out->unreadable = true;
		return err_wrap(err, "cannot read the work of task %s", task->name);
	}
	out->changed = has_changed(out);
	compare_with_machine(out);
	return 0;
}

/*
 * Marks the tips that heir started from. Only those count, since they never move and are work of
 * the heir's too.
 */
static int find_in_heir(const struct task *heir, struct work *work, struct err *err)
{
	AUTO(ref_list_free) struct ref_list branches = { 0 };
	AUTO(ref_list_free) struct ref_list internal_refs = { 0 };
	AUTO(commit_set_free) struct commit_set inherited = { 0 };

	if (read_refs(heir, &branches, &internal_refs, err) < 0 ||
	    add_inherited(&inherited, heir, &internal_refs, err) < 0)
		return -1;
	place_tips(work, &inherited, WORK_OTHER_TASK);
	return 0;
}

int work_find_inherited(const char *state_dir, struct work *work, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const struct task *task = work->task;
	struct err ignored;

	if (work_is_last_copy(work) && task_list(state_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len && work_is_last_copy(work); i++) {
		AUTO(task_free) struct task other = { 0 };

		if (task_record_read(state_dir, names.items[i], &other, &ignored) < 0 ||
		    other.is_trial || str_eq(other.name, task->name) ||
		    !str_eq(other.project.id, task->project.id))
			continue;
		if (other.from || other.forked_from)
			find_in_heir(&other, work, &ignored);
		/* The original of a fork of a fork, once the task between them has gone. */
		if (task->forked_from)
			find_in_source(state_dir, other.name, work, &ignored);
	}
	return 0;
}

static bool is_last_copy(const struct work_tip *tip)
{
	return tip->place < WORK_OTHER_TASK;
}

bool work_is_last_copy(const struct work *work)
{
	for (size_t i = 0; i < work->len; i++)
		if (is_last_copy(&work->tips[i]))
			return true;
	return work->unreadable || has_more_there(work);
}

void work_list_last_copies(const struct work *work, struct strv *out)
{
	for (const struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++)
		if (is_last_copy(tip))
			strv_push_owned(out, xasprintf(tip->place == WORK_SKIPPED
							       ? "what a pick left of %s"
							       : "%s",
						       tip->name));
	if (has_more_there(work))
		strv_push_owned(out, xasprintf("what is still on %s", work->task->machine));
}

bool work_is_unfetched(const struct work *work)
{
	for (const struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++)
		if (tip->place == WORK_ONLY_HERE ||
		    (tip->place == WORK_OTHER_TASK && tip->is_branch))
			return true;
	return work->unreadable || has_more_there(work);
}

int work_mark_picked(const struct task *task, const char *commit, bool complete, struct err *err)
{
	AUTO_FREE char *picked = xasprintf("refs/vmrun/%s/picked/%s", task->name, commit);
	AUTO_FREE char *decided = xasprintf("refs/vmrun/%s/decided/%s", task->name, commit);
	AUTO(ref_list_free) struct ref_list internal_refs = { 0 };
	AUTO_FD int lock = project_lock(&task->project, err);

	ref_list_push(&internal_refs, picked, commit);
	if (complete)
		ref_list_push(&internal_refs, decided, commit);
	return lock < 0 ? -1 : refs_write(&task->project, &internal_refs, err);
}

void work_free(struct work *work)
{
	ref_list_free(&work->branches);
	ref_list_free(&work->internal_refs);
	for (size_t i = 0; i < work->len; i++)
		free(work->tips[i].name);
	free(work->tips);
	*work = (struct work){ 0 };
}
