#include "vmrun/project/seed.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/project/import.h"
#include "vmrun/project/refs.h"

/* Each holds a folder of refs for every task. */
static const char *const ref_roots[] = { "refs/heads", "refs/vmrun" };

/* The name goes into paths that are removed, and into patterns. */
static int check_task(const char *task, struct err *err)
{
	if (task[0] == '\0' || task[strspn(task, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0')
		return err_set(err, "'%s' is not the name of a task", task);
	return 0;
}

static int mark_base(const struct project *project, const char *task, const char *base,
		     struct err *err)
{
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO_FREE char *name = xasprintf("refs/vmrun/%s/base", task);
	AUTO_FREE char *given = xasprintf("refs/vmrun/%s/given/%s", task, base);
	AUTO_FREE char *start = xasprintf("refs/vmrun/%s/start", task);
	AUTO_FREE char *latest = xasprintf("refs/heads/%s/latest", task);
	AUTO_FREE char *head = xasprintf("%s/HEAD", project->bare_clone);
	AUTO_FREE char *line = xasprintf("%s\n", base);

	ref_list_push(&changes, name, base);
	ref_list_push(&changes, given, base);
	ref_list_push(&changes, start, base);
	ref_list_push(&changes, latest, base);
	if (refs_write(project, &changes, err) < 0)
		return -1;
	/* Git's clone and fsck complain of an unborn HEAD, and no branch lasts, so it is detached.
	 */
	return file_replace(head, line, strlen(line), err);
}

static int make_place(const struct project *project, const char *task, const char *base,
		      struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FREE char *packs = xasprintf("%s/pack", objects);
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || dir_make(packs, 0700, err) < 0 ||
	    project_set_borrowing(project, task, true, err) < 0)
		return -1;
	return base ? mark_base(project, task, base, err) : 0;
}

int seed_task(const struct project *project, const struct checkout *checkout, const char *task,
	      const char *base, struct msg *clone, struct err *err)
{
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	AUTO(strv_free) struct strv shallow = { 0 };

	if (check_task(task, err) < 0 || checkout_read_shape(checkout, &shape, err) < 0)
		return -1;
	if (base && import_base(project, checkout, &shape, base, &shallow, err) < 0)
		return err_wrap(err, "cannot copy the history of %s", checkout->top);
	if (make_place(project, task, base, err) < 0)
		return -1;

	if (base)
		msg_add(clone, "base", base);
	msg_add_list(clone, "shallow", strv_array(&shallow));
	if (project_is_partial(project))
		msg_add_u64(clone, "partial", 1);
	if (shape.sparse)
		msg_add(clone, "sparse", buf_str(&shape.sparse_patterns));
	if (shape.sparse && shape.sparse_cone)
		msg_add_u64(clone, "sparse_cone", 1);
	return 0;
}

static int remove_refs(const struct project *project, const char *root, const char *task,
		       struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("%s/%s/", root, task);
	AUTO_FREE char *folder = xasprintf("%s/%s/%s", project->bare_clone, root, task);
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(ref_list_free) struct ref_list changes = { 0 };

	if (refs_read(project, prefix, &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < refs.len; i++) {
		AUTO_FREE char *name = xasprintf("%s%s", prefix, refs.items[i].name);

		ref_list_push(&changes, name, "");
	}
	/* The folder may still hold empty ones, and stale locks. */
	return refs_write(project, &changes, err) < 0 ? -1 : dir_remove(folder, err);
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
	if (project_set_borrowing(project, task, false, err) < 0)
		return -1;
	return dir_remove(objects, err);
}
