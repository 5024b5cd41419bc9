#include "vmrun/task/copy/plan.h"

#include "bridge/hide/text_hash.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/state/store/hiding.h"
#include "vmrun/state/store/share_links.h"

/* On average. Paths decide where a list ends, so a new file changes only the list that it is in. */
#define LIST_ENTRIES 512
#define LIST_BYTES_MAX MIB

struct copy_key plan_key(const char *text)
{
	struct copy_key key;

	digest_hex(text, strlen(text), key.text, COPY_KEY_LEN);
	return key;
}

struct copy_key plan_file_key(const char *dir, const char *name, const struct stat *st)
{
	AUTO_FREE char *facts = xasprintf(
		"%ju %ju %o %jd %jd.%ld %jd.%ld %s/%s", (uintmax_t)st->st_dev,
		(uintmax_t)st->st_ino, st->st_mode, (intmax_t)st->st_size, (intmax_t)st->st_mtime,
		st->st_mtim.tv_nsec, (intmax_t)st->st_ctime, st->st_ctim.tv_nsec, dir, name);

	return plan_key(facts);
}

const char *plan_keep(struct copy_plan *plan, const char *dir)
{
	strv_push(&plan->dirs, dir);
	return plan->dirs.items[plan->dirs.len - 1];
}

struct entry *plan_add(struct copy_plan *plan, enum entry_kind kind, const char *path,
		       const char *value)
{
	ARRAY_PUSH(plan->entries, plan->entry_count,
		   (struct entry){ .kind = kind, .path = xstrdup(path), .value = xstrdup(value) });
	return &plan->entries[plan->entry_count - 1];
}

void plan_add_text(struct copy_plan *plan, const char *path, const char *text)
{
	/* With its path, or a text that every repository has could run out of hard links. */
	AUTO_FREE char *facts = xasprintf("%zu %s%s", strlen(path), path, text);

	plan_add(plan, ENTRY_FILE, path, plan_key(facts).text)->text = xstrdup(text);
}

/* A clone that is deepened, or fetches what it lacked, has more behind the same commit. */
static struct copy_key history_key(const struct history_source *source)
{
	AUTO_FREE char *packs = xasprintf("%s/pack", source->objects);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf facts = { 0 };
	struct err ignored;

	buf_printf(&facts, "%s\n%s", source->repository, source->shallow);
	dir_list(packs, &names, &ignored);
	for (size_t i = 0; i < names.len; i++)
		if (str_ends_with(names.items[i], ".promisor"))
			buf_puts(&facts, names.items[i]);
	return plan_key(facts.data);
}

void plan_add_history(struct copy_plan *plan, const char *path, const struct history_source *source)
{
	struct copy_key key = history_key(source);

	plan_add(plan, ENTRY_PACKS, path, key.text);
	msg_add(&plan->offer, "history", key.text);
	msg_add(&plan->offer, "refs", plan_key(source->tips).text);
	ARRAY_PUSH(plan->histories, plan->history_count,
		   (struct history){ key, xstrdup(source->objects), xstrdup(source->shallow),
				     xstrdup(source->tips), source->is_needed });
}

static void make_lists(struct copy_plan *plan)
{
	struct list list = { .message.type = COPY_LIST };
	struct buf *body = &list.message.body;

	for (size_t i = 0; i < plan->entry_count; i++) {
		const struct entry *entry = &plan->entries[i];

		buf_printf(body, "%c%s%c%s%c", entry->kind, entry->path, '\0', entry->value, '\0');
		if (i + 1 < plan->entry_count && body->len < LIST_BYTES_MAX &&
		    text_hash(TEXT_HASH_START, entry->path) % LIST_ENTRIES != 0)
			continue;
		digest_hex(body->data, body->len, list.key.text, COPY_KEY_LEN);
		msg_add(&plan->offer, "list", list.key.text);
		ARRAY_PUSH(plan->lists, plan->list_count, list);
		*body = (struct buf){ 0 };
	}
}

static int add_shares(struct copy_plan *plan, struct err *err)
{
	const struct task *task = plan->order.task;

	plan_add(plan, ENTRY_FOLDER, COPY_SHARES, "");
	for (size_t i = plan->order.first_share; i < task->shares.len; i++) {
		const struct share *share = &task->shares.items[i];
		AUTO_FREE char *path = xasprintf(COPY_SHARES "/%s", share->name);

		if (plan_add_share(plan, share, err) < 0)
			return -1;
		msg_add(&plan->offer, "share", share->name);
		if (str_eq(share->dir, task->repo))
			msg_add(&plan->offer, "repo", path);
	}
	share_links_add(task, &plan->offer);
	return 0;
}

struct copy_plan *copy_plan_make(const struct copy_order *order, struct err *err)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = xcalloc(1, sizeof(*plan));

	made_up_git_forget();
	plan->order = *order;
	plan->offer.type = COPY_OFFER_MESSAGE;
	if (hiding_policy(order->places, order->task, &plan->policy, err) < 0 ||
	    (order->seed && plan_add_checkout(plan, err) < 0) || add_shares(plan, err) < 0)
		return NULL;
	make_lists(plan);
	return take_ptr(&plan);
}

void copy_plan_free(struct copy_plan *plan)
{
	for (size_t i = 0; i < plan->entry_count; i++) {
		free(plan->entries[i].path);
		free(plan->entries[i].value);
		free(plan->entries[i].text);
	}
	for (size_t i = 0; i < plan->list_count; i++)
		msg_free(&plan->lists[i].message);
	for (size_t i = 0; i < plan->history_count; i++) {
		free(plan->histories[i].objects);
		free(plan->histories[i].shallow);
		free(plan->histories[i].tips);
	}
	free(plan->entries);
	free(plan->lists);
	free(plan->histories);
	strv_free(&plan->dirs);
	msg_free(&plan->offer);
	hide_policy_free(&plan->policy);
	free(plan);
}
