#include "images/guest/clone/clone.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/git.h"
#include "common/wire/guest.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/index.h"
#include "images/guest/clone/layer.h"

#define ORIGIN_URL "vsock://host/repo"
#define BASE_REF "refs/remotes/origin/base"
#define MOVE_BASE_PATIENCE_MS 5000
#define MOVE_BASE_PAUSE_US 250000

/* The first push sets the upstream. If it were set now, `git status` would call it gone. */
static const char top_config[] = "[remote \"origin\"]\n"
				 "\turl = " ORIGIN_URL "\n"
				 "\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
				 "[push]\n"
				 "\tdefault = current\n"
				 "\tautoSetupRemote = true\n";

struct clone {
	const struct msg *request;
	const struct user *user;
	const char *repo;
	const char *base_objects;
	struct strv modules; /* the submodules' paths; heads and bases run parallel */
	struct strv heads;
	struct strv bases;
};

static void clone_free(struct clone *clone)
{
	strv_free(&clone->modules);
	strv_free(&clone->heads);
	strv_free(&clone->bases);
}

static int read_request(struct clone *clone, struct err *err)
{
	for (const char *const *key = ARGV("base", "head", "dirty"); *key; key++) {
		const char *id = msg_get(clone->request, *key);

		if (id && (str_hex_len(id) != OID_HEX_LEN || id[OID_HEX_LEN]))
			return err_set(err, "the %s '%s' is not a SHA-1 commit id", *key, id);
	}
	msg_get_list(clone->request, "module", &clone->modules);
	msg_get_list(clone->request, "module_head", &clone->heads);
	msg_get_list(clone->request, "module_base", &clone->bases);
	if (clone->heads.len != clone->modules.len || clone->bases.len != clone->modules.len)
		return err_set(err, "the request does not name two commits for each submodule");
	return 0;
}

static int write_files(const struct clone *clone, const char *repo, const char *commit,
		       struct err *err)
{
	AUTO_FREE char *peeled = xasprintf("%s^{commit}", commit);

	if (layer_has(repo))
		return layer_check_out(clone->request, clone->user, repo, commit, err);
	if (git_run_as(clone->user, repo,
		       ARGV(INDEX_FORM_OPTIONS, "read-tree", "--reset", "-u", peeled), NULL,
		       err) < 0)
		return -1;
	return index_verify(repo, err);
}

/* Only base can be borrowed from the shared store. Any other commit is fetched from the host. */
static int check_out(const struct clone *clone, const char *repo, const char *base,
		     const char *commit, struct err *err)
{
	const char *const *fetch =
		ARGV("-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--no-tags",
		     "--no-write-fetch-head", "--no-auto-maintenance", ORIGIN_URL, commit);

	if (base[0] && gitdir_write_line(repo, BASE_REF, base, err) < 0)
		return -1;
	if ((!str_eq(commit, base) && git_run_as(clone->user, repo, fetch, NULL, err) < 0) ||
	    write_files(clone, repo, commit, err) < 0)
		return err_wrap(err, "cannot check out %s", commit);
	return 0;
}

/* A change outside a sparse checkout is only in the index, so write it out before unstaging. */
static int write_skipped_changes(const struct clone *clone, const char *from, const char *to,
				 struct err *err)
{
	AUTO(capture_free) struct capture paths = { 0 };
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run_as(clone->user, clone->repo,
		       ARGV("diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", from, to),
		       &paths, err) < 0)
		return -1;
	io.input = paths.out.data;
	io.input_len = paths.out.len;
	return git_run_as(
		clone->user, clone->repo,
		ARGV("checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin"),
		&io, err);
}

/* Resets the index to the base, so that the checked-out commit dirty shows as uncommitted edits. */
static int unstage(const struct clone *clone, const char *dirty, struct err *err)
{
	const char *base = msg_get(clone->request, "base") ?: EMPTY_TREE;

	if (msg_get(clone->request, "sparse") && write_skipped_changes(clone, base, dirty, err) < 0)
		return -1;
	return git_run_as(clone->user, clone->repo, ARGV("read-tree", "--reset", base), NULL, err);
}

static int make_sparse(const struct clone *clone, const char *patterns, struct err *err)
{
	const char *cone = msg_get_u64(clone->request, "sparse_cone", 0) ? "true" : "false";

	if (gitdir_add_setting(clone->repo, "core", "sparseCheckout", "true", err) < 0 ||
	    gitdir_add_setting(clone->repo, "core", "sparseCheckoutCone", cone, err) < 0)
		return -1;
	return gitdir_write_line(clone->repo, "info/sparse-checkout", patterns, err);
}

static int create_top(const struct clone *clone, struct err *err)
{
	const char *base = msg_get(clone->request, "base");
	const char *head = msg_get(clone->request, "head") ?: base;
	const char *dirty = msg_get(clone->request, "dirty");
	const char *sparse = msg_get(clone->request, "sparse");
	const char *files = dirty ?: head;
	const char *repo = clone->repo;

	if (gitdir_create(repo, clone->request, clone->base_objects, top_config, err) < 0 ||
	    gitdir_write_line(repo, "HEAD", "ref: refs/heads/" GUEST_BRANCH, err) < 0 ||
	    (sparse && make_sparse(clone, sparse, err) < 0) ||
	    (files && check_out(clone, repo, base ?: "", files, err) < 0) ||
	    (head && gitdir_write_line(repo, "refs/heads/" GUEST_BRANCH, head, err) < 0))
		return -1;
	return dirty ? unstage(clone, dirty, err) : 0;
}

