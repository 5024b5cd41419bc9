#include "vmrun/state/project/history_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/git.h"
#include "vmrun/state/project/packs.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"

#define HISTORY_FILE_MAX (1 << 20)
#define NAME_LEN (PROJECT_DIGEST_LEN + 1 + OID_HEX_LEN)

static char *dir_of(const struct project *project)
{
	return xasprintf("%s/histories", project->base_store);
}

static char *path_of(const struct project *project, const char *cut, const char *commit)
{
	return xasprintf("%s/histories/%s-%s", project->base_store, cut, commit);
}

int history_cache_list(const struct project *project, const char *cut, struct strv *commits,
		       struct err *err)
{
	AUTO_FREE char *dir = dir_of(project);
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (strlen(names.items[i]) == NAME_LEN && str_after(names.items[i], cut))
			strv_push(commits, names.items[i] + PROJECT_DIGEST_LEN + 1);
	return 0;
}

static bool read_if_complete(const struct project *project, const char *path, struct strv *packs)
{
	struct err ignored;
	bool whole = file_read_lines(path, HISTORY_FILE_MAX, packs, &ignored) == 0;

	for (size_t i = 0; whole && i < packs->len; i++)
		whole = packs_bytes(project, packs->items[i]) > 0;
	if (!whole)
		strv_free(packs);
	return packs->len > 0;
}

bool history_cache_read(const struct project *project, const char *cut, const char *commit,
			struct strv *packs)
{
	AUTO_FREE char *path = path_of(project, cut, commit);

	/* The file's date says when it was last used. */
	utimensat(AT_FDCWD, path, NULL, 0);
	return read_if_complete(project, path, packs);
}

int history_cache_write(const struct project *project, const char *cut, const char *commit,
			const struct strv *packs, struct err *err)
{
	AUTO_FREE char *dir = dir_of(project);
	AUTO_FREE char *path = path_of(project, cut, commit);
	AUTO_FREE char *text = strv_join(packs, "\n");

	return dir_make(dir, 0700, err) < 0 ? -1 : file_replace(path, text, strlen(text), err);
}

struct use {
	const char *name;
	struct timespec time;
};

static int latest_first(const void *left, const void *right)
{
	const struct timespec *a = &((const struct use *)left)->time;
	const struct timespec *b = &((const struct use *)right)->time;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? 1 : -1;
	return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

/* The caller frees the result. */
static struct use *sort_by_use(const char *dir, const struct strv *names)
{
	struct use *uses = xcalloc(names->len + 1, sizeof(*uses));

	for (size_t i = 0; i < names->len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names->items[i]);
		struct stat st = { 0 };

		stat(path, &st);
		uses[i] = (struct use){ names->items[i], st.st_mtim };
	}
	qsort(uses, names->len, sizeof(*uses), latest_first);
	return uses;
}

struct room {
	size_t packs;
	uint64_t bytes;
};

/* Adds a history's packs to kept, if there is room for all that are not in it yet. */
static bool keep_if_room(const struct project *project, const char *path, struct strv *kept,
			 struct room *room)
{
	AUTO(strv_free) struct strv packs = { 0 };
	AUTO(strv_free) struct strv added = { 0 };
	uint64_t bytes = 0;

	if (!read_if_complete(project, path, &packs))
		return false;
	for (size_t i = 0; i < packs.len; i++) {
		if (!strv_contains(kept, packs.items[i])) {
			strv_push(&added, packs.items[i]);
			bytes += packs_bytes(project, packs.items[i]);
		}
	}
	if (added.len > room->packs || bytes > room->bytes)
		return false;
	*room = (struct room){ room->packs - added.len, room->bytes - bytes };
	strv_extend(kept, strv_array(&added));
	return true;
}

/* Adds the packs of the histories that stay to kept, and forgets the other histories. */
static int keep_latest(const struct project *project, struct strv *kept, struct err *err)
{
	struct room room = { HISTORY_CACHE_PACKS_MAX, HISTORY_CACHE_BYTES_MAX };
	AUTO_FREE char *dir = dir_of(project);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO_FREE struct use *uses = NULL;

	if (dir_list(dir, &names, err) < 0)
		return -1;
	uses = sort_by_use(dir, &names);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, uses[i].name);

		if ((strlen(uses[i].name) != NAME_LEN ||
		     !keep_if_room(project, path, kept, &room)) &&
		    dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* Goes by names, not link counts: a copy of the state folder may not keep hard links. */
static int list_tasks_packs(const struct project *project, struct strv *packs, struct err *err)
{
	AUTO(strv_free) struct strv dirs = { 0 };

	if (task_base_list(project, &dirs, err) < 0)
		return -1;
	for (size_t i = 0; i < dirs.len; i++)
		if (packs_names(dirs.items[i], packs, err) < 0)
			return -1;
	return 0;
}

int history_cache_prune(const struct project *project, struct err *err)
{
	/* In a store from an earlier release, these refs name commits that may be about to go. */
	AUTO_FREE char *pins = xasprintf("%s/refs/pins", project->base_store);
	AUTO(strv_free) struct strv packs = { 0 };
	size_t kept;

	if (list_tasks_packs(project, &packs, err) < 0 || keep_latest(project, &packs, err) < 0)
		return -1;
	kept = packs.len;
	if (packs_names(project->base_store, &packs, err) < 0)
		return -1;
	if (packs.len > kept &&
	    (dir_remove_synced(pins, err) < 0 || shallow_update_store(project, err) < 0))
		return -1;
	for (size_t i = kept; i < packs.len; i++)
		if (packs_remove(project, packs.items[i], err) < 0)
			return -1;
	return 0;
}
