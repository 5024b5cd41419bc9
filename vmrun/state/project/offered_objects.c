#include "vmrun/state/project/offered_objects.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/file.h"
#include "vmrun/state/project/history_cache.h"
#include "vmrun/state/project/packs.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/project/transfer.h"

/* The first of these that fits decides which histories are copied. */
static const struct budget {
	enum branch_rank last;
	uint64_t bytes;
	int timeout_ms;
} budgets[] = {
	{ RANK_OTHER, OFFERED_BYTES_MAX, OFFERED_MEASURE_TIMEOUT_MS },
	{ RANK_LOCAL, OFFERED_BYTES_MAX, OFFERED_MEASURE_TIMEOUT_MS },
	{ RANK_MAIN, OFFERED_MAIN_BYTES_MAX, OFFERED_MAIN_MEASURE_TIMEOUT_MS },
};

/* A pack is cached as a history is, but under hashes of all that decides its content. */
struct cached {
	char cut[PROJECT_DIGEST_LEN + 1];
	char key[OID_HEX_LEN + 1];
	struct strv packs;
};

static void cached_free(struct cached *cached)
{
	strv_free(&cached->packs);
}

static bool find_cached(const struct offered_objects *objects, const struct buf *wanted,
			struct cached *out)
{
	AUTO_FREE char *kind =
		xasprintf(PACKS_OFFERED_PREFIX "%s", buf_str(&objects->source->shape->shallow));

	digest_hex(kind, strlen(kind), out->cut, PROJECT_DIGEST_LEN);
	digest_hex(wanted->data, wanted->len, out->key, OID_HEX_LEN);
	return history_cache_read(objects->project, out->cut, out->key, &out->packs);
}

static int add_cached(const struct offered_objects *objects, int list, struct cached *cached,
		      struct err *err)
{
	const struct project *project = objects->project;

	if (packs_add(project, &objects->from, list, PACKS_OFFERED_PREFIX, &cached->packs, err) < 0)
		return -1;
	return history_cache_write(project, cached->cut, cached->key, &cached->packs, err);
}

static int give(const struct offered_objects *objects, const struct cached *cached, struct err *err)
{
	if (task_base_add_packs(objects->project, objects->task, &cached->packs, err) < 0)
		return -1;
	return git_odb_refresh(objects->odb) < 0 ? err_git(err, "cannot read the base store") : 0;
}

int offered_objects_open(struct offered_objects *objects, struct err *err)
{
	AUTO_FREE char *dir = task_base_dir(objects->project, objects->task);

	git_for_checkout(objects->source->checkout, &objects->from);
	return libgit_open_objects(dir, &objects->odb, err);
}

void offered_objects_close(struct offered_objects *objects)
{
	git_free(&objects->from);
	git_odb_free(objects->odb);
}

bool offered_objects_has(const struct offered_objects *objects, const char *id)
{
	git_oid oid;

	return git_oid_fromstr(&oid, id) == 0 &&
	       git_odb_exists_ext(objects->odb, &oid, GIT_ODB_LOOKUP_NO_REFRESH);
}

/* Lists the first commits that the task lacks, and makes revs of them for rev-list. */
static void choose_tips(const struct offered_objects *objects, const struct branches *branches,
			enum branch_rank last, struct strv *tips, struct buf *revs)
{
	for (const struct branch *ref = branches->items;
	     ref < branches->items + branches->len && ref->rank <= last &&
	     tips->len < OFFERED_TIPS_MAX;
	     ref++) {
		if (!offered_objects_has(objects, ref->commit) &&
		    !strv_contains(tips, ref->commit)) {
			strv_push(tips, ref->commit);
			buf_printf(revs, "%s\n", ref->commit);
		}
	}
	buf_printf(revs, "^%s\n", objects->source->base);
}

static const char *missing_option(const struct offered_objects *objects)
{
	return objects->source->shape->partial ? "--missing=allow-any" : "--missing=error";
}

/* A history that git cannot read fits no budget: a damaged branch must not stop a launch. */
static bool fits(const struct offered_objects *objects, const struct buf *revs,
		 const struct budget *budget)
{
	AUTO(capture_free)
	struct capture io = { .input = revs->data,
			      .input_len = revs->len,
			      .timeout_ms = budget->timeout_ms };
	struct err ignored;

	return git_run(&objects->from,
		       ARGV("rev-list", "--ignore-missing", "--objects", missing_option(objects),
			    "--disk-usage", "--stdin"),
		       &io, &ignored) == 0 &&
	       strtoull(buf_str(&io.out), NULL, 10) <= budget->bytes;
}

static int pack_histories(const struct offered_objects *objects, const struct branches *branches,
			  struct cached *cached, struct err *err)
{
	AUTO_FD int list = transfer_scratch(objects->project, err);

	if (list < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(budgets); i++) {
		AUTO(strv_free) struct strv tips = { 0 };
		AUTO(buf_free) struct buf revs = { 0 };

		choose_tips(objects, branches, budgets[i].last, &tips, &revs);
		if (tips.len == 0 || !fits(objects, &revs, &budgets[i]))
			continue;
		if (transfer_list(objects->project, &objects->from,
				  ARGV("--objects", missing_option(objects)), revs.data, list,
				  err) < 0)
			return -1;
		return transfer_is_empty(list) ? 0 : add_cached(objects, list, cached, err);
	}
	return 0;
}

int offered_objects_copy_histories(struct offered_objects *objects, const struct branches *branches,
				   struct strv *tips, struct err *err)
{
	const struct buf *shallow = &objects->source->shape->shallow;
	AUTO(strv_free) struct strv boundaries = { 0 };
	AUTO(strv_free) struct strv wanted = { 0 };
	AUTO(cached_free) struct cached cached = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };

	choose_tips(objects, branches, RANK_OTHER, &wanted, &revs);
	if (wanted.len == 0)
		return 0;
	if ((!find_cached(objects, &revs, &cached) &&
	     pack_histories(objects, branches, &cached, err) < 0) ||
	    give(objects, &cached, err) < 0)
		return -1;
	for (size_t i = 0; i < wanted.len; i++)
		if (offered_objects_has(objects, wanted.items[i]))
			strv_push(tips, wanted.items[i]);
	strv_split(&boundaries, buf_str(shallow), shallow->len, '\n');
	return shallow_add(objects->project, objects->task, &boundaries, err);
}

int offered_objects_copy_tags(struct offered_objects *objects, const struct buf *ids,
			      struct err *err)
{
	AUTO(cached_free) struct cached cached = { 0 };
	AUTO_FD int list = -1;

	if (ids->len == 0)
		return 0;
	if (find_cached(objects, ids, &cached))
		return give(objects, &cached, err);
	list = transfer_scratch(objects->project, err);
	if (list < 0)
		return -1;
	if (fd_write_all(list, ids->data, ids->len) < 0)
		return err_sys(err, "cannot write in %s", objects->project->dir);
	return add_cached(objects, list, &cached, err) < 0 ? -1 : give(objects, &cached, err);
}
