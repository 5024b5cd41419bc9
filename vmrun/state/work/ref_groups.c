#include "vmrun/state/work/ref_groups.h"

#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/wire/saves.h"
#include "vmrun/state/project/fork_refs.h"

const char *ref_group_service(enum ref_group group)
{
	static const char *const services[] = {
		[REF_GROUP_SAVES] = "save",
		[REF_GROUP_REPLACED] = "replaced",
		[REF_GROUP_BRANCHES] = "push",
	};

	return services[group];
}

static enum ref_group group_of_branch(const char *ref)
{
	return saves_has_ref(ref) ? REF_GROUP_SAVES : REF_GROUP_BRANCHES;
}

bool ref_group_deletes(enum ref_group group, const char *ref)
{
	return str_after(ref, BRANCH_PREFIX) && !str_eq(ref, SAVES_BASE) &&
	       group_of_branch(ref) == group;
}

/* name is SECONDS-N/BRANCH. If that is too long for a push, the first part alone tells it apart. */
static void add_replaced(struct ref_groups *groups, const char *name, const char *oid)
{
	AUTO_FREE char *ref =
		strlen(name) <= BRANCH_NAME_MAX
			? xasprintf(BRANCH_PREFIX "%s", name)
			: xasprintf(BRANCH_PREFIX "%.*s/long-name", (int)strcspn(name, "/"), name);

	ref_list_push(&groups->refs[REF_GROUP_REPLACED], ref, oid);
}

static void finish_group(struct ref_groups *groups, enum ref_group group)
{
	struct ref_list *refs = &groups->refs[group];
	AUTO(buf_free) struct buf text = { 0 };

	ref_list_sort(refs);
	for (size_t i = 0; i < refs->len; i++)
		buf_printf(&text, "%s %s\n", refs->items[i].oid, refs->items[i].name);
	digest_hex(buf_str(&text), text.len, groups->digest + (size_t)group * REF_GROUP_DIGEST_LEN,
		   REF_GROUP_DIGEST_LEN);
}

void ref_groups_make(const struct task *task, const struct ref_list *branches,
		     const struct ref_list *internal_refs, struct ref_groups *out)
{
	for (size_t i = 0; i < branches->len; i++) {
		AUTO_FREE char *ref = xasprintf(BRANCH_PREFIX "%s", branches->items[i].name);

		ref_list_push(&out->refs[group_of_branch(ref)], ref, branches->items[i].oid);
	}
	for (size_t i = 0; i < internal_refs->len; i++) {
		const struct ref *ref = &internal_refs->items[i];
		const char *replaced = str_after(
			ref->name, task->machine ? "replaced/" REPLACED_THERE : "replaced/");

		if (replaced)
			add_replaced(out, replaced, ref->oid);
		else if (str_eq(ref->name, "journal"))
			ref_list_push(&out->refs[REF_GROUP_SAVES], SAVES_JOURNAL, ref->oid);
	}
	for (enum ref_group group = 0; group < REF_GROUP_COUNT; group++)
		finish_group(out, group);
}

int ref_groups_read(const struct task *task, struct ref_groups *out, struct err *err)
{
	AUTO(fork_refs_free) struct fork_refs refs = { 0 };

	/* The branches first, so a tip that a push replaces meanwhile is not missed. */
	if (fork_refs_read(&task->project, task->name, &refs, err) < 0)
		return -1;
	ref_groups_free(out);
	ref_groups_make(task, &refs.branches, &refs.internal, out);
	return 0;
}

bool ref_groups_match(const struct ref_groups *groups, enum ref_group group, const char *digest)
{
	size_t at = (size_t)group * REF_GROUP_DIGEST_LEN;

	return strlen(digest) == strlen(groups->digest) &&
	       memcmp(groups->digest + at, digest + at, REF_GROUP_DIGEST_LEN) == 0;
}

void ref_groups_free(struct ref_groups *groups)
{
	for (enum ref_group group = 0; group < REF_GROUP_COUNT; group++)
		ref_list_free(&groups->refs[group]);
}
