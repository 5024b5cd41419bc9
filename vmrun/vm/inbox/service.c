#include "vmrun/vm/inbox/service.h"

#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/wire/saves.h"
#include "vmrun/state/project/offered_refs.h"

static int check_saved(const char *branch, struct err *err)
{
	AUTO_FREE char *ref = xasprintf(BRANCH_PREFIX "%s", branch);

	return saves_has_ref(ref) ? 0
				  : err_set(err, "a save cannot change the branch '%s'", branch);
}

static int check_replaced(const char *name, struct err *err)
{
	if (name[0] < '0' || name[0] > '9')
		return err_set(err, "'%s' is not the name of a replaced tip", name);
	return 0;
}

static const struct service services[] = {
	{ "fetch", "upload-pack", .check_branch = NULL },
	{ "push", "receive-pack", .check_branch = branch_check_unreserved },
	{ "save", "receive-pack", .check_branch = check_saved, .saves = true },
	{ "replaced", "receive-pack", .check_branch = check_replaced, .replaced_tips = true },
};

/* The ref that the guest calls `seen` is `root`TASK/`kept` in the bare clone. First match wins. */
static const struct mapping {
	const char *seen;
	const char *root;
	const char *kept;
	bool is_folder;
} mappings[] = {
	{ SAVES_BASE, "refs/vmrun/", "base", false },
	{ SAVES_JOURNAL, "refs/vmrun/", "journal", false },
	{ SAVES_START, "refs/vmrun/", "start", false },
	{ SAVES_GIVEN_FOLDER "given/", "refs/vmrun/", "given/", true },
	{ SAVES_GIVEN_FOLDER "modules/", "refs/vmrun/", "modules/", true },
	{ BRANCH_PREFIX, "refs/heads/", "", true },
};

static const struct mapping *nth_mapping(const struct client *client, size_t n)
{
	static const struct mapping replaced = { BRANCH_PREFIX, "refs/vmrun/",
						 "replaced/" REPLACED_THERE, true };
	bool is_replaced =
		client->service->replaced_tips && str_eq(mappings[n].seen, BRANCH_PREFIX);

	return is_replaced ? &replaced : &mappings[n];
}

const struct service *service_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(services); i++)
		if (str_eq(services[i].name, name))
			return &services[i];
	return NULL;
}

/* What follows one side of a mapping in name, or NULL if the mapping does not fit. */
static const char *match(const struct mapping *mapping, const char *side, const char *name)
{
	const char *rest = str_after(name, side);

	return rest && (mapping->is_folder || !*rest) ? rest : NULL;
}

static int read_mapped(const struct client *client, const struct mapping *mapping,
		       struct ref_list *out, struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("%s%s/", mapping->root, client->task);
	AUTO(ref_list_free) struct ref_list kept = { 0 };

	if (refs_read(client->project, prefix, &kept, err) < 0)
		return -1;
	for (size_t i = 0; i < kept.len; i++) {
		const char *rest = match(mapping, mapping->kept, kept.items[i].name);
		AUTO_FREE char *seen = rest ? xasprintf("%s%s", mapping->seen, rest) : NULL;

		if (seen && (client->service->saves || !saves_has_ref(seen)))
			ref_list_push(out, seen, kept.items[i].oid);
	}
	return 0;
}

bool client_may_change(const struct client *client, const char *ref)
{
	const char *branch = str_after(ref, BRANCH_PREFIX);
	struct err ignored;

	return branch && client->service->check_branch(branch, &ignored) == 0;
}

int client_read_refs(const struct client *client, struct ref_list *out, struct err *err)
{
	for (size_t i = 0; i < ARRAY_LEN(mappings); i++)
		if (read_mapped(client, nth_mapping(client, i), out, err) < 0)
			return -1;
	return 0;
}

/* A branch of the task's takes the place of one that it could not stand beside. */
static bool is_taken(const struct ref_list *own, const char *name)
{
	for (size_t i = 0; i < own->len; i++)
		if (path_is_within(name, own->items[i].name) ||
		    path_is_within(own->items[i].name, name))
			return true;
	return false;
}

int client_add_offered_refs(const struct client *client, struct ref_list *refs, struct err *err)
{
	AUTO(ref_list_free) struct ref_list offered = { 0 };
	const char *prefix = client->service->saves ? OFFERED_TIPS_FOLDER : "";
	size_t own = refs->len;

	if (offered_refs_read(client->project, client->task, prefix, &offered, err) < 0)
		return -1;
	for (const struct ref *ref = offered.items; ref < offered.items + offered.len; ref++)
		if (!str_after(ref->name, BRANCH_PREFIX) ||
		    (!client->service->check_branch &&
		     !is_taken(&(struct ref_list){ refs->items, own }, ref->name)))
			ref_list_push(refs, ref->name, ref->oid);
	return 0;
}

int client_sync_refs(const struct client *client, struct err *err)
{
	AUTO_FREE char *branches = client_ref_in_clone(client, BRANCH_PREFIX);
	AUTO_FREE char *journal = client_ref_in_clone(client, SAVES_JOURNAL);
	const char *clone = client->project->bare_clone;

	if (client->service->saves && dir_sync_tree(clone, journal, err) < 0)
		return -1;
	return client->service->check_branch ? dir_sync_tree(clone, branches, err) : 0;
}

char *client_ref_in_clone(const struct client *client, const char *ref)
{
	for (size_t i = 0; i < ARRAY_LEN(mappings); i++) {
		const struct mapping *mapping = nth_mapping(client, i);
		const char *rest = match(mapping, mapping->seen, ref);

		if (rest)
			return xasprintf("%s%s/%s%s", mapping->root, client->task, mapping->kept,
					 rest);
	}
	abort();
}
