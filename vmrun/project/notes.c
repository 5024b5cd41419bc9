#include "vmrun/project/notes.h"

#include "common/base/cleanup.h"
#include "common/text/escape.h"

void notes_add(struct strv *notes, const char *what, const struct strv *names, const char *advice)
{
	struct buf line = { 0 };

	if (names->len == 0)
		return;
	buf_printf(&line, "%s (%zu): ", what, names->len);
	for (size_t i = 0; i < names->len && i < NOTE_NAMES_MAX; i++) {
		AUTO_FREE char *name = escape_dup(names->items[i], ESCAPE_LINE);

		buf_printf(&line, "%s%s", i > 0 ? ", " : "", name);
	}
	if (names->len > NOTE_NAMES_MAX)
		buf_printf(&line, " and %zu more", names->len - NOTE_NAMES_MAX);
	buf_puts(&line, advice);
	strv_push_owned(notes, buf_take(&line));
}
