#include "vmrun/state/project/refs.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/libgit.h"

#define REF_NAME_MAX 1000 /* libgit2 reads names into 1,024 bytes */
#define REF_COMPONENT_MAX (NAME_MAX - strlen(".lock"))
#define TRANSACTION_REFS_MAX 512 /* each lock takes a descriptor */

void ref_list_push(struct ref_list *list, const char *name, const char *oid)
{
	struct ref ref = { .name = xstrdup(name) };

	assert(!oid || strlen(oid) <= OID_HEX_LEN);
	snprintf(ref.oid, sizeof(ref.oid), "%s", oid ? oid : "");
	list->items = xreallocarray(list->items, list->len + 1, sizeof(ref));
	list->items[list->len++] = ref;
}

const char *ref_list_find(const struct ref_list *list, const char *name)
{
	for (size_t i = 0; i < list->len; i++)
		if (str_eq(list->items[i].name, name))
			return list->items[i].oid;
	return NULL;
}

void ref_list_free(struct ref_list *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i].name);
	free(list->items);
	*list = (struct ref_list){ 0 };
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct ref *)a)->name, ((const struct ref *)b)->name);
}

void ref_list_sort(struct ref_list *list)
{
	if (list->len > 0)
		qsort(list->items, list->len, sizeof(*list->items), by_name);
}

