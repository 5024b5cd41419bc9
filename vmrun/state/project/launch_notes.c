#include "vmrun/state/project/launch_notes.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"

void launch_notes_add(struct strv *notes, const char *what, const struct strv *names,
		      const char *advice)
{
	AUTO_FREE char *some = strv_join_some(names, NOTE_NAMES_MAX);
	AUTO_FREE char *shown = escape_dup(some, ESCAPE_LINE);

	if (names->len > 0)
		strv_push_owned(notes,
				xasprintf("%s (%zu): %s%s", what, names->len, shown, advice));
}
