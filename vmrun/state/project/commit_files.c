#include "vmrun/state/project/commit_files.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/base/strv.h"

struct walk {
	git_repository *repo;
	git_odb *odb;
	struct strv cone;
	commit_files_visit_fn *visit;
	void *context;
};

static void walk_free(struct walk *walk)
{
	git_odb_free(walk->odb);
	strv_free(&walk->cone);
}

/* Reads the header itself, since libgit2 cannot parse every commit that git accepts. */
static bool find_root(git_repository *repo, const char *commit, git_oid *root)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	const char *id;
	git_oid oid;

	if (git_oid_fromstr(&oid, commit) < 0 || git_repository_odb(&odb, repo) < 0 ||
	    git_odb_read(&object, odb, &oid) < 0)
		return false;
	id = str_after(git_odb_object_data(object), "tree ");
	return id && git_oid_fromstr(root, id) == 0;
}

bool commit_files_find(git_repository *repo, const char *commit, const char *path,
		       git_object_t type, char id[OID_HEX_LEN + 1])
{
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	git_oid root;

	if (!find_root(repo, commit, &root) || git_tree_lookup(&tree, repo, &root) < 0 ||
	    git_tree_entry_bypath(&entry, tree, path) < 0 || git_tree_entry_type(entry) != type)
		return false;
	git_oid_tostr(id, OID_HEX_LEN + 1, git_tree_entry_id(entry));
	return true;
}

static bool cone_has(const struct walk *walk, const char *before, const char *dir,
		     const char *after)
{
	AUTO(buf_free) struct buf line = { 0 };

	buf_puts(&line, before);
	for (; *dir; dir++)
		buf_printf(&line, "%s%c", strchr("*?[\\", *dir) ? "\\" : "", *dir);
	buf_puts(&line, after);
	return strv_contains(&walk->cone, line.data);
}

/*
 * A cone's patterns have "/DIR/" for each folder that is checked out, and a negated pattern too if
 * its other subfolders are not. whole says that everything below dir is checked out.
 */
/* NOLINTNEXTLINE(misc-no-recursion): COMMIT_FILES_DEPTH_MAX bounds it */
static int walk_tree(const struct walk *walk, const git_oid *id, const char *dir, bool whole,
		     int depth, struct err *err)
{
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	if (depth > COMMIT_FILES_DEPTH_MAX)
		return err_set(err, "folders are nested more than %d deep", COMMIT_FILES_DEPTH_MAX);
	if (!git_odb_exists(walk->odb, id))
		return walk->visit(walk->odb, dir, NULL, walk->context, err);
	if (git_tree_lookup(&tree, walk->repo, id) < 0)
		return err_git(err, "cannot read the folder '%s'", dir);
	whole = whole || !cone_has(walk, "!/", dir, "*/");
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const git_oid *child = git_tree_entry_id(entry);
		git_object_t type = git_tree_entry_type(entry);
		AUTO_FREE char *path = xasprintf("%s%s%s", dir, git_tree_entry_name(entry),
						 type == GIT_OBJECT_TREE ? "/" : "");

		if (type == GIT_OBJECT_BLOB &&
		    walk->visit(walk->odb, path, child, walk->context, err) < 0)
			return -1;
		if (type == GIT_OBJECT_TREE && (whole || cone_has(walk, "/", path, "")) &&
		    walk_tree(walk, child, path, whole, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

int commit_files_walk(git_repository *repo, const char *commit, const struct checkout_shape *shape,
		      commit_files_visit_fn *visit, void *context, struct err *err)
{
	AUTO(walk_free) struct walk walk = { .repo = repo, .visit = visit, .context = context };
	const struct buf *patterns = &shape->sparse_patterns;
	git_oid root;

	if (git_repository_odb(&walk.odb, repo) < 0 || !find_root(repo, commit, &root))
		return err_git(err, "cannot read the commit %s", commit);
	if (shape->sparse && shape->sparse_cone)
		strv_split(&walk.cone, buf_str(patterns), patterns->len, '\n');
	return walk_tree(&walk, &root, "", false, 0, err);
}

static int require_file(git_odb *odb, const char *path, const git_oid *blob, void *commit,
			struct err *err)
{
	if (blob && git_odb_exists(odb, blob))
		return 0;
	err_format(err, 0, "this partial clone has not downloaded '%s' of %.12s", path,
		   (const char *)commit);
	return err_hint(err, "Check that commit out once, so that git downloads its files.");
}

int commit_files_check_present(git_repository *repo, const char *commit,
			       const struct checkout_shape *shape, struct err *err)
{
	/* Only git can match free-form patterns; the guest's does, and fails the launch. */
	if (shape->sparse && !shape->sparse_cone)
		return 0;
	return commit_files_walk(repo, commit, shape, require_file, (void *)commit, err);
}
