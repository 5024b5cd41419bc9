/*
 * --from: starts a task at another task's work. The objects are copied, not shared as an alternate:
 * the source may be purged, and its folder holds more than the new task is to see.
 */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/seed_steps.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/project/transfer.h"

static bool is_given(const char *ref)
{
	return str_after(ref, "given/") || str_after(ref, "modules/");
}

int inherit_commit(const struct seeding *seeding, const char *from, const char *commit,
		   struct err *err)
{
	const struct seed *seed = seeding->seed;
	AUTO_FREE char *base = task_base_dir(seed->project, seed->task);
	AUTO(git_free) struct git source = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };
	int status;

	/* Not the bare clone, where an id that a guest chose could name a third task's object. */
	git_for_store(seed->project->base_store, &source);
	strv_extend(&source.argv, ARGV("-C", seed->project->dir));
	strv_push_owned(&source.env, xasprintf("GIT_OBJECT_DIRECTORY=%s/objects", base));
	strv_push_owned(&source.env,
			xasprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=objects/%s:bases/%s/objects",
				  from, from));
	status = git_try(&source, ARGV("cat-file", "-t", commit), &io, err);
	if (status < 0)
		return -1;
	if (status > 0 || !str_eq(buf_str(&io.out), "commit\n"))
		return 0;
	buf_printf(&revs, "%s\n", commit);
	for (size_t i = 0; i < seeding->internal_refs.len; i++)
		if (is_given(seeding->internal_refs.items[i].name))
			buf_printf(&revs, "^%s\n", seeding->internal_refs.items[i].oid);
	for (size_t i = 0; i < seed->offered.tips.len; i++)
		buf_printf(&revs, "^%s\n", seed->offered.tips.items[i]);
	return transfer_to_task(seed->project, &source, revs.data, seed->task, err) < 0 ? -1 : 1;
}

int inherit_start(struct seeding *seeding, const char *from, const char *commit, struct err *err)
{
	int found;

	if (!commit || str_eq(commit, seeding->seed->base ?: ""))
		return 0;
	found = inherit_commit(seeding, from, commit, err);
	if (found <= 0)
		return found < 0 ? -1 : err_set(err, "its commit %.12s is gone", commit);
	seeding->start = xstrdup(commit);
	return 0;
}

static int inherit_base(const struct seed *seed, struct err *err)
{
	AUTO(strv_free) struct strv boundaries = { 0 };
	AUTO_FD int lock = import_lock(seed->project, err);

	if (lock < 0 || shallow_read(seed->project, seed->from, &boundaries, err) < 0 ||
	    task_base_inherit(seed->project, seed->task, seed->from, err) < 0)
		return -1;
	return shallow_add(seed->project, seed->task, &boundaries, err);
}

int inherit_work(struct seeding *seeding, struct err *err)
{
	const struct seed *seed = seeding->seed;
	AUTO_FREE char *internal_prefix = xasprintf("refs/vmrun/%s/", seed->from);
	AUTO_FREE char *heads_prefix = xasprintf("refs/heads/%s/", seed->from);
	AUTO(ref_list_free) struct ref_list internal_refs = { 0 };
	AUTO(ref_list_free) struct ref_list heads = { 0 };
	const char *latest;

	/* The objects after the refs, since a send may add to both meanwhile. */
	if (refs_read(seed->project, heads_prefix, &heads, err) < 0 ||
	    refs_read(seed->project, internal_prefix, &internal_refs, err) < 0 ||
	    inherit_base(seed, err) < 0)
		return -1;
	for (const struct ref *ref = internal_refs.items;
	     ref < internal_refs.items + internal_refs.len; ref++)
		if (is_given(ref->name) && !ref_list_find(&seeding->internal_refs, ref->name))
			ref_list_push(&seeding->internal_refs, ref->name, ref->oid);
	latest = seed->pinned || seed->twin ? seed->pinned : ref_list_find(&heads, "latest");
	if (!latest && seed->base)
		return err_set(err, "it has no saved work");
	return inherit_start(seeding, seed->from, latest, err);
}
