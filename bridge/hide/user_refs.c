#include "bridge/hide/user_refs.h"

#include "bridge/hide/git_ask.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"

#define FETCHED_REFS "refs/remotes/vmrun/"

bool user_refs_write_head(const struct git_dirs *dirs, struct buf *out)
{
	if (!git_dirs_refs_are_local(dirs))
		return false;
	buf_puts(out, "ref: ");
	if (git_ask(dirs->own, ARGV("symbolic-ref", "--quiet", "HEAD"), out) == 0 &&
	    str_after(out->data, "ref: refs/heads/"))
		return true;
	buf_truncate(out, 0);
	return git_ask(dirs->own, ARGV("rev-parse", "--verify", "--quiet", "HEAD"), out) == 0;
}

static bool write_refs(const struct git_dirs *dirs, bool with_names, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	if (git_ask(dirs->own,
		    ARGV("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/",
			 "refs/tags/", "refs/remotes/"),
		    &text) != 0)
		return false;
	strv_split(&lines, text.data, text.len, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];

		if (strstr(line, " " FETCHED_REFS))
			continue;
		buf_append(out, line, with_names ? strlen(line) : str_hex_len(line));
		buf_puts(out, "\n");
	}
	return true;
}

bool user_refs_write_packed(const struct git_dirs *dirs, struct buf *out)
{
	return git_dirs_refs_are_local(dirs) && write_refs(dirs, true, out);
}

bool user_refs_write_tips(const struct git_dirs *dirs, struct buf *out)
{
	/* --all without refs/ leaves the HEAD of each worktree. */
	const char *const *heads =
		ARGV("rev-list", "--no-walk", "--ignore-missing", "--exclude=refs/*", "--all");

	return git_dirs_refs_are_local(dirs) && git_ask(dirs->own, heads, out) == 0 &&
	       write_refs(dirs, false, out);
}
