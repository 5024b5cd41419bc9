#include "vmrun/inbox/event.h"

#include <jansson.h>
#include <time.h>

#include "bridge/git/names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/escape.h"
#include "common/text/say.h"

/* Takes over value. */
static void emit(const char *name, const char *key, json_t *value)
{
	char stamp[sizeof("2000-01-01T00:00:00Z")] = "";
	time_t now = time(NULL);
	json_auto_t *event = NULL;
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *line = NULL;
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime_r(&now, &utc));
	event = json_pack("{ss ss so}", "time", stamp, "event", name, key, value);
	text = json_dumps(event, JSON_COMPACT);
	if (!text)
		abort();
	line = xasprintf("%s\n", text);
	if (fd_write_all(STDOUT_FILENO, line, strlen(line)) < 0)
		say("cannot log this event (%s): %s", strerror(errno), text);
}

static const char *or_null(const char *oid)
{
	return oid[0] ? oid : NULL;
}

void event_push(const struct push *push)
{
	json_t *refs = json_array();

	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		json_t *ref =
			json_pack("{ss ss? ss?}", "name", str_after(update->ref, BRANCH_PREFIX),
				  "old", or_null(update->old_oid), "new", or_null(update->new_oid));

		json_array_append_new(refs, ref);
	}
	emit("push", "refs", refs);
}

void event_push_refused(const char *reason)
{
	AUTO(buf_free) struct buf shown = { 0 };

	/* Later lines are advice for the guest. */
	escape_append(&shown, reason, MIN(strcspn(reason, "\n"), ERR_TEXT_MAX), ESCAPE_LINE);
	emit("push-refused", "reason", json_string(buf_str(&shown)));
}