/* The index of the first ref that does not sort before name. */
static size_t seek(const struct ref_list *list, const char *name)
{
	size_t low = 0, high = list->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(list->items[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *ref_list_find_sorted(const struct ref_list *list, const char *name)
{
	size_t at = seek(list, name);

	return at < list->len && str_eq(list->items[at].name, name) ? list->items[at].oid : NULL;
}

struct ref_list ref_list_under(const struct ref_list *list, const char *prefix)
{
	size_t first = seek(list, prefix), end = first;

	while (end < list->len && str_after(list->items[end].name, prefix))
		end++;
	return (struct ref_list){ end > first ? list->items + first : NULL, end - first };
}

static int list_refs(git_repository *repo, const char *prefix, struct ref_list *out,
		     struct err *err)
{
	AUTO(git_reference_iterator_free_ptr) git_reference_iterator *refs = NULL;
	AUTO_FREE char *glob = xasprintf("%s*", prefix);
	size_t start = out->len;
	git_reference *ref;
	int result;

	assert(str_ends_with(prefix, "/"));
	if (git_reference_iterator_glob_new(&refs, repo, glob) < 0)
		return err_git(err, "cannot list %s", prefix);
	while ((result = git_reference_next(&ref, refs)) == 0) {
		const char *name = str_after(git_reference_name(ref), prefix);

		if (name && git_reference_target(ref))
			ref_list_push(out, name, git_oid_tostr_s(git_reference_target(ref)));
		git_reference_free(ref);
	}
	if (result != GIT_ITEROVER)
		return err_git(err, "cannot list %s", prefix);
	if (out->len > start)
		qsort(out->items + start, out->len - start, sizeof(*out->items), by_name);
	return 0;
}

int refs_read(const struct project *project, const char *prefix, struct ref_list *out,
	      struct err *err)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;

	return libgit_open_clone(project, &repo, err) < 0 ? -1 : list_refs(repo, prefix, out, err);
}

static bool is_deletion(const struct ref *change)
{
	return change->oid[0] == '\0';
}

/* A damaged ref counts, so that it can be deleted. */
static bool ref_exists(git_repository *repo, const char *name)
{
	AUTO(git_reference_free_ptr) git_reference *ref = NULL;
	int result = git_reference_lookup(&ref, repo, name);

	return result != GIT_ENOTFOUND && result != GIT_EINVALIDSPEC;
}

static int check_name(const char *name, struct err *err)
{
	bool too_long = strlen(name) > REF_NAME_MAX;
	int valid = 0;

	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
		too_long |= strcspn(slash + 1, "/") > REF_COMPONENT_MAX;
	if (too_long)
		return err_set(err, "the ref name %.60s... is too long", name);
	if (!str_after(name, "refs/") || git_reference_name_is_valid(&valid, name) < 0 || !valid)
		return err_set(err, "%s is not a valid ref name", name);
	return 0;
}

/* Asks only whether it is there: libgit2 cannot parse every commit that git accepts. */
static int check_target(git_repository *repo, const struct ref *change, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	git_oid oid;

	if (git_repository_odb(&odb, repo) < 0 || git_oid_fromstr(&oid, change->oid) < 0)
		return err_git(err, "cannot write %s", change->name);
	if (!git_odb_exists(odb, &oid))
		return err_set(err, "cannot write %s: %s is missing", change->name, change->oid);
	return 0;
}

/* Appends the refs that name cannot stand beside, since one would be the other's folder. */
static int find_obstacles(git_repository *repo, const char *name, const struct ref_list *changes,
			  struct strv *obstacles, struct err *err)
{
	AUTO(ref_list_free) struct ref_list below = { 0 };
	AUTO_FREE char *folder = xasprintf("%s/", name);

	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *above = xstrndup(name, slash - name);
		const char *planned = ref_list_find(changes, above);

		if ((planned && planned[0]) || ref_exists(repo, above))
			strv_push(obstacles, above);
	}
	if (list_refs(repo, folder, &below, err) < 0)
		return -1;
	for (size_t i = 0; i < below.len; i++)
		strv_push_owned(obstacles, xasprintf("%s%s", folder, below.items[i].name));
	return 0;
}

/* Changes in two rounds: a ref cannot even be locked until those in its way are deleted. */
struct plan {
	struct ref_list first;
	struct ref_list second;
};

static void plan_free(struct plan *plan)
{
	ref_list_free(&plan->first);
	ref_list_free(&plan->second);
}

static int plan_change(git_repository *repo, const struct ref *change,
		       const struct ref_list *changes, struct plan *plan, struct err *err)
{
	AUTO(strv_free) struct strv obstacles = { 0 };

	if (check_name(change->name, err) < 0)
		return -1;
	if (ref_list_find(changes, change->name) != change->oid)
		return err_set(err, "%s is changed twice", change->name);
	if (is_deletion(change)) {
		if (ref_exists(repo, change->name))
			ref_list_push(&plan->first, change->name, "");
		return 0;
	}
	if (check_target(repo, change, err) < 0 ||
	    find_obstacles(repo, change->name, changes, &obstacles, err) < 0)
		return -1;
	for (size_t i = 0; i < obstacles.len; i++) {
		const char *planned = ref_list_find(changes, obstacles.items[i]);

		if (!planned || planned[0])
			return err_set(err, "cannot write %s: %s is in the way", change->name,
				       obstacles.items[i]);
	}
	ref_list_push(obstacles.len > 0 ? &plan->second : &plan->first, change->name, change->oid);
	return 0;
}

/*
 * The caller's lock keeps other writers out, so any lock file was left by a killed writer. So was a
 * folder with the ref's name: the plan has shown that no ref lives in it.
 */
static int remove_leftovers(git_repository *repo, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s%s", git_repository_path(repo), name);
	AUTO_FREE char *lock = xasprintf("%s.lock", path);
	struct stat st;

	if (lstat(path, &st) == 0 && S_ISDIR(st.st_mode) && dir_remove(path, err) < 0)
		return -1;
	if (unlink(lock) < 0 && errno != ENOENT && errno != ENOTDIR)
		return err_sys(err, "cannot remove %s", lock);
	return 0;
}

static int stage(git_transaction *transaction, const struct ref *change)
{
	git_oid oid;

	if (git_transaction_lock_ref(transaction, change->name) < 0)
		return -1;
	if (is_deletion(change))
		return git_transaction_remove(transaction, change->name);
	if (git_oid_fromstr(&oid, change->oid) < 0)
		return -1;
	return git_transaction_set_target(transaction, change->name, &oid, NULL, NULL);
}

static int transact(git_repository *repo, const struct ref *changes, size_t count, struct err *err)
{
	AUTO(git_transaction_free_ptr) git_transaction *transaction = NULL;

	if (git_transaction_new(&transaction, repo) < 0)
		return err_git(err, "cannot write refs");
	for (size_t i = 0; i < count; i++) {
		if (remove_leftovers(repo, changes[i].name, err) < 0)
			return -1;
		if (stage(transaction, &changes[i]) < 0)
			return err_git(err, "cannot write %s", changes[i].name);
	}
	return git_transaction_commit(transaction) < 0 ? err_git(err, "cannot write refs") : 0;
}

static int apply(git_repository *repo, const struct ref_list *changes, struct err *err)
{
	for (size_t done = 0; done < changes->len; done += TRANSACTION_REFS_MAX)
		if (transact(repo, changes->items + done,
			     MIN(changes->len - done, TRANSACTION_REFS_MAX), err) < 0)
			return -1;
	return 0;
}

/* libgit2 syncs each file that it writes, but neither the folders that it makes nor a deletion. */
static int sync_folders(const char *git_dir, const struct ref_list *changes, struct err *err)
{
	AUTO(strv_free) struct strv synced = { 0 };

	for (size_t i = 0; i < changes->len; i++) {
		const char *name = changes->items[i].name;

		for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
			AUTO_FREE char *path =
				xasprintf("%s/%.*s", git_dir, (int)(slash - name), name);

			if (strv_contains(&synced, path) || !file_exists(path))
				continue;
			if (file_sync(path, err) < 0)
				return -1;
			strv_push(&synced, path);
		}
	}
	return 0;
}

int refs_write(const struct project *project, const struct ref_list *changes, struct err *err)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(plan_free) struct plan plan = { 0 };

	if (libgit_open_clone(project, &repo, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->len; i++)
		if (plan_change(repo, &changes->items[i], changes, &plan, err) < 0)
			return -1;
	if (remove_leftovers(repo, "packed-refs", err) < 0 || apply(repo, &plan.first, err) < 0 ||
	    apply(repo, &plan.second, err) < 0)
		return -1;
	return sync_folders(project->bare_clone, changes, err);
}
