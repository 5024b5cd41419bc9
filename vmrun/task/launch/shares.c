#include "vmrun/task/launch/shares.h"

#include <libgen.h>
#include <limits.h>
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
#include "vmrun/state/project/launch_notes.h"
#include "vmrun/task/settings/keys.h"

/* Listing a commit's files is given up after this long. */
#define LIST_TIMEOUT_MS 1000

static bool is_usable_name(const char *name)
{
	return *name && *name != '/' && !str_eq(name, ".") && !str_eq(name, "..") &&
	       strlen(name) <= NAME_MAX;
}

static char *resolve(const char *dir, struct err *err)
{
	AUTO_FREE char *real = realpath(dir, NULL);
	AUTO_DIR DIR *readable = real ? opendir(real) : NULL;

	if (!readable) {
		err_sys(err, "cannot share '%s'", dir);
		err_hint(err, "A share is a folder that you can read, as DIR or NAME=DIR.");
		return NULL;
	}
	/* These hold the VM's own files, and the memory and environment of processes. */
	if (str_eq(real, "/dev") || str_eq(real, "/dev/pts") || str_eq(real, "/proc") ||
	    str_after(real, "/proc/")) {
		err_set(err, "cannot share %s, which shows devices or running processes", real);
		err_hint(err, "Share the folders that the task needs instead.");
		return NULL;
	}
	return take_ptr(&real);
}

/* Uses a symlink's own name, since the user knows the folder by that. */
static char *default_name(const char *written, const char *real)
{
	AUTO_FREE char *copy = xstrdup(written);
	const char *name = basename(copy);

	return xstrdup(is_usable_name(name) ? name : strrchr(real, '/') + 1);
}

static int add(struct shares *shares, const char *name, const char *dir, struct err *err)
{
	const char *other_dir = shares_find(shares, name);

	if (!is_usable_name(name))
		return err_set(err, "'%s' cannot be the name of a share; write NAME=DIR", name);
	if (other_dir && str_eq(dir, other_dir))
		return 0;
	if (other_dir) {
		err_set(err, "%s and %s would both be /shares/%s", other_dir, dir, name);
		return err_hint(err, "Give one another name with NAME=DIR, as in: %s2=%s", name,
				dir);
	}
	if (shares->len == SHARES_MAX)
		return err_set(err,
			       "a task can have at most %d shares; share a parent folder instead",
			       SHARES_MAX);
	shares_push(shares, name, dir);
	return 0;
}

int shares_add(struct shares *shares, const char *spec, struct err *err)
{
	size_t name_len = strcspn(spec, "=/");
	bool named = spec[name_len] == '=';
	/* Shells leave the tilde alone in --share=~/src, and most do in NAME=~/src. */
	AUTO_FREE char *written = setting_expand_home(named ? spec + name_len + 1 : spec);
	AUTO_FREE char *dir = resolve(written, err);
	AUTO_FREE char *name = NULL;

	if (!dir)
		return -1;
	name = named ? xstrndup(spec, name_len) : default_name(written, dir);
	return add(shares, name, dir, err);
}

void shares_drop_missing(struct shares *shares)
{
	struct shares kept = { 0 };

	for (size_t i = 0; i < shares->len; i++) {
		const char *name = shares->items[i].name;
		const char *dir = shares->items[i].dir;
		AUTO_FREE char *real = realpath(dir, NULL);

		if (!real && errno == ENOENT)
			say("warning: %s has gone, so the task no longer has /shares/%s", dir,
			    name);
		else if (real && !str_eq(real, dir))
			say("warning: %s now leads to %s, so the task no longer has /shares/%s",
			    dir, real, name);
		else
			shares_push(&kept, name, dir);
	}
	shares_free(shares);
	*shares = kept;
}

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

int shares_confirm_home(struct task *task, size_t first, struct err *err)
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

void shares_warn_of_committed(const struct checkout *checkout, const struct task *task)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = LIST_TIMEOUT_MS };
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
	launch_notes_add(&notes, "committed files cannot be hidden", &matching,
			 "; the task's clone has them");
	if (notes.len > 0)
		say("warning: %s", notes.items[0]);
}
