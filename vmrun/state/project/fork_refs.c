#include "vmrun/state/project/fork_refs.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"

int fork_refs_read(const struct project *project, const char *original, struct fork_refs *out,
		   struct err *err)
{
	AUTO_FREE char *heads = xasprintf("refs/heads/%s/", original);
	AUTO_FREE char *internal = xasprintf("refs/vmrun/%s/", original);

	if (refs_read(project, heads, &out->branches, err) < 0)
		return -1;
	return refs_read(project, internal, &out->internal, err);
}

static int link_base(const struct project *project, const char *task, const char *original,
		     struct err *err)
{
	AUTO(strv_free) struct strv boundaries = { 0 };
	AUTO_FD int lock = import_lock(project, err);

	if (lock < 0 || task_base_upgrade(project, err) < 0 ||
	    task_base_create(project, task, err) < 0 ||
	    shallow_read(project, original, &boundaries, err) < 0 ||
	    task_base_copy(project, task, original, err) < 0)
		return -1;
	return shallow_add(project, task, &boundaries, err);
}

/* These record the original's own past, which the fork's clone knows nothing of. */
static bool stays_with_original(const char *ref)
{
	for (const char *const *prefix =
		     ARGV("journal", "replaced/", "picked/", "decided/", "inherited/");
	     *prefix; prefix++)
		if (str_after(ref, *prefix))
			return true;
	return false;
}

static void add_change(struct ref_list *changes, const char *folder, const struct ref *ref)
{
	AUTO_FREE char *name = xasprintf("%s/%s", folder, ref->name);

	ref_list_push(changes, name, ref->oid);
}

static void list_changes(const char *task, const struct fork_refs *refs, struct ref_list *changes)
{
	AUTO_FREE char *heads = xasprintf("refs/heads/%s", task);
	AUTO_FREE char *internal = xasprintf("refs/vmrun/%s", task);
	AUTO_FREE char *inherited = xasprintf("%s/inherited", internal);

	for (size_t i = 0; i < refs->internal.len; i++)
		if (!stays_with_original(refs->internal.items[i].name))
			add_change(changes, internal, &refs->internal.items[i]);
	for (size_t i = 0; i < refs->branches.len; i++) {
		add_change(changes, inherited, &refs->branches.items[i]);
		add_change(changes, heads, &refs->branches.items[i]);
	}
}

int fork_refs_write(const struct project *project, const char *task, const char *original,
		    const struct fork_refs *refs, struct err *err)
{
	AUTO_FREE char *theirs = project_task_objects(project, original);
	AUTO_FREE char *ours = project_task_objects(project, task);
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO_FD int lock = -1;

	if (link_base(project, task, original, err) < 0)
		return -1;
	/* Under the lock no pack is half placed, and none is merged away. */
	lock = project_lock(project, err);
	if (lock < 0)
		return -1;
	if (!file_exists(theirs))
		return err_set(err, "task %s was purged meanwhile", original);
	if (dir_make(ours, 0700, err) < 0 || task_base_link_tree(theirs, ours, "pack", err) < 0 ||
	    dir_sync_tree(ours, "pack", err) < 0 ||
	    project_set_alternate(project, task, true, err) < 0)
		return -1;
	list_changes(task, refs, &changes);
	return refs_write(project, &changes, err);
}

void fork_refs_free(struct fork_refs *refs)
{
	ref_list_free(&refs->branches);
	ref_list_free(&refs->internal);
}
