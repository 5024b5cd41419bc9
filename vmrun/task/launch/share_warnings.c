#include "vmrun/task/launch/share_warnings.h"

#include <stdio.h>
#include <sys/stat.h>

#include "bridge/hide/globs.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"
#include "common/output/output.h"
#include "common/text/say.h"
#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/notes.h"

/* Compares inodes, since a bind mount gives a folder a second path. */
static bool holds_home(const char *dir)
{
	AUTO_FREE char *path = realpath(getenv("HOME") ?: "/", NULL) ?: xstrdup("/");
	struct stat shared, st;

	if (str_eq(dir, "/"))
		return true;
	if (stat(dir, &shared) < 0)
		return false;
	for (; *path; *strrchr(path, '/') = '\0')
		if (stat(path, &st) == 0 && st.st_dev == shared.st_dev &&
		    st.st_ino == shared.st_ino)
			return true;
	return false;
}

int share_warnings_confirm_home(struct task *task, size_t first, struct err *err)
{
	for (size_t i = first; !task->share_home && i < task->shares.len; i++) {
		const char *dir = task->shares.items[i].dir;
		bool is_checkout = str_eq(dir, task->repo);

		if (!holds_home(dir))
			continue;
		if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
			say("%s holds your whole home folder, and only well-known secrets are "
			    "hidden",
			    dir);
			task->share_home = output_confirm("Let the task read it?");
		}
		if (!task->share_home) {
			err_set(err, "%s%s holds your whole home folder", dir,
				is_checkout ? ", the checkout, is always shared and" : "");
			return err_hint(err, "%s, or agree with --share-home.",
					is_checkout ? "Run from a smaller repository"
						    : "Share only the folders that the task needs");
		}
	}
	return 0;
}

void share_warnings_committed(const struct checkout *checkout, const struct task *task)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = SHARE_WARNINGS_TIMEOUT_MS };
	AUTO(ignore_free) struct ignore_list hide = { 0 };
	AUTO(strv_free) struct strv matching = { 0 };
	AUTO(strv_free) struct strv notes = { 0 };
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;
	struct cursor in;

	if (task->hide.len == 0 || !task->base ||
	    hide_add_all(&hide, strv_array(&task->hide), &ignored) < 0)
		return;
	git_for_checkout(checkout, &git);
	git_run(&git, ARGV("ls-tree", "-rz", "--name-only", "--full-tree", task->base), &io,
		&ignored);
	in = cursor_over(io.out.data, io.out.len);
	for (const char *path; cursor_string(&in, &path);)
		if (hide_covers(&hide, path))
			strv_push(&matching, path);
	notes_add(&notes, "committed files cannot be hidden", &matching,
		  "; the task's clone has them");
	if (notes.len > 0)
		say("warning: %s", notes.items[0]);
}
