#include "images/guest/clone/forked.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define CONFIG_MAX (16 << 20)

/* As text, since starting git would cost more. */
static int replace_email(const FTSENT *config, const char *old_email, const char *email,
			 struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FREE char *old_line = xasprintf("email = \"%s\"\n", old_email);
	AUTO_FREE char *changed = NULL;
	const char *path = config->fts_path;
	const char *at;

	if (file_read(path, CONFIG_MAX, &text, err) < 0)
		return -1;
	at = strstr(buf_str(&text), old_line);
	if (!at)
		return 0;
	changed = xasprintf("%.*semail = \"%s\"\n%s", (int)(at - text.data), text.data, email,
			    at + strlen(old_line));
	if (file_replace(path, changed, strlen(changed), err) < 0)
		return -1;
	chmod(path, config->fts_statp->st_mode);
	return 0;
}

int forked_adopt_clone(const char *git_dir, const char *old_email, const char *email,
		       struct err *err)
{
	AUTO_WALK FTS *tree = dir_walk(git_dir, 0);
	int result = 0;
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *name = entry->fts_name;

		/* The folders of loose objects are large, and hold neither. */
		if (entry->fts_info == FTS_D && entry->fts_level > 0 &&
		    str_eq(entry->fts_parent->fts_name, "objects"))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && str_ends_with(name, ".lock"))
			unlink(entry->fts_path);
		else if (entry->fts_info == FTS_F && str_eq(name, "config") && result == 0)
			result = replace_email(entry, old_email, email, err);
	}
	return result;
}
