#include "vmrun/state/work/unjournaled.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/wire/saves.h"
#include "vmrun/state/project/fork_refs.h"
#include "vmrun/state/work/commit_set.h"

/* No push can take a commit away from an internal ref: the journal only moves forward. */
static int list_lasting(git_odb *objects, const struct ref_list *internal_refs,
			struct commit_set *out, struct err *err)
{
	for (size_t i = 0; i < internal_refs->len; i++)
		if (commit_set_add(out, objects, internal_refs->items[i].oid, err) < 0)
			return -1;
	return 0;
}

int unjournaled_keep(const struct task *task, struct err *err)
{
	AUTO(fork_refs_free) struct fork_refs refs = { 0 };
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(commit_set_free) struct commit_set lasting = { 0 };
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO_FD int lock = -1;
	size_t count;

	if (fork_refs_read(&task->project, task->name, &refs, err) < 0 ||
	    commit_set_open_objects(&task->project, task->name, &objects, err) < 0 ||
	    list_lasting(objects, &refs.internal, &lasting, err) < 0)
		return -1;
	count = ref_list_under(&refs.internal, "replaced/").len -
		ref_list_under(&refs.internal, "replaced/" REPLACED_THERE).len;
	for (size_t i = 0; i < refs.branches.len; i++) {
		const struct ref *ref = &refs.branches.items[i];
		AUTO_FREE char *branch = xasprintf("refs/heads/%s", ref->name);
		AUTO_FREE char *kept = NULL;

		if (!saves_has_ref(branch) || commit_set_has(&lasting, ref->oid) ||
		    !commit_exists(objects, ref->oid))
			continue;
		if (++count > TASK_REPLACED_TIPS_MAX)
			return err_set(err, "a task may replace or delete %d tips at most",
				       TASK_REPLACED_TIPS_MAX);
		kept = xasprintf("refs/vmrun/%s/replaced/%lld-%zu/%s", task->name,
				 (long long)time(NULL), count, ref->name);
		ref_list_push(&changes, kept, ref->oid);
	}
	if (changes.len == 0)
		return 0;
	lock = project_lock(&task->project, err);
	return lock < 0 ? -1 : refs_write(&task->project, &changes, err);
}
