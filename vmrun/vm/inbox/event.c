#include "vmrun/vm/inbox/event.h"

#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "vmrun/state/store/events.h"

static const char *or_null(const char *oid)
{
	return oid[0] ? oid : NULL;
}

void event_push(const char *service, const struct push *push)
{
	json_t *refs = json_array();

	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		json_t *ref =
			json_pack("{ss ss? ss?}", "name", str_after(update->ref, BRANCH_PREFIX),
				  "old", or_null(update->old_oid), "new", or_null(update->new_oid));

		json_array_append_new(refs, ref);
	}
	events_write(STDOUT_FILENO, service, json_pack("{so}", "refs", refs));
}

void event_push_refused(const char *service, const char *reason)
{
	AUTO_FREE char *name = xasprintf("%s-refused", service);
	AUTO(buf_free) struct buf shown = { 0 };

	/* Later lines are advice for the guest. */
	escape_append(&shown, reason, MIN(strcspn(reason, "\n"), ERR_TEXT_MAX), ESCAPE_LINE);
	events_write(STDOUT_FILENO, name, json_pack("{ss}", "reason", buf_str(&shown)));
}
