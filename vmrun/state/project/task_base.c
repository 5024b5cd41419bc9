#include "vmrun/state/project/task_base.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/packs.h"

#define UPGRADE_DIR "adopting" /* in the project's folder */

static char *path_of(const struct project *project, const char *task)
{
	return xasprintf("%s/bases/%s", project->dir, task);
}

static bool needs_upgrade(const struct project *project, const char *task)
{
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FREE char *dir = path_of(project, task);

	return !file_exists(dir) && file_exists(objects);
}

char *task_base_dir(const struct project *project, const char *task)
{
	return needs_upgrade(project, task) ? xstrdup(project->base_store) : path_of(project, task);
}

int task_base_list(const struct project *project, struct strv *dirs, struct err *err)
{
	AUTO_FREE char *top = path_of(project, "");
	AUTO(strv_free) struct strv tasks = { 0 };

	if (dir_list(top, &tasks, err) < 0)
		return -1;
	for (size_t i = 0; i < tasks.len; i++)
		strv_push_owned(dirs, path_of(project, tasks.items[i]));
	return 0;
}

int task_base_link(const char *from, const char *to, struct err *err)
{
	if (link(from, to) < 0 && errno != EEXIST)
		return err_sys(err, "cannot link %s to %s", to, from);
	return 0;
}

/* Leaves out each file whose name starts with except, unless that is NULL. */
static int link_tree(const char *from_dir, const char *to_dir, const char *name, const char *except,
		     struct err *err)
{
	AUTO_FREE char *from = xasprintf("%s/%s", from_dir, name);
	AUTO_WALK FTS *tree = dir_walk(from, 0);
	const FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		AUTO_FREE char *to = xasprintf("%s%s", to_dir, entry->fts_path + strlen(from_dir));

		if (entry->fts_errno == ENOENT || entry->fts_info == FTS_DP ||
		    (except && str_after(entry->fts_name, except)))
			continue;
		errno = entry->fts_errno;
		if (errno != 0)
			return err_sys(err, "cannot read %s", entry->fts_path);
		if (entry->fts_info == FTS_D && mkdir(to, 0700) < 0 && errno != EEXIST)
			return err_sys(err, "cannot create %s", to);
		if (entry->fts_info != FTS_D && task_base_link(entry->fts_path, to, err) < 0)
			return -1;
	}
	return tree ? 0 : err_sys(err, "cannot read %s", from);
}

int task_base_link_tree(const char *from_dir, const char *to_dir, const char *name, struct err *err)
{
	return link_tree(from_dir, to_dir, name, NULL, err);
}

static int upgrade(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *staged = xasprintf("%s/" UPGRADE_DIR, project->dir);
	AUTO_FREE char *top = path_of(project, "");
	AUTO_FREE char *dir = path_of(project, task);

	if (dir_remove(staged, err) < 0 || dir_make(staged, 0700, err) < 0 ||
	    task_base_link_tree(project->base_store, staged, "objects", err) < 0 ||
	    task_base_link_tree(project->base_store, staged, "shallow", err) < 0 ||
	    dir_sync_tree(staged, "objects", err) < 0 || dir_make(top, 0700, err) < 0)
		return -1;
	return file_rename_synced(staged, dir, err);
}

int task_base_upgrade(const struct project *project, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(project, "");
	AUTO(strv_free) struct strv tasks = { 0 };
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || dir_list(objects, &tasks, err) < 0)
		return -1;
	for (size_t i = 0; i < tasks.len; i++)
		if (needs_upgrade(project, tasks.items[i]) &&
		    upgrade(project, tasks.items[i], err) < 0)
			return -1;
	return 0;
}

int task_base_create(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FREE char *dir = path_of(project, task);
	AUTO_FREE char *packs = xasprintf("%s/objects/pack", dir);

	/*
	 * A base with no object folder was left by the killed purge of an earlier task of this
	 * name.
	 */
	if (!file_exists(objects) && dir_remove(dir, err) < 0)
		return -1;
	return dir_make(packs, 0700, err);
}

int task_base_inherit(const struct project *project, const char *task, const char *from,
		      struct err *err)
{
	AUTO_FREE char *source = path_of(project, from);
	AUTO_FREE char *dir = path_of(project, task);
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || link_tree(source, dir, "objects", PACKS_OFFERED_PREFIX, err) < 0)
		return -1;
	return dir_sync_tree(dir, "objects", err);
}

int task_base_copy(const struct project *project, const char *task, const char *from,
		   struct err *err)
{
	AUTO_FREE char *source = path_of(project, from);
	AUTO_FREE char *dir = path_of(project, task);
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || task_base_link_tree(source, dir, "objects", err) < 0 ||
	    task_base_link_tree(source, dir, TASK_BASE_OFFERED, err) < 0)
		return -1;
	return dir_sync_tree(dir, "objects", err);
}

int task_base_add_packs(const struct project *project, const char *task, const struct strv *packs,
			struct err *err)
{
	AUTO_FREE char *from_dir = xasprintf("%s/objects/pack", project->base_store);
	AUTO_FREE char *dir = path_of(project, task);
	AUTO_FREE char *to_dir = xasprintf("%s/objects/pack", dir);

	for (size_t i = 0; i < packs->len; i++) {
		for (const char *const *suffix = ARGV(PACKS_SUFFIXES); *suffix; suffix++) {
			AUTO_FREE char *name = xasprintf("%s%s", packs->items[i], *suffix);

			if (task_base_link_tree(from_dir, to_dir, name, err) < 0)
				return -1;
		}
	}
	return dir_sync(to_dir, err);
}

int task_base_remove(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *dir = path_of(project, task);

	return dir_remove_synced(dir, err);
}
