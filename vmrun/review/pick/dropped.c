/* Carries the items that the user dropped over to the next pick, which lacks them too. */
#include "common/base/alloc.h"
#include "common/base/strset.h"
#include "vmrun/review/pick/pick.h"

static void list_dropped_before(const struct pick *pick, struct strset *ids)
{
	const struct past_pick *last = pick->onto.contained;

	for (size_t i = 0; last && i < last->dropped.len; i++)
		strset_add(ids, last->dropped.items[i]);
}

/* A plan that does not name an item leaves it undecided, and so as an earlier pick left it. */
static bool is_dropped(const struct item *item, const char *id, const struct strset *before)
{
	return item->choice == CHOICE_DROP ||
	       (item->choice == CHOICE_UNDECIDED && strset_has(before, id));
}

/* An id that a skipped item shares is left out, or that item would be dropped as well. */
void pick_list_dropped(const struct pick *pick, struct strv *ids)
{
	AUTO(strset_free) struct strset before = { 0 };
	AUTO(strset_free) struct strset seen = { 0 };
	AUTO(strv_free) struct strv dropped = { 0 };

	list_dropped_before(pick, &before);
	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		AUTO_FREE char *id = item->choice > CHOICE_UNDECIDED ? NULL : item_content_id(item);

		if (id && is_dropped(item, id, &before))
			strv_push(&dropped, id);
		else if (id)
			strset_add(&seen, id);
	}
	for (size_t i = 0; i < dropped.len; i++)
		if (strset_add(&seen, dropped.items[i]))
			strv_push(ids, dropped.items[i]);
}

size_t pick_drop_again(struct pick *pick)
{
	AUTO(strset_free) struct strset before = { 0 };
	size_t count = 0;

	list_dropped_before(pick, &before);
	for (struct item *item = pick->items; item < pick->items + pick->len; item++) {
		AUTO_FREE char *id = item_content_id(item);

		if (strset_has(&before, id)) {
			item->choice = CHOICE_DROP;
			count++;
		}
	}
	return count;
}