/* Does for one submodule what `git submodule init` would, but names no URL. */
static int activate_module(const struct clone *clone, size_t index, struct err *err)
{
	const char *path = clone->modules.items[index];
	const char *inner = path;
	AUTO_FREE char *parent = NULL;
	AUTO_FREE char *pathspec = NULL;

	/* A submodule is listed after its parents, so the last match is the nearest parent. */
	for (size_t i = 0; i < index; i++) {
		const char *rest = str_after(path, clone->modules.items[i]);

		if (rest && rest[0] == '/')
			inner = rest + 1;
	}
	parent = xasprintf("%s/%.*s", clone->repo, (int)(inner - path), path);
	pathspec = xasprintf(":(top,literal)%s", inner);
	return gitdir_add_setting(parent, "submodule", "active", pathspec, err);
}

static int create_module(const struct clone *clone, size_t index, struct err *err)
{
	AUTO_FREE char *repo = xasprintf("%s/%s", clone->repo, clone->modules.items[index]);
	const char *head = clone->heads.items[index];
	const char *base = clone->bases.items[index];

	/* Git made a folder for it, unless it is outside the sparse checkout. */
	if (!file_exists(repo))
		return 0;
	/* Setup may have filled a submodule that the host did not have then. */
	if (!layer_has(repo) && dir_empty(repo, err) < 0)
		return -1;
	/* Git fetches nothing while HEAD names a commit that is yet to come. */
	if (gitdir_create(repo, clone->request, clone->base_objects, "", err) < 0 ||
	    gitdir_write_line(repo, "HEAD", "ref: refs/heads/" GUEST_BRANCH, err) < 0 ||
	    check_out(clone, repo, base, head, err) < 0 ||
	    gitdir_write_line(repo, "HEAD", head, err) < 0)
		return -1;
	return activate_module(clone, index, err);
}

int clone_create(const struct msg *request, const struct user *user, const char *repo,
		 const char *base_objects, struct err *err)
{
	AUTO(clone_free)
	struct clone clone = {
		.request = request, .user = user, .repo = repo, .base_objects = base_objects
	};

	if (read_request(&clone, err) < 0 || layer_drop_modules(request, repo, err) < 0 ||
	    create_top(&clone, err) < 0)
		return -1;
	for (size_t i = 0; i < clone.modules.len; i++)
		if (create_module(&clone, i, err) < 0)
			return err_wrap(err, "cannot fill the submodule %s",
					clone.modules.items[i]);
	return 0;
}

/* Each path starts with "./", so that git takes no colon for the start of a pathspec's magic. */
static int list_added_files(const struct msg *request, const struct user *user, const char *repo,
			    struct buf *out, struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };

	if (git_list_as(user, repo,
			ARGV("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A",
			     "--ignore-submodules=all", msg_get(request, "base") ?: EMPTY_TREE,
			     msg_get(request, "dirty")),
			&paths, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.len; i++)
		buf_printf(out, "./%s%c", paths.items[i], '\0');
	return 0;
}

int clone_stage_ignored(const struct msg *request, const struct user *user, const char *repo,
			struct err *err)
{
	AUTO(capture_free) struct capture ignored = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf added = { 0 };
	AUTO(git_free) struct git git = { 0 };

	if (msg_get(request, "dirty") && list_added_files(request, user, repo, &added, err) < 0)
		return -1;
	if (added.len == 0)
		return 0;
	git_for_user(user, repo, &git);
	ignored = (struct capture){ .input = added.data, .input_len = added.len };
	if (git_try(&git, ARGV("check-ignore", "--no-index", "-z", "--stdin"), &ignored, err) < 0)
		return -1;
	if (ignored.out.len == 0)
		return 0;
	io = (struct capture){ .input = ignored.out.data, .input_len = ignored.out.len };
	return git_run(&git, ARGV("update-index", "--add", "--replace", "-z", "--stdin"), &io, err);
}

/* It takes a moment until we see the host's new pack, and the agent may hold the ref's lock. */
static int move_base(const struct clone *clone, const char *repo, const char *base, struct err *err)
{
	int64_t deadline = clock_deadline(MOVE_BASE_PATIENCE_MS);

	if (gitdir_set_shallow_and_partial(repo, clone->request, err) < 0)
		return -1;
	while (git_run_as(clone->user, repo,
			  ARGV("update-ref", "--no-deref", "-m", "vmrun send", BASE_REF, base),
			  NULL, err) < 0) {
		if (clock_left_ms(deadline) == 0)
			return -1;
		usleep(MOVE_BASE_PAUSE_US);
	}
	return 0;
}

int clone_move_base(const struct msg *request, const struct user *user, const char *repo,
		    struct err *err)
{
	AUTO(clone_free) struct clone clone = { .request = request, .user = user, .repo = repo };
	const char *base = msg_get(request, "base");

	if (!base)
		return err_set(err, "the request names no base");
	if (read_request(&clone, err) < 0 || move_base(&clone, repo, base, err) < 0)
		return -1;
	for (size_t i = 0; i < clone.modules.len; i++) {
		AUTO_FREE char *module = xasprintf("%s/%s", repo, clone.modules.items[i]);
		AUTO_FREE char *borrows = xasprintf("%s/.git/objects/info/alternates", module);

		if (file_exists(borrows) &&
		    move_base(&clone, module, clone.bases.items[i], err) < 0)
			return err_wrap(err, "in the submodule %s", clone.modules.items[i]);
	}
	return 0;
}
