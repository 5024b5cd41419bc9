/*
 * Copies a commit's submodules. Their commits come from the user's checkouts of them, or from the
 * task that this task starts from. No URL is ever read, since a guest may have written .gitmodules.
 */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/state/project/commit_files.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/launch_notes.h"
#include "vmrun/state/project/lfs_import.h"
#include "vmrun/state/project/seed_steps.h"

#define GITMODULES_LISTING_MAX (1 << 20)

struct search {
	struct seeding *seeding;
	struct strv seen;
	struct strv empty;
};

/* The top repository, or a submodule. */
struct module {
	const char *prefix;         /* its path and a slash; empty at the top */
	char head[OID_HEX_LEN + 1]; /* what the guest checks out */
	char base[OID_HEX_LEN + 1]; /* the user's commit; empty if there is none */
	bool is_users;              /* the task's base has it, so no guest has chosen its path */
	int depth;
};

static void search_free(struct search *search)
{
	strv_free(&search->seen);
	strv_free(&search->empty);
}

/* Appends the paths that .gitmodules names. One that git cannot parse names none. */
static int read_paths(const struct seeding *seeding, const char *commit, struct strv *paths,
		      struct err *err)
{
	AUTO(git_free) struct git clone = { 0 };
	AUTO(capture_free) struct capture io = { .out_max = GITMODULES_LISTING_MAX };
	AUTO(strv_free) struct strv entries = { 0 };
	char blob[OID_HEX_LEN + 1];

	if (!commit_files_find(seeding->repo, commit, ".gitmodules", GIT_OBJECT_BLOB, blob))
		return 0;
	git_for_store(seeding->seed->project->bare_clone, &clone);
	if (git_try(&clone,
		    ARGV("config", "-z", "--no-includes", "--blob", blob, "--get-regexp",
			 SUBMODULE_PATH_KEYS),
		    &io, err) < 0)
		return -1;
	strv_split(&entries, buf_str(&io.out), io.out.len, '\0');
	for (size_t i = 0; i < entries.len; i++) {
		const char *value = strchr(entries.items[i], '\n');

		if (value)
			strv_push(paths, value + 1);
	}
	return 0;
}

static bool is_given(const struct seeding *seeding, const char *commit)
{
	AUTO_FREE char *name = xasprintf("modules/%s", commit);

	return ref_list_find(&seeding->internal_refs, name);
}

static int offer_inherited(struct seeding *seeding, const char *path, const struct module *module,
			   struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	const struct checkout_shape shape = { 0 }; /* matters only to copying history */
	const struct import_source source = { &checkout, &shape, module->base };

	if (!module->is_users || !checkout_open_submodule(seeding->seed->checkout, path, &checkout))
		return 0;
	return offer_repository(seeding, path, &source, err);
}

/*
 * take_from_checkout() and take_from_task() return 1 if the guest can have the module's head, 0 if
 * not, or -1.
 */
static int take_from_checkout(struct seeding *seeding, const char *path, struct module *module,
			      struct err *err)
{
	const struct seed *seed = seeding->seed;
	AUTO_FREE char *ref = xasprintf("modules/%s", module->head);
	AUTO_FREE char *commit = NULL;
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	const struct import_source source = { &checkout, &shape, module->head };
	const struct lfs_source lfs = { &checkout, &shape, seeding->repo, module->head,
					module->prefix };

	if (!checkout_open_submodule(seed->checkout, path, &checkout) ||
	    checkout_resolve(&checkout, module->head, &commit, err) < 0)
		return 0;
	if (checkout_read_shape(&checkout, &shape, err) < 0)
		return -1;
	/* The guest checks all of a submodule out. */
	shape.sparse = false;
	if (import_base(seed->project, seed->task, &source, err) < 0 ||
	    offer_repository(seeding, path, &source, err) < 0 ||
	    lfs_import(seed->project, seed->task, &lfs, &seeding->pointers, err) < 0)
		return -1;
	if (!is_given(seeding, commit))
		ref_list_push(&seeding->internal_refs, ref, commit);
	memcpy(module->base, module->head, sizeof(module->base));
	return 1;
}

static int take_from_task(const struct seeding *seeding, const struct module *parent,
			  const char *name, struct module *module, struct err *err)
{
	if (is_given(seeding, module->head)) {
		memcpy(module->base, module->head, sizeof(module->base));
		return 1;
	}
	if (!parent->base[0] ||
	    !commit_files_find(seeding->repo, parent->base, name, GIT_OBJECT_COMMIT,
			       module->base) ||
	    !is_given(seeding, module->base))
		module->base[0] = '\0';
	return inherit_commit(seeding, seeding->seed->from, module->head, err);
}

static void add_to_request(struct msg *request, const char *path, const struct module *module)
{
	msg_add(request, "module", path);
	msg_add(request, "module_head", module->head);
	msg_add(request, "module_base", module->base);
}

/* NOLINTNEXTLINE(misc-no-recursion): SUBMODULES_DEPTH_MAX bounds it */
static int search_in(struct search *search, const struct module *parent, struct err *err)
{
	struct seeding *seeding = search->seeding;
	AUTO(strv_free) struct strv names = { 0 };

	if (read_paths(seeding, parent->head, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *path = xasprintf("%s%s", parent->prefix, name);
		AUTO_FREE char *prefix = xasprintf("%s/", path);
		struct module module = { .prefix = prefix, .depth = parent->depth + 1 };
		char users_commit[OID_HEX_LEN + 1];
		int taken;

		if (strv_contains(&search->seen, path) ||
		    !commit_files_find(seeding->repo, parent->head, name, GIT_OBJECT_COMMIT,
				       module.head))
			continue;
		strv_push(&search->seen, path);
		if (search->seen.len > SUBMODULES_MAX || module.depth > SUBMODULES_DEPTH_MAX)
			return err_set(err, "a task may have %d submodules at most, nested %d deep",
				       SUBMODULES_MAX, SUBMODULES_DEPTH_MAX);
		taken = seeding->seed->from ? take_from_task(seeding, parent, name, &module, err)
					    : take_from_checkout(seeding, path, &module, err);
		if (taken < 0)
			return err_wrap(err, "cannot copy the submodule %s", path);
		if (!taken) {
			strv_push(&search->empty, path);
			continue;
		}
		module.is_users = parent->is_users && parent->base[0] &&
				  commit_files_find(seeding->repo, parent->base, name,
						    GIT_OBJECT_COMMIT, users_commit) &&
				  str_eq(users_commit, module.base);
		add_to_request(&seeding->seed->request, path, &module);
		if ((seeding->seed->from && offer_inherited(seeding, path, &module, err) < 0) ||
		    search_in(search, &module, err) < 0)
			return -1;
	}
	return 0;
}

int submodules_provide(struct seeding *seeding, const char *commit, struct err *err)
{
	AUTO(search_free) struct search search = { .seeding = seeding };
	struct seed *seed = seeding->seed;
	struct module top = { .prefix = "", .is_users = true };

	memcpy(top.head, commit, OID_HEX_LEN);
	if (seed->base)
		memcpy(top.base, seed->base, OID_HEX_LEN);
	if (search_in(&search, &top, err) < 0)
		return -1;
	launch_notes_add(&seed->notes, "submodules left empty, as their commits are not here",
			 &search.empty,
			 seed->from ? "" : "; 'git submodule update --init --recursive' gets them");
	return 0;
}
