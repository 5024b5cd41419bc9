/* Carries the items that the user dropped over to the next pick, which lacks them too. */
#include "common/base/alloc.h"
#include "common/base/strset.h"
#include "vmrun/review/pick/pick.h"

/* An id that a skipped item shares is left out, or that item would be dropped as well. */
void pick_list_dropped(const struct pick *pick, struct strv *ids)
{
	AUTO(strset_free) struct strset seen = { 0 };

	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		bool is_left = item->choice == CHOICE_SKIP || item->choice == CHOICE_UNDECIDED;
		AUTO_FREE char *id = is_left ? item_content_id(item) : NULL;

		if (id)
			strset_add(&seen, id);
	}
	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		AUTO_FREE char *id = item->choice == CHOICE_DROP ? item_content_id(item) : NULL;

		if (id && strset_add(&seen, id))
			strv_push(ids, id);
	}
}

size_t pick_drop_again(struct pick *pick)
{
	AUTO(strset_free) struct strset dropped = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < pick->onto.dropped.len; i++)
		strset_add(&dropped, pick->onto.dropped.items[i]);
	for (struct item *item = pick->items; item < pick->items + pick->len; item++) {
		AUTO_FREE char *id = item_content_id(item);

		if (strset_has(&dropped, id)) {
			item->choice = CHOICE_DROP;
			count++;
		}
	}
	return count;
}
